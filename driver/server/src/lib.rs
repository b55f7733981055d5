//! The driver: Spark Connect endpoint, sessions and the executor backend.
//!
//! ```text
//! connect ─> Session ─ resolve ─> ferro_planner ─ stages ─> query::Run ─ jobs ─> backend ─> executors
//!                                                                                  │
//!                                                                           ferro_scheduler
//! ```

mod backend;
mod caller;
mod connect;
mod driver;
mod event_uploads;
mod monitoring;
mod query;
mod rdd;
mod session;

pub use connect::Entrance;
pub use driver::{Clients, Deployment, Driver};
pub use ferro_sql::split_statements;
pub use session::Session;
