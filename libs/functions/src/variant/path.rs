//! Paths into a variant, such as `$.a['b c'][0]`.

use parquet_variant::Variant;

use crate::{ErrorKind, Result, SparkError};

enum Step {
    Field(String),
    Index(usize),
}

pub(super) struct Path(Vec<Step>);

impl Path {
    pub fn parse(text: &str) -> Result<Self> {
        let steps = text.strip_prefix('$').and_then(|mut rest| {
            let mut steps = Vec::new();
            while !rest.is_empty() {
                let next;
                (next, rest) = step(rest)?;
                steps.push(next);
            }
            Some(steps)
        });
        steps.map(Self).ok_or_else(|| {
            let message = format!(
                "The path `{text}` is not a valid variant extraction path. A valid path starts with `$` and is \
                 followed by segments like `[123]`, `.name`, `['name']`, or `[\"name\"]`."
            );
            SparkError::new(ErrorKind::Runtime, "INVALID_VARIANT_GET_PATH", message)
        })
    }

    pub fn follow<'a>(&self, root: Variant<'a, 'a>) -> Option<Variant<'a, 'a>> {
        self.0.iter().try_fold(root, |value, step| match step {
            Step::Field(name) => value.get_object_field(name),
            Step::Index(index) => value.get_list_element(*index),
        })
    }
}

/// The first step, and what follows it.
fn step(text: &str) -> Option<(Step, &str)> {
    if let Some(rest) = text.strip_prefix('.') {
        let (name, rest) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
        return (!name.is_empty()).then(|| (Step::Field(name.to_owned()), rest));
    }
    let inside = text.strip_prefix('[')?;
    if let Some(quote) = inside.chars().next().filter(|c| matches!(c, '\'' | '"')) {
        let (name, rest) = inside[1..].split_once(quote)?;
        return Some((Step::Field(name.to_owned()), rest.strip_prefix(']')?));
    }
    let (digits, rest) = inside.split_once(']').filter(|_| !inside.starts_with('+'))?;
    Some((Step::Index(digits.parse().ok()?), rest))
}
