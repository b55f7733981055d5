//! The names of things.

use std::fmt;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident($number:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub $number);

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }
    )*};
}

ids! {
    /// Chosen by the caller. A lower id is served first.
    JobId(u64);
    /// Chosen by the caller. Jobs that name the same shuffle share its stage and its output.
    ShuffleId(u64);
    /// Chosen by the caller.
    ExecutorId(u32);
    /// Chosen by the scheduler, parents before children. A shuffle keeps its stage id while any job lists it.
    StageId(u64);
    /// One run of one task. Chosen by the scheduler, and never repeated.
    TaskId(u64);
}

/// Counts up from 0.
#[derive(Default)]
pub(crate) struct Sequence(u64);

impl Sequence {
    pub fn take(&mut self) -> u64 {
        self.0 += 1;
        self.0 - 1
    }

    /// What [`Self::take`] gives next.
    pub fn peek(&self) -> u64 {
        self.0
    }
}

/// How many times an executor's map outputs have been declared lost. It tells whether a report is older than a loss.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Epoch(pub u64);
