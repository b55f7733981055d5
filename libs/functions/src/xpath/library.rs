//! The functions of XPath 1.0.

use std::borrow::Cow;

use itertools::Itertools;

use super::evaluate::Value::{self, Boolean, Number, Text};
use super::evaluate::{Focus, parse_number};
use crate::Result;
use crate::formats::xml::local_name;

pub(super) type Builtin = fn(Focus, Vec<Value>) -> Result<Value>;

/// The function of this name, if it takes so many arguments.
pub(super) fn find(name: &str, count: usize) -> Option<Builtin> {
    let builtin: Builtin = match (name, count) {
        ("last", 0) => |focus, _| Ok(Number(focus.size as f64)),
        ("position", 0) => |focus, _| Ok(Number(focus.position as f64)),
        ("count", 1) => |focus, args| Ok(Number(nodes(focus, args)?.len() as f64)),
        ("name", ..=1) => |focus, args| Ok(Text(first_name(focus, args)?.to_owned())),
        ("local-name", ..=1) => |focus, args| Ok(Text(local_name(first_name(focus, args)?).to_owned())),
        // Spark's parser knows no namespaces, ids or languages.
        ("lang", 1) => |_, _| Ok(Boolean(false)),
        ("namespace-uri", ..=1) => |_, _| Ok(Text(String::new())),
        ("id", 1) => |_, _| Ok(Value::Nodes(Vec::new())),
        ("string", ..=1) => |focus, args| Ok(Text(text(focus, &args, 0).into_owned())),
        ("concat", 2..) => |focus, args| Ok(Text(args.iter().map(|arg| focus.string(arg)).collect())),
        ("starts-with", 2) => |focus, args| Ok(Boolean(text(focus, &args, 0).starts_with(&*text(focus, &args, 1)))),
        ("contains", 2) => |focus, args| Ok(Boolean(text(focus, &args, 0).contains(&*text(focus, &args, 1)))),
        ("substring-before", 2) => |focus, args| Ok(side(focus, &args, 0)),
        ("substring-after", 2) => |focus, args| Ok(side(focus, &args, 1)),
        ("substring", 2..=3) => substring,
        ("string-length", ..=1) => |focus, args| Ok(Number(text(focus, &args, 0).encode_utf16().count() as f64)),
        ("normalize-space", ..=1) => |focus, args| Ok(Text(text(focus, &args, 0).split_ascii_whitespace().join(" "))),
        ("translate", 3) => translate,
        ("boolean", 1) => |_, args| Ok(Boolean(args[0].is_true())),
        ("not", 1) => |_, args| Ok(Boolean(!args[0].is_true())),
        ("true", 0) => |_, _| Ok(Boolean(true)),
        ("false", 0) => |_, _| Ok(Boolean(false)),
        ("number", 0) => |focus, _| Ok(Number(parse_number(&focus.text_of(focus.node)))),
        ("number", 1) => |focus, args| Ok(Number(focus.number(&args[0]))),
        ("sum", 1) => |focus, args| {
            Ok(Number(nodes(focus, args)?.into_iter().fold(0.0, |sum, node| sum + parse_number(&focus.text_of(node)))))
        },
        ("floor", 1) => |focus, args| Ok(Number(focus.number(&args[0]).floor())),
        ("ceiling", 1) => |focus, args| Ok(Number(focus.number(&args[0]).ceil())),
        ("round", 1) => |focus, args| Ok(Number(rounded(focus, &args[0]))),
        _ => return None,
    };
    Some(builtin)
}

/// An argument that is left out is the current node.
fn text<'a>(focus: Focus<'a>, args: &'a [Value], index: usize) -> Cow<'a, str> {
    args.get(index).map_or_else(|| focus.text_of(focus.node), |arg| focus.string(arg))
}

fn nodes(focus: Focus, mut args: Vec<Value>) -> Result<Vec<usize>> {
    args.pop().map_or(Ok(vec![focus.node]), Value::into_nodes)
}

fn first_name<'a>(focus: Focus<'a>, args: Vec<Value>) -> Result<&'a str> {
    Ok(nodes(focus, args)?.first().map_or("", |&node| focus.tree.name(node)))
}

fn rounded(focus: Focus, value: &Value) -> f64 {
    let number = focus.number(value);
    (number + 0.5).floor().copysign(number)
}

fn side(focus: Focus, args: &[Value], which: usize) -> Value {
    let (whole, separator) = (text(focus, args, 0), text(focus, args, 1));
    Text(whole.split_once(&*separator).map_or("", |(before, after)| [before, after][which]).to_owned())
}

fn substring(focus: Focus, args: Vec<Value>) -> Result<Value> {
    let start = rounded(focus, &args[1]);
    let wanted = start..args.get(2).map_or(f64::INFINITY, |length| start + rounded(focus, length));
    let whole = text(focus, &args, 0);
    let units = (1..).zip(whole.encode_utf16()).filter(|&(at, _): &(u32, _)| wanted.contains(&f64::from(at)));
    Ok(Text(char::decode_utf16(units.map(|(_, unit)| unit)).map(|c| c.unwrap_or('?')).collect()))
}

fn translate(focus: Focus, args: Vec<Value>) -> Result<Value> {
    let [whole, from, to] = [0, 1, 2].map(|index| text(focus, &args, index));
    let replace = |c| from.chars().position(|old| old == c).map_or(Some(c), |at| to.chars().nth(at));
    Ok(Text(whole.chars().filter_map(replace).collect()))
}
