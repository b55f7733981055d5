//! Functions that look into JSON text without a schema. Malformed text gives null.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListBuilder, StringViewBuilder, StructArray};
use itertools::Itertools;

use crate::formats::json::{Path, Syntax, Tape, Token};
use crate::kernel::{Arg, Batch, Compiled, Nulls};
use crate::table::param::TEXT;
use crate::table::{Call, Function, VARIADIC, custom, scalar};
use crate::{Result, SparkType, StructField, Typed};

pub(super) fn functions() -> Vec<Function> {
    vec![
        scalar("get_json_object", [TEXT, TEXT], SparkType::String, get).nulls(Nulls::Adds),
        scalar("json_array_length", [TEXT], SparkType::Int, |b| {
            let mut tape = Tape::default();
            b.map(|text: &str| {
                let root = scan(text, &mut tape).filter(|&root| matches!(tape.token(root), Token::Array { .. }))?;
                Some(tape.children(root).count() as i32)
            })
        })
        .nulls(Nulls::Adds),
        scalar("json_object_keys", [TEXT], SparkType::array(SparkType::String, true), keys).nulls(Nulls::Adds),
        custom("json_tuple", 2..=VARIADIC, resolve_tuple).kernel(tuple).nulls(Nulls::Handles),
    ]
}

fn scan<'a>(text: &'a str, tape: &mut Tape<'a>) -> Option<usize> {
    tape.clear();
    Syntax::of_paths().scan(text, tape)
}

fn text<'a>(arg: &'a Arg, row: usize) -> Option<&'a str> {
    arg.array.is_valid(arg.index(row)).then(|| arg.array.as_string_view().value(arg.index(row)))
}

/// The object that is the first argument.
fn object<'a>(b: &'a Batch, row: usize, tape: &mut Tape<'a>) -> Option<usize> {
    scan(text(&b.args[0], row)?, tape).filter(|&root| matches!(tape.token(root), Token::Object { .. }))
}

fn get(b: &Batch) -> Result<ArrayRef> {
    let (mut tape, mut paths) = (Tape::default(), Compiled::by(|path| Ok(Path::parse(path))));
    b.map_text(|(text, path): (&str, &str), out| -> Result<Option<()>> {
        let found = paths.get(path)?.as_ref().zip(scan(text, &mut tape));
        Ok(found.and_then(|(path, root)| path.write(&tape, root, out).then_some(())))
    })
}

fn keys(b: &Batch) -> Result<ArrayRef> {
    let (mut tape, mut lists) = (Tape::default(), ListBuilder::new(StringViewBuilder::new()));
    for row in 0..b.rows {
        lists.append_option(object(b, row, &mut tape).map(|root| tape.members(root).map(|(name, _)| Some(name))));
    }
    Ok(Arc::new(lists.finish()))
}

/// One struct, whose fields the generator of this name spreads into columns.
fn resolve_tuple(call: &mut Call) -> Result<Typed> {
    if call.types.iter().any(|given| *given != SparkType::String) {
        return Err(call.mismatch("NON_STRING_TYPE", "all arguments of `json_tuple` must be strings"));
    }
    let fields = (0..call.args.len() - 1).map(|index| StructField::new(format!("c{index}"), SparkType::String, true));
    Ok(call.apply(call.args.clone(), SparkType::Struct(fields.collect()))?.with_nullable(false))
}

fn tuple(b: &Batch) -> Result<ArrayRef> {
    let (mut tape, mut columns) = (Tape::default(), b.args[1..].iter().map(|_| StringViewBuilder::new()).collect_vec());
    for row in 0..b.rows {
        let root = object(b, row, &mut tape);
        for (column, wanted) in columns.iter_mut().zip(&b.args[1..]) {
            let found = root.zip(text(wanted, row)).and_then(|(root, wanted)| {
                tape.members(root).filter(|(name, at)| name == wanted && tape.token(*at) != Token::Null).last()
            });
            column.append_option(found.map(|(_, at)| tape.text(at)));
        }
    }
    let named = |(index, mut column): (usize, StringViewBuilder)| {
        let field = arrow::datatypes::Field::new(format!("c{index}"), SparkType::String.to_arrow(), true);
        (Arc::new(field), Arc::new(column.finish()) as ArrayRef)
    };
    Ok(Arc::new(StructArray::from(columns.into_iter().enumerate().map(named).collect_vec())))
}
