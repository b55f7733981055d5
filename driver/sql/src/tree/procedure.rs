//! Variables, SQL functions and scripts.

use ferro_functions::{SparkType, StructField, Typed};

use super::{Expr, Plan, Source, Step, SubqueryKind};
use crate::name::same;
use crate::text::Parameters;

/// Each plan gives one row of values.
pub enum Procedure {
    Declare {
        names: Vec<String>,
        replace: bool,
        value: Plan,
    },
    /// Those in `resets` get the values that they were declared with.
    Assign {
        names: Vec<Vec<String>>,
        values: Plan,
        resets: Vec<Vec<String>>,
    },
    DropVariable {
        name: String,
        if_exists: bool,
    },
    CreateFunction {
        function: Box<SqlFunction>,
        replace: bool,
    },
    DropFunction {
        name: String,
        if_exists: bool,
    },
    /// The values are a statement's text, then its arguments, which may have `names`.
    Immediate {
        values: Plan,
        names: Vec<Option<String>>,
        into: Vec<Vec<String>>,
    },
    Script(Box<(Node, Parameters)>),
}

#[derive(Clone, PartialEq)]
pub struct Variable {
    pub value: Typed,
    pub default: Typed,
}

/// A variable of a script's block, or a column of a `FOR` loop's row.
#[derive(Clone)]
pub struct Local {
    pub label: Option<String>,
    pub name: String,
    pub variable: Variable,
}

impl Local {
    /// Where the innermost one that `parts` start with is among `locals`, and how many parts it took.
    pub fn find(locals: &[Self], parts: &[String]) -> Option<(usize, usize)> {
        let labelled = |local: &Self| matches!((parts, &local.label), ([label, name, ..], Some(own)) if same(own, label) && same(&local.name, name));
        let bare = |local: &Self| parts.first().is_some_and(|name| same(&local.name, name));
        let by_label = locals.iter().rposition(labelled).map(|index| (index, 2));
        by_label.or_else(|| locals.iter().rposition(bare).map(|index| (index, 1)))
    }
}

pub struct SqlFunction {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub body: Body,
}

pub struct Parameter {
    pub name: String,
    pub data_type: SparkType,
    pub default: Option<Expr>,
}

/// With the type or the columns that the function declares, if it does.
pub enum Body {
    Value(Expr, Option<SparkType>),
    Table(Plan, Option<Vec<StructField>>),
}

impl Plan {
    /// The only value of its only row.
    pub fn into_value(self) -> Expr {
        match (&self.source, &self.steps[..]) {
            (Source::OneRow, [Step::Select(items)]) if let [only] = &items[..] => only.clone(),
            _ => Expr::Subquery(SubqueryKind::Scalar, Box::new(self), 0),
        }
    }
}

/// A part of a script. Statements, conditions and queries are SQL text.
pub enum Node {
    Statement(String),
    Block(Block),
    Choice {
        branches: Vec<(String, Vec<Node>)>,
        otherwise: Vec<Node>,
    },
    Loop {
        label: Option<String>,
        how: Repetition,
        body: Vec<Node>,
    },
    /// `ITERATE` if `again`, or else `LEAVE`.
    Jump {
        label: String,
        again: bool,
    },
}

pub struct Block {
    pub label: Option<String>,
    pub body: Vec<Node>,
    pub handlers: Vec<Handler>,
}

pub struct Handler {
    /// In upper case.
    pub conditions: Vec<String>,
    pub action: Node,
}

pub enum Repetition {
    While(String),
    Until(String),
    ForEach { name: Option<String>, query: String },
}
