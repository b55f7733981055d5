//! The values of XPath, and its operators.

use std::borrow::Cow;

use itertools::Itertools;

use super::parse::Expression;
use crate::Result;
use crate::formats::xml::{Kind, Tree};

#[derive(Clone)]
pub(super) enum Value {
    /// Distinct, and in document order.
    Nodes(Vec<usize>),
    Boolean(bool),
    Number(f64),
    Text(String),
}

impl Value {
    pub fn is_true(&self) -> bool {
        match self {
            Self::Nodes(nodes) => !nodes.is_empty(),
            Self::Boolean(value) => *value,
            Self::Number(number) => *number != 0.0 && !number.is_nan(),
            Self::Text(text) => !text.is_empty(),
        }
    }

    pub fn into_nodes(self) -> Result<Vec<usize>> {
        let Self::Nodes(nodes) = self else {
            return Err(super::invalid("The XPath gives a single value where a list of nodes is needed.".into()));
        };
        Ok(nodes)
    }

    fn in_order(mut nodes: Vec<usize>) -> Self {
        nodes.sort_unstable();
        nodes.dedup();
        Self::Nodes(nodes)
    }
}

/// The node at which an expression is evaluated, and its place among those that a predicate is testing.
#[derive(Clone, Copy)]
pub(super) struct Focus<'a> {
    pub tree: &'a Tree,
    pub node: usize,
    pub position: usize,
    pub size: usize,
}

impl<'a> Focus<'a> {
    pub fn evaluate(self, expression: &Expression) -> Result<Value> {
        Ok(match expression {
            Expression::Root => Value::Nodes(vec![0]),
            Expression::Current => Value::Nodes(vec![self.node]),
            Expression::Number(number) => Value::Number(*number),
            Expression::Literal(text) => Value::Text(text.clone()),
            Expression::Negative(operand) => Value::Number(-self.number(&self.evaluate(operand)?)),
            Expression::Binary(operator, operands) => self.binary(operator, operands)?,
            Expression::Call(run, args) => run(self, args.iter().map(|arg| self.evaluate(arg)).try_collect()?)?,
            Expression::Filter(nodes, tests) => Value::Nodes(self.filter(self.evaluate(nodes)?.into_nodes()?, tests)?),
            Expression::Step(from, axis, test, predicates) => {
                let mut found = Vec::new();
                for node in self.evaluate(from)?.into_nodes()? {
                    found.extend(self.filter(axis.nodes(self.tree, node, test), predicates)?);
                    // Steps from several nodes can each reach most of the document.
                    if found.len() > 2 * self.tree.end(0) {
                        found = Value::in_order(found).into_nodes()?;
                    }
                }
                Value::in_order(found)
            }
        })
    }

    fn filter(self, nodes: Vec<usize>, predicates: &[Expression]) -> Result<Vec<usize>> {
        predicates.iter().try_fold(nodes, |nodes, predicate| {
            let (size, mut kept) = (nodes.len(), Vec::new());
            for (position, node) in (1..).zip(nodes) {
                let holds = match (Self { node, position, size, ..self }).evaluate(predicate)? {
                    Value::Number(wanted) => wanted == position as f64,
                    other => other.is_true(),
                };
                kept.extend(holds.then_some(node));
            }
            Ok(kept)
        })
    }

    fn binary(self, operator: &str, [left, right]: &[Expression; 2]) -> Result<Value> {
        let left = self.evaluate(left)?;
        if operator == if left.is_true() { "or" } else { "and" } {
            return Ok(Value::Boolean(left.is_true()));
        }
        let right = self.evaluate(right)?;
        let calculate = |f: fn(f64, f64) -> f64| Value::Number(f(self.number(&left), self.number(&right)));
        Ok(match operator {
            "or" | "and" => Value::Boolean(right.is_true()),
            "+" => calculate(|a, b| a + b),
            "-" => calculate(|a, b| a - b),
            "*" => calculate(|a, b| a * b),
            "div" => calculate(|a, b| a / b),
            "mod" => calculate(|a, b| a % b),
            "|" => Value::in_order([left.into_nodes()?, right.into_nodes()?].concat()),
            _ => {
                let (lefts, rights) = (self.candidates(&left, &right), self.candidates(&right, &left));
                Value::Boolean(lefts.iter().any(|a| rights.iter().any(|b| self.compare(operator, a, b))))
            }
        })
    }

    /// A comparison of nodes holds if it does for the text of any, unless it is with a boolean.
    fn candidates(self, value: &Value, other: &Value) -> Vec<Value> {
        match (value, other) {
            (Value::Nodes(_), Value::Boolean(_)) => vec![Value::Boolean(value.is_true())],
            (Value::Nodes(nodes), _) => {
                nodes.iter().map(|&node| Value::Text(self.text_of(node).into_owned())).collect()
            }
            _ => vec![value.clone()],
        }
    }

    fn compare(self, operator: &str, left: &Value, right: &Value) -> bool {
        let (a, b) = (self.number(left), self.number(right));
        match (operator, left, right) {
            ("<", ..) => a < b,
            ("<=", ..) => a <= b,
            (">", ..) => a > b,
            (">=", ..) => a >= b,
            ("!=", ..) => !self.compare("=", left, right),
            (_, Value::Boolean(_), _) | (_, _, Value::Boolean(_)) => left.is_true() == right.is_true(),
            (_, Value::Text(left), Value::Text(right)) => left == right,
            _ => a == b,
        }
    }

    /// All the text in a node.
    pub fn text_of(self, node: usize) -> Cow<'a, str> {
        let tree = self.tree;
        match tree.kind(node) {
            Kind::Root | Kind::Element => {
                (node..tree.end(node)).filter(|&at| tree.kind(at) == Kind::Text).map(|at| tree.value(at)).collect()
            }
            _ => tree.value(node).into(),
        }
    }

    pub fn string<'v>(self, value: &'v Value) -> Cow<'v, str>
    where
        'a: 'v,
    {
        match value {
            Value::Nodes(nodes) => nodes.first().map_or("".into(), |&node| self.text_of(node)),
            Value::Boolean(value) => value.to_string().into(),
            Value::Number(number) => (number + 0.0).to_string().replace("inf", "Infinity").into(),
            Value::Text(text) => text.into(),
        }
    }

    pub fn number(self, value: &Value) -> f64 {
        match value {
            Value::Boolean(value) => f64::from(*value),
            Value::Number(number) => *number,
            _ => parse_number(&self.string(value)),
        }
    }
}

/// XPath has no exponents and no plus.
pub(super) fn parse_number(text: &str) -> f64 {
    let plain =
        Some(text.trim_ascii()).filter(|text| text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'.')));
    plain.and_then(|text| text.parse().ok()).unwrap_or(f64::NAN)
}
