//! DAG and task scheduling as one pure state machine.
//!
//! [`Scheduler::handle`] takes an [`Event`] and the time, and returns the [`Action`]s to carry out. It does no I/O and
//! reads no clock, so the same events always give the same actions.
//!
//! ```text
//! job ──needs──> stage ──waits for──> the stages of its incomplete shuffles
//!                  │ once every input is complete
//!                  v
//!               task set ──queue──> free slot ──report──> a result, a map output, a retry or a recovery
//! ```

mod action;
mod allocation;
mod clock;
mod departures;
mod drain;
mod event;
mod exclusion;
mod executors;
mod gauges;
mod ids;
mod lineage;
mod listings;
mod locality;
mod notice;
mod outputs;
mod policy;
mod queue;
mod running;
mod scheduler;
mod shuffles;
mod speculation;
mod stage;
mod task_set;

pub use action::{Action, Demand, JobOutcome, MapLocation, Size, StageAttempt};
pub use event::{BlockSize, Event, JobOptions, Placement, TaskOutcome};
pub use gauges::{Exits, Gauges, PoolGauge};
pub use ids::{ExecutorId, JobId, ShuffleId, StageId, TaskId};
pub use lineage::{Preference, Shuffle, Stage};
pub use locality::Locality;
pub use notice::{EndReason, Exclusion, Notice, StageInfo};
pub use scheduler::Scheduler;
