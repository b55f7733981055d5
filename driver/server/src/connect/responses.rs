//! What a running operation sends its client: rows, observed metrics and progress.

use arrow::array::RecordBatch;
use ferro_conf::settings::execution::PROGRESS_INTERVAL;
use ferro_engine::ipc::{self, Compression};
use ferro_engine::{batch, wire};
use ferro_functions::Result;
use ferro_sql::proto::execute_plan_response::{ArrowBatch, ResponseType};
use ferro_sql::proto::{DataType, ExecutePlanResponse};
use ferro_sql::types::schema_to_proto;
use ferro_sql::{Observation, Output};
use futures::TryStreamExt;
use uuid::Uuid;

use super::client::Operation;
use super::{observed, progress};
use crate::Session;
use crate::caller::Caller;

/// Well below what clients accept in one message.
const MAX_BATCH_BYTES: usize = 16 << 20;

pub(super) struct Execution {
    pub caller: Caller,
    /// Whether the client can put a batch together from several messages.
    pub takes_chunks: bool,
    pub operation: Operation,
}

impl Execution {
    pub fn session(&self) -> &Session {
        &self.operation.client.session
    }

    /// Never ends.
    pub async fn report_progress(&self) {
        let interval = self.session().sql.conf().get(&PROGRESS_INTERVAL);
        while !interval.is_zero() {
            tokio::time::sleep(interval).await;
            self.send_progress().await;
        }
        std::future::pending().await
    }

    pub async fn send_progress(&self) {
        if let Some(progress) = progress::of(&self.caller.progress) {
            self.send(None, ResponseType::ExecutionProgress(progress)).await;
        }
    }

    /// Sends at least one batch, and the schema with the first.
    pub async fn send_rows(&self, output: Output) -> Result<()> {
        let (columns, observations) = (output.columns(), observed::observations(&output));
        let (mut schema, mut sent) = (Some(schema_to_proto(&columns)), 0);
        let mut batches = self.session().execute(output, &self.caller).await?;
        while let Some(batch) = batches.try_next().await? {
            for slice in slices(&batch) {
                self.send_batch(schema.take(), &wire::to_client(&slice, &columns)?, sent).await?;
                sent += slice.num_rows();
            }
        }
        if schema.is_some() {
            self.send_batch(schema, &RecordBatch::new_empty(wire::client_schema(&columns)), 0).await?;
        }
        self.send_metrics(observations).await
    }

    pub async fn send_metrics(&self, observations: Vec<Observation>) -> Result<()> {
        for observation in observations {
            let observed_metrics = vec![observed::measure(self.session(), observation, &self.caller).await?];
            self.respond(ExecutePlanResponse { observed_metrics, ..Default::default() }).await;
        }
        Ok(())
    }

    /// A single row may be more than a message holds.
    async fn send_batch(&self, mut schema: Option<DataType>, batch: &RecordBatch, offset: usize) -> Result<()> {
        let data = ipc::encode(batch, Compression::None)?;
        let size = if self.takes_chunks { 2 * MAX_BATCH_BYTES } else { data.len().max(1) };
        let count = data.len().div_ceil(size);
        for index in 0..count {
            let chunk = ArrowBatch {
                row_count: batch.num_rows() as i64,
                data: data.slice(index * size..data.len().min((index + 1) * size)),
                start_offset: Some(offset as i64),
                chunk_index: Some(index as i64),
                num_chunks_in_batch: Some(count as i64),
            };
            self.send(schema.take(), ResponseType::ArrowBatch(chunk)).await;
        }
        Ok(())
    }

    pub async fn send(&self, schema: Option<DataType>, content: ResponseType) {
        self.respond(ExecutePlanResponse { schema, response_type: Some(content), ..Default::default() }).await;
    }

    async fn respond(&self, content: ExecutePlanResponse) {
        let response = ExecutePlanResponse {
            session_id: self.operation.client.id.clone(),
            server_side_session_id: self.operation.client.server_side_id.clone(),
            operation_id: self.operation.id.clone(),
            response_id: Uuid::new_v4().to_string(),
            ..content
        };
        self.operation.outbox.push(response).await;
    }
}

fn slices(batch: &RecordBatch) -> impl Iterator<Item = RecordBatch> {
    let rows = batch.num_rows().div_ceil(batch::size(batch).div_ceil(MAX_BATCH_BYTES).max(1)).max(1);
    (0..batch.num_rows()).step_by(rows).map(move |start| batch.slice(start, rows.min(batch.num_rows() - start)))
}
