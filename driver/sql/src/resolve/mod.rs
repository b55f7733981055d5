//! The unresolved tree to a typed DataFusion plan.
//!
//! Names are looked up in a [`Scope`], never in DataFusion, whose fields have opaque unique names. Every cast is
//! inserted here, through `ferro_functions`. Each visit to a view or common table expression makes new fields, so a
//! table joined with itself needs no special care.

mod aggregate;
mod budget;
mod build;
mod by_name;
mod cached;
mod call;
mod characters;
mod columns;
mod common;
mod conform;
mod correlation;
mod domain;
mod equivalence;
mod except;
mod expr;
mod files;
mod generate;
mod generator;
mod grouping_sets;
mod hint;
mod join;
mod lambda;
mod lateral;
mod lookup;
mod missing;
mod once;
mod parsed;
mod pivot;
mod placement;
mod python;
mod recursion;
mod reshape;
mod rows;
mod scope;
mod select;
mod set;
mod source;
mod sql_function;
mod statistics;
mod stored;
mod subquery;
mod table;
mod table_argument;
mod time_window;
mod unnest;
mod unpivot;
mod window;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use datafusion::logical_expr::{Expr as DfExpr, LogicalPlan};
use ferro_functions::{Context, Result, StructField, Typed};
use recursive::recursive;

use self::common::CommonTables;
pub use self::conform::is_assignable;
use self::expr::Names;
pub use self::generator::GENERATORS;
pub use self::hint::join_hint;
use self::scope::{Field, Scope};
use self::sql_function::Invocation;
pub use self::sql_function::trial_call;
use crate::cache::{CacheKey, Caches};
use crate::catalog::{Catalog, Entry};
use crate::error::at;
use crate::output::{Observation, Query};
use crate::tree::{Expr, Plan, Source, Step};
use crate::view::Views;

/// Rows, and the names by which their columns are known.
struct Relation {
    /// Has the field of every column in `scope`, in any order, and may have others.
    plan: LogicalPlan,
    scope: Scope,
}

/// Resolves a whole query. Also returns the views that it read, directly or through other views.
pub fn resolve(plan: &Plan, views: &Views, caches: &Caches, context: Context) -> Result<(Query, Views)> {
    let shared = Shared::new(views);
    let resolver = Resolver::new(&shared, views, caches, context);
    let relation = match resolver.plan(plan).or_else(|error| resolver.again_with_metadata(plan, error)) {
        // A filter or sort may use a column that a cached DataFrame dropped.
        Err(_) if shared.read_cache.get() => return resolve(plan, views, &Caches::default(), context),
        resolved => resolved?,
    };
    let mut read = shared.views_read.take();
    (read.catalog, read.entries) = (views.catalog.clone(), shared.entries_read.take());
    read.set_database(views.database());
    Ok((Query { observations: shared.observations.take(), ..resolver.finish(relation)? }, read))
}

/// Resolves an expression that reads no rows.
pub fn resolve_value(expr: &Expr, views: &Views, context: Context) -> Result<Typed> {
    Resolver::new(&Shared::new(views), views, &Caches::default(), context).without_input(expr)
}

#[derive(Default)]
struct Shared {
    last_id: Cell<u64>,
    budget: budget::Budget,
    /// That of the session which asks, and its current database.
    catalog: Option<Arc<Catalog>>,
    current_database: String,
    views_read: RefCell<Views>,
    entries_read: RefCell<Vec<Entry>>,
    read_cache: Cell<bool>,
    has_subquery: Cell<bool>,
    has_recursion: Cell<bool>,
    has_metadata: Cell<bool>,
    has_file_call: Cell<bool>,
    observations: RefCell<Vec<Observation>>,
}

impl Shared {
    fn new(views: &Views) -> Self {
        Self { catalog: views.catalog.clone(), current_database: views.database().to_owned(), ..Self::default() }
    }
}

/// What is known at one place in a query, apart from the columns of the input.
#[derive(Clone, Copy)]
struct Resolver<'a> {
    shared: &'a Shared,
    context: Context,
    views: &'a Views,
    caches: &'a Caches,
    /// Where a table's bare name is looked up.
    database: &'a str,
    /// How many views defined in SQL enclose this place.
    view_depth: usize,
    /// Whether the files that this place names were listed for an earlier statement, and may have changed.
    lists_again: bool,
    tables: Option<&'a CommonTables<'a>>,
    /// In a subquery, the names of the query around it.
    outer: Option<&'a Names<'a>>,
    /// In the body of a SQL function, its call.
    invocation: Option<&'a Invocation<'a>>,
}

impl<'a> Resolver<'a> {
    fn new(shared: &'a Shared, views: &'a Views, caches: &'a Caches, context: Context) -> Self {
        Self {
            shared,
            context,
            views,
            caches,
            database: views.database(),
            view_depth: 0,
            lists_again: false,
            tables: None,
            outer: None,
            invocation: None,
        }
    }

    #[recursive]
    fn plan(&self, plan: &Plan) -> Result<Relation> {
        let budget = &self.shared.budget;
        let step = |input, step| budget.step(step, || self.step_with_time_window(input, step));
        budget.plan(plan, || plan.steps.iter().try_fold(self.source(&plan.source)?, step))
    }

    fn source(&self, source: &Source) -> Result<Relation> {
        match source {
            Source::OneRow => Ok(Relation::one_row()),
            Source::Table(name, position) => {
                Ok(self.table(name).map_err(at(*position))?.map_scope(|scope| scope.compared_under(&self.context)))
            }
            Source::Recursive(definition) => self.recursive(definition),
            Source::Round(round) => self.round(round.as_ref()),
            Source::Transposed(discovery) => self.transposed(discovery),
            Source::With { tables, body } => self.with(tables, body),
            Source::Parsed(texts, read) => self.parsed(texts, read),
            Source::Files(files) => self.files(files),
            Source::Local { provider, columns } => self.scan("local", provider.clone(), columns.clone()),
            Source::Values { rows, names } => self.values(rows, names.as_deref()),
            Source::Function { name, args, names } if let Some(function) = self.sql_function(name) => {
                names.iter().try_fold(self.sql_table(function, args)?, |rows, names| self.rename_all(rows, names))
            }
            Source::Function { name, args, names } => match self.registered(name, args, true) {
                Some(call) => self.python_source(&call, names.as_deref()),
                None => self.table_function(name, args, names.as_deref()),
            },
            Source::PythonTable(call) => self.python_source(call, None),
            Source::Groups { function, sides } => self.map_groups(function, sides),
            Source::Join(join) if join.lateral => self.lateral_join(join),
            Source::Join(join) => self.join(join),
            Source::Set(operation) => self.set_operation(operation),
        }
    }

    fn step(&self, input: Relation, step: &Step) -> Result<Relation> {
        match step {
            Step::Frame(id) => self.cached(&CacheKey::Frame(*id), input.map_scope(|scope| scope.marked(*id))),
            Step::Alias(name) => Ok(input.map_scope(|scope| scope.aliased(name.as_deref()))),
            Step::Select(items) => self.select(input, items, None),
            Step::Aggregate { keys, items } => self.select(input, items, Some(keys)),
            Step::Filter(condition) => self.filter(input, condition),
            Step::Having(condition) => self.having(input, condition),
            Step::Qualify(condition) => self.qualify(input, condition),
            Step::Sort { keys, global } => self.sort(input, keys, *global),
            Step::Limit(count) => {
                let (count, recurses) = (self.row_count(count, "limit")?, self.shared.has_recursion.get());
                let input = input
                    .map_plan(|plan| if recurses { recursion::stop_after(plan, count as u64) } else { Ok(plan) })?;
                input.map_plan(|plan| Ok(build::limit(plan, 0, Some(count))))
            }
            Step::Offset(count) => {
                input.map_plan(|plan| Ok(build::limit(plan, self.row_count(count, "offset")?, None)))
            }
            Step::Deduplicate(keys) => self.deduplicate(input, keys.as_deref()),
            Step::Hint { name, args } => self.hint(input, name, args),
            Step::Repartition { partitions, keys } => self.repartition(input, *partitions, keys),
            Step::Coalesce(partitions) => rows::coalesce(input, *partitions),
            Step::Reshape(step) => self.reshape(input, step),
            Step::RenameAll(names) => self.rename_all(input, names),
            Step::Rename(renames) => Ok(self.rename(input, renames)),
            Step::WithColumns(columns) => self.with_columns(input, columns),
            Step::Drop { names, columns } => self.drop_columns(input, names, columns),
            Step::FillNulls { columns, values } => self.fill_nulls(input, columns, values),
            Step::DropNulls { columns, min_present } => self.drop_nulls(input, columns, *min_present),
            Step::MapPartitions(function) => self.map_partitions(input, function),
        }
    }

    fn finish(&self, Relation { plan, scope }: Relation) -> Result<Query> {
        scope.columns.iter().try_for_each(|column| crate::types::check_size(&column.data_type))?;
        let plan = self.arrange(plan, scope.columns.iter().map(|column| column.field.expr()).collect())?;
        let plan = self.bind_file_calls(plan)?;
        let plan = if self.shared.has_subquery.get() { self.unnest(plan)? } else { plan };
        let field = |c: &scope::Column| StructField {
            metadata: c.metadata.clone(),
            ..StructField::new(&*c.name, c.data_type.clone(), c.nullable)
        };
        Ok(Query { plan, columns: scope.columns.iter().map(field).collect(), observations: Vec::new() })
    }

    fn require_distinct<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> Result<()> {
        crate::error::require_distinct_by(names, &self.context)
    }

    fn new_id(&self) -> u64 {
        self.shared.last_id.set(self.shared.last_id.get() + 1);
        self.shared.last_id.get()
    }

    /// A new field. `hint` only makes plans readable.
    fn new_field(&self, hint: &str) -> Field {
        let is_plain = hint.len() < 40 && hint.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_');
        Field::from(format!("{}#{}", if is_plain { hint } else { "" }, self.new_id()).as_str())
    }

    /// A plan whose fields are exactly `values`, in order.
    fn arrange(&self, plan: LogicalPlan, values: Vec<DfExpr>) -> Result<LogicalPlan> {
        let mut seen = std::collections::HashSet::new();
        let output = |value: DfExpr| match Field::of(&value) {
            Some(field) if seen.insert(field.clone()) => (field, value),
            _ => (self.new_field(""), value),
        };
        build::project(plan, values.into_iter().map(output).collect())
    }
}

impl Relation {
    fn one_row() -> Self {
        Self { plan: build::no_columns(true), scope: Scope::default() }
    }

    /// The same rows, for a query of their own.
    fn copy(&self) -> Self {
        Self { plan: self.plan.clone(), scope: Scope::new(self.scope.columns.to_vec(), self.scope.frames.clone()) }
    }

    fn map_plan(self, change: impl FnOnce(LogicalPlan) -> Result<LogicalPlan>) -> Result<Self> {
        Ok(Self { plan: change(self.plan)?, scope: self.scope })
    }

    fn map_scope(self, change: impl FnOnce(Scope) -> Scope) -> Self {
        Self { plan: self.plan, scope: change(self.scope) }
    }
}
