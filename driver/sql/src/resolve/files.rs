//! Scans of files, and the ways to ask where a row was read: `_metadata` and `input_file_name()`.

use std::sync::{Arc, LazyLock};

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{Column as DfColumn, internal_err};
use datafusion::datasource::provider_as_source;
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::{
    Expr as DfExpr, LogicalPlan, Projection, ScalarUDF, TableScanBuilder, Union, Volatility, create_udf, lit,
};
use ferro_engine::plan::Fact;
use ferro_engine::source::{Format, Table};
use ferro_functions::{Result, SparkError, SparkType, StructField, Typed};
use itertools::Itertools;
use recursive::recursive;

use super::scope::{Column, Scope};
use super::{Relation, Resolver, build};
use crate::name::same;
use crate::tree::{Call, FileSource, Plan};

pub(super) const METADATA: &str = "_metadata";
const METADATA_FIELDS: [(&str, Fact); 7] = [
    ("file_path", Fact::ShortUri),
    ("file_name", Fact::Name),
    ("file_size", Fact::Size),
    ("file_block_start", Fact::BlockStart),
    ("file_block_length", Fact::BlockLength),
    ("file_modification_time", Fact::Modified),
    ("row_index", Fact::RowIndex),
];
const FUNCTIONS: [(&str, Fact); 3] = [
    ("input_file_name", Fact::Uri),
    ("input_file_block_start", Fact::BlockStart),
    ("input_file_block_length", Fact::BlockLength),
];

/// Made once, since two calls are the same expression only if they share their function.
static UNBOUND: LazyLock<[ScalarUDF; 3]> = LazyLock::new(|| {
    FUNCTIONS.map(|(name, fact)| {
        let unbound = move |_: &[_]| internal_err!("{name} is not bound to a scan");
        create_udf(name, Vec::new(), fact.data_type().to_arrow(), Volatility::Volatile, Arc::new(unbound))
    })
});

impl Resolver<'_> {
    pub(super) fn files(&self, files: &FileSource) -> Result<Relation> {
        let opened = files.opened.get().ok_or_else(|| SparkError::internal("files were read before being listed"))?;
        match self.shared.catalog.as_ref().filter(|_| self.lists_again) {
            Some(catalog) => self.file_table(&catalog.listed_again(opened)?),
            None => self.file_table(opened),
        }
    }

    pub(super) fn file_table(&self, table: &Arc<Table>) -> Result<Relation> {
        let set = table.files().ok_or_else(|| SparkError::internal("a table of files has none"))?;
        let format = set.reading.format;
        if !self.shared.has_metadata.get() || set.columns.iter().any(|column| same(&column.name, METADATA)) {
            return self.scan(format.name(), table.clone(), set.columns.clone());
        }
        let fields = METADATA_FIELDS.iter().filter(|(_, fact)| *fact != Fact::RowIndex || format == Format::Parquet);
        let table = fields.clone().fold(Table::clone(table), |table, &(_, fact)| table.with_fact(fact));
        let fields = fields.map(|&(name, fact)| StructField::new(name, fact.data_type(), false));
        let Relation { plan, scope } =
            self.scan(format.name(), Arc::new(table), set.columns.iter().cloned().chain(fields).collect())?;
        let (columns, facts) = scope.columns.split_at(set.columns.len());
        let value = self.apply("struct", facts.iter().map(Column::value).collect_vec())?.named(METADATA);
        let metadata = self.new_column(&value);
        let plan = build::extend(plan, [(metadata.field.clone(), value.expr)])?;
        Ok(Relation { plan, scope: Scope { hidden: vec![metadata], ..Scope::new(columns.to_vec(), Vec::new()) } })
    }

    /// Scans get their `_metadata` only once a query has missed it, so that it costs other queries nothing.
    pub(super) fn again_with_metadata(&self, plan: &Plan, error: SparkError) -> Result<Relation> {
        if !error.message.to_lowercase().contains(METADATA) || self.shared.has_metadata.replace(true) {
            return Err(error);
        }
        self.shared.observations.take();
        self.plan(plan)
    }

    /// A call of `input_file_name` or its like, which [`Self::bind_file_calls`] replaces.
    pub(super) fn file_call(&self, call: &Call) -> Option<Typed> {
        let mut known = FUNCTIONS.iter().zip(&*UNBOUND);
        let (&(name, fact), function) = known.find(|((name, _), _)| same(name, &call.name) && call.args.is_empty())?;
        self.shared.has_file_call.set(true);
        let (expr, name) = (function.call(Vec::new()), format!("{name}()"));
        Some(Typed { expr, data_type: fact.data_type(), nullable: false, name })
    }

    /// Has the scan beneath each such call give its value as a column.
    pub(super) fn bind_file_calls(&self, plan: LogicalPlan) -> Result<LogicalPlan> {
        if !self.shared.has_file_call.get() {
            return Ok(plan);
        }
        let bind =
            |node| Ok(Transformed::yes(FUNCTIONS.into_iter().try_fold(node, |node, call| self.bind(node, call))?));
        Ok(plan.transform_up_with_subqueries(bind)?.data)
    }

    fn bind(&self, node: LogicalPlan, (name, fact): (&str, Fact)) -> Result<LogicalPlan> {
        let is_call = |expr: &DfExpr| matches!(expr, DfExpr::ScalarFunction(call) if call.name() == name);
        if !node.expressions().iter().any(|expr| expr.exists(|part| Ok(is_call(part))).unwrap_or(false)) {
            return Ok(node);
        }
        let (field, columns, names) = (self.new_field(name), node.schema().columns(), NamePreserver::new(&node));
        let (node, is_found) = carry_inputs(node, fact, field.name())?;
        let value = if is_found { field.expr() } else { without_file(fact) };
        let replace = |part| Ok(if is_call(&part) { Transformed::yes(value.clone()) } else { Transformed::no(part) });
        let node = node.map_expressions(|expr| {
            let name = names.save(&expr);
            Ok(expr.transform_up(replace)?.update_data(|expr| name.restore(expr)))
        });
        let node = node?.data.recompute_schema()?;
        if node.schema().fields().len() == columns.len() { Ok(node) } else { select(node, columns, None) }
    }
}

/// What Spark gives for a row that no file is behind.
fn without_file(fact: Fact) -> DfExpr {
    if fact.data_type() == SparkType::String { Typed::from("").expr } else { lit(-1_i64) }
}

fn select(plan: LogicalPlan, columns: Vec<DfColumn>, added: Option<DfExpr>) -> Result<LogicalPlan> {
    let exprs = columns.into_iter().map(DfExpr::Column).chain(added).collect();
    Ok(LogicalPlan::Projection(Projection::try_new(exprs, Arc::new(plan))?))
}

/// Gives the one input that has files beneath it a `field` for the fact, and says whether there is one.
fn carry_inputs(node: LogicalPlan, fact: Fact, field: &str) -> Result<(LogicalPlan, bool)> {
    let mut sources = 0;
    let node = node.map_children(|input| {
        let carried = carry(&input, fact, field)?;
        sources += usize::from(carried.is_some());
        Ok(carried.map_or(Transformed::no(input), Transformed::yes))
    });
    if sources > 1 {
        let message = "input_file_name() and input_file_block_*() do not support more than one source.";
        return Err(SparkError::analysis("MULTI_SOURCES_UNSUPPORTED_FOR_EXPRESSION", message));
    }
    Ok((node?.data, sources == 1))
}

/// `plan` with one more field, if its rows can be followed back to files.
#[recursive]
fn carry(plan: &LogicalPlan, fact: Fact, field: &str) -> Result<Option<LogicalPlan>> {
    let (columns, carried) = (plan.schema().columns(), DfExpr::Column(DfColumn::new_unqualified(field)).alias(field));
    match plan {
        LogicalPlan::TableScan(scan) => {
            let Some(table) = Table::of(scan).ok().filter(|table| table.files().is_some()) else { return Ok(None) };
            let source = provider_as_source(Arc::new(table.with_fact(fact)));
            let scan = TableScanBuilder::new(scan.table_name.clone(), source).build()?;
            let value = scan.projected_schema.columns().pop().map(|column| DfExpr::Column(column).alias(field));
            select(LogicalPlan::TableScan(scan), columns, value).map(Some)
        }
        LogicalPlan::Projection(projection) => {
            let exprs = projection.expr.iter().cloned().chain([carried]).collect();
            let project = |input| Ok(LogicalPlan::Projection(Projection::try_new(exprs, Arc::new(input))?));
            carry(&projection.input, fact, field)?.map(project).transpose()
        }
        LogicalPlan::Union(union) => {
            let branch = |input: &Arc<LogicalPlan>| {
                let (input, value) = match carry(input, fact, field)? {
                    Some(input) => (input, carried.clone()),
                    None => (LogicalPlan::clone(input), without_file(fact).alias(field)),
                };
                let own = input.schema().columns().into_iter().filter(|column| column.name != field).collect();
                select(input, own, Some(value)).map(Arc::new)
            };
            let inputs = union.inputs.iter().map(branch).try_collect()?;
            Ok(Some(LogicalPlan::Union(Union::try_new_with_loose_types(inputs)?)))
        }
        LogicalPlan::Aggregate(_) | LogicalPlan::Distinct(_) => Ok(None),
        _ => {
            let (node, is_found) = carry_inputs(plan.clone(), fact, field)?;
            let node = is_found.then(|| node.recompute_schema()).transpose()?;
            Ok(node.filter(|node| node.schema().has_column_with_unqualified_name(field)))
        }
    }
}
