//! Every `spark.*` setting that Ferro reads, typed and documented once.
//!
//! A [`Conf`] holds settings as users typed them. A [`Setting`] names one, with its type, default and description.

mod conf;
pub mod core_site;
mod error;
pub mod fixed;
mod ignored;
mod page;
mod pool;
pub mod properties;
mod rules;
pub mod scratch;
mod secrets;
mod setting;
pub mod settings;
mod spelling;
pub mod text;
mod value;

pub use conf::Conf;
pub use error::ConfError;
pub use ignored::ignored;
pub use page::settings_page;
pub use pool::{Pool, SchedulingMode};
pub use secrets::{REDACTED, is_secret};
pub use setting::{Entry, Setting};
pub use value::{ByteSize, Memory, Seconds, Value};

/// The release of Spark whose behaviour and formats Ferro follows.
pub const SPARK_VERSION: &str = "4.2.1";
