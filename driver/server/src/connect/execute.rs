//! `ExecutePlan`: runs a query or a command, and streams what comes of it.

use std::sync::Arc;
use std::time::Duration;

use arrow::array::RecordBatch;
use arrow::compute::concat_batches;
use bytes::Bytes;
use ferro_conf::settings::connect::DETACHED_TIMEOUT;
use ferro_engine::ipc::{self, Compression};
use ferro_engine::wire;
use ferro_functions::{ErrorKind, Result, SparkError, SparkType, StructField};
use ferro_sql::proto::command::CommandType;
use ferro_sql::proto::execute_plan_request::request_option::RequestOption;
use ferro_sql::proto::execute_plan_response::{ResponseType, ResultComplete, SqlCommandResult};
use ferro_sql::proto::plan::OpType;
use ferro_sql::proto::relation::RelType;
use ferro_sql::proto::write_operation::SaveType;
use ferro_sql::proto::{CachedRemoteRelation, CheckpointCommand, CheckpointCommandResult, Command};
use ferro_sql::proto::{ExecutePlanRequest, LocalRelation, Plan, Relation, SqlCommand};
use ferro_sql::proto::{UserContext, WriteOperation};
use ferro_sql::{Output, SqlOutcome, variant_name};
use futures::TryStreamExt;
use tonic::Status;

use super::client::{Client, Operation};
use super::error::{required, status_for, unless_panic};
use super::responses::Execution;
use super::{Responses, observed};
use crate::caller::{Caller, Properties};
use crate::rdd;

/// The operation is cancelled when it is interrupted or released, or when its client has gone and is not coming back.
pub(super) fn start(client: Arc<Client>, request: ExecutePlanRequest) -> Result<Responses, Status> {
    let (mut may_reattach, mut takes_chunks) = (false, false);
    for option in request.request_options.iter().filter_map(|option| option.request_option.as_ref()) {
        match option {
            RequestOption::ReattachOptions(options) => may_reattach = options.reattachable,
            RequestOption::ResultChunkingOptions(options) => takes_chunks = options.allow_arrow_batch_chunking,
            _ => {}
        }
    }
    let patience = if may_reattach { client.session.sql.conf().get(&DETACHED_TIMEOUT) } else { Duration::ZERO };
    let statement = request.plan.as_ref().and_then(statement).map(str::to_owned);
    let caller = Caller { statement, ..Caller::with(properties(request.user_context.as_ref())) };
    let execution = Execution { caller, takes_chunks, operation: client.begin(request.operation_id, request.tags)? };
    let responses = execution.operation.outbox.attach(None)?;
    tokio::spawn(async move {
        let Operation { client, interrupted, outbox, .. } = &execution.operation;
        let cancelled = || Err(SparkError::new(ErrorKind::Spark, "OPERATION_CANCELED", "Operation has been canceled."));
        let (outcome, is_wanted) = tokio::select! {
            outcome = unless_panic(execution.caller.behind(execution.run(request.plan))) => (outcome, true),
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

impl Execution {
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
                other => return Err(SparkError::unsupported(format!("the command {}", variant_name(&other)))),
            },
            OpType::CompressedOperation(_) => return Err(SparkError::unsupported("compressed plans")),
        }
        self.send_progress().await;
        self.send(None, ResponseType::ResultComplete(ResultComplete {})).await;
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
}

fn local_relation(batches: &[RecordBatch], columns: &[StructField]) -> Result<Relation> {
    let batches = batches.iter().map(|batch| wire::to_client(batch, columns)).collect::<Result<Vec<_>>>()?;
    let data = ipc::encode(&concat_batches(&wire::client_schema(columns), &batches)?, Compression::None)?;
    let rows = LocalRelation { data: Some(data), schema: Some(SparkType::Struct(columns.to_vec()).sql()) };
    Ok(Relation { common: None, rel_type: Some(RelType::LocalRelation(rows)) })
}
