//! Questions about what a resolved query computes.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use datafusion::common::Column;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::{Expr, LogicalPlan};
use ferro_engine::ipc::{self, Compression};
use ferro_engine::source::{Contents, Table};
use ferro_functions::Result;

use crate::output::Query;

impl Query {
    pub fn input_files(&self) -> Result<Vec<String>> {
        let mut paths = BTreeSet::new();
        add_files(&self.plan, &mut paths)?;
        Ok(paths.into_iter().collect())
    }

    /// Equal for queries that differ only in their names.
    pub fn fingerprint(&self) -> Result<u64> {
        let mut hasher = DefaultHasher::new();
        let mut numbers = HashMap::new();
        self.plan.apply_with_subqueries(|node| {
            match node {
                LogicalPlan::TableScan(scan) => hash_contents(&Table::of(scan)?.contents, &mut hasher)?,
                LogicalPlan::Join(join) => join.join_type.hash(&mut hasher),
                LogicalPlan::Sort(sort) => {
                    sort.expr.iter().for_each(|key| (key.asc, key.nulls_first).hash(&mut hasher))
                }
                LogicalPlan::Extension(extension) => extension.node.dyn_hash(&mut hasher),
                _ => std::mem::discriminant(node).hash(&mut hasher),
            }
            let mut numbered = |column: &Column| {
                let next = numbers.len();
                Expr::Column(Column::new_unqualified(numbers.entry(column.name.clone()).or_insert(next).to_string()))
            };
            for expr in node.expressions() {
                let nameless = expr.transform_up(|part| {
                    Ok(Transformed::yes(match part {
                        Expr::Column(column) => numbered(&column),
                        Expr::Alias(alias) => numbered(&Column::new_unqualified(alias.name)).eq(*alias.expr),
                        other => other,
                    }))
                });
                nameless?.data.hash(&mut hasher);
            }
            Ok(TreeNodeRecursion::Continue)
        })?;
        Ok(hasher.finish())
    }
}

fn hash_contents(contents: &Contents, hasher: &mut DefaultHasher) -> datafusion::error::Result<()> {
    match contents {
        Contents::Rows(batches) => {
            for batch in batches.iter() {
                ipc::encode(batch, Compression::None)?.hash(hasher);
            }
        }
        Contents::Computed(dataset) => Arc::as_ptr(dataset).hash(hasher),
        Contents::Cached(cached) => Arc::as_ptr(cached).hash(hasher),
        files_or_range => format!("{files_or_range:?}").hash(hasher),
    }
    Ok(())
}

fn add_files(plan: &LogicalPlan, paths: &mut BTreeSet<String>) -> datafusion::error::Result<TreeNodeRecursion> {
    plan.apply_with_subqueries(|node| {
        let LogicalPlan::TableScan(scan) = node else { return Ok(TreeNodeRecursion::Continue) };
        let table = Table::of(scan)?;
        let files = match &table.contents {
            Contents::Files { set, .. } => &set.files[..],
            Contents::Cached(cached) => return add_files(&cached.plan, paths),
            Contents::Range { .. } | Contents::Rows(_) | Contents::Computed(_) => &[],
        };
        paths.extend(files.iter().map(|file| file.path.uri()));
        Ok(TreeNodeRecursion::Continue)
    })
}
