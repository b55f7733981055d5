//! The scheduler, driven through its events: by named scenarios, and by a seeded simulation.

mod cluster;
mod executors;
mod jobs;
mod recovery;
mod retries;
mod scale;
mod simulation;
