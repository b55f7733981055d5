//! Arguments that are passed by name.

use super::Function;
use crate::{Result, SparkError, Typed};

impl Function {
    /// Puts arguments, of which some have keywords, in the order of the parameters, with defaults for the rest.
    pub fn order_arguments(&self, args: Vec<(Option<&str>, Typed)>) -> Result<Vec<Typed>> {
        let error = |condition: &str, problem: String| {
            SparkError::analysis(condition, format!("Cannot invoke the function `{}`: {problem}.", self.name()))
        };
        if self.keywords.is_empty() {
            return Err(error("NAMED_PARAMETERS_NOT_SUPPORTED", "it takes only positional arguments".into()));
        }
        let (given, positional) = (args.len(), args.iter().take_while(|(keyword, _)| keyword.is_none()).count());
        let mut slots = vec![None; self.keywords.len()];
        for (index, (keyword, value)) in args.into_iter().enumerate() {
            let place = match keyword {
                None if index < positional => index,
                None => {
                    return Err(error(
                        "UNEXPECTED_POSITIONAL_ARGUMENT",
                        "a positional argument follows a named one".into(),
                    ));
                }
                Some(keyword) => (self.keywords.iter().position(|known| *known == keyword))
                    .ok_or_else(|| error("UNRECOGNIZED_PARAMETER_NAME", format!("it has no parameter `{keyword}`")))?,
            };
            let slot = slots.get_mut(place).ok_or_else(|| self.wrong_count(&self.keywords.len().to_string(), given))?;
            if slot.replace(value).is_some() {
                let how =
                    if place < positional { "BOTH_POSITIONAL_AND_NAMED" } else { "DOUBLE_NAMED_ARGUMENT_REFERENCE" };
                let problem = format!("`{}` is given twice", self.keywords[place]);
                return Err(error(&format!("DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.{how}"), problem));
            }
        }
        let required = slots.len() - self.defaults.len();
        let fill = |(place, slot): (usize, Option<Typed>)| {
            slot.or_else(|| self.defaults.get(place.checked_sub(required)?).cloned())
                .ok_or_else(|| error("REQUIRED_PARAMETER_NOT_FOUND", format!("`{}` is missing", self.keywords[place])))
        };
        slots.into_iter().enumerate().map(fill).collect()
    }
}
