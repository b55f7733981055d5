//! Pairs the columns of `unionByName`, and the fields inside them.

use ferro_functions::{Result, SparkError, SparkType, StructField, Typed};
use itertools::Itertools;

use super::Resolver;
use super::expr::{Reach, null};
use super::scope::{Column, Scope};
use super::set::{field_names, require_same_width};
use crate::name::same;
use crate::tree::{Expr, Lambda};

/// The left type, with the fields that only the right one has after its own.
fn merged(left: &SparkType, right: &SparkType) -> SparkType {
    match (left, right) {
        (SparkType::Struct(left), SparkType::Struct(right)) => {
            let shared = left.iter().map(|field| match namesake(right, field) {
                Some(other) => StructField { data_type: merged(&field.data_type, &other.data_type), ..field.clone() },
                None => field.clone(),
            });
            SparkType::Struct(
                shared.chain(right.iter().filter(|field| namesake(left, field).is_none()).cloned()).collect(),
            )
        }
        (SparkType::Array { element, contains_null }, SparkType::Array { element: other, .. }) => {
            SparkType::array(merged(element, other), *contains_null)
        }
        _ => left.clone(),
    }
}

fn namesake<'a>(fields: &'a [StructField], field: &StructField) -> Option<&'a StructField> {
    fields.iter().find(|other| same(&other.name, &field.name))
}

/// `value`, which is of the type `own`, with the fields of `shape`.
fn arranged(value: Expr, own: &SparkType, nullable: bool, shape: &SparkType) -> Expr {
    match (own, shape) {
        _ if field_names(own) == field_names(shape) => value,
        (SparkType::Struct(own), SparkType::Struct(fields)) => {
            let part = |field: &StructField| match namesake(own, field) {
                Some(own) => arranged(
                    value.clone().extract(Expr::string(&own.name)),
                    &own.data_type,
                    own.nullable,
                    &field.data_type,
                ),
                None => Expr::null().cast(field.data_type.clone(), None),
            };
            let parts = fields.iter().flat_map(|field| [Expr::string(&field.name), part(field)]);
            let rebuilt = Expr::call("named_struct", parts.collect_vec());
            if nullable { Expr::call("when", [Expr::call("isnotnull", [value]), rebuilt]) } else { rebuilt }
        }
        (SparkType::Array { element, contains_null }, SparkType::Array { element: shape, .. }) => {
            let variables = vec!["\0element".to_owned()];
            let body = arranged(Expr::column(variables.clone()), element, *contains_null, shape);
            Expr::call("transform", [value, Expr::Lambda(Box::new(Lambda { variables, body }))])
        }
        _ => value,
    }
}

impl Resolver<'_> {
    pub(super) fn by_name(&self, left: &Scope, right: &Scope, allow_missing: bool) -> Result<Vec<(Typed, Typed)>> {
        for side in [left, right] {
            self.require_distinct(side.columns.iter().map(|column| &*column.name))?;
        }
        let missing = |column: &Column| null(column.data_type.clone()).named(&*column.name);
        let mut pairs = Vec::new();
        for column in left.columns.iter() {
            pairs.push(match right.named(&column.name).next() {
                Some(other) => {
                    let shape = merged(&column.data_type, &other.data_type);
                    let value = |scope: &Scope, own: &Column| {
                        if !allow_missing && field_names(&own.data_type).len() < field_names(&shape).len() {
                            return Ok(own.value());
                        }
                        let value =
                            arranged(Expr::column(vec![own.name.to_string()]), &own.data_type, own.nullable, &shape);
                        self.names(scope, Reach::Input).value(&value).map(|value| value.named(&*own.name))
                    };
                    (value(left, column)?, value(right, other)?)
                }
                None if allow_missing => (column.value(), missing(column)),
                None => {
                    let names = right.columns.iter().map(|column| &column.name).join(", ");
                    let message = format!("Cannot resolve column name \"{}\" among ({names}).", column.name);
                    return Err(SparkError::analysis("UNRESOLVED_COLUMN_AMONG_FIELD_NAMES", message));
                }
            });
        }
        if !allow_missing {
            require_same_width(left, right, "UNION")?;
        }
        let extra = right.columns.iter().filter(|column| left.named(&column.name).next().is_none());
        pairs.extend(extra.map(|column| (missing(column), column.value())));
        Ok(pairs)
    }
}
