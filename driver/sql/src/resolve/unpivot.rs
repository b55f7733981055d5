//! Columns to rows: `UNPIVOT`, and `transpose`, which also turns rows to columns.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch, StringViewArray, new_empty_array};
use arrow::compute::interleave;
use ferro_engine::nodes::Spreading;
use ferro_engine::source;
use ferro_functions::{Result, SparkError, SparkType, StructField, Typed, cast, coerce, inline_type};
use itertools::Itertools;

use super::expr::{Item, Reach};
use super::generator::Generator;
use super::scope::{Column, Scope};
use super::select::Selection;
use super::{Relation, Resolver, build};
use crate::tree::{Direction, Discovery, Expr, SortKeys, Unpivot};

fn others(scope: &Scope, used: &[&Item]) -> Vec<Item> {
    let is_used =
        |column: &Column| used.iter().any(|item| item.source.as_ref().is_some_and(|source| source.id == column.id));
    scope.columns.iter().filter(|column| !is_used(column)).map(Item::from).collect()
}

impl Resolver<'_> {
    pub(super) fn unpivot(&self, input: Relation, unpivot: &Unpivot) -> Result<Relation> {
        let Unpivot { kept, groups, label_name, value_names, keeps_nulls } = unpivot;
        let names = self.names(&input.scope, Reach::Input);
        let items =
            |exprs: &[Expr]| exprs.iter().map(|expr| names.items(expr)).flatten_ok().collect::<Result<Vec<_>>>();
        let invalid = |reason: &str, problem: &str| {
            SparkError::analysis(format!("UNPIVOT_{reason}"), format!("Cannot unpivot: {problem}."))
        };
        let kept = kept.as_deref().map(items).transpose()?;
        let alone = |item| (vec![item], None);
        let mut rows: Vec<(Vec<Item>, Option<&str>)> = Vec::new();
        for (group, label) in groups.iter().flatten() {
            match &group[..] {
                [Expr::Star(_)] => rows.extend(items(group)?.into_iter().map(alone)),
                _ => rows.push((items(group)?, label.as_deref())),
            }
        }
        if groups.is_none() {
            if kept.iter().flatten().any(|item| item.source.is_none()) {
                return Err(invalid("REQUIRES_ATTRIBUTES", "with no values given, each id must be a plain column"));
            }
            rows.extend(others(&input.scope, &kept.iter().flatten().collect_vec()).into_iter().map(alone));
        }
        let kept = kept.unwrap_or_else(|| others(&input.scope, &rows.iter().flat_map(|(row, _)| row).collect_vec()));
        if rows.is_empty() {
            return Err(invalid("REQUIRES_VALUE_COLUMNS", "there must be at least one value column"));
        }
        if rows.iter().any(|(row, _)| row.len() != value_names.len()) {
            return Err(invalid(
                "VALUE_SIZE_MISMATCH",
                "each group must have as many columns as there are value names",
            ));
        }
        let label = |(row, label): &(Vec<Item>, Option<&str>)| {
            let joined = row.iter().map(|item| &item.value.name).join("_");
            vec![Typed::from(label.unwrap_or(&joined)).named(label_name)]
        };
        let mut table = rows.iter().map(label).collect_vec();
        for (index, name) in value_names.iter().enumerate() {
            let cells = rows.iter().map(|(row, _)| row[index].value.clone()).collect_vec();
            let mismatch = || invalid("VALUE_DATA_TYPE_MISMATCH", "the value columns have no type in common");
            let common = inline_type(cells.iter().map(|cell| &cell.data_type)).ok_or_else(mismatch)?;
            for (row, cell) in table.iter_mut().zip(cells) {
                row.push(coerce(cell, &common, &self.context)?.named(name));
            }
        }
        let generator =
            Generator::new("unpivot", self.array_of_rows(table)?, Spreading { fields: true, ..Spreading::default() })?;
        let (mut plan, columns) = self.generate(input.plan, generator)?;
        if !keeps_nulls {
            let present = columns[1..].iter().map(|column| self.apply("isnotnull", [column.value()])).try_collect()?;
            plan = build::filter(plan, self.combine("or", present)?.map(|any| any.expr))?;
        }
        let mut selection = Selection::default();
        kept.into_iter().chain(columns.iter().map(Item::from)).for_each(|item| selection.push(self, item));
        self.finish_selection(Relation { plan, scope: Scope::new([], input.scope.frames) }, selection)
    }

    pub(super) fn transposable(&self, input: Relation, index: Option<&Expr>) -> Result<Relation> {
        let Relation { plan, mut scope } = input;
        let invalid = |problem: &str| {
            SparkError::analysis("TRANSPOSE_INVALID_INDEX_COLUMN", format!("Cannot transpose: {problem}."))
        };
        let first = scope.columns.first().cloned().ok_or_else(|| invalid("there are no columns"))?;
        let index = index.cloned().unwrap_or_else(|| scope.handle(&first));
        let item =
            self.names(&scope, Reach::Input).items(&index)?.pop().filter(|item| !item.value.data_type.is_nested());
        let item = item.ok_or_else(|| invalid("the index column must be of an atomic type"))?;
        let cells = others(&scope, &[&item]).into_iter().map(|item| item.value).collect_vec();
        let common = inline_type(cells.iter().map(|cell| &cell.data_type))
            .or(cells.is_empty().then_some(SparkType::String))
            .ok_or_else(|| {
                SparkError::analysis(
                    "TRANSPOSE_NO_LEAST_COMMON_TYPE",
                    "Cannot transpose: the columns have no type in common.",
                )
            })?;
        let mut selection = Selection::default();
        selection.push(self, cast(item.value, &SparkType::String, self.context.mode(), &self.context)?.into());
        for cell in cells {
            selection.push(self, coerce(cell.clone(), &common, &self.context)?.named(cell.name).into());
        }
        let present = self.filter(Relation { plan, scope }, &Expr::call("isnotnull", [index.clone()]))?;
        self.finish_selection(
            self.sort(present, &SortKeys::Listed(vec![(index, Direction::new(true, None))]), true)?,
            selection,
        )
    }

    pub(super) fn transposed(&self, discovery: &Discovery) -> Result<Relation> {
        let (fields, rows) = discovery.rows()?;
        let data_type = fields.get(1).map_or(SparkType::String, |field| field.data_type.clone());
        let keys: ArrayRef = Arc::new(StringViewArray::from_iter_values(fields[1..].iter().map(|field| &field.name)));
        let (mut columns, mut arrays) = (vec![StructField::new("key", SparkType::String, false)], vec![keys]);
        let sources = rows.columns()[1..].iter().map(|column| column as &dyn Array).collect_vec();
        for (row, name) in rows.column(0).as_string_view().iter().enumerate() {
            columns.push(StructField::new(name.unwrap_or_default(), data_type.clone(), true));
            let picks = (0..sources.len()).map(|source| (source, row)).collect_vec();
            arrays.push(if picks.is_empty() {
                new_empty_array(&data_type.to_arrow())
            } else {
                interleave(&sources, &picks)?
            });
        }
        let batch = RecordBatch::try_from_iter(
            arrays.into_iter().enumerate().map(|(index, array)| (format!("c{index}"), array)),
        )?;
        self.scan("transposed", source::local(batch.schema(), vec![batch]), columns)
    }
}
