//! A user's settings and views, and the way from a resolved statement to its rows.

use std::sync::Arc;

use arrow::array::{AsArray, RecordBatch, StringViewArray};
use arrow::datatypes::DataType;
use ferro_engine::batch::{assemble, positional};
use ferro_functions::Result;
use ferro_sql::{Output, Query};
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use itertools::Itertools;

use crate::backend::Backend;
use crate::query::Run;

pub(crate) type Batches = BoxStream<'static, Result<RecordBatch>>;

pub struct Session {
    pub(crate) sql: ferro_sql::Session,
    backend: Backend,
}

impl Session {
    pub(crate) fn new(sql: ferro_sql::Session, backend: Backend) -> Self {
        Self { sql, backend }
    }

    /// Runs one statement, and gives its rows as `spark-sql` prints them, some lines at a time.
    pub async fn run_text(&self, statement: &str) -> Result<BoxStream<'static, Result<String>>> {
        let output = match self.sql.run_text(statement).await? {
            Output::Rows(query) => Output::Rows(ferro_sql::as_strings(query, &self.sql)?),
            text => text,
        };
        let lines = |batch: RecordBatch| {
            let columns = batch.columns().iter().filter_map(|column| column.as_string_view_opt()).collect_vec();
            let line = |row| columns.iter().map(|column| column.value(row)).join("\t") + "\n";
            (0..batch.num_rows()).map(line).collect()
        };
        Ok(self.execute(output).await?.map_ok(lines).boxed())
    }

    /// The batches have the engine's types. Dropping the stream cancels what is still running.
    pub(crate) async fn execute(&self, output: Output) -> Result<Batches> {
        let text = match output {
            Output::Rows(query) => return self.rows(query).await,
            Output::Show { query, format } => format.render(&self.rows(query).await?.try_collect::<Vec<_>>().await?)?,
            Output::Explain { query } => self.explain(query).await?,
        };
        let cell = Arc::new(StringViewArray::from(vec![text]));
        Ok(stream::iter([Ok(assemble(&positional([DataType::Utf8View]), vec![cell], 1)?)]).boxed())
    }

    pub(crate) async fn explain(&self, query: Query) -> Result<String> {
        ferro_planner::explain(query.plan, self.backend.slots(), &self.sql.conf()).await
    }

    async fn rows(&self, query: Query) -> Result<Batches> {
        let conf = self.sql.conf();
        let run = Run::new(self.backend.clone(), &conf);
        let last = ferro_planner::run(query.plan, &run, &conf).await?;
        Ok(run.results(last))
    }
}
