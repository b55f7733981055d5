//! The quantities whose spread over a stage's successful tasks is known.

use super::sketch::Sketch;
use super::{Stage, Task};

macro_rules! measures {
    ($task:ident, $metrics:ident: $($name:ident = $value:expr,)*) => {
        /// Times are in nanoseconds.
        #[derive(Clone, Copy)]
        pub(crate) enum Measure {
            $($name,)*
        }

        impl Measure {
            const ALL: &[Self] = &[$(Self::$name,)*];

            pub fn of(self, $task: &Task) -> u64 {
                let $metrics = &$task.metrics;
                match self {
                    $(Self::$name => $value,)*
                }
            }
        }
    };
}

measures! { task, metrics:
    Duration = task.micros() * 1000,
    SchedulerDelay = task.delay_nanos(),
    DeserializeTime = metrics.deserialize_nanos,
    RunTime = metrics.run_nanos,
    CpuTime = metrics.cpu_nanos,
    ResultBytes = metrics.result_bytes,
    PeakMemory = metrics.peak_memory,
    MemorySpilled = metrics.memory_spilled,
    DiskSpilled = metrics.disk_spilled,
    InputBytes = metrics.input_bytes,
    InputRecords = metrics.input_records,
    OutputBytes = metrics.output_bytes,
    OutputRecords = metrics.output_records,
    ReadBytes = metrics.shuffle_read_bytes(),
    ReadRecords = metrics.shuffle_read_records,
    RemoteBytes = metrics.shuffle_remote_bytes,
    RemoteBlocks = metrics.shuffle_remote_blocks,
    LocalBlocks = metrics.shuffle_local_blocks,
    Blocks = metrics.shuffle_local_blocks.saturating_add(metrics.shuffle_remote_blocks),
    FetchWait = metrics.fetch_wait_nanos,
    WriteBytes = metrics.shuffle_write_bytes,
    WriteRecords = metrics.shuffle_write_records,
    WriteTime = metrics.shuffle_write_nanos,
}

#[derive(Clone, Default)]
pub(super) struct Distributions(Vec<Sketch>);

impl Distributions {
    pub fn record(&mut self, task: &Task) {
        if task.succeeded() {
            self.0.resize_with(Measure::ALL.len(), Sketch::default);
            self.0.iter_mut().zip(Measure::ALL).for_each(|(sketch, measure)| sketch.record(measure.of(task)));
        }
    }
}

/// Where Spark finds a quantile among `count` sorted values.
fn rank(quantile: f64, count: u64) -> u64 {
    ((quantile * count as f64) as u64).min(count.saturating_sub(1))
}

/// 0 if there are no values.
pub(crate) fn quantile_of(values: &mut [u64], quantile: f64) -> u64 {
    if values.is_empty() { 0 } else { *values.select_nth_unstable(rank(quantile, values.len() as u64) as usize).1 }
}

impl Stage {
    /// Over every successful task, retained or not, to within 1%.
    pub fn estimate(&self, measure: Measure, quantile: f64) -> u64 {
        self.distributions.0.get(measure as usize).map_or(0, |sketch| sketch.at(rank(quantile, self.work.succeeded)))
    }

    /// Exact unless tasks were forgotten.
    pub fn quantiles(&self, measure: Measure, quantiles: &[f64]) -> Vec<u64> {
        if !self.has_every_task() || self.estimate(measure, 0.0) == self.estimate(measure, 1.0) {
            return quantiles.iter().map(|&quantile| self.estimate(measure, quantile)).collect();
        }
        let successes = self.finished_tasks().filter(|task| task.succeeded());
        let mut values: Vec<_> = successes.map(|task| measure.of(task)).collect();
        quantiles.iter().map(|&quantile| quantile_of(&mut values, quantile)).collect()
    }
}
