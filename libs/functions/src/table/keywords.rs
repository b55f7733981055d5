//! Arguments that are passed by name.

use super::Function;
use crate::{Result, SparkError, Typed};

/// A function's parameters, of which the last have defaults.
pub struct Keywords<'a> {
    pub function: &'a str,
    pub names: &'a [&'a str],
    pub defaults: &'a [Typed],
}

impl Function {
    pub fn order_arguments(&self, args: Vec<(Option<&str>, Typed)>) -> Result<Vec<Typed>> {
        if self.keywords.is_empty() {
            let message = format!("The function `{}` takes only positional arguments.", self.name());
            return Err(SparkError::analysis("NAMED_PARAMETERS_NOT_SUPPORTED", message));
        }
        Keywords { function: self.name(), names: self.keywords, defaults: &self.defaults }.order(args)
    }
}

impl Keywords<'_> {
    /// Puts arguments, of which some have keywords, in the order of the parameters, with defaults for the rest.
    pub fn order(&self, args: Vec<(Option<&str>, Typed)>) -> Result<Vec<Typed>> {
        let error = |condition: &str, problem: String| {
            SparkError::analysis(condition, format!("Cannot invoke the function `{}`: {problem}.", self.function))
        };
        let (given, positional) = (args.len(), args.iter().take_while(|(keyword, _)| keyword.is_none()).count());
        let wrong_count = || {
            error(
                "WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
                format!("it has {} parameters, but was given {given}", self.names.len()),
            )
        };
        let required = self.names.len() - self.defaults.len();
        if given == positional && given < required {
            return Err(wrong_count());
        }
        let mut slots = vec![None; self.names.len()];
        for (index, (keyword, value)) in args.into_iter().enumerate() {
            let place = match keyword {
                None if index < positional => index,
                None => {
                    return Err(error(
                        "UNEXPECTED_POSITIONAL_ARGUMENT",
                        "a positional argument follows a named one".into(),
                    ));
                }
                Some(keyword) => (self.names.iter().position(|known| *known == keyword))
                    .ok_or_else(|| error("UNRECOGNIZED_PARAMETER_NAME", format!("it has no parameter `{keyword}`")))?,
            };
            let slot = slots.get_mut(place).ok_or_else(wrong_count)?;
            if slot.replace(value).is_some() {
                let how =
                    if place < positional { "BOTH_POSITIONAL_AND_NAMED" } else { "DOUBLE_NAMED_ARGUMENT_REFERENCE" };
                let problem = format!("`{}` is given twice", self.names[place]);
                return Err(error(&format!("DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.{how}"), problem));
            }
        }

        let fill = |(place, slot): (usize, Option<Typed>)| {
            slot.or_else(|| self.defaults.get(place.checked_sub(required)?).cloned())
                .ok_or_else(|| error("REQUIRED_PARAMETER_NOT_FOUND", format!("`{}` is missing", self.names[place])))
        };
        slots.into_iter().enumerate().map(fill).collect()
    }
}
