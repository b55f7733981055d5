//! `ExecutePlan`: runs a query or a command, and streams what comes of it.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use arrow::array::RecordBatch;
use arrow::compute::concat_batches;
use bytes::Bytes;
use ferro_conf::settings::connect::DETACHED_TIMEOUT;
use ferro_conf::settings::execution::PROGRESS_INTERVAL;
use ferro_engine::ipc::{self, Compression};
use ferro_engine::{batch, wire};
use ferro_functions::{ErrorKind, Result, SparkError, SparkType, StructField};
use ferro_sql::proto::command::CommandType;
use ferro_sql::proto::execute_plan_request::request_option::RequestOption;
use ferro_sql::proto::execute_plan_response::{ArrowBatch, ResponseType, ResultComplete, SqlCommandResult};
use ferro_sql::proto::plan::OpType;
use ferro_sql::proto::relation::RelType;
use ferro_sql::proto::write_operation::SaveType;
use ferro_sql::proto::{CachedRemoteRelation, CheckpointCommand, CheckpointCommandResult, Command};
use ferro_sql::proto::{DataType, ExecutePlanRequest, ExecutePlanResponse, LocalRelation, Plan, Relation, SqlCommand};
use ferro_sql::proto::{UserContext, WriteOperation};
use ferro_sql::types::schema_to_proto;
use ferro_sql::{Observation, Output, SqlOutcome};
use futures::{FutureExt, TryStreamExt};

use tonic::Status;
use uuid::Uuid;

use super::error::{required, status_for, unsupported};
use super::sessions::{Client, Operation};
use super::{Responses, observed, progress};
use crate::caller::{Caller, Properties};
use crate::{Session, rdd};

/// Well below what clients accept in one message.
const MAX_BATCH_BYTES: usize = 16 << 20;

/// The operation is cancelled when it is interrupted or released, or when its client has gone and is not coming back.
pub(super) fn start(client: Arc<Client>, request: ExecutePlanRequest) -> Result<Responses, Status> {
    let may_reattach = request.request_options.iter().any(|option| {
        matches!(&option.request_option, Some(RequestOption::ReattachOptions(options)) if options.reattachable)
    });
    let patience = if may_reattach { client.session.sql.conf().get(&DETACHED_TIMEOUT) } else { Duration::ZERO };
    let statement = request.plan.as_ref().and_then(statement).map(str::to_owned);
    let caller = Caller { statement, ..Caller::with(properties(request.user_context.as_ref())) };
    let takes_chunks = request.request_options.iter().any(|option| {
matches!(&option.request_option, Some(RequestOption::ResultChunkingOptions(options)) if options.allow_arrow_batch_chunking) });
    let execution = Execution { caller, takes_chunks, operation: client.begin(request.operation_id, request.tags)? };
    let responses = execution.operation.outbox.attach(None)?;
    tokio::spawn(async move {
        let Operation { client, interrupted, outbox, .. } = &execution.operation;
        let cancelled = || Err(SparkError::new(ErrorKind::Spark, "OPERATION_CANCELED", "Operation has been canceled."));
        let (outcome, is_wanted) = tokio::select! {
            outcome = AssertUnwindSafe(execution.caller.behind(execution.run(request.plan))).catch_unwind() => {
                (outcome.unwrap_or_else(|_| Err(SparkError::internal("The query panicked; the driver's log says where."))), true)
            }
            () = interrupted.cancelled() => (cancelled(), true),
            () = outbox.unwanted(patience) => (cancelled(), false),
            () = execution.report_progress() => return,
        };
        outbox.end(outcome.map_err(|error| status_for(client, error)));
        if is_wanted {
            outbox.unwanted(patience).await;
        }
    });
    Ok(responses)
}

/// The gateway sends its thread's local properties with each request.
fn properties(user: Option<&UserContext>) -> Properties {
    let sent =
        user.into_iter().flat_map(|user| &user.extensions).find(|extension| extension.type_url == "ferro/properties");
    sent.and_then(|json| serde_json::from_slice(&json.value).ok()).unwrap_or_default()
}

/// The SQL text, if the plan is that alone or with the last step of an action such as `show`.
fn statement(plan: &Plan) -> Option<&str> {
    let mut relation = match plan.op_type.as_ref()? {
        OpType::Root(relation) => relation,
        OpType::Command(Command { command_type: Some(CommandType::SqlCommand(command)) }) => command.input.as_ref()?,
        _ => return None,
    };
    loop {
        relation = match relation.rel_type.as_ref()? {
            RelType::Sql(sql) => return Some(sql.query.trim()),
            RelType::ShowString(show) => show.input.as_ref()?,
            RelType::HtmlString(show) => show.input.as_ref()?,
            RelType::Limit(limit) => limit.input.as_ref()?,
            RelType::WithRelations(with) => with.root.as_ref()?,
            _ => return None,
        };
    }
}

struct Execution {
    caller: Caller,
    /// Whether the client can put a batch together from several messages.
    takes_chunks: bool,
    operation: Operation,
}

impl Execution {
    fn session(&self) -> &Session {
        &self.operation.client.session
    }

    async fn run(&self, plan: Option<Plan>) -> Result<()> {
        let sql = &self.session().sql;
        match required(plan.and_then(|plan| plan.op_type), "plan")? {
            OpType::Root(Relation { rel_type: Some(RelType::Catalog(call)), common }) => {
                self.send_rows(sql.catalog(&call, common.and_then(|common| common.plan_id)).await?).await?
            }
            OpType::Root(relation) => self.send_rows(sql.resolve(&relation).await?).await?,
            OpType::Command(command) => match required(command.command_type, "command")? {
                CommandType::SqlCommand(command) => self.run_sql(&command).await?,
                CommandType::WriteOperation(
                    ref write @ WriteOperation { save_type: Some(SaveType::Table(ref table)), .. },
                ) => self.send_metrics(sql.save_table(write, table).await?).await?,
                CommandType::WriteOperationV2(write) => self.send_metrics(sql.write_to(&write).await?).await?,
                CommandType::MergeIntoTableCommand(merge) => sql.merge_into(&merge).await?,
                CommandType::WriteOperation(operation) => self.write_path(&operation).await?,
                CommandType::CreateDataframeView(command) => sql.create_view(&command).await?,
                CommandType::RegisterFunction(function) => sql.register_function(&function)?,
                CommandType::RegisterTableFunction(function) => sql.register_table_function(&function)?,
                CommandType::CheckpointCommand(command) => self.checkpoint(&command).await?,
                CommandType::RemoveCachedRemoteRelationCommand(command) => {
                    sql.remove_cached_relation(&required(command.relation, "relation")?.relation_id);
                }
                CommandType::Extension(call) if call.type_url == rdd::TYPE_URL => {
                    self.call_rdds(call.value.into()).await?
                }
                other => return Err(unsupported("command", &other)),
            },
            OpType::CompressedOperation(_) => return Err(SparkError::unsupported("compressed plans")),
        }
        self.send_progress().await;
        self.send(None, ResponseType::ResultComplete(ResultComplete {})).await;
        Ok(())
    }

    /// Never ends.
    async fn report_progress(&self) {
        let interval = self.session().sql.conf().get(&PROGRESS_INTERVAL);
        while !interval.is_zero() {
            tokio::time::sleep(interval).await;
            self.send_progress().await;
        }
        std::future::pending().await
    }

    async fn send_progress(&self) {
        if let Some(progress) = progress::of(&self.caller.progress) {
            self.send(None, ResponseType::ExecutionProgress(progress)).await;
        }
    }

    /// Sends at least one batch, and the schema with the first.
    async fn send_rows(&self, output: Output) -> Result<()> {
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

    async fn send_metrics(&self, observations: Vec<Observation>) -> Result<()> {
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

    /// A query goes back as it is, to run when the client asks. A statement with effects has run, and gives its rows.
    async fn run_sql(&self, command: &SqlCommand) -> Result<()> {
        let relation = match self.session().sql.sql_command(command).await? {
            SqlOutcome::Lazy(relation) => relation,
            SqlOutcome::Done(output) => {
                let columns = output.columns();
                local_relation(
                    &self.session().execute(output, &self.caller).await?.try_collect::<Vec<_>>().await?,
                    &columns,
                )?
            }
        };
        self.send(None, ResponseType::SqlCommandResult(SqlCommandResult { relation: Some(relation) })).await;
        Ok(())
    }

    async fn write_path(&self, operation: &WriteOperation) -> Result<()> {
        let write = self.session().sql.resolve_path_write(operation).await?;
        // Measured first, since the write may replace what the query reads.
        self.send_metrics(observed::observations(&Output::Rows(write.query().clone()))).await?;
        self.session().sql.write_path(write).await
    }

    async fn checkpoint(&self, command: &CheckpointCommand) -> Result<()> {
        let (relation_id, eager) = self.session().sql.checkpoint(command).await?;
        if let Some(query) = eager {
            self.session().execute(Output::Rows(query), &self.caller).await?.try_for_each(|_| async { Ok(()) }).await?;
        }
        let relation = Some(CachedRemoteRelation { relation_id });
        self.send(None, ResponseType::CheckpointCommandResult(CheckpointCommandResult { relation })).await;
        Ok(())
    }

    async fn call_rdds(&self, call: Bytes) -> Result<()> {
        let rdds = self.session().rdds.as_ref().ok_or_else(|| SparkError::unsupported("RDDs on a shared server"))?;
        let mut answers = rdds.call(self.session(), call).await?;
        while let Some(answer) = answers.try_next().await? {
            let answer = prost_types::Any { type_url: rdd::TYPE_URL.into(), value: answer.into() };
            self.send(None, ResponseType::Extension(answer)).await;
        }
        Ok(())
    }

    async fn send(&self, schema: Option<DataType>, content: ResponseType) {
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

fn local_relation(batches: &[RecordBatch], columns: &[StructField]) -> Result<Relation> {
    let batches = batches.iter().map(|batch| wire::to_client(batch, columns)).collect::<Result<Vec<_>>>()?;
    let data = ipc::encode(&concat_batches(&wire::client_schema(columns), &batches)?, Compression::None)?;
    let rows = LocalRelation { data: Some(data), schema: Some(SparkType::Struct(columns.to_vec()).sql()) };
    Ok(Relation { common: None, rel_type: Some(RelType::LocalRelation(rows)) })
}
