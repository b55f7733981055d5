//! The leaves of a plan: `VALUES` and `range`.

use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion::catalog::TableProvider;
use datafusion::common::{ScalarValue, TableReference};
use datafusion::datasource::provider_as_source;
use datafusion::logical_expr::{Expr as DfExpr, LogicalPlan, TableScanBuilder};
use ferro_engine::source;
use ferro_functions::{Result, SparkError, SparkType, StructField, Typed, coerce, inline_type, is_spark_function};
use itertools::Itertools;

use super::rows::partition_count;
use super::scope::{Column, Scope};
use super::{Relation, Resolver, build};
use crate::name::{quoted, same};
use crate::tree::Expr;

impl Resolver<'_> {
    /// `columns` describe the provider's fields, by position.
    pub(super) fn scan(
        &self,
        kind: &str,
        provider: Arc<dyn TableProvider>,
        columns: Vec<StructField>,
    ) -> Result<Relation> {
        let scope = Scope::new(self.new_columns(columns), Vec::new());
        Ok(Relation { plan: self.read_into(&scope, kind, provider)?, scope })
    }

    /// A scan that gives the fields of `scope`'s columns, by position.
    pub(super) fn read_into(&self, scope: &Scope, kind: &str, provider: Arc<dyn TableProvider>) -> Result<LogicalPlan> {
        read_named(scope, format!("{kind}#{}", self.new_id()), provider)
    }

    pub(super) fn new_columns(&self, columns: Vec<StructField>) -> Vec<Column> {
        let column = |StructField { name, data_type, nullable, metadata }| Column {
            metadata,
            ..self.new_column(&Typed { expr: DfExpr::default(), data_type, nullable, name })
        };
        columns.into_iter().map(column).collect()
    }

    pub(super) fn values(&self, rows: &[Vec<Expr>], names: Option<&[String]>) -> Result<Relation> {
        let width = names.map_or(rows.first().map_or(0, Vec::len), <[_]>::len);
        if let Some((index, row)) = rows.iter().find_position(|row| row.len() != width) {
            let problem = format!("It has {width} columns, but row {index} has {}.", row.len());
            return Err(invalid_values("NUM_COLUMNS_MISMATCH", &problem));
        }
        let (mut columns, mut arrays) = (Vec::new(), Vec::new());
        for index in 0..width {
            let name = names.map_or_else(|| format!("col{}", index + 1), |names| names[index].clone());
            let cells: Vec<_> = rows.iter().map(|row| self.without_input(&row[index])).try_collect()?;
            let data_type = inline_type(cells.iter().map(|cell| &cell.data_type)).ok_or_else(|| {
                let problem = format!("Found incompatible types in the column {}.", quoted([&name]));
                invalid_values("INCOMPATIBLE_TYPES_IN_INLINE_TABLE", &problem)
            })?;
            let nullable = cells.iter().any(|cell| cell.nullable);
            let scalars: Vec<_> = cells.into_iter().map(|cell| self.cell(cell, &data_type)).try_collect()?;
            arrays.push((format!("c{index}"), ScalarValue::iter_to_array(scalars)?));
            columns.push(StructField::new(name, data_type, nullable));
        }
        let batch = RecordBatch::try_from_iter(arrays)?;
        self.scan("values", source::local(batch.schema(), vec![batch]), columns)
    }

    fn cell(&self, cell: Typed, data_type: &SparkType) -> Result<ScalarValue> {
        if build::has_subquery(&cell.expr) {
            return Err(super::unnest::unsupported_subquery("SCALAR_SUBQUERY_IN_VALUES", "VALUES cannot hold one"));
        }
        let cell = coerce(cell, data_type, &self.context)?;
        cell.constant()?.ok_or_else(|| {
            let problem = format!("Cannot evaluate the expression \"{}\".", cell.name);
            invalid_values("CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE", &problem)
        })
    }

    pub(super) fn table_function(&self, name: &str, args: &[Expr], names: Option<&[String]>) -> Result<Relation> {
        if super::generator::is_generator(name) || super::generator::is_variant_explode(name) {
            return self.generated_table(name, args, names);
        }
        if !same(name, "range") {
            if ferro_functions::lookup(name).is_some() {
                return Err(SparkError::analysis(
                    "NOT_A_TABLE_FUNCTION",
                    format!("{} is a scalar function.", quoted([name])),
                ));
            }
            if is_spark_function(name) {
                return Err(SparkError::unsupported(format_args!("the table function {name}")));
            }
            let message = format!("Could not resolve {} to a table-valued function.", quoted([name]));
            return Err(SparkError::analysis("UNRESOLVABLE_TABLE_VALUED_FUNCTION", message));
        }
        let (start, end, step, partitions) =
            match args.iter().map(|arg| self.range_argument(arg)).collect::<Result<Vec<_>>>()?[..] {
                [end] => (0, end, 1, None),
                [start, end] => (start, end, 1, None),
                [start, end, step] => (start, end, step, None),
                [start, end, step, partitions] => (start, end, step, Some(partition_count(partitions)?)),
                _ => {
                    let message =
                        format!("`range` requires 1 to 4 parameters but the actual number is {}.", args.len());
                    return Err(SparkError::analysis("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", message));
                }
            };
        if step == 0 {
            return Err(SparkError::analysis("FAILED_FUNCTION_CALL", "The step of `range` cannot be 0."));
        }
        require_alias_count(name, 1, names.map_or(1, <[_]>::len))?;
        let column = names.and_then(<[_]>::first).map_or("id", String::as_str);
        let columns = vec![StructField::new(column, SparkType::Long, false)];
        self.scan("range", source::range(start, end, step, partitions), columns)
    }

    fn range_argument(&self, arg: &Expr) -> Result<i64> {
        let arg = self.without_input(arg)?;
        let message = format!("`range` requires constants of the type \"BIGINT\", but got \"{}\".", arg.name);
        let is_convertible = arg.data_type.is_numeric() || arg.data_type == SparkType::String;
        match is_convertible.then(|| coerce(arg, &SparkType::Long, &self.context)?.constant()).transpose()? {
            Some(Some(ScalarValue::Int64(Some(value)))) => Ok(value),
            Some(None) => Err(SparkError::analysis("NON_FOLDABLE_ARGUMENT", message)),
            _ => Err(SparkError::analysis("UNEXPECTED_INPUT_TYPE", message)),
        }
    }
}

pub fn read_named(scope: &Scope, table: String, provider: Arc<dyn TableProvider>) -> Result<LogicalPlan> {
    let scan = TableScanBuilder::new(TableReference::bare(table), provider_as_source(provider)).build()?;
    let values = scan.projected_schema.columns().into_iter().map(DfExpr::Column);
    let outputs = scope.columns.iter().map(|column| column.field.clone()).zip(values);
    build::project(LogicalPlan::TableScan(scan), outputs.unique_by(|(field, _)| field.clone()).collect())
}

pub fn require_alias_count(function: &str, columns: usize, aliases: usize) -> Result<()> {
    let message = format!("{} has {columns} columns, but was given {aliases} aliases.", quoted([function]));
    if columns == aliases { Ok(()) } else { Err(SparkError::analysis("NUM_TABLE_VALUE_ALIASES_MISMATCH", message)) }
}

fn invalid_values(reason: &str, problem: &str) -> SparkError {
    SparkError::analysis(format!("INVALID_INLINE_TABLE.{reason}"), format!("Invalid inline table. {problem}"))
}
