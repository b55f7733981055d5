//! The pure reconcile function, run against a simulated API server.

#![cfg(test)]
// For the large `json!` literals.
#![recursion_limit = "256"]

mod allocation;
mod departures;
mod executors;
mod fields;
mod lifecycle;
mod pods;
mod simulation;
mod world;
