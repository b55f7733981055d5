//! The names that an expression can refer to.

use std::rc::Rc;

use datafusion::common::Column as DfColumn;
use datafusion::logical_expr::Expr as DfExpr;
use ferro_functions::{Metadata, SparkType, Typed};

use super::Resolver;
use super::aggregate::Grouping;
use super::files::METADATA;
use crate::name::{quoted, same};
use crate::tree::Expr;

/// The name of a field in the DataFusion plan, unique in the query.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Field(Rc<str>);

impl From<&str> for Field {
    fn from(name: &str) -> Self {
        Self(name.into())
    }
}

impl Field {
    /// The field that `expr` is, if it is no more than that.
    pub fn of(expr: &DfExpr) -> Option<Self> {
        expr.try_as_col().map(|column| column.name.as_str().into())
    }

    pub fn name(&self) -> &str {
        &self.0
    }

    pub fn column(&self) -> DfColumn {
        DfColumn::new_unqualified(self.name())
    }

    pub fn expr(&self) -> DfExpr {
        DfExpr::Column(self.column())
    }
}

#[derive(Clone)]
pub struct Column {
    /// Which column this is to a user. `SELECT a, a` has one column twice; `SELECT a, a AS a` has two of one field.
    pub id: u64,
    pub field: Field,
    /// The name of its table, perhaps behind those of a catalog and a database.
    pub qualifier: Option<Rc<[String]>>,
    pub name: Rc<str>,
    pub data_type: SparkType,
    pub nullable: bool,
    pub metadata: Metadata,
}

impl Column {
    pub fn value(&self) -> Typed {
        let (data_type, name) = (self.data_type.clone(), self.name.to_string());
        Typed { expr: self.field.expr(), data_type, nullable: self.nullable, name }
    }

    pub fn is_in(&self, table: &[String]) -> bool {
        let ends_so = |own: &[String]| own.iter().rev().zip(table.iter().rev()).all(|(own, given)| same(own, given));
        self.qualifier.as_deref().is_some_and(|own| own.len() >= table.len() && ends_so(own))
    }

    pub fn quoted(&self) -> String {
        quoted(self.qualifier.iter().flat_map(|parts| parts.iter().map(String::as_str)).chain([&*self.name]))
    }
}

impl Resolver<'_> {
    /// A new column for `value`. It shares the field if `value` is one.
    pub(super) fn new_column(&self, value: &Typed) -> Column {
        Column {
            id: self.new_id(),
            field: Field::of(&value.expr).unwrap_or_else(|| self.new_field(&value.name)),
            qualifier: None,
            name: value.name.as_str().into(),
            data_type: value.data_type.clone(),
            nullable: value.nullable,
            metadata: Metadata::default(),
        }
    }
}

/// The columns of a DataFrame that these rows were derived from.
#[derive(Clone)]
pub struct Frame {
    pub id: i64,
    pub columns: Rc<[Column]>,
}

#[derive(Default)]
pub struct Scope {
    pub columns: Rc<[Column]>,
    /// The keys that a `USING` join merged away. They are not in `*`, but `t.key` finds them.
    pub hidden: Vec<Column>,
    /// The columns before each projection, oldest first. A filter or sort may still use them.
    pub beneath: Vec<Rc<[Column]>>,
    pub frames: Vec<Frame>,
    /// Set just after an aggregation, when a filter or sort may use its keys and add to its aggregates.
    pub grouping: Option<Grouping>,
}

impl Scope {
    pub fn new(columns: impl IntoIterator<Item = Column>, frames: Vec<Frame>) -> Self {
        Self { columns: columns.into_iter().collect(), frames, ..Self::default() }
    }

    pub fn marked(mut self, id: i64) -> Self {
        self.frames.push(Frame { id, columns: self.columns.clone() });
        self
    }

    pub fn aliased(self, name: Option<&str>) -> Self {
        self.qualified(name.map(str::to_owned).as_slice())
    }

    pub fn qualified(self, table: &[String]) -> Self {
        let qualifier: Option<Rc<[String]>> = (!table.is_empty()).then(|| table.into());
        let qualify = |column: &Column| Column { qualifier: qualifier.clone(), ..column.clone() };
        let hidden = self.hidden.iter().filter(|column| &*column.name == METADATA).map(qualify).collect();
        Self { hidden, ..Self::new(self.columns.iter().map(qualify), self.frames) }
    }

    /// The scope above a projection to `columns`.
    pub fn projected(mut self, columns: impl IntoIterator<Item = Column>) -> Self {
        self.beneath.push(self.columns);
        Self { columns: columns.into_iter().collect(), grouping: None, ..self }
    }

    /// An expression that means this column alone, whatever others have its name.
    pub fn handle(&mut self, column: &Column) -> Expr {
        let name = format!("\0{}", column.id);
        self.hidden.push(Column { name: name.as_str().into(), qualifier: None, ..column.clone() });
        Expr::column(vec![name])
    }

    pub fn without_handles(mut self) -> Self {
        self.hidden.retain(|column| !column.name.starts_with('\0'));
        self
    }

    pub fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Column> {
        self.columns.iter().filter(move |column| same(&column.name, name))
    }
}
