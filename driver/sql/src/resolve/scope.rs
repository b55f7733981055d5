//! The names that an expression can refer to.

use std::cell::RefCell;
use std::rc::Rc;

use datafusion::common::Column as DfColumn;
use datafusion::common::tree_node::TreeNode;
use datafusion::logical_expr::Expr as DfExpr;
use ferro_functions::{Metadata, Result, SparkType, Typed};

use super::Resolver;
use super::aggregate::Grouping;
use super::build::{as_subquery, has_subquery};
use super::files::METADATA;
use super::once::varies;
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
    pub case_sensitive: bool,
    pub data_type: SparkType,
    pub nullable: bool,
    pub metadata: Metadata,
}

impl Column {
    pub fn value(&self) -> Typed {
        let (data_type, name) = (self.data_type.clone(), self.name.to_string());
        Typed { expr: self.field.expr(), data_type, nullable: self.nullable, name }
    }

    /// Whether only [`Scope::handle`] knows its name.
    pub fn is_handle(&self) -> bool {
        self.name.starts_with('\0')
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.is_same(&self.name, name)
    }

    fn is_same(&self, own: &str, given: &str) -> bool {
        if self.case_sensitive { own == given } else { same(own, given) }
    }

    pub fn is_in(&self, table: &[String]) -> bool {
        let ends_so =
            |own: &[String]| own.iter().rev().zip(table.iter().rev()).all(|(own, given)| self.is_same(own, given));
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
            case_sensitive: self.context.case_sensitive,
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
    pub subqueries: RefCell<Vec<Remembered>>,
}

/// A value that has a subquery, and the columns that it was resolved over.
pub struct Remembered {
    columns: Rc<[Column]>,
    key: u64,
    value: Typed,
}

impl Scope {
    pub fn new(columns: impl IntoIterator<Item = Column>, frames: Vec<Frame>) -> Self {
        Self { columns: columns.into_iter().collect(), frames, ..Self::default() }
    }

    /// A subquery gets new fields each time that it is resolved, so in `GROUP BY` it would not equal its copy in the
    /// select list.
    pub fn remembered(&self, key: u64, resolve: impl FnOnce() -> Result<Typed>) -> Result<Typed> {
        let is_same = |known: &&Remembered| known.key == key && Rc::ptr_eq(&known.columns, &self.columns);
        if let Some(known) = self.subqueries.borrow().iter().find(is_same) {
            return Ok(known.value.clone());
        }
        let value = resolve()?;
        let is_random = |node: &DfExpr| Ok(as_subquery(node).map_or(Ok(false), |inner| varies(&inner.subquery))?);
        if has_subquery(&value.expr) && !value.expr.exists(is_random)? {
            self.subqueries.borrow_mut().push(Remembered { columns: self.columns.clone(), key, value: value.clone() });
        }
        Ok(value)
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

    /// A view's columns were resolved under its own settings, but are looked up under its reader's.
    pub fn compared_under(self, context: &ferro_functions::Context) -> Self {
        let adopt = |column: &Column| Column { case_sensitive: context.case_sensitive, ..column.clone() };
        Self { columns: self.columns.iter().map(adopt).collect(), ..self }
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
        self.hidden.retain(|column| !column.is_handle());
        self
    }

    pub fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Column> {
        self.columns.iter().filter(move |column| column.is_named(name))
    }
}
