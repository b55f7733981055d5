//! Registers, heartbeats, runs tasks and serves shuffle blocks.
