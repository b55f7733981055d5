//! The scheduler, driven through its events: by named scenarios, and by a seeded simulation.

mod allocation;
mod barrier;
mod cancel;
mod cluster;

mod decommission;
mod disconnect;
mod exclusion;
mod executors;
mod indeterminate;
mod jobs;
mod ledger;
mod locality;
mod notices;
mod pools;
mod preferences;
mod recovery;
mod retries;
mod scale;
mod settings;
mod simulation;
mod speculation;
mod steps;
mod zombies;
