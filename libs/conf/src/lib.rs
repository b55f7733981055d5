//! Every `spark.*` setting that Ferro reads, typed and documented once.
//!
//! A [`Conf`] holds settings as users typed them. A [`Setting`] names one, with its type, default and description.

mod conf;
mod page;
mod pool;
pub mod properties;
mod setting;
pub mod settings;
mod value;

pub use conf::{Conf, ConfError};
pub use page::settings_page;
pub use pool::{Pool, SchedulingMode};
pub use setting::{Entry, Setting};
pub use value::{ByteSize, Memory, Seconds, Value};
