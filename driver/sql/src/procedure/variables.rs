//! The variables of a session and of a script.

use std::sync::Arc;

use ferro_functions::{CastMode, Result, SparkError, Typed, cast, literal};

use super::Run;
use crate::name::{quoted, same};
use crate::tree::procedure::{Local, Variable};
use crate::view::session_name;

fn invalid(condition: &str, name: &str, problem: &str) -> SparkError {
    SparkError::analysis(condition, format!("The variable {} {problem}.", quoted([name])))
}

impl Run<'_> {
    pub(super) fn declare(&mut self, name: &str, value: Typed, replace: bool) -> Result<()> {
        let variable = Variable { default: value.clone(), value };
        let (locals, mut views) = (&mut self.parameters.locals, self.session.views.write());
        match self.block_start {
            Some(start) if !locals[start..].iter().any(|local| same(&local.name, name)) => {
                locals.push(Local { label: self.label.clone(), name: name.to_owned(), variable });
            }
            None if replace || views.variable(name).is_none() => {
                Arc::make_mut(&mut views).set_variable(name, Some(variable))
            }
            _ => return Err(invalid("VARIABLE_ALREADY_EXISTS", name, "already exists")),
        }
        Ok(())
    }

    pub(super) fn drop_variable(&self, name: &str, if_exists: bool) -> Result<()> {
        let mut views = self.session.views.write();
        if !if_exists && views.variable(name).is_none() {
            return Err(invalid("VARIABLE_NOT_FOUND", name, "cannot be found"));
        }
        Arc::make_mut(&mut views).set_variable(name, None);
        Ok(())
    }

    /// Changes all the variables, or none.
    pub(super) fn assign(&mut self, names: &[Vec<String>], values: Vec<Typed>, resets: &[Vec<String>]) -> Result<()> {
        if values.len() != names.len() {
            let message = format!("There are {} variables, but {} values.", names.len(), values.len());
            return Err(SparkError::analysis("ASSIGNMENT_ARITY_MISMATCH", message));
        }
        let (context, mut locals) = (self.session.context()?, self.parameters.locals.clone());
        let mut views = self.session.views.write();
        let mut changed = (**views).clone();
        for (parts, value) in
            names.iter().zip(values.into_iter().map(Some)).chain(resets.iter().map(|name| (name, None)))
        {
            let with_value = |Variable { default, .. }: Variable| {
                let to = &default.data_type;
                let value = cast(value.unwrap_or_else(|| default.clone()), to, CastMode::Ansi, &context)?.constant()?;
                let value = value.ok_or_else(|| SparkError::internal("a variable's value is no constant"))?;
                Ok::<_, SparkError>(Variable { value: literal(value, to.clone()), default })
            };
            if let Some((index, _)) = Local::find(&locals, parts).filter(|(_, taken)| *taken == parts.len()) {
                locals[index].variable = with_value(locals[index].variable.clone())?;
            } else if let Some(name) = session_name(parts)
                && let Some(old) = changed.variable(name).cloned()
            {
                changed.set_variable(name, Some(with_value(old)?));
            } else {
                return Err(invalid("UNRESOLVED_VARIABLE", &parts.join("."), "cannot be resolved"));
            }
        }
        (*views, self.parameters.locals) = (Arc::new(changed), locals);
        Ok(())
    }
}
