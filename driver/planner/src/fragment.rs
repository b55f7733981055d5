//! A stage in the making.

use std::sync::Arc;

use arrow::datatypes::{DataType, Schema, SchemaRef};
use datafusion::common::{Column, DFSchema, DFSchemaRef};
use datafusion::error::Result;
use datafusion::logical_expr::Expr;
use ferro_engine::batch::positional;
use ferro_engine::plan::{Dataset, Expressions, Kind, Leases, Operator, Shape, Split};
use itertools::Itertools;

use crate::exchange::Stored;

/// Operators that need no rows from other tasks, and the tasks that would run them.
#[derive(Clone)]
pub(crate) struct Fragment {
    pub root: Operator,
    /// The logical names of `root`'s columns.
    pub schema: DFSchemaRef,
    pub splits: Vec<Split>,
    pub parents: Leases,
    /// An estimate, which errs on the high side.
    pub rows: f64,
    /// Rows that agree in these columns are in the same task.
    pub clustered_by: Option<Vec<usize>>,
    /// Set while the fragment does nothing but read this shuffle.
    pub stored: Option<Stored>,
}

impl Fragment {
    pub fn leaf(kind: Kind, schema: SchemaRef, label: String, splits: Vec<Split>, rows: f64) -> Self {
        let root = Operator { label, ..Operator::new(kind, Vec::new(), &schema) };
        let schema = Arc::new(DFSchema::empty());
        Self { root, schema, splits, parents: Leases::new(), rows, clustered_by: None, stored: None }
    }

    /// The tasks of each input, in turn.
    pub fn union(inputs: Vec<Self>, schema: SchemaRef) -> Self {
        let mut union = Self::leaf(Kind::Concat, schema, "Union".into(), Vec::new(), 0.0);
        for (index, input) in inputs.into_iter().enumerate() {
            let pieces = (0..).zip(input.splits).map(|(partition, split)| vec![(index, partition, split)]);
            union.splits.extend(pieces.map(Split::Pieces));
            union.root.inputs.push(input.root);
            union.parents.extend(input.parents);
            union.rows += input.rows;
        }
        union
    }

    /// Leaves out the earlier tasks. The others keep their partition numbers, which seed their random values.
    pub fn tasks_from(&self, first: usize) -> Self {
        let pieces = (0..).zip(&self.splits).skip(first).map(|(partition, split)| vec![(0, partition, split.clone())]);
        Self { splits: pieces.map(Split::Pieces).collect(), ..self.clone().pipe(Kind::Concat, String::new()) }
    }

    /// Fewer tasks, each of which runs neighbouring ones in turn.
    pub fn in_tasks(mut self, tasks: usize, label: String) -> Self {
        let before = self.splits.len();
        if tasks >= before {
            return self;
        }
        let pieces = std::mem::take(&mut self.splits).into_iter().enumerate();
        let groups = pieces.chunk_by(|(partition, _)| partition * tasks / before);
        let split = |(_, group)| {
            Split::Pieces(Iterator::map(group, |(partition, split)| (0, partition as u32, split)).collect())
        };
        Self { splits: groups.into_iter().map(split).collect(), ..self.pipe(Kind::Concat, label) }
    }

    pub fn named(self, schema: DFSchemaRef) -> Self {
        Self { schema, ..self }
    }

    /// Adds an operator on top. If it changes the columns, the caller names them and sees to the clustering.
    pub fn then(self, kind: Kind, schema: SchemaRef, label: String) -> Self {
        Self { root: Operator { label, ..Operator::new(kind, vec![self.root], &schema) }, stored: None, ..self }
    }

    /// Adds an operator that keeps the columns.
    pub fn pipe(self, kind: Kind, label: String) -> Self {
        let schema = self.root.schema.0.clone();
        self.then(kind, schema, label)
    }

    /// Keeps the given columns. An operator that can leave the others out does so itself.
    pub fn select(mut self, columns: &[usize]) -> Result<Self> {
        if columns.iter().copied().eq(0..self.root.schema.fields().len()) {
            return Ok(self);
        }
        let schema = positional(columns.iter().map(|&column| self.root.schema.field(column).data_type().clone()));
        let output = match &mut self.root.kind {
            Kind::Scan(scan) => Some(&mut scan.output),
            Kind::Join(join) => Some(&mut join.output),
            Kind::Filter { columns, .. } => Some(columns),
            _ => None,
        };
        let selected = if let Some(output) = output {
            *output = columns.iter().map(|&column| output[column]).collect();
            self.root.schema = Shape(schema);
            self
        } else {
            let exprs = Expressions::columns(&self.root.schema, columns.iter().copied());
            self.then(Kind::Project(exprs), schema, String::new())
        };
        Ok(selected.follow_clustering(&columns.iter().copied().map(Some).collect_vec()))
    }

    /// Keeps the given columns, under their names.
    pub fn select_named(self, columns: impl IntoIterator<Item = Column>) -> Result<Self> {
        let columns: Vec<_> = columns.into_iter().map(|column| self.schema.index_of_column(&column)).try_collect()?;
        let fields = columns.iter().map(|&column| self.schema.qualified_field(column));
        let fields = fields.map(|(table, field)| (table.cloned(), field.clone())).collect();
        let schema = Arc::new(DFSchema::new_with_metadata(fields, self.schema.metadata().clone())?);
        Ok(self.select(&columns)?.named(schema))
    }

    /// After an operator whose column `n` is a copy of its input's column `sources[n]`.
    pub fn follow_clustering(mut self, sources: &[Option<usize>]) -> Self {
        let moved = |&column: &usize| sources.iter().position(|&source| source == Some(column));
        self.clustered_by = self.clustered_by.and_then(|columns| columns.iter().map(moved).collect());
        self
    }

    /// Whether rows that agree in these keys are in the same task. A key is `None` unless it is just a column.
    pub fn keeps_together(&self, keys: &[Option<usize>]) -> bool {
        self.splits.len() == 1
            || self.clustered_by.as_ref().is_some_and(|by| by.iter().all(|&column| keys.contains(&Some(column))))
    }

    /// Which column `expr` is, if it is just a column.
    pub fn position(&self, expr: &Expr) -> Option<usize> {
        self.schema.maybe_index_of_column(as_column(expr)?)
    }

    pub fn bytes(&self) -> f64 {
        self.rows * row_bytes(&self.root.schema)
    }

    pub fn into_dataset(self) -> Dataset {
        Dataset { root: self.root, splits: self.splits, parents: self.parents }
    }
}

pub(crate) fn as_column(expr: &Expr) -> Option<&Column> {
    match expr {
        Expr::Column(column) => Some(column),
        Expr::Alias(alias) => as_column(&alias.expr),
        _ => None,
    }
}

/// A guess, for rows that have not been measured.
pub(crate) fn row_bytes(schema: &Schema) -> f64 {
    let width =
        |data_type: &DataType| data_type.primitive_width().unwrap_or(if data_type.is_nested() { 128 } else { 32 });
    schema.fields().iter().map(|field| width(field.data_type())).sum::<usize>().max(1) as f64
}
