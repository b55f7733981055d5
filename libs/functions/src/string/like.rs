//! `LIKE` and `ILIKE`, which run as DataFusion's own `LIKE` once the pattern is checked and escapes with a backslash.

use itertools::Itertools;

use crate::table::param::{Param, STRING};
use crate::table::{Call, Function, VARIADIC, custom, internal};
use crate::{Result, SparkError, SparkType, Typed};

const DEFAULT_ESCAPE: &str = "\\";

pub(super) fn functions() -> Vec<Function> {
    vec![
        custom("like", 2..=3, like).display(|call| match &call.args[..] {
            [s, pattern, escape] if escape.name != DEFAULT_ESCAPE => {
                format!("{} LIKE {} ESCAPE '{}'", s.name, pattern.name, escape.name)
            }
            _ => format!("{} LIKE {}", call.names(..1), call.names(1..2)),
        }),
        custom("ilike", 2..=3, |call| {
            let mut args = call.take_each(|_| &STRING)?.into_iter();
            let lowered = args.by_ref().take(2).map(|arg| call.delegate("lower", [arg])).collect::<Result<Vec<_>>>()?;
            call.delegate("like", lowered.into_iter().chain(args).collect::<Vec<_>>())
        })
        .display(|call| call.prefix(call.names(..2))),
        custom("like any", 2..=VARIADIC, quantified).aliases(&[
            "like all",
            "not like any",
            "not like all",
            "ilike any",
            "ilike all",
            "not ilike any",
            "not ilike all",
        ]),
        internal("like_pattern", |b| b.map(|(pattern, escape): (&str, &str)| with_backslashes(pattern, escape))),
    ]
}

fn like(call: &mut Call) -> Result<Typed> {
    if call.args.len() == 2 {
        call.args.push(DEFAULT_ESCAPE.into());
    }
    let [s, pattern, escape] = call.take([STRING, STRING, STRING])?;
    if escape.constant_string()?.is_none_or(|escape| escape.chars().count() != 1) {
        let message = format!("`EscapeChar` should be a string literal of length one, but got \"{}\".", escape.name);
        return Err(SparkError::analysis("INVALID_ESCAPE_CHAR", message));
    }
    let pattern = call.apply_kernel("like_pattern", [pattern, escape], SparkType::String)?.folded();
    Ok(Typed::new(s.expr.like(pattern.expr), SparkType::Boolean, s.nullable || pattern.nullable))
}

/// `s LIKE ANY (patterns)` and its like, under names that only the grammar can spell.
fn quantified(call: &mut Call) -> Result<Typed> {
    let (negated, ignores_case) = (call.spelling.starts_with("not"), call.spelling.contains("ilike"));
    let args = call.take_each(|_| &Param::Any)?;
    let tests = args[1..].iter().map(|pattern| {
        let test = call.delegate(if ignores_case { "ilike" } else { "like" }, [args[0].clone(), pattern.clone()])?;
        if negated { call.delegate("not", [test]) } else { Ok(test) }
    });
    let connective = if call.spelling.ends_with("any") { "or" } else { "and" };
    let result = tests.tree_reduce(|left, right| call.delegate(connective, [left?, right?]));
    let result = result.ok_or_else(|| call.wrong_count("at least 2"))??;
    if !args[1..].iter().all(|pattern| pattern.as_literal().is_some() && pattern.data_type == SparkType::String) {
        call.display.clone_from(&result.name);
        return Ok(result);
    }
    let subject = if ignores_case { format!("lower({})", args[0].name) } else { args[0].name.clone() };
    call.display = format!("{}({subject})", call.spelling.replace("ilike", "like").replace(' ', ""));
    Ok(result.with_nullable(true))
}

fn with_backslashes(pattern: &str, escape: &str) -> Result<String> {
    let invalid = |subclass: &str, problem: String| {
        let message = format!("The format is invalid: '{pattern}'. The escape character is not allowed to {problem}.");
        Err(SparkError::analysis(format!("INVALID_FORMAT.{subclass}"), message))
    };
    let mut rewritten = String::with_capacity(pattern.len());
    let mut chars = pattern.chars();
    while let Some(c) = chars.next() {
        let (c, is_escaped) = match escape.starts_with(c).then(|| chars.next()) {
            None => (c, false),
            Some(Some(next)) if matches!(next, '%' | '_') || next == c => (next, true),
            Some(Some(next)) => return invalid("ESC_IN_THE_MIDDLE", format!("precede '{next}'")),
            Some(None) => return invalid("ESC_AT_THE_END", "end with".into()),
        };
        if c == '\\' || is_escaped && matches!(c, '%' | '_') {
            rewritten.push('\\');
        }
        rewritten.push(c);
    }
    Ok(rewritten)
}
