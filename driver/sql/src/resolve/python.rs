//! Calls of Python functions: on values, on partitions, on groups, and as tables.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::common::DFSchema;
use datafusion::logical_expr::{Expr as DfExpr, LogicalPlan};
use ferro_functions::python::{Operation, PythonCall, PythonFunction, PythonNode, Role};
use ferro_functions::{Result, SparkError, SparkType, StructField, Typed, group_key, normalize_key};
use itertools::Itertools;

use super::expr::{Names, Reach, null};
use super::rows::{MISPLACED_AGGREGATE, forbid_aggregates};
use super::scope::{Column, Scope};
use super::set::union;
use super::{Relation, Resolver, build};
use crate::error::refuse;
use crate::name::quoted;
use crate::tree::{Expr, Grouped, InlineCall};
use crate::types::to_json;

impl Names<'_> {
    pub fn python_value(&self, call: &InlineCall) -> Result<Typed> {
        let is_aggregate = call.function.eval_type.role == Role::Aggregate;
        let (bound, name, args) = self.of_arguments(is_aggregate).named_python_call(call)?;
        if is_aggregate {
            super::call::forbid_nested_aggregates(&args)?;
        }
        let expr = bound.into_expr(args.into_iter().map(|arg| arg.expr).collect());
        Ok(Typed { expr, data_type: call.function.returns.clone(), nullable: true, name })
    }

    /// The call, the name of its column, and its arguments.
    pub(super) fn named_python_call(&self, call: &InlineCall) -> Result<(PythonCall, String, Vec<Typed>)> {
        let (bound, args) = self.bind(call)?;
        Ok((bound, format!("{}({})", call.function.name, args.iter().map(|arg| &arg.name).join(", ")), args))
    }

    /// Resolves the arguments, of which those with keywords must come last.
    fn bind(&self, InlineCall { function, args, site }: &InlineCall) -> Result<(PythonCall, Vec<Typed>)> {
        let (mut keywords, mut values) = (Vec::new(), Vec::new());
        let misuse = |condition, problem: &str| {
            SparkError::analysis(condition, format!("The call of {} has {problem}.", quoted([&function.name])))
        };
        for arg in args {
            match arg {
                Expr::Keyword(keyword, _) if keywords.contains(&Some(keyword.clone())) => {
                    let condition = "DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.DOUBLE_NAMED_ARGUMENT_REFERENCE";
                    return Err(misuse(condition, &format!("two arguments named {}", quoted([keyword]))));
                }
                Expr::Keyword(keyword, value) => {
                    let value = self.value(value)?;
                    let name = format!("{keyword} => {}", value.name);
                    values.push(value.named(name));
                    keywords.push(Some(keyword.clone()));
                }
                _ if keywords.iter().any(Option::is_some) => {
                    return Err(misuse("UNEXPECTED_POSITIONAL_ARGUMENT", "a positional argument after a named one"));
                }
                Expr::Star(star) => values.extend(self.star(star)?.into_iter().map(|item| item.value)),
                _ => values.push(self.value(arg)?),
            }
            keywords.resize(values.len(), None);
        }
        let takes_keywords = !function.eval_type.iterates;
        if !takes_keywords && keywords.iter().any(Option::is_some) {
            return Err(misuse("NAMED_PARAMETERS_NOT_SUPPORTED", "a named argument, which its kind does not take"));
        }
        values.iter().map(|value| &value.data_type).chain([&function.returns]).try_for_each(require_python_type)?;
        Ok((PythonCall::new(function.clone(), keywords, *site), values))
    }
}

impl Resolver<'_> {
    pub(super) fn map_partitions(&self, input: Relation, function: &Arc<PythonFunction>) -> Result<Relation> {
        let operation = Operation::Partition { names: names(&input.scope) };
        self.whole_rows(input.plan, operation, values(&input.scope), function)
    }

    /// The sides are stacked, each with nulls in the other's columns, so that one sort brings a group together.
    pub(super) fn map_groups(&self, function: &Arc<PythonFunction>, sides: &[Grouped]) -> Result<Relation> {
        let inputs: Vec<_> = sides.iter().map(|side| self.plan(&side.plan)).try_collect()?;
        let keys = self.common_keys(sides, &inputs)?;
        let key_count = keys.first().map_or(0, Vec::len);
        let sides = inputs.iter().map(|input| names(&input.scope)).collect();
        let columns = inputs.iter().map(|input| values(&input.scope)).collect_vec();
        let mut stacked: Option<(LogicalPlan, Vec<Column>)> = None;
        for (index, (input, mut row)) in inputs.into_iter().zip(keys).enumerate() {
            row.push(Typed::from(index as i32));
            for (owner, values) in columns.iter().enumerate() {
                row.extend(
                    values.iter().map(|own| if owner == index { own.clone() } else { null(own.data_type.clone()) }),
                );
            }
            let (plan, columns) = self.side(input.plan, row)?;
            stacked = Some(match stacked {
                Some((earlier, columns)) => (union(earlier, plan)?, columns),
                None => (plan, columns),
            });
        }
        let (plan, columns) = stacked.ok_or_else(|| SparkError::internal("a grouped function has no input"))?;
        let key = group_key(columns.iter().take(key_count).map(|key| (key.field.expr(), key.data_type.clone())))?;
        let key = Typed { expr: key, data_type: SparkType::Binary, nullable: false, name: String::new() };
        let sent = [key].into_iter().chain(columns.iter().map(Column::value)).collect();
        self.whole_rows(plan, Operation::Groups { keys: key_count, sides }, sent, function)
    }

    /// Each side's keys, in the types that the sides have in common.
    fn common_keys(&self, sides: &[Grouped], inputs: &[Relation]) -> Result<Vec<Vec<Typed>>> {
        let resolve = |(side, input): (&Grouped, &Relation)| {
            let names = self.names(&input.scope, Reach::Input);
            let items = side.keys.iter().map(|key| names.items(key)).flatten_ok();
            items.map(|item| item.and_then(|item| checked_key(item.value))).collect::<Result<Vec<_>>>()
        };
        let mut keys: Vec<_> = sides.iter().zip(inputs).map(resolve).try_collect()?;
        if let [left, right] = &mut keys[..] {
            if left.len() != right.len() {
                let message = format!("Cogrouped sides have {} and {} keys.", left.len(), right.len());
                return Err(SparkError::analysis("NUM_COLUMNS_MISMATCH", message));
            }
            for (left, right) in left.iter_mut().zip(right) {
                (*left, *right) = self.widen((left.clone(), right.clone()), "cogroup")?;
            }
        }
        keys.into_iter().map(|keys| keys.into_iter().map(normalize_key).collect()).collect()
    }

    /// The rows that `function` returns when its worker is sent these values.
    fn whole_rows(
        &self,
        input: LogicalPlan,
        operation: Operation,
        sent: Vec<Typed>,
        function: &Arc<PythonFunction>,
    ) -> Result<Relation> {
        sent.iter().map(|value| &value.data_type).chain([&function.returns]).try_for_each(require_python_type)?;
        let columns = self.new_columns(returned_columns(function)?.to_vec());
        let (call, sent) = (PythonCall::new(function.clone(), Vec::new(), 0), sent.into_iter().map(|value| value.expr));
        let node = PythonNode::new(Arc::new(input), operation, sent.collect(), [(&call, &[][..])], schema(&columns)?);
        Ok(Relation { plan: node.into_plan(), scope: Scope::new(columns, Vec::new()) })
    }

    /// Calls a table function for each row of `input`. The result's scope has only the function's columns, but its
    /// plan has the input's fields too.
    pub(super) fn python_table(
        &self,
        input: &Relation,
        call: &InlineCall,
        names: Option<&[String]>,
        keyed: bool,
    ) -> Result<Relation> {
        let (bound, args) = self.names(&input.scope, Reach::Input).bind(call)?;
        args.iter().try_for_each(|arg| forbid_aggregates(arg, MISPLACED_AGGREGATE))?;
        refuse([(args.iter().any(|arg| build::needs_join(&arg.expr)), "this subquery in a table function's call")])?;
        let mut returned = returned_columns(&call.function)?.to_vec();
        if let Some(names) = names {
            super::source::require_alias_count(&call.function.name, returned.len(), names.len())?;
            returned.iter_mut().zip(names).for_each(|(column, name)| column.name.clone_from(name));
        }
        let carried = input
            .scope
            .columns
            .iter()
            .chain(&input.scope.hidden)
            .filter(|column| !column.is_handle())
            .unique_by(|column| &column.field);
        let (carried, columns) = (carried.collect_vec(), self.new_columns(returned));
        carried.iter().try_for_each(|column| require_python_type(&column.data_type))?;
        let operation =
            Operation::Table { carried: carried.len(), keyed, returns: to_json(&call.function.returns).to_string() };
        let leading = carried.iter().map(|column| column.field.expr()).collect();
        let (args, schema) =
            (args.into_iter().map(|arg| arg.expr).collect_vec(), schema(carried.into_iter().chain(&columns))?);
        let node = PythonNode::new(Arc::new(input.plan.clone()), operation, leading, [(&bound, &args[..])], schema);
        Ok(Relation { plan: node.into_plan(), scope: Scope::new(columns, Vec::new()) })
    }
}

/// A worker sees whole groups, and other aggregates are computed in parts, so the two cannot share an aggregation.
pub fn forbid_mixed_aggregates<'a>(calls: impl IntoIterator<Item = &'a DfExpr>) -> Result<()> {
    if calls.into_iter().map(|call| PythonCall::aggregate(call).is_some()).all_equal() {
        return Ok(());
    }
    let message = "A pandas or Arrow aggregate function cannot be used together with aggregates of other kinds.";
    Err(SparkError::analysis("INVALID_PANDAS_UDF_PLACEMENT", message))
}

fn checked_key(key: Typed) -> Result<Typed> {
    refuse([(!key.data_type.is_orderable(), "maps as the keys of a Python function's groups")])?;
    forbid_aggregates(&key, "GROUP_BY_AGGREGATE")?;
    Ok(key)
}

fn names(scope: &Scope) -> Vec<String> {
    scope.columns.iter().map(|column| column.name.to_string()).collect()
}

fn values(scope: &Scope) -> Vec<Typed> {
    scope.columns.iter().map(Column::value).collect()
}

pub fn schema<'a>(columns: impl IntoIterator<Item = &'a Column>) -> Result<Arc<DFSchema>> {
    let field = |column: &Column| arrow::datatypes::Field::new(column.field.name(), column.data_type.to_arrow(), true);
    Ok(Arc::new(DFSchema::from_unqualified_fields(columns.into_iter().map(field).collect(), HashMap::new())?))
}

fn returned_columns(function: &PythonFunction) -> Result<&[StructField]> {
    let SparkType::Struct(columns) = &function.returns else {
        let message = format!("{} must return a struct, not \"{}\".", quoted([&function.name]), function.returns.sql());
        return Err(SparkError::analysis("INVALID_SCHEMA_TYPE_NON_STRUCT", message));
    };
    Ok(columns)
}

/// pyarrow has no arrays of year-month intervals, and finds a struct's fields by name.
fn require_python_type(data_type: &SparkType) -> Result<()> {
    let is_months = |part: &SparkType| matches!(part, SparkType::YearMonthInterval { .. });
    let repeats_name =
        |part: &SparkType| matches!(part, SparkType::Struct(fields) if !fields.iter().map(|f| &f.name).all_unique());
    refuse([
        (data_type.contains(&is_months), "year-month intervals in Python functions"),
        (data_type.contains(&repeats_name), "structs with repeated field names in Python functions"),
    ])
}
