//! A user's settings and views, and the way from a resolved statement to its rows.

use std::sync::Arc;

use arrow::array::{AsArray, RecordBatch, StringViewArray};
use arrow::datatypes::DataType;
use bytes::Bytes;
use datafusion::logical_expr::{LogicalPlan, LogicalPlanBuilder};

use ferro_engine::batch::{assemble, positional};
use ferro_engine::plan::Dataset;
use ferro_functions::{Result, SparkError};
use ferro_planner::Stage;
use ferro_sql::{Layout, Output, Query, ShowFormat};
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use itertools::Itertools;
use uuid::Uuid;

use crate::backend::Backend;
use crate::caller::{Caller, RunningQuery};
use crate::query::Run;
use crate::rdd::{self, Rdds};

pub(crate) type Batches = BoxStream<'static, Result<RecordBatch>>;

/// The local property that the gateway sets for `toLocalIterator`.
const ITERATED: &str = "spark.ferro.iterated";

pub struct Session {
    pub(crate) sql: ferro_sql::Session,
    backend: Backend,
    /// Only one program's sessions have these.
    pub(crate) rdds: Option<Arc<Rdds>>,
    /// The folder of shared files that the session's Python functions see. One program's sessions share the root.
    scope: String,
}

impl Session {
    pub(crate) fn new(sql: ferro_sql::Session, backend: Backend, rdds: Option<Arc<Rdds>>) -> Self {
        let scope = if rdds.is_some() { String::new() } else { Uuid::new_v4().to_string() };
        let sql =
            sql.with_runner(runner(backend.clone(), scope.clone())).with_writer(writer(backend.clone(), scope.clone()));
        let Some(rdds) = rdds else { return Self { sql, backend, rdds: None, scope } };
        let (tables, run) = (rdds.clone(), Caller::default().run(&backend, &sql.conf(), "", None));
        let sql = sql.with_extensions(Arc::new(move |kind, id| match kind {
            rdd::TYPE_URL => tables.table(&run, id),
            other => Err(SparkError::unsupported(format!("the relation extension {other}"))),
        }));
        Self { sql, backend, rdds: Some(rdds), scope }
    }

    pub(crate) fn set_conf(&self, settings: Vec<(String, String)>) -> Result<()> {
        settings.iter().try_for_each(|(key, value)| self.sql.set_conf(key, value))?;
        // One session of a shared server has no say in how the others are scheduled.
        if self.rdds.is_some() { self.backend.configure(settings) } else { Ok(()) }
    }

    /// Sends a file to the executors, for this session's Python functions.
    pub(crate) fn share(&self, name: &str, contents: Bytes) -> Result<()> {
        self.backend
            .share(if self.scope.is_empty() { name.to_owned() } else { format!("{}/{name}", self.scope) }, contents)
    }

    /// Runs one statement, and gives its rows as `spark-sql` prints them, some lines at a time.
    pub async fn run_text(&self, statement: &str) -> Result<BoxStream<'static, Result<String>>> {
        let lines = |batch: RecordBatch| {
            let columns = batch.columns().iter().filter_map(|column| column.as_string_view_opt()).collect_vec();
            let line = |row| columns.iter().map(|column| column.value(row)).join("\t") + "\n";
            (0..batch.num_rows()).map(line).collect()
        };
        Ok(self.spell_out(statement, None).await?.1.map_ok(lines).boxed())
    }

    /// Runs one statement until it has given `rows` rows, and lays them out for a terminal.
    pub async fn run_table(&self, statement: &str, rows: usize) -> Result<String> {
        let (names, batches) = self.spell_out(statement, Some(rows + 1)).await?;
        let kept: Vec<_> = batches.try_collect().await?;
        let count = kept.iter().map(RecordBatch::num_rows).sum();
        let lone = kept.iter().find(|batch| batch.num_rows() > 0).filter(|_| (names.len(), count) == (1, 1));
        let lone = lone.and_then(|batch| Some(batch.column(0).as_string_view_opt()?.value(0)));
        Ok(match lone {
            // Such as a plan.
            Some(text) if text.contains('\n') => format!("{}\n", text.trim_end()),
            _ if names.is_empty() => String::new(),
            _ => {
                let table = ShowFormat { names, rows, truncate: 0, layout: Layout::Table }.render(&kept)?;
                let summary = format!("{count} row{}", if count == 1 { "" } else { "s" });
                format!("{table}{}\n", if count > rows { "" } else { &summary })
            }
        })
    }

    /// The names of a statement's columns, and its rows with every cell a string.
    async fn spell_out(&self, statement: &str, limit: Option<usize>) -> Result<(Vec<String>, Batches)> {
        let caller = Caller { statement: Some(statement.trim().to_owned()), ..Caller::default() };
        let output = match caller.behind(self.sql.run_text(statement)).await? {
            Output::Rows(mut query) => {
                if limit.is_some() {
                    query.plan = LogicalPlanBuilder::from(query.plan).limit(0, limit)?.build()?;
                }
                Output::Rows(ferro_sql::as_strings(query, &self.sql)?)
            }
            text => text,
        };
        let names = output.columns().into_iter().map(|column| column.name).collect();
        Ok((names, self.execute(output, &caller).await?))
    }

    /// The batches have the engine's types. Dropping the stream cancels what is still running.
    pub(crate) async fn execute(&self, output: Output, caller: &Caller) -> Result<Batches> {
        let text = match output {
            Output::Rows(query) => return self.rows(query, caller).await,
            Output::Show { query, format } => {
                format.render(&self.rows(query, caller).await?.try_collect::<Vec<_>>().await?)?
            }
            Output::Explain { query } => self.explain(query).await?,
        };
        let cell = Arc::new(StringViewArray::from(vec![text]));
        Ok(stream::iter([Ok(assemble(&positional([DataType::Utf8View]), vec![cell], 1)?)]).boxed())
    }

    pub(crate) async fn explain(&self, query: Query) -> Result<String> {
        ferro_planner::explain(query.plan, self.backend.slots(), &self.sql.conf()).await
    }

    async fn rows(&self, query: Query, caller: &Caller) -> Result<Batches> {
        let mut running = self.start_query(caller)?;
        let planned = ferro_planner::run(query.plan, &running.run, &self.sql.conf()).await;
        let last = running.check(planned.and_then(|dataset| Stage::new(dataset, None)))?;
        let is_iterated = caller.properties.contains_key(ITERATED);
        let batches = if is_iterated { running.run.results_on_demand(last) } else { running.run.results(last) };
        Ok(running.until_end_of(batches))
    }

    /// Runs every stage of `plan` but the last.
    pub(crate) async fn dataset(&self, plan: LogicalPlan, caller: &Caller) -> Result<Dataset> {
        let mut running = self.start_query(caller)?;
        let planned = ferro_planner::run(plan, &running.run, &self.sql.conf()).await;
        running.check(planned).inspect(|_| running.succeed())
    }

    fn start_query(&self, caller: &Caller) -> Result<RunningQuery> {
        let id = self.backend.new_query();
        Ok(RunningQuery::start(id, caller, self.run(caller, Some(id))?))
    }

    pub(crate) fn run(&self, caller: &Caller, query: Option<u64>) -> Result<Run> {
        self.backend.settle()?;
        Ok(caller.run(&self.backend, &self.sql.conf(), &self.scope, query))
    }
}

fn runner(backend: Backend, scope: String) -> ferro_sql::Runner {
    Arc::new(move |query, conf| {
        let run = Caller::current().run(&backend, &conf, &scope, None);
        Box::pin(async move {
            run.backend.settle()?;
            let last = Stage::new(ferro_planner::run(query.plan, &run, &conf).await?, None)?;
            run.results(last).try_collect().await
        })
    })
}

fn writer(backend: Backend, scope: String) -> ferro_sql::Writer {
    Arc::new(move |plan, write, conf| {
        let (backend, scope, caller) = (backend.clone(), scope.clone(), Caller::current());
        Box::pin(async move {
            backend.settle()?;
            let id = backend.new_query();
            let mut running = RunningQuery::start(id, &caller, caller.run(&backend, &conf, &scope, Some(id)));
            let rows = Box::pin(ferro_planner::run(plan, &running.run, &conf));
            let written = ferro_planner::write(rows, write, &running.run, &conf).await;
            running.check(written).inspect(|_| running.succeed())
        })
    })
}

impl Drop for Session {
    fn drop(&mut self) {
        if !self.scope.is_empty() {
            self.backend.unshare(&self.scope);
        }
    }
}
