//! `xpath` and its family, which evaluate XPath 1.0 over XML text.

mod axis;
mod evaluate;
mod library;
mod parse;
mod tokens;

use std::sync::Arc;

use arrow::array::{ArrayRef, ListBuilder, StringViewBuilder};

use evaluate::{Focus, Value};
use parse::Expression;

use crate::formats::xml::{Kind, Tree};
use crate::kernel::{Batch, Compiled, Nulls, Output, Run};
use crate::table::param::TEXT;
use crate::table::{Call, Function, custom};
use crate::{ErrorKind, Result, SparkError, SparkType, Typed};

pub(crate) fn functions() -> Vec<Function> {
    let row = |name, run: Run| custom(name, 2..=2, resolve).kernel(run).nulls(Nulls::Adds);
    let as_int: Run = |b| map(b, |focus, value| i64::from(focus.number(&value) as i32));
    let as_double: Run = |b| map(b, |focus, value| focus.number(&value));
    vec![
        row("xpath", nodes),
        row("xpath_string", |b| map(b, |focus, value| focus.string(&value).into_owned())),
        row("xpath_boolean", |b| map(b, |_, value| value.is_true())),
        row("xpath_short", as_int),
        row("xpath_int", as_int),
        row("xpath_long", |b| map(b, |focus, value| focus.number(&value) as i64)),
        row("xpath_float", as_double),
        row("xpath_double", as_double).aliases(&["xpath_number"]),
    ]
}

fn resolve(call: &mut Call) -> Result<Typed> {
    let result = match call.spelling {
        "xpath" => SparkType::array(SparkType::String, true),
        "xpath_string" => SparkType::String,
        "xpath_boolean" => SparkType::Boolean,
        "xpath_short" => SparkType::Short,
        "xpath_int" => SparkType::Int,
        "xpath_long" => SparkType::Long,
        "xpath_float" => SparkType::Float,
        _ => SparkType::Double,
    };
    let args = call.take([TEXT, TEXT])?;
    call.require_constant(&args[1], "path")?;
    call.apply(args, result)
}

fn invalid(message: String) -> SparkError {
    SparkError::plain(ErrorKind::Java, message)
}

struct Evaluator {
    tree: Tree,
    paths: Compiled<Expression>,
}

impl Evaluator {
    fn new() -> Self {
        let compile = |path: &str| parse::parse(path).ok_or_else(|| invalid(format!("Invalid XPath '{path}'.")));
        Self { tree: Tree::default(), paths: Compiled::by(compile) }
    }

    /// An empty document or path gives null.
    fn evaluate<T>(&mut self, xml: &str, path: &str, read: impl FnOnce(Focus, Value) -> T) -> Result<Option<T>> {
        if xml.is_empty() || path.is_empty() {
            return Ok(None);
        }
        let expression = self.paths.get(path)?;
        self.tree.clear();
        let root = self.tree.add_document(xml)?.ok_or_else(|| invalid(format!("Invalid XML document: {xml}")))?;
        let focus = Focus { tree: &self.tree, node: root, position: 1, size: 1 };
        Ok(Some(read(focus, focus.evaluate(expression)?)))
    }
}

fn map<T: Output>(b: &Batch, read: impl Fn(Focus, Value) -> T) -> Result<ArrayRef> {
    let mut evaluator = Evaluator::new();
    b.map(|(xml, path): (&str, &str)| evaluator.evaluate(xml, path, &read))
}

/// What each node says. An element says nothing itself, and gives null.
fn nodes(b: &Batch) -> Result<ArrayRef> {
    let (mut evaluator, mut lists) = (Evaluator::new(), ListBuilder::new(StringViewBuilder::new()));
    for row in b.rows_of::<(&str, &str)>()? {
        let append = |Focus { tree, .. }: Focus, value: Value| {
            let says = |at| (!matches!(tree.kind(at), Kind::Root | Kind::Element)).then(|| tree.value(at));
            value.into_nodes().map(|nodes| lists.values().extend(nodes.into_iter().map(says)))
        };
        let appended = row.map_or(Ok(None), |(xml, path)| evaluator.evaluate(xml, path, append))?.transpose()?;
        lists.append(appended.is_some());
    }
    Ok(Arc::new(lists.finish()))
}
