//! The walk over a logical plan.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::common::{DFSchema, ScalarValue};
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, LogicalPlan, Subquery};
use ferro_conf::Conf;
use ferro_conf::settings::{application, execution};
use ferro_engine::batch::{positional, types};
use ferro_engine::expand::Expand;
use ferro_engine::logical::Arrange;
use ferro_engine::nodes::{Generate, Pick, as_node};
use ferro_engine::plan::{Expressions, Kind};
use ferro_functions::SparkError;
use ferro_functions::python::PythonNode;
use futures::FutureExt;
use futures::future::{BoxFuture, try_join_all};
use itertools::Itertools;
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use crate::fragment::Fragment;
use crate::join::Tree;
use crate::key_filter::{self, Pushed};
use crate::python;
use crate::{Cluster, Shuffled, reshape};

/// A stage's encoded plan and splits.
type StageKey = (bytes::Bytes, Vec<bytes::Bytes>);

/// Plans one query.
pub(crate) struct Planner<'a> {
    /// Without one, stages are described instead of run.
    pub cluster: Option<&'a dyn Cluster>,
    pub slots: usize,
    pub limits: Limits,
    pub python: python::Settings,
    /// So that a stage which appears twice runs once.
    pub stages: Mutex<HashMap<StageKey, Arc<OnceCell<Shuffled>>>>,
    pub subqueries: Mutex<HashMap<Subquery, ScalarValue>>,
    pub explained: Mutex<Vec<String>>,
}

pub(crate) struct Limits {
    pub shuffle_partitions: u32,
    pub partition_bytes: u64,
    pub file_bytes: u64,
    pub broadcast_bytes: u64,
    /// What one task's hash table may take.
    pub table_bytes: u64,
    /// The rows of a broadcast, whose table all the tasks of an executor share.
    pub shared_table_bytes: u64,
    pub recursion_levels: Option<u64>,
    pub recursion_rows: Option<u64>,
}

impl<'a> Planner<'a> {
    pub fn new(cluster: Option<&'a dyn Cluster>, slots: usize, conf: &Conf) -> Self {
        let share_of_memory = (conf.get(&application::EXECUTOR_MEMORY).0 / 32).min(64 << 20);
        let budget = application::memory_budget(conf);
        let per_task = budget / u64::from(conf.get(&application::EXECUTOR_CORES).get());
        let limits = Limits {
            shuffle_partitions: conf.get(&execution::SHUFFLE_PARTITIONS).get(),
            table_bytes: per_task / 2,
            shared_table_bytes: budget / 4,
            partition_bytes: conf.get(&execution::ADVISORY_PARTITION_SIZE).0.min(per_task / 8).max(1),
            recursion_levels: conf.get(&execution::RECURSION_LEVEL_LIMIT).try_into().ok(),
            recursion_rows: conf.get(&execution::RECURSION_ROW_LIMIT).try_into().ok(),
            file_bytes: conf.get(&execution::MAX_PARTITION_BYTES).0.max(1),
            broadcast_bytes: conf.get(&execution::BROADCAST_THRESHOLD).map_or(share_of_memory, |size| size.0),
        };
        let (stages, subqueries, explained) = Default::default();
        Self {
            cluster,
            slots: slots.max(1),
            limits,
            python: python::Settings::new(conf),
            stages,
            subqueries,
            explained,
        }
    }

    /// Plans a whole query or subquery.
    pub fn query<'p>(&'p self, plan: &'p LogicalPlan) -> BoxFuture<'p, Result<Fragment>> {
        async {
            self.run_subqueries(plan).await?;
            self.plan(plan, Vec::new()).await
        }
        .boxed()
    }

    /// The fragment has `plan`'s columns. It may lack rows that the `pushed` filters reject.
    pub fn plan<'p>(&'p self, plan: &'p LogicalPlan, pushed: Vec<Pushed>) -> BoxFuture<'p, Result<Fragment>> {
        let input =
            move |input: &'p LogicalPlan, pushed: &[Pushed]| self.plan(input, key_filter::descend(plan, input, pushed));
        async move {
            let fragment = match plan {
                _ if let Some(tree) = Tree::of(plan) => self.inner_joins(plan, tree, &pushed).boxed().await?,
                LogicalPlan::TableScan(scan) => self.scan(scan, &pushed).boxed().await?,
                LogicalPlan::Values(values) => self.values(values)?,
                LogicalPlan::EmptyRelation(empty) => self.empty(empty)?,
                LogicalPlan::SubqueryAlias(alias) => input(&alias.input, &pushed).await?,
                LogicalPlan::Filter(filter) => self.filter(input(&filter.input, &pushed).await?, &filter.predicate)?,
                LogicalPlan::Projection(node) => self.project(input(&node.input, &pushed).await?, &node.expr)?,
                LogicalPlan::Aggregate(node) => {
                    self.aggregate(input(&node.input, &pushed).await?, node).boxed().await?
                }
                LogicalPlan::Window(node) => self.window(input(&node.input, &pushed).await?, node).boxed().await?,
                LogicalPlan::Sort(sort) => self.sort(input(&sort.input, &pushed).await?, sort).boxed().await?,
                LogicalPlan::Limit(limit) => self.limit(input(&limit.input, &pushed).await?, limit).boxed().await?,
                LogicalPlan::Join(join) => self.join(plan, join, pushed).boxed().await?,
                LogicalPlan::Union(union) => {
                    let inputs = try_join_all(union.inputs.iter().map(|branch| input(branch, &pushed))).await?;
                    Fragment::union(inputs, positional(types(union.schema.as_arrow())))
                }
                LogicalPlan::Extension(extension)
                    if let Some(node) = extension.node.as_any().downcast_ref::<Arrange>() =>
                {
                    self.arrange(input(&node.input, &pushed).await?, &node.how).boxed().await?
                }
                LogicalPlan::Extension(extension)
                    if let Some(node) = extension.node.as_any().downcast_ref::<PythonNode>() =>
                {
                    self.python(input(&node.input, &pushed).await?, node).boxed().await?
                }
                _ if let Some(node) = as_node::<Expand>(plan) => {
                    self.expand(input(&node.input, &pushed).await?, node)?
                }
                _ if let Some(node) = as_node::<Generate>(plan) => {
                    reshape::generate(input(&node.input, &pushed).await?, node)?
                }
                _ if let Some(node) = as_node::<Pick>(plan) => {
                    self.pick(input(&node.input, &pushed).await?, node.how).boxed().await?
                }
                _ if let Some(node) = as_node(plan) => self.recursion(node).boxed().await?,
                other => return Err(SparkError::unsupported(format!("the plan node `{}`", other.display())).into()),
            };
            Ok(fragment.named(plan.schema().clone()))
        }
        .boxed()
    }

    pub fn compile(&self, exprs: &[Expr], input: &DFSchema) -> Result<Expressions> {
        let exprs: Vec<_> = exprs.iter().map(|expr| self.with_subquery_values(expr)).try_collect()?;
        Expressions::compile(&exprs, input)
    }

    pub fn filter(&self, mut input: Fragment, predicate: &Expr) -> Result<Fragment> {
        let Some(predicate) = &self.prune(&mut input, predicate)? else { return Ok(input) };
        let label = format!("Filter {predicate}");
        let predicate = self.compile(std::slice::from_ref(predicate), &input.schema)?;
        input.stored = None;
        if let Kind::Scan(scan) = &mut input.root.kind {
            scan.predicates.extend(predicate, &scan.output)?;
            input.root.label += &format!(", {label}");
            return Ok(input);
        }
        let (columns, schema) = ((0..input.schema.fields().len()).collect(), input.root.schema.0.clone());
        Ok(input.then(Kind::Filter { predicate, columns }, schema, label))
    }

    /// The caller names the columns.
    pub fn project(&self, input: Fragment, exprs: &[Expr]) -> Result<Fragment> {
        let sources: Vec<_> = exprs.iter().map(|expr| input.position(expr)).collect();
        if let Some(columns) = sources.iter().copied().collect::<Option<Vec<_>>>() {
            return input.select(&columns);
        }
        let compiled = self.compile(exprs, &input.schema)?;
        let schema = positional(compiled.types()?);
        let label = format!("Project {}", exprs.iter().join(", "));
        Ok(input.then(Kind::Project(compiled), schema, label).follow_clustering(&sources))
    }
}
