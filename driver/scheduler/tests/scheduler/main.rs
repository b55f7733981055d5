//! The scheduler, driven through its events: by named scenarios, and by a seeded simulation.

mod cluster;
mod exclusion;
mod executors;
mod indeterminate;
mod jobs;
mod locality;
mod pools;
mod recovery;
mod retries;
mod scale;
mod simulation;
mod speculation;
