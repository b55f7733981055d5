//! Lambda functions and their variables.

use ferro_functions::{Result, SparkError, Typed, lambda, lambda_variables};
use itertools::Itertools;

use super::expr::Names;
use crate::name::{quoted, same};
use crate::tree::{ColumnRef, Lambda};

impl Names<'_> {
    /// A lambda that follows the arguments `before` in a call of `function`.
    pub(super) fn lambda(
        &self,
        function: &str,
        before: &[Typed],
        Lambda { variables, body }: &Lambda,
    ) -> Result<Typed> {
        let values = lambda_variables(function, before, Some(variables.len()))?;
        if !variables.iter().map(|name| name.to_lowercase()).all_unique() {
            let message = format!("The lambda function has duplicate arguments {}.", quoted(variables));
            return Err(SparkError::analysis("INVALID_LAMBDA_FUNCTION_CALL.DUPLICATE_ARG_NAMES", message));
        }
        let fields = variables.iter().map(|name| self.resolver.new_field(name)).collect_vec();
        let values = values.into_iter().zip(&fields).map(|(value, field)| Typed { expr: field.expr(), ..value });
        let in_scope = variables.iter().cloned().zip(values).chain(self.variables.iter().cloned()).collect_vec();
        let body = self.resolver.shared.budget.lambda(|| Names { variables: &in_scope, ..*self }.value(body))?;
        Ok(lambda(fields.iter().map(|field| field.name().to_owned()).collect(), body))
    }

    /// The innermost variable that `name` starts with.
    pub(super) fn variable(&self, name: &ColumnRef) -> Option<Typed> {
        let first = name.parts.first().filter(|_| name.frame.is_none())?;
        self.variables.iter().find(|(variable, _)| same(variable, first)).map(|(_, value)| value.clone())
    }
}

pub(super) fn misplaced_lambda() -> SparkError {
    let message = "A lambda function should only be used in a higher order function.";
    SparkError::analysis("INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION", message)
}
