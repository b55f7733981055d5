//! The executor's metrics, under Spark's names.

use std::sync::{Arc, Weak};

use ferro_engine::run::Meter;
use ferro_metrics::{Counter, Gauge, Registry, Unit};
use ferro_protocol::task_report::Outcome;
use ferro_protocol::{Heartbeat, TaskMetrics, TaskReport};

use crate::shuffle::Store;

const NANOS_PER_MILLI: u64 = 1_000_000;

/// A name, its help, its unit, and what each task adds. Milliseconds are added up as nanoseconds.
type Total = (&'static str, &'static str, Option<Unit>, fn(&TaskMetrics) -> u64);

#[rustfmt::skip]
const TOTALS: &[Total] = {
    use Unit::{Bytes, Milliseconds, Nanoseconds};
    &[
        ("runTime", "Time that tasks have run.", Some(Milliseconds), |task| task.run_nanos),
        ("cpuTime", "CPU time of tasks, without their Python workers.", Some(Nanoseconds), |task| task.cpu_nanos),
        ("deserializeTime", "Time that tasks took to start.", Some(Milliseconds), |task| task.deserialize_nanos),
        ("resultSize", "Results sent to the driver.", Some(Bytes), |task| task.result_bytes),
        ("bytesRead", "Input read from files.", Some(Bytes), |task| task.input_bytes),
        ("recordsRead", "Rows that sources have given.", None, |task| task.input_records),
        ("bytesWritten", "Output written to files.", Some(Bytes), |task| task.output_bytes),
        ("recordsWritten", "Rows written to files.", None, |task| task.output_records),
        ("diskBytesSpilled", "What operators have spilled to disk.", Some(Bytes), |task| task.spilled_bytes),
        ("shuffleBytesWritten", "Shuffle output.", Some(Bytes), |task| task.shuffle_write_bytes),
        ("shuffleRecordsWritten", "Rows written to shuffles.", None, |task| task.shuffle_write_records),
        ("shuffleWriteTime", "Time spent writing shuffles.", Some(Nanoseconds), |task| task.shuffle_write_nanos),
        ("shuffleRecordsRead", "Rows read from shuffles.", None, |task| task.shuffle_read_records),
        ("shuffleTotalBytesRead", "Shuffle input.", Some(Bytes), |task| task.shuffle_local_bytes + task.shuffle_remote_bytes),
        ("shuffleLocalBytesRead", "Shuffle input that the executor held.", Some(Bytes), |task| task.shuffle_local_bytes),
        ("shuffleRemoteBytesRead", "Shuffle input from other executors.", Some(Bytes), |task| task.shuffle_remote_bytes),
        ("shuffleLocalBlocksFetched", "Shuffle blocks that the executor held.", None, |task| task.shuffle_local_blocks),
        ("shuffleRemoteBlocksFetched", "Shuffle blocks from other executors.", None, |task| task.shuffle_remote_blocks),
        ("shuffleFetchWaitTime", "Time spent waiting for shuffle blocks.", Some(Milliseconds), |task| task.fetch_wait_nanos),
    ]
};

pub(crate) struct Instruments {
    store: Weak<Store>,
    started: Gauge,
    active: Gauge,
    complete: Gauge,
    succeeded: Counter,
    /// In the order of `TOTALS`.
    totals: Vec<Counter>,
}

impl Instruments {
    pub fn new(registry: &Registry, store: &Arc<Store>, cores: u32) -> Self {
        let (source, store) = (registry.source("executor"), Arc::downgrade(store));
        let declare = |&(name, help, unit, _): &Total| {
            let (total, metric) = (Counter::default(), source.metric(name, help));
            let scale = if matches!(unit, Some(Unit::Milliseconds)) { NANOS_PER_MILLI } else { 1 };
            let read = total.clone();
            unit.into_iter().fold(metric, |metric, unit| metric.unit(unit)).counter_with(move || read.get() / scale);
            total
        };
        let memory = |name, help, part: fn(Heartbeat) -> u64| {
            let (store, metric) = (store.clone(), registry.source("ExecutorMetrics").metric(name, help));
            metric.unit(Unit::Bytes).gauge_with(move || part(usage_of(&store)) as f64);
        };
        memory("OffHeapExecutionMemory", "Memory that operators hold.", |usage| usage.execution_memory);
        memory("OffHeapStorageMemory", "Memory that shuffle and cached blocks hold.", |usage| usage.storage_memory);
        memory("OffHeapUnifiedMemory", "All of the budget that is in use.", |usage| {
            usage.execution_memory + usage.storage_memory
        });
        source.metric("threadpool.maxPool_size", "The executor's cores.").gauge().set(cores.into());
        Self {
            started: source.metric("threadpool.startedTasks", "Tasks that have started.").monotonic().gauge(),
            active: source.metric("threadpool.activeTasks", "Tasks that are running.").gauge(),
            complete: source
                .metric("threadpool.completeTasks", "Tasks that have ended, in any way.")
                .monotonic()
                .gauge(),
            succeeded: source.metric("succeededTasks", "Tasks that have succeeded.").counter(),
            totals: TOTALS.iter().map(declare).collect(),
            store,
        }
    }

    pub fn task_started(&self) {
        self.started.add(1);
        self.active.add(1);
    }

    pub fn task_ended(&self, report: &TaskReport) {
        self.active.add(-1);
        self.complete.add(1);
        self.succeeded.add(matches!(report.outcome, Some(Outcome::Rows(_) | Outcome::MapOutput(_))).into());
        if let Some(task) = &report.metrics {
            self.totals.iter().zip(TOTALS).for_each(|(total, (.., of))| total.add(of(task)));
        }
    }

    pub fn usage(&self) -> Heartbeat {
        Heartbeat { resident_memory: ferro_metrics::resident_memory(), ..usage_of(&self.store) }
    }
}

fn usage_of(store: &Weak<Store>) -> Heartbeat {
    let Some(store) = store.upgrade() else { return Heartbeat::default() };
    let storage_memory = store.bytes_in_memory();
    let execution_memory = (store.pool().reserved() as u64).saturating_sub(storage_memory);
    Heartbeat { execution_memory, storage_memory, disk: store.bytes_on_disk(), ..Heartbeat::default() }
}

pub(crate) fn read_meter(meter: &Meter, task: &mut TaskMetrics) {
    task.peak_memory = meter.peak_memory();
    task.spilled_bytes = meter.spilled_bytes();
    task.input_bytes = meter.input_bytes();
    task.input_records = meter.input_rows.get();
    task.output_bytes = meter.output_bytes.get();
    task.output_records = meter.output_rows.get();
    task.shuffle_local_bytes = meter.local_bytes.get();
    task.shuffle_remote_bytes = meter.remote_bytes.get();
    task.shuffle_local_blocks = meter.local_blocks.get();
    task.shuffle_remote_blocks = meter.remote_blocks.get();
    task.shuffle_read_records = meter.shuffle_rows.get();
    task.fetch_wait_nanos = meter.fetch_wait_nanos.get();
    (task.operator_rows, task.operator_nanos) = meter.operators().unzip();
}
