//! `UNION`, `INTERSECT` and `EXCEPT`.

use std::sync::Arc;

use datafusion::logical_expr::{JoinType, LogicalPlan, Union};
use ferro_functions::{Result, SparkError, SparkType, Typed, coerce, common_type, normalize_key, positional_type};
use itertools::Itertools;

use super::lookup::require_comparable;
use super::scope::{Column, Field, Scope};
use super::{Relation, Resolver, build};

use crate::name::quoted;
use crate::tree::{Pairing, SetOperation, SetOperator};

/// The left and right values of each column.
type Pairs = Vec<(Typed, Typed)>;

impl Resolver<'_> {
    pub(super) fn set_operation(&self, operation: &SetOperation) -> Result<Relation> {
        let SetOperation { left, right, operator, all, pairing } = operation;
        let keyword = match operator {
            SetOperator::Union => "UNION",
            SetOperator::Intersect => "INTERSECT",
            SetOperator::Except => "EXCEPT",
        };
        let (left, right) = (self.plan(left)?, self.plan(right)?);
        let pairs = match pairing {
            Pairing::ByPosition => by_position(&left.scope, &right.scope, keyword)?,
            Pairing::ByName { allow_missing } => self.by_name(&left.scope, &right.scope, *allow_missing)?,
        };
        let (left_values, right_values): (Vec<_>, Vec<_>) =
            pairs.into_iter().map(|pair| self.widen(pair, keyword)).process_results(|pairs| pairs.unzip())?;
        let (left_plan, mut columns) = self.side(left.plan, left_values)?;
        let (right_plan, right_columns) = self.side(right.plan, right_values)?;

        let plan = match operator {
            SetOperator::Union => union(left_plan, right_plan)?,
            SetOperator::Intersect | SetOperator::Except => {
                columns.iter().try_for_each(|column| require_comparable(&column.name, &column.data_type))?;
                let equal = columns.iter().zip(&right_columns).map(|(l, r)| self.apply("<=>", [l.value(), r.value()]));
                let mut equal: Vec<_> = equal.try_collect()?;
                let (mut left_plan, mut right_plan) = (left_plan, right_plan);
                if *all {
                    // The nth copy of a row on the left is matched by its nth copy on the right.
                    let (left_copy, right_copy);
                    (left_plan, left_copy) = self.number_copies(left_plan, &columns)?;
                    (right_plan, right_copy) = self.number_copies(right_plan, &right_columns)?;
                    equal.push(self.apply("<=>", [left_copy, right_copy])?);
                }
                let condition = self.combine("and", equal)?.map(|condition| condition.expr);
                let kind = if *operator == SetOperator::Except { JoinType::LeftAnti } else { JoinType::LeftSemi };
                build::join(left_plan, right_plan, kind, condition)?
            }
        };
        for (column, other) in columns.iter_mut().zip(&right_columns) {
            match operator {
                SetOperator::Union => column.nullable |= other.nullable,
                SetOperator::Intersect => column.nullable &= other.nullable,
                SetOperator::Except => {}
            }
        }
        // The result's columns are the left side's, but `df["x"]` does not reach into a union.
        for (column, original) in columns.iter_mut().zip(&*left.scope.columns) {
            (column.id, column.qualifier) = (original.id, original.qualifier.clone());
            column.metadata = original.metadata.clone();
        }
        let frames = if *operator == SetOperator::Union { Vec::new() } else { left.scope.frames };
        let result = Relation { plan, scope: Scope::new(columns, frames) };
        if *all { Ok(result) } else { self.deduplicate(result, None) }
    }

    fn number_copies(&self, plan: LogicalPlan, columns: &[Column]) -> Result<(LogicalPlan, Typed)> {
        let keys = columns.iter().map(|column| normalize_key(column.value()).map(|key| key.expr)).try_collect()?;
        let (plan, number) = self.numbered(plan, keys, Vec::new())?;
        Ok((plan, Typed { expr: number.expr(), ..0.into() }))
    }

    pub(super) fn widen(&self, (left, right): (Typed, Typed), keyword: &str) -> Result<(Typed, Typed)> {
        let common = match keyword {
            "UNION" => positional_type(&left.data_type, &right.data_type, &self.context),
            _ => common_type(&[left.data_type.clone(), right.data_type.clone()], &self.context),
        };
        let common = common.ok_or_else(|| {
            let (name, first, second) = (quoted([&left.name]), left.data_type.sql(), right.data_type.sql());
            let message =
                format!("{keyword} needs compatible column types, but {name} is \"{first}\" and \"{second}\".");
            SparkError::analysis("INCOMPATIBLE_COLUMN_TYPE", message)
        })?;
        Ok((coerce(left, &common, &self.context)?, coerce(right, &common, &self.context)?))
    }

    /// A plan of exactly `values`, and a column for each.
    pub(super) fn side(&self, plan: LogicalPlan, values: Vec<Typed>) -> Result<(LogicalPlan, Vec<Column>)> {
        let plan = self.arrange(plan, values.iter().map(|value| value.expr.clone()).collect())?;
        let fields = plan.schema().fields().iter().map(|field| Field::from(field.name().as_str()));
        let columns = values
            .into_iter()
            .zip(fields)
            .map(|(value, field)| self.new_column(&Typed { expr: field.expr(), ..value }));
        let columns = columns.collect();
        Ok((plan, columns))
    }
}

/// A run of unions is one node.
pub fn union(left: LogicalPlan, right: LogicalPlan) -> Result<LogicalPlan> {
    // DataFusion's rules expect every input to have the union's field names.
    let renamed = build::passed_through(&left).into_iter().zip(build::passed_through(&right));
    let right = build::project(right, renamed.map(|((field, _), (_, value))| (field, value)).collect())?;
    let mut inputs = match left {
        LogicalPlan::Union(union) => union.inputs,
        other => vec![Arc::new(other)],
    };
    inputs.push(Arc::new(right));
    Ok(LogicalPlan::Union(Union::try_new_with_loose_types(inputs)?))
}

fn by_position(left: &Scope, right: &Scope, keyword: &str) -> Result<Pairs> {
    require_same_width(left, right, keyword)?;
    Ok(left.columns.iter().zip(&*right.columns).map(|(left, right)| (left.value(), right.value())).collect())
}

pub fn require_same_width(left: &Scope, right: &Scope, keyword: &str) -> Result<()> {
    let (first, second) = (left.columns.len(), right.columns.len());
    let message =
        format!("{keyword} needs inputs with the same number of columns, but they have {first} and {second}.");
    if first == second { Ok(()) } else { Err(SparkError::analysis("NUM_COLUMNS_MISMATCH", message)) }
}

/// The names of all struct fields inside a type, in order.
pub fn field_names(data_type: &SparkType) -> Vec<String> {
    match data_type {
        SparkType::Struct(fields) => {
            fields.iter().flat_map(|field| [vec![field.name.to_lowercase()], field_names(&field.data_type)]).concat()
        }
        SparkType::Array { element, .. } => field_names(element),
        _ => Vec::new(),
    }
}
