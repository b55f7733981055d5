//! Python functions: the operator that sends rows to a worker, after the shuffle and sort that groups need.

mod extract;
mod pushdown;
mod window;

use bytes::Bytes;
use datafusion::error::Result;
use ferro_conf::Conf;
use ferro_conf::settings::sql;
use ferro_engine::batch::{positional, types};
use ferro_engine::plan::{Blob, Direction, Expressions, Format, Kind, Python, SortOrder};
use ferro_functions::python::{Operation, PythonNode};

pub(crate) use self::extract::{extract_calls, pin_filters};
pub(crate) use self::pushdown::PushFiltersToPython;
use crate::fragment::Fragment;
use crate::planner::Planner;

/// The session's settings that decide what a function sees.
pub(crate) struct Settings([(&'static str, String); 5]);

impl Settings {
    pub fn new(conf: &Conf) -> Self {
        Self([
            ("time_zone", conf.get(&sql::SESSION_TIME_ZONE).unwrap_or_else(|| "UTC".to_owned())),
            ("batch_rows", conf.get(&sql::ARROW_MAX_RECORDS_PER_BATCH).to_string()),
            ("safe_casts", conf.get(&sql::PANDAS_SAFE_CONVERSION).to_string()),
            ("binary_as_bytes", conf.get(&sql::BINARY_AS_BYTES).to_string()),
            ("columns_by_name", conf.get(&sql::PYTHON_COLUMNS_BY_NAME).to_string()),
        ])
    }
}

impl Planner<'_> {
    pub async fn python(&self, input: Fragment, node: &PythonNode) -> Result<Fragment> {
        let (input, arguments) = match node.operation {
            Operation::Scalar | Operation::Window => {
                let arguments = self.compile(&node.sent, &input.schema)?;
                (input, Some(arguments))
            }
            Operation::Partition { .. } | Operation::Table { .. } => (self.project(input, &node.sent)?, None),
            Operation::Aggregate { keys } | Operation::Groups { keys, .. } => {
                (self.line_up_groups(self.project(input, &node.sent)?, keys).await?, None)
            }
        };
        let clustered_by = input.clustered_by.clone().filter(|_| arguments.is_some());
        let python = Python {
            spec: node.spec(&self.python.0),
            payloads: node
                .calls
                .iter()
                .map(|(call, _)| Blob(Bytes::from_owner(call.function.command.clone())))
                .collect(),
            deterministic: node.calls.iter().all(|(call, _)| call.function.deterministic),
            barrier: node.calls.iter().any(|(call, _)| call.function.barrier),
            input: Format::Arrow,
            output: Format::Arrow,
            arguments,
        };
        let (schema, label) = (positional(types(node.schema.as_arrow())), node.to_string());
        self.past_any_barrier(Fragment { clustered_by, ..input.then(Kind::Python(Box::new(python)), schema, label) })
            .await
    }

    /// Makes each group a run of rows in one task. The first column is the group's key.
    async fn line_up_groups(&self, input: Fragment, keys: usize) -> Result<Fragment> {
        if keys == 0 {
            return self.gather(input).await;
        }
        let key = Expressions::columns(&input.root.schema, [0]);
        let order = SortOrder { keys: key.clone(), directions: vec![Direction::default()] };
        let sort = |rows: Fragment| Ok(rows.pipe(Kind::Sort { order, fetch: None }, "Sort by group".into()));
        if input.splits.len() == 1 { sort(input) } else { self.by_keys(input, key, sort).await }
    }
}
