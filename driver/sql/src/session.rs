//! A session's state, and the ways in.

use std::pin::Pin;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::compute::concat_batches;

use ferro_conf::Conf;
use ferro_conf::settings::execution::{PIVOT_MAX_VALUES, TRANSPOSE_MAX_VALUES};
use ferro_engine::batch::{positional, types};
use ferro_functions::python::Role;
use ferro_functions::{CastMode, Context, Result, SparkError, SparkType, cast, to_pretty_string};
use parking_lot::RwLock;
use proto::relation::RelType;
use spark_connect_proto as proto;

use crate::cache::Caches;
use crate::catalog::{Catalog, Store};
use crate::connect::{Conversion, Extensions, Known, python, required};
use crate::files::Listings;
use crate::output::{Output, Query};
use crate::resolve::resolve;
use crate::settings;
use crate::show::{Layout, ShowFormat};
use crate::text::{Parameters, substitute};
use crate::tree::{Discovery, Expr, Plan, Purpose, Statement, Step};
use crate::view::{GlobalViews, Views};
use crate::write::Writer;

/// One client's settings, temporary views, functions, and uploaded and cached rows.
pub struct Session {
    initial_conf: Conf,
    conf: Arc<RwLock<Conf>>,
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) views: RwLock<Arc<Views>>,
    pub(crate) known: RwLock<Known>,
    pub(crate) caches: RwLock<Arc<Caches>>,
    pub(crate) listings: Listings,
    runner: Option<Runner>,
    pub(crate) writer: Option<Writer>,
}

/// Runs a query whose rows another needs before it can resolve.
pub type Runner =
    Arc<dyn Fn(Query, Conf) -> Pin<Box<dyn Future<Output = Result<Vec<RecordBatch>>> + Send>> + Send + Sync>;

/// What became of `spark.sql(...)`.
#[derive(Debug)]
pub enum SqlOutcome {
    /// A query that resolves. The client builds on this relation.
    Lazy(proto::Relation),
    /// A statement that has had its effects.
    Done(Output),
}

impl Session {
    pub fn new(mut conf: Conf) -> Self {
        settings::default_time_zone(&mut conf);
        let (initial_conf, conf) = (conf.clone(), Arc::new(RwLock::new(conf)));
        let catalog = Arc::new(Catalog { store: Arc::default(), conf: conf.clone() });
        Self {
            initial_conf,
            conf,
            views: Arc::new(Views::new(GlobalViews::default(), catalog.clone())).into(),
            catalog,
            known: RwLock::default(),
            caches: RwLock::default(),
            listings: Listings::default(),
            runner: None,
            writer: None,
        }
    }

    pub fn with_extensions(mut self, extensions: Extensions) -> Self {
        self.known.get_mut().extensions = Some(extensions);
        self
    }

    /// With what all sessions of a driver have in common.
    pub fn sharing(self, globals: GlobalViews, store: Arc<Store>) -> Self {
        let catalog = Arc::new(Catalog { store, conf: self.conf.clone() });
        Self { views: Arc::new(Views::new(globals, catalog.clone())).into(), catalog, ..self }
    }

    pub fn with_runner(self, runner: Runner) -> Self {
        Self { runner: Some(runner), ..self }
    }

    pub fn with_writer(self, writer: Writer) -> Self {
        Self { writer: Some(writer), ..self }
    }

    pub fn conf(&self) -> Conf {
        self.conf.read().clone()
    }

    pub fn set_conf(&self, key: &str, value: &str) -> Result<()> {
        settings::set(&mut self.conf.write(), key, value)
    }

    pub fn unset_conf(&self, key: &str) {
        let mut conf = self.conf.write();
        conf.unset(key);
        settings::default_time_zone(&mut conf);
    }

    /// Gives one setting, or all, the value with which the session began.
    pub(crate) fn reset_conf(&self, key: Option<&str>) -> Result<()> {
        match key.map(|key| (key, self.initial_conf.explicit(key))) {
            None => *self.conf.write() = self.initial_conf.clone(),
            Some((key, None)) => self.unset_conf(key),
            Some((key, Some(value))) => self.set_conf(key, value)?,
        }
        Ok(())
    }

    /// Keeps the artifact `cache/<hash>`, a piece of a large `createDataFrame`.
    pub fn put_cached(&self, hash: String, data: &[u8]) -> Result<()> {
        let uploads = self.known.read().uploads.clone();
        uploads.put(hash, data, &self.conf())
    }

    pub fn has_cached(&self, hash: &str) -> bool {
        self.known.read().uploads.has(hash)
    }

    /// `spark.udf.register`.
    pub fn register_function(&self, function: &proto::CommonInlineUserDefinedFunction) -> Result<()> {
        let function = python::function(function, &[Role::Scalar, Role::Aggregate])?;
        Arc::make_mut(&mut self.views.write()).register(function);
        Ok(())
    }

    /// `spark.udtf.register`.
    pub fn register_table_function(&self, function: &proto::CommonInlineUserDefinedTableFunction) -> Result<()> {
        let function = python::table_function(function)?;
        Arc::make_mut(&mut self.views.write()).register(function);
        Ok(())
    }

    /// Resolves a relation. It has no effects.
    pub async fn resolve(&self, relation: &proto::Relation) -> Result<Output> {
        let (input, rows, truncate, layout) = match &relation.rel_type {
            Some(RelType::ShowString(show)) => (
                &show.input,
                show.num_rows,
                show.truncate,
                if show.vertical { Layout::Vertical } else { Layout::Table },
            ),
            Some(RelType::HtmlString(html)) => (&html.input, html.num_rows, html.truncate, Layout::Html),
            _ => return self.query(&self.convert(relation).await?).map(Output::Rows),
        };
        let rows = rows.clamp(0, i32::MAX - 1);
        let plan = self.convert(required(input, "the rows to show")?).await?.then(Step::Limit(Expr::int(rows + 1)));
        let query = self.query(&plan)?.pretty(&self.context()?)?;
        let names = query.columns.iter().map(|column| column.name.clone()).collect();
        let format = ShowFormat { names, rows: rows as usize, truncate: truncate.max(0) as usize, layout };
        Ok(Output::Show { query, format })
    }

    /// Runs `spark.sql(...)` as far as Spark does at once: a query is only checked.
    pub async fn sql_command(&self, command: &proto::SqlCommand) -> Result<SqlOutcome> {
        let mut relation = command.input.clone().unwrap_or_else(|| older_sql_relation(command));
        // The client sends a query again when it wants the rows, and the settings may have changed by then.
        if let Some(RelType::Sql(sql)) = &mut relation.rel_type {
            sql.query = substitute(&sql.query, &self.conf())?;
        }
        let (root, with) = match &relation.rel_type {
            Some(RelType::WithRelations(with)) => (required(&with.root, "a root relation")?.as_ref(), Some(with)),
            _ => (&relation, None),
        };
        let statement = match &root.rel_type {
            Some(RelType::Sql(sql)) => {
                let known = self.known();
                let mut conversion = Conversion::new(&known);
                let mut statement = conversion.statement(sql)?;
                if let Some(with) = with {
                    statement.let_read(&conversion.named_frames(with)?);
                }
                self.open(conversion).await?;
                statement
            }
            _ => Statement::Query(self.convert(&relation).await?),
        };
        let is_query = matches!(statement, Statement::Query(_));
        let output = self.run(statement).await?;
        Ok(if is_query { SqlOutcome::Lazy(relation) } else { SqlOutcome::Done(output) })
    }

    /// Resolves one statement, and has its effects.
    pub async fn run_text(&self, sql: &str) -> Result<Output> {
        self.run(self.lower(sql, &Parameters::default()).await?).await
    }

    /// A statement that is ready to resolve.
    pub(crate) async fn lower(&self, sql: &str, parameters: &Parameters) -> Result<Statement> {
        let known = self.known();
        let mut conversion = Conversion::new(&known);
        let statement = conversion.lower(sql, parameters.clone())?;
        self.open(conversion).await?;
        Ok(statement)
    }

    pub(crate) async fn run(&self, statement: Statement) -> Result<Output> {
        match statement {
            Statement::Query(plan) => self.query(&plan).map(Output::Rows),
            Statement::Explain(plan) => Ok(Output::Explain { query: self.query(&plan)? }),
            Statement::Inquiry(inquiry) => self.inquire(inquiry).map(Output::Rows),
            Statement::ExplainInsert(inserts) => Ok(Output::Explain { query: self.explain_insert(inserts)? }),
            Statement::Definition(definition) => {
                self.define(definition).await.and_then(|()| crate::command::no_rows()).map(Output::Rows)
            }
            Statement::Procedure(procedure) => self.run_procedure(procedure).await,
            Statement::Command(command) => self.command(command).map(Output::Rows),
        }
    }

    pub(crate) async fn convert(&self, relation: &proto::Relation) -> Result<Plan> {
        let known = self.known();
        let mut conversion = Conversion::new(&known);
        let plan = conversion.relation(relation)?;
        self.open(conversion).await?;
        Ok(plan)
    }

    /// Lists the files that a tree reads, and runs the queries that decide its columns.
    async fn open(&self, conversion: Conversion<'_>) -> Result<()> {
        for files in conversion.files.0 {
            self.open_source(&files).await?;
        }
        for discovery in conversion.discoveries {
            self.discover(&discovery).await?;
        }
        Ok(())
    }

    async fn discover(&self, Discovery { plan, purpose, found }: &Discovery) -> Result<()> {
        let (setting, condition) = match purpose {
            Purpose::Pivot => (&PIVOT_MAX_VALUES, "_LEGACY_ERROR_TEMP_1324"),
            Purpose::Transpose => (&TRANSPOSE_MAX_VALUES, "TRANSPOSE_EXCEED_ROW_LIMIT"),
            Purpose::Parse => {
                let query = self.query(plan)?;
                let (columns, rows) = (query.columns.clone(), self.collect(query).await?);
                found.get_or_init(|| (columns, rows));
                return Ok(());
            }
        };
        let most = self.conf().get(setting).clamp(0, i64::from(i32::MAX - 1)) as i32;
        let query = self.query(&plan.clone().then(Step::Limit(Expr::int(most + 1))))?;
        let columns = query.columns.clone();
        let rows = self.collect(query).await?;
        if rows.num_rows() > most as usize {
            let message =
                format!("More than {most} values would become columns. To allow it, raise {}.", setting.key());
            return Err(SparkError::analysis(condition, message));
        }
        found.get_or_init(|| (columns, rows));
        Ok(())
    }

    pub(crate) async fn collect(&self, query: Query) -> Result<RecordBatch> {
        let run = self.runner.as_ref().ok_or_else(|| SparkError::internal("this session cannot run queries"))?;
        let schema = positional(types(query.plan.schema().as_arrow()));
        Ok(concat_batches(&schema, &run(query, self.conf()).await?)?)
    }

    fn known(&self) -> Known {
        Known { views: self.views.read().clone(), conf: self.conf(), ..self.known.read().clone() }
    }

    pub(crate) fn context(&self) -> Result<Context> {
        settings::context(&self.conf.read())
    }

    pub(crate) fn query(&self, plan: &Plan) -> Result<Query> {
        Ok(self.query_and_sources(plan)?.0)
    }

    pub(crate) fn query_and_sources(&self, plan: &Plan) -> Result<(Query, Views)> {
        self.renew_caches();
        let (views, caches) = (self.views.read().clone(), self.caches.read().clone());
        resolve(plan, &views, &caches, self.context()?)
    }
}

#[expect(deprecated, reason = "clients before Spark 4 send the text in the command itself")]
fn older_sql_relation(command: &proto::SqlCommand) -> proto::Relation {
    let proto::SqlCommand { sql, args, pos_args, named_arguments, pos_arguments, input: _ } = command.clone();
    let sql = proto::Sql { query: sql, args, pos_args, named_arguments, pos_arguments };
    proto::Relation { common: None, rel_type: Some(RelType::Sql(sql)) }
}

/// The rows of `query` with every cell a string, for a terminal. Unlike `show`, it prints bytes as text.
pub fn as_strings(query: Query, session: &Session) -> Result<Query> {
    let context = session.context().unwrap_or(crate::command::PLAIN);
    query.spelled(|cell| match cell.data_type {
        SparkType::Binary => to_pretty_string(cast(cell, &SparkType::String, CastMode::Legacy, &context)?, &context),
        _ => to_pretty_string(cell, &context),
    })
}
