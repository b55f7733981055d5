//! The metrics crate.
