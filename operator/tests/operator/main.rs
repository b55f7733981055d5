//! The pure reconcile function, run against a simulated API server.

#![cfg(test)]
// For the large `json!` literals.
#![recursion_limit = "256"]

mod executors;
mod fields;
mod lifecycle;
mod pods;
mod simulation;
mod world;
