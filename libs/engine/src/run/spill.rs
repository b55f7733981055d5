//! Batches that wait on disk. A file goes when it has been read, or when its reader is dropped.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use datafusion::error::Result;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_plan::SpillManager;
use datafusion::physical_plan::metrics::{ExecutionPlanMetricsSet, SpillMetrics};
use datafusion::physical_plan::spill::spill_pool::{SpillPoolSink, spsc_channel};

use super::Task;
use crate::batch::compact;

const FILE_BYTES: usize = 128 << 20;

pub(super) struct Spill {
    sink: SpillPoolSink,
    batches: SendableRecordBatchStream,
}

impl Spill {
    pub fn new(schema: &SchemaRef, task: &Task) -> Self {
        let metrics = ExecutionPlanMetricsSet::new();
        let files = SpillManager::new(task.context.runtime_env(), SpillMetrics::new(&metrics, 0), schema.clone());
        task.meter.adopt(metrics.clone_inner());
        let (sink, batches) = spsc_channel(FILE_BYTES, Arc::new(files));
        Self { sink, batches }
    }

    pub fn push(&mut self, batch: &RecordBatch) -> Result<()> {
        self.sink.push_batch(&compact(batch)?)
    }

    pub fn read(self) -> SendableRecordBatchStream {
        self.batches
    }
}
