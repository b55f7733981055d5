//! Who asks for jobs, and how their queries show in the UI.

use std::collections::HashMap;
use std::sync::Arc;

use ferro_conf::Conf;
use ferro_conf::settings::execution::{MAX_RESULT_SIZE, POOL};
use ferro_engine::storage::Storage;
use ferro_functions::Result;
use ferro_scheduler::JobOptions;
use futures::{StreamExt, stream};

use crate::backend::{Backend, JobContext, StagesProgress};
use crate::query::Run;
use crate::session::Batches;

/// The local properties of the thread that asked for a job.
pub(crate) type Properties = HashMap<String, String>;

const LONGEST_NAME: usize = 200;

tokio::task_local! {
    static CURRENT: Caller;
}

#[derive(Clone, Default)]
pub(crate) struct Caller {
    pub properties: Properties,
    /// The SQL that is run.
    pub statement: Option<String>,
    pub progress: Arc<StagesProgress>,
    /// What goes over the session's settings.
    pub storage: Storage,
}

impl Caller {
    pub fn with(properties: Properties) -> Self {
        Self { properties, ..Self::default() }
    }

    /// Makes this the caller of the jobs that a statement starts by itself, such as those of a write.
    pub fn behind<F: Future>(&self, statement: F) -> impl Future<Output = F::Output> + use<F> {
        CURRENT.scope(self.clone(), statement)
    }

    pub fn current() -> Self {
        CURRENT.try_with(Self::clone).unwrap_or_default()
    }

    pub fn run(&self, backend: &Backend, conf: &Conf, scope: &str, query: Option<u64>) -> Run {
        let property = |key: &str| self.properties.get(key).cloned();
        let tags = property("spark.job.tags").unwrap_or_default();
        let start_of_statement =
            self.statement.as_ref().map(|text| text[..text.floor_char_boundary(LONGEST_NAME)].to_owned());
        let context = JobContext {
            name: property("callSite.short").or(start_of_statement).unwrap_or_else(|| "DataFrame action".into()),
            description: property("spark.job.description"),
            query,
            options: JobOptions {
                pool: property(POOL.key()).or_else(|| conf.get(&POOL)),
                group: property("spark.jobGroup.id"),
                tags: tags.split(',').filter(|tag| !tag.is_empty()).map(str::to_owned).collect(),
            },
            max_result_bytes: Some(conf.get(&MAX_RESULT_SIZE).0).filter(|&bytes| bytes > 0).unwrap_or(u64::MAX),
            scope: scope.to_owned(),
            properties: self.properties.clone(),
            storage: Storage::new(conf).with(&self.storage),
            progress: self.progress.clone(),
            cancelled: Default::default(),
        };
        Run { backend: backend.clone(), context: Arc::new(context) }
    }
}

/// The query ends when this is dropped: as cancelled, unless it has been told otherwise.
pub(crate) struct RunningQuery {
    id: u64,
    pub run: Run,
    error: Option<String>,
}

impl RunningQuery {
    pub fn start(id: u64, caller: &Caller, run: Run) -> Self {
        let context = &run.context;
        let text = caller.statement.as_ref().or(context.description.as_ref()).unwrap_or(&context.name);
        run.backend.start_query(id, text.clone(), context.clone());
        Self { id, run, error: Some("The query was cancelled.".into()) }
    }

    pub fn check<T>(&mut self, outcome: Result<T>) -> Result<T> {
        outcome.inspect_err(|error| self.error = Some(error.to_string()))
    }

    pub fn succeed(&mut self) {
        self.error = None;
    }

    pub fn until_end_of(self, batches: Batches) -> Batches {
        // The batches come first, so that their job ends before the query does.
        stream::try_unfold((batches, self), |mut state| async move {
            let next = state.0.next().await.transpose();
            let next = state.1.check(next)?;
            if next.is_none() {
                state.1.succeed();
            }
            Ok(next.map(|batch| (batch, state)))
        })
        .boxed()
    }
}

impl Drop for RunningQuery {
    fn drop(&mut self) {
        self.run.backend.end_query(self.id, self.error.take());
    }
}
