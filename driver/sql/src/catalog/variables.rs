//! Session variables.

use std::sync::Arc;

use datafusion::common::ScalarValue;
use ferro_functions::{CastMode, ErrorKind, Result, SparkError, Typed, cast, literal};

use crate::name::quoted;
use crate::session::Session;
use crate::tree::{Expr, Plan, Step, VariableChange};

impl Session {
    pub(crate) async fn change_variable(&self, change: VariableChange) -> Result<()> {
        let known = |name: &str| self.views.read().variable(name).cloned();
        let invalid = |condition: &str, name: &str, problem: &str| {
            SparkError::analysis(condition, format!("The variable {} {problem}.", quoted(["system", "session", name])))
        };
        let mut changes = Vec::new();
        match change {
            VariableChange::Declare { name, replace: false, .. } if known(&name).is_some() => {
                return Err(invalid("VARIABLE_ALREADY_EXISTS", &name, "already exists"));
            }
            VariableChange::Declare { name, value, .. } => changes.push((name, self.only_row(value).await?.pop())),
            VariableChange::Drop { name, if_exists: false } if known(&name).is_none() => {
                return Err(invalid("VARIABLE_NOT_FOUND", &name, "cannot be found"));
            }
            VariableChange::Drop { name, .. } => changes.push((name, None)),
            VariableChange::Set { names, values } => {
                let values = self.only_row(values).await?;
                if values.len() != names.len() {
                    let message = format!("There are {} variables, but {} values.", names.len(), values.len());
                    return Err(SparkError::analysis("ASSIGNMENT_ARITY_MISMATCH", message));
                }
                for (name, value) in names.into_iter().zip(values) {
                    let old =
                        known(&name).ok_or_else(|| invalid("UNRESOLVED_VARIABLE", &name, "cannot be resolved"))?;
                    let value = cast(value, &old.data_type, CastMode::Ansi, &self.context()?)?.constant()?;
                    changes.push((name, value.map(|value| literal(value, old.data_type))));
                }
            }
        }
        let mut views = self.views.write();
        changes.into_iter().for_each(|(name, value)| Arc::make_mut(&mut views).set_variable(&name, value));
        Ok(())
    }

    /// Nulls, if there is no row.
    async fn only_row(&self, plan: Plan) -> Result<Vec<Typed>> {
        let query = self.query(&plan.then(Step::Limit(Expr::int(2))))?;
        let (columns, rows) = (query.columns.clone(), self.collect(query).await?);
        let value = |array| match rows.num_rows() {
            0 => Ok(ScalarValue::Null),
            1 => Ok(ScalarValue::try_from_array(array, 0)?),
            _ => Err(SparkError::new(
                ErrorKind::Spark,
                "ROW_SUBQUERY_TOO_MANY_ROWS",
                "More than one row returned by a subquery used as a row.",
            )),
        };
        rows.columns().iter().zip(columns).map(|(array, column)| Ok(literal(value(array)?, column.data_type))).collect()
    }
}
