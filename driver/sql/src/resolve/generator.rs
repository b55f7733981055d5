//! Functions that make rows: what each spreads, and into which columns.

use std::sync::Arc;

use arrow::datatypes::Field as ArrowField;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::LogicalPlan;
use ferro_engine::nodes::{Generate, Spreading, into_plan};
use ferro_functions::{Result, SparkError, SparkType, StructField, Typed};
use itertools::Itertools;

use super::expr::{Names, null};
use super::scope::Column;
use super::{Resolver, build};
use crate::error::refuse;
use crate::name::same;
use crate::tree::{Call, Expr};

pub const GENERATORS: [&str; 8] =
    ["explode", "explode_outer", "posexplode", "posexplode_outer", "inline", "inline_outer", "stack", "json_tuple"];
const MAX_STACKED_ROWS: usize = 100_000;

pub fn is_generator(name: &str) -> bool {
    GENERATORS.iter().any(|known| same(known, name))
}

/// These two are table functions only.
pub fn is_variant_explode(name: &str) -> bool {
    same(name, "variant_explode") || same(name, "variant_explode_outer")
}

pub struct Generator {
    pub collection: Typed,
    pub how: Spreading,
    pub columns: Vec<StructField>,
}

fn mismatch(name: &str, reason: &str, problem: &str) -> SparkError {
    SparkError::analysis(
        format!("DATATYPE_MISMATCH.{reason}"),
        format!("Cannot resolve the call of `{name}`: {problem}."),
    )
}

impl Names<'_> {
    pub fn generator(&self, call: &Call) -> Result<Generator> {
        let lower = call.name.to_lowercase();
        let (name, outer) = lower.strip_suffix("_outer").map_or((lower.as_str(), false), |name| (name, true));
        let parameter = if matches!(name, "inline" | "variant_explode") { "input" } else { "collection" };
        let items = call.args.iter().map(|arg| match arg {
            Expr::Keyword(keyword, value) if same(keyword, parameter) => self.items(value),
            _ => self.items(arg),
        });
        let args: Vec<Typed> = items.flatten_ok().map_ok(|item| item.value).try_collect()?;
        let is_variadic = matches!(name, "stack" | "json_tuple");
        let collection = match (name, args.as_slice()) {
            ("stack", [rows, cells @ ..]) if !cells.is_empty() => self.resolver.stack(rows, cells)?,
            ("json_tuple", [_, _, ..]) => self.resolver.apply("array", [self.resolver.apply(name, args)?])?,
            ("variant_explode", [_]) => self.resolver.apply(name, args)?,
            (_, [collection]) if !is_variadic => collection.clone(),
            _ => {
                let (wanted, given) = (if is_variadic { "more than 1" } else { "1" }, args.len());
                let message = format!("The `{lower}` requires {wanted} parameters but the actual number is {given}.");
                return Err(SparkError::analysis("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", message));
            }
        };
        let how =
            Spreading { outer, positions: name == "posexplode", fields: !matches!(name, "explode" | "posexplode") };
        let mut generator = Generator::new(name, collection, how)?;
        generator.columns.iter_mut().for_each(|column| column.nullable |= is_variadic);
        Ok(generator)
    }
}

impl Generator {
    pub fn new(name: &str, collection: Typed, mut how: Spreading) -> Result<Self> {
        let mut columns = match (&collection.data_type, how.fields) {
            (SparkType::Array { element, contains_null }, false) => {
                vec![StructField::new("col", (**element).clone(), *contains_null)]
            }
            (SparkType::Map { key, value, value_contains_null }, false) => {
                how.fields = true;
                let value = StructField::new("value", (**value).clone(), *value_contains_null);
                vec![StructField::new("key", (**key).clone(), false), value]
            }
            (SparkType::Array { element, contains_null }, true) if let SparkType::Struct(fields) = &**element => fields
                .iter()
                .map(|field| StructField { nullable: field.nullable || *contains_null, ..field.clone() })
                .collect(),
            (other, of_structs) => {
                let wanted = if of_structs { "\"ARRAY<STRUCT>\"" } else { "\"ARRAY\" or \"MAP\"" };
                let problem =
                    format!("it requires the type {wanted}, but \"{}\" is \"{}\"", collection.name, other.sql());
                return Err(mismatch(name, "UNEXPECTED_INPUT_TYPE", &problem));
            }
        };
        if how.positions {
            columns.insert(0, StructField::new("pos", SparkType::Int, false));
        }
        Ok(Self { collection, how, columns })
    }

    pub fn named(mut self, names: Option<&[String]>) -> Result<Self> {
        let Some(names) = names else { return Ok(self) };
        if names.len() != self.columns.len() {
            let message =
                format!("The generator has {} columns, but its aliases are {}.", self.columns.len(), names.join(","));
            return Err(SparkError::analysis("UDTF_ALIAS_NUMBER_MISMATCH", message));
        }
        self.columns.iter_mut().zip(names).for_each(|(column, name)| column.name.clone_from(name));
        Ok(self)
    }
}

impl Resolver<'_> {
    /// The plan has the input's fields too.
    pub(super) fn generate(&self, input: LogicalPlan, generator: Generator) -> Result<(LogicalPlan, Vec<Column>)> {
        let Generator { collection, how, mut columns } = generator;
        columns.iter_mut().for_each(|column| column.nullable |= how.outer);
        let (columns, spread) = (self.new_columns(columns), self.new_field(&collection.name));
        let input = build::extend(input, [(spread.clone(), collection.expr)])?;
        let field = |column: &Column| Arc::new(ArrowField::new(column.field.name(), column.data_type.to_arrow(), true));
        let node = Generate::new(input, spread.column(), how, columns.iter().map(field).collect())?;
        Ok((into_plan(node), columns))
    }

    /// An array with a struct for each row. The values have the names of their fields.
    pub(super) fn array_of_rows(&self, rows: impl IntoIterator<Item = Vec<Typed>>) -> Result<Typed> {
        self.apply("array", rows.into_iter().map(|row| self.apply("struct", row)).collect::<Result<Vec<_>>>()?)
    }

    fn stack(&self, rows: &Typed, cells: &[Typed]) -> Result<Typed> {
        let invalid =
            |reason, must_be: &str| mismatch("stack", reason, &format!("the number of rows must be {must_be}"));
        let rows = match (&rows.data_type, rows.constant()?) {
            (_, Some(ScalarValue::Int32(Some(rows @ 1..)))) => rows as usize,
            (SparkType::Int, Some(_)) => return Err(invalid("VALUE_OUT_OF_RANGE", "positive")),
            (SparkType::Int, None) => return Err(invalid("NON_FOLDABLE_INPUT", "a constant")),
            _ => return Err(invalid("UNEXPECTED_INPUT_TYPE", "an \"INT\"")),
        };
        refuse([(rows > MAX_STACKED_ROWS, "a stack of over 100000 rows")])?;
        let width = cells.len().div_ceil(rows);
        let type_of = |column: usize| {
            let types = cells[column..].iter().step_by(width).map(|cell| &cell.data_type);
            let mut types = types.filter(|data_type| **data_type != SparkType::Null);
            let first = types.next().unwrap_or(&SparkType::Null);
            let problem =
                |other: &SparkType| format!("column {column} has the types {} and {}", first.sql(), other.sql());
            let other = types.find(|other| other.to_arrow() != first.to_arrow());
            other.map_or(Ok(first), |other| Err(mismatch("stack", "STACK_COLUMN_DIFF_TYPES", &problem(other))))
        };
        let types: Vec<_> = (0..width).map(type_of).try_collect()?;
        let cell = |row: usize, column: usize| {
            let given = cells.get(row * width + column).filter(|cell| cell.data_type != SparkType::Null).cloned();
            given.unwrap_or_else(|| null(types[column].clone())).named(format!("col{column}"))
        };
        self.array_of_rows((0..rows).map(|row| (0..width).map(|column| cell(row, column)).collect()))
    }
}
