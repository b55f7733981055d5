//! The status system, driven by made-up events and read over HTTP and from its files.

#![allow(clippy::unwrap_used, clippy::panic)]

mod api;
mod bus;
mod event_log;
mod retention;
mod rig;
mod secrets;
mod server;
mod store;
