//! Unresolved expressions.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use datafusion::common::ScalarValue;
use ferro_functions::python::PythonFunction;
use ferro_functions::window::Frame;
use ferro_functions::{CastMode, Metadata, SparkType, Typed};

use super::{Direction, Plan};

#[derive(Clone)]
pub enum Expr {
    Literal(ScalarValue, SparkType),
    /// Such as `DATE '2024-01-31'`, whose value may depend on the session's time zone.
    TypedLiteral(String, SparkType),
    /// A position in the select list, as a key of `GROUP BY` or `ORDER BY`.
    Ordinal(i32),
    /// A position among the input's columns, as a key of `|> AGGREGATE`.
    InputColumn(i32),
    Column(ColumnRef),
    Star(Star),
    Alias(Box<Expr>, String),
    /// A generator, with a name for each of its columns.
    Aliases(Box<Expr>, Vec<String>),
    /// A value whose column gets this metadata.
    Described(Box<Expr>, Metadata),
    /// A function or an operator.
    Call(Box<Call>),
    Python(Box<InlineCall>),
    Window(Box<Windowed>),
    /// An argument that is passed by name.
    Keyword(String, Box<Expr>),
    /// Without a mode, the session's applies.
    Cast {
        value: Box<Expr>,
        to: SparkType,
        mode: Option<CastMode>,
    },
    /// A struct's field, an array's element or a map's value.
    Extract {
        base: Box<Expr>,
        key: Box<Expr>,
    },
    /// A struct with the field at `path` set to `value`, or without it.
    UpdateField {
        base: Box<Expr>,
        path: Vec<String>,
        value: Option<Box<Expr>>,
    },
    Lambda(Box<Lambda>),
    /// Subqueries with the same number were written alike.
    Subquery(SubqueryKind, Box<Plan>, u64),
    Table(Box<TableArgument>),
}

/// A table function sees each partition by itself, and in this order.
#[derive(Clone)]
pub struct TableArgument {
    pub rows: Plan,
    pub partition: Vec<Expr>,
    pub order: Vec<(Expr, Direction)>,
}

#[derive(Clone)]
pub struct Lambda {
    pub variables: Vec<String>,
    pub body: Expr,
}

#[derive(Clone)]
pub struct ColumnRef {
    pub parts: Vec<String>,
    /// The plan id of the DataFrame that the column was taken from.
    pub frame: Option<i64>,
    pub position: Option<Position>,
    /// The variable of a script that it means unless it means a column, and how many parts name that.
    pub local: Option<Box<(Typed, usize)>>,
}

impl ColumnRef {
    pub fn new(parts: Vec<String>) -> Self {
        Self { parts, frame: None, position: None, local: None }
    }
}

/// A place in the SQL text. Lines count from 1, and characters from 0.
#[derive(Clone, Copy)]
pub struct Position {
    pub line: u32,
    pub character: u32,
}

#[derive(Clone, Default)]
pub struct Star {
    /// The table or struct in `target.*`.
    pub target: Vec<String>,
    pub frame: Option<i64>,
    pub except: Vec<Vec<String>>,
    /// For `colRegex`: what the names must match.
    pub pattern: Option<String>,
}

#[derive(Clone)]
pub struct Call {
    pub name: String,
    pub position: Option<Position>,
    pub args: Vec<Expr>,
    pub distinct: bool,
    pub filter: Option<Expr>,
    pub ignore_nulls: bool,
    pub respect_nulls: bool,
    pub within_group: Vec<(Expr, Direction)>,
}

impl Call {
    pub fn new(name: impl Into<String>, args: Vec<Expr>) -> Self {
        Self {
            name: name.into(),
            position: None,
            args,
            distinct: false,
            filter: None,
            ignore_nulls: false,
            respect_nulls: false,
            within_group: Vec::new(),
        }
    }
}

/// A call with an `OVER` clause.
#[derive(Clone)]
pub struct Windowed {
    pub function: Expr,
    pub partition: Vec<Expr>,
    pub order: Vec<(Expr, Direction)>,
    pub frame: Option<Frame<Expr>>,
}

#[derive(Clone)]
pub enum SubqueryKind {
    Scalar,
    Exists,
    In(Vec<Expr>),
}

impl Expr {
    pub fn call(name: &str, args: impl Into<Vec<Expr>>) -> Self {
        Self::Call(Box::new(Call::new(name, args.into())))
    }

    pub fn column(parts: Vec<String>) -> Self {
        Self::Column(ColumnRef::new(parts))
    }

    pub fn string(text: impl Into<String>) -> Self {
        Self::Literal(ScalarValue::Utf8View(Some(text.into())), SparkType::String)
    }

    pub fn int(value: i32) -> Self {
        Self::Literal(value.into(), SparkType::Int)
    }

    pub fn long(value: i64) -> Self {
        Self::Literal(value.into(), SparkType::Long)
    }

    pub fn double(value: f64) -> Self {
        Self::Literal(value.into(), SparkType::Double)
    }

    pub fn boolean(value: bool) -> Self {
        Self::Literal(value.into(), SparkType::Boolean)
    }

    pub fn null() -> Self {
        Self::Literal(ScalarValue::Null, SparkType::Null)
    }

    pub fn alias(self, name: impl Into<String>) -> Self {
        Self::Alias(Box::new(self), name.into())
    }

    pub fn cast(self, to: SparkType, mode: Option<CastMode>) -> Self {
        Self::Cast { value: Box::new(self), to, mode }
    }

    pub fn extract(self, key: Self) -> Self {
        Self::Extract { base: Box::new(self), key: Box::new(key) }
    }

    /// The name of the field that this makes at `index` of a struct.
    pub fn field_name(&self, index: usize) -> String {
        self.own_name().map_or_else(|| format!("col{}", index + 1), str::to_owned)
    }

    /// The alias, column or field that this is.
    pub fn own_name(&self) -> Option<&str> {
        match self {
            Self::Alias(_, name) => Some(name.as_str()),
            Self::Column(column) => column.parts.last().map(String::as_str),
            Self::Extract { key, .. } => match &**key {
                Self::Literal(key, _) => key.try_as_str().flatten(),
                _ => None,
            },
            _ => None,
        }
    }

    /// As a grouping or sorting key, a bare `INT` literal stands for a position.
    pub fn into_key(self) -> Self {
        match self {
            Self::Literal(ScalarValue::Int32(Some(position)), SparkType::Int) => Self::Ordinal(position),
            other => other,
        }
    }
}

/// A call that carries its Python function with it.
#[derive(Clone)]
pub struct InlineCall {
    pub function: Arc<PythonFunction>,
    pub args: Vec<Expr>,
    /// Tells this call from others that look the same. A grouping key and its copy in the select list share one.
    pub site: u64,
}

pub fn new_call_site() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(1);
    LAST.fetch_add(1, Ordering::Relaxed)
}
