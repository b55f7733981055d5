//! Searches an unresolved expression.

use super::Expr;

impl Expr {
    /// Whether this or a part of it passes `test`. Subqueries, and the function before an `OVER`, are not parts.
    pub fn has(&self, test: impl Fn(&Self) -> bool) -> bool {
        let mut pending = vec![self];
        while let Some(expr) = pending.pop() {
            if test(expr) {
                return true;
            }
            pending.extend(expr.parts());
        }
        false
    }

    fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Alias(value, _)
            | Self::Aliases(value, _)
            | Self::Described(value, _)
            | Self::Keyword(_, value)
            | Self::Cast { value, .. } => vec![value],
            Self::Call(call) => call.args.iter().collect(),
            Self::Python(call) => call.args.iter().collect(),
            Self::Window(call) => call.function.parts(),
            Self::Extract { base, key } => vec![base, key],
            Self::UpdateField { base, value, .. } => value.iter().chain([base]).map(AsRef::as_ref).collect(),
            Self::Lambda(lambda) => vec![&lambda.body],
            _ => Vec::new(),
        }
    }
}
