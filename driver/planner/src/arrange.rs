//! The partitioning that users ask for.

use datafusion::error::Result;
use datafusion::logical_expr::Expr;
use ferro_engine::logical::Arrangement;
use ferro_engine::plan::{Direction, Expressions, Kind, Operator, Partitioning, SortOrder};
use ferro_functions::{ErrorKind, SparkError};
use itertools::Itertools;

use crate::fragment::Fragment;
use crate::planner::Planner;

const MAX_TASKS: usize = 1_000_000;

/// Refuses a count that no stage may have.
pub fn checked_task_count(tasks: usize) -> Result<u32> {
    if (1..=MAX_TASKS).contains(&tasks) {
        return Ok(tasks as u32);
    }
    let message = format!("A stage must have between 1 and {MAX_TASKS} partitions, but this one would have {tasks}.");
    Err(SparkError::new(ErrorKind::IllegalArgument, "INVALID_PARTITION_COUNT", message).into())
}

impl Planner<'_> {
    async fn by_id(&self, input: Fragment, id: &Expr, partitions: usize) -> Result<Fragment> {
        let (names, partitions) = (input.schema.clone(), checked_task_count(partitions)?);
        let columns = std::iter::once(id.clone()).chain(names.columns().into_iter().map(Expr::Column)).collect_vec();
        let stored = self.shuffle(self.project(input, &columns)?, Partitioning::Given { partitions }).await?;
        stored
            .read((0..partitions).map(|partition| partition..partition + 1), names)
            .select(&(1..columns.len()).collect_vec())
    }

    pub async fn arrange(&self, input: Fragment, how: &Arrangement) -> Result<Fragment> {
        let (partitions, keys) = match how {
            Arrangement::SortWithinPartitions { order } => return self.sort_each_task(input, order, None),
            &Arrangement::Coalesce { partitions } => {
                return Ok(input.in_tasks(partitions, format!("Coalesce {partitions}")));
            }
            Arrangement::JoinHint(_) => return Ok(input),
            Arrangement::ById { partitions, id } => return self.by_id(input, id, *partitions).await,
            Arrangement::Ranges { partitions, order } => return self.ranges(input, order, *partitions).await,
            Arrangement::Repartition { partitions, keys } => (*partitions, keys),
        };
        let names = input.schema.clone();
        let count = checked_task_count(partitions.unwrap_or(self.limits.shuffle_partitions as usize))?;
        let clustered_by = keys.iter().map(|key| input.position(key)).collect::<Option<Vec<_>>>();
        let stored = if keys.is_empty() {
            let input = if count > 1 { in_repeatable_order(input) } else { input };
            self.shuffle(input, Partitioning::RoundRobin { partitions: count }).await?
        } else {
            self.shuffle(input, Partitioning::Hash { keys: self.compile(keys, &names)?, partitions: count }).await?
        };
        let fragment = match partitions {
            Some(_) => stored.read((0..count).map(|partition| partition..partition + 1), names),
            None => self.read(&stored, names),
        };
        Ok(Fragment { clustered_by: clustered_by.filter(|columns| !columns.is_empty()), ..fragment })
    }
}

/// Round robin must deal a retried task's rows as before, or some are lost and others doubled. A scan repeats its
/// order, but an operator that may spill does not, so after one the rows are sorted.
fn in_repeatable_order(input: Fragment) -> Fragment {
    let may_reorder = |operator: &Operator| {
        use Kind::{Aggregate, Join, Python, ShuffleRead, Sort};
        matches!(operator.kind, Aggregate(_) | Join(_) | Sort { .. } | Python(_) | ShuffleRead { .. })
    };
    let repeatable = !input.root.walk().any(may_reorder);
    let columns = input.root.schema.fields().len();
    if repeatable || columns == 0 {
        return input;
    }
    let keys = Expressions::columns(&input.root.schema, 0..columns);
    let order = SortOrder { keys, directions: vec![Direction::default(); columns] };
    input.pipe(Kind::Sort { order, fetch: None }, "Sort by every column".into())
}
