//! The pure reconcile function, run against a simulated API server.

#![cfg(test)]
// For the large `json!` literals.
#![recursion_limit = "256"]

mod allocation;
mod departures;
mod executors;
mod exposure;
mod faults;
mod fields;
mod lease;
mod lifecycle;
mod pods;
mod schedules;
mod server;
mod simulation;
mod templates;
mod updates;
mod world;
