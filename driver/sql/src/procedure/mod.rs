//! Runs the statements that keep values or run other statements.

mod script;
mod variables;

use std::pin::Pin;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use datafusion::common::ScalarValue;
use ferro_functions::{ErrorKind, Result, SparkError, SparkType, StructField, Typed, is_spark_function, literal};
use itertools::Itertools;

use crate::command::no_rows;
use crate::error::refuse;
use crate::name::quoted;
use crate::output::{Output, Query};
use crate::session::Session;
use crate::text::Parameters;
use crate::tree::procedure::{Procedure, SqlFunction};
use crate::tree::{Expr, Plan, Statement, Step};

const MAX_IMMEDIATE_DEPTH: usize = 32;

type Pending<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;

/// One statement of a client's, and all that it runs.
struct Run<'a> {
    session: &'a Session,
    /// With a script's variables.
    parameters: Parameters,
    /// In a script, where the variables of the innermost block start, and its label.
    block_start: Option<usize>,
    label: Option<String>,
    /// How many `EXECUTE IMMEDIATE`s enclose it.
    depth: usize,
    /// A script's answer is that of its last query.
    last_answer: Option<Output>,
}

fn values_of(rows: &RecordBatch, row: usize, columns: &[StructField]) -> Result<Vec<Typed>> {
    let value = |(array, column): (&ArrayRef, &StructField)| {
        let value = if row < rows.num_rows() { ScalarValue::try_from_array(array, row)? } else { ScalarValue::Null };
        Ok(literal(value, column.data_type.clone()))
    };
    rows.columns().iter().zip(columns).map(value).collect()
}

impl Session {
    pub(crate) fn run_procedure(&self, procedure: Procedure) -> Pending<'_, Output> {
        Box::pin(async { Run::new(self, Parameters::default(), 0).statement(Statement::Procedure(procedure)).await })
    }

    /// Nulls, if there is no row.
    async fn only_row(&self, plan: Plan) -> Result<Vec<Typed>> {
        let query = self.query(&plan.then(Step::Limit(Expr::int(2))))?;
        let (columns, rows) = (query.columns.clone(), self.collect(query).await?);
        if rows.num_rows() > 1 {
            let message = "More than one row returned by a subquery used as a row.";
            return Err(SparkError::new(ErrorKind::Spark, "ROW_SUBQUERY_TOO_MANY_ROWS", message));
        }
        values_of(&rows, 0, &columns)
    }

    fn create_function(&self, function: SqlFunction, replace: bool) -> Result<()> {
        let (context, mut views) = (self.context()?, self.views.write());
        let name = &function.name;
        let invalid = |condition: &str, problem: &str| {
            Err(SparkError::analysis(condition, format!("Cannot create the function {}: {problem}.", quoted([name]))))
        };
        let is_other =
            is_spark_function(name) || [false, true].iter().any(|table| views.function(name, *table).is_some());
        if !replace && (is_other || views.sql_function(name).is_some()) {
            return invalid("ROUTINE_ALREADY_EXISTS", "there is one of that name");
        }
        if is_other {
            return invalid(
                "USER_DEFINED_FUNCTIONS.CANNOT_REPLACE_NON_SQL_UDF_WITH_SQL_UDF",
                "its namesake is not in SQL",
            );
        }
        if !function.parameters.iter().map(|parameter| parameter.name.to_lowercase()).all_unique() {
            return invalid("DUPLICATE_ROUTINE_PARAMETER_NAMES", "two parameters have one name");
        }
        if !function.parameters.iter().is_sorted_by_key(|parameter| parameter.default.is_some()) {
            let condition = "USER_DEFINED_FUNCTIONS.NOT_A_VALID_DEFAULT_PARAMETER_POSITION";
            return invalid(condition, "a parameter with no default follows one that has one");
        }
        let (trial, name, mut changed) = (crate::resolve::trial_call(&function), name.clone(), (**views).clone());
        changed.set_sql_function(&name, Arc::new((function, context)));
        crate::resolve::resolve(&trial, &changed, &Default::default(), context)?;
        *views = Arc::new(changed);
        Ok(())
    }

    fn drop_function(&self, name: &str, if_exists: bool) -> Result<()> {
        let (condition, problem) = match Arc::make_mut(&mut self.views.write()).remove_function(name) {
            false if is_spark_function(name) => ("FORBIDDEN_OPERATION", "is built in"),
            false if !if_exists => ("ROUTINE_NOT_FOUND", "cannot be found"),
            _ => return Ok(()),
        };
        Err(SparkError::analysis(condition, format!("The function {} {problem}.", quoted([name]))))
    }
}

impl<'a> Run<'a> {
    fn new(session: &'a Session, parameters: Parameters, depth: usize) -> Self {
        Self { session, parameters, block_start: None, label: None, depth, last_answer: None }
    }

    fn statement(&mut self, statement: Statement) -> Pending<'_, Output> {
        Box::pin(async move {
            let Statement::Procedure(procedure) = statement else { return self.session.run(statement).await };
            match procedure {
                Procedure::Declare { names, replace, value } => {
                    for (name, value) in names.iter().cartesian_product(self.session.only_row(value).await?) {
                        self.declare(name, value, replace)?;
                    }
                }
                Procedure::Assign { names, values, resets } => {
                    let values = self.session.only_row(values).await?;
                    self.assign(&names, values, &resets)?;
                }
                Procedure::DropVariable { name, if_exists } => self.drop_variable(&name, if_exists)?,
                Procedure::CreateFunction { function, replace } => self.session.create_function(*function, replace)?,
                Procedure::DropFunction { name, if_exists } => self.session.drop_function(&name, if_exists)?,
                Procedure::Immediate { values, names, into } => return self.immediate(values, names, &into).await,
                Procedure::Script(script) => {
                    let (node, parameters) = *script;
                    let mut run = Run::new(self.session, parameters, self.depth);
                    run.node(&node).await?;
                    if let Some(answer) = run.last_answer {
                        return Ok(answer);
                    }
                }
            }
            no_rows().map(Output::Rows)
        })
    }

    async fn immediate(&mut self, values: Plan, names: Vec<Option<String>>, into: &[Vec<String>]) -> Result<Output> {
        refuse([(self.depth >= MAX_IMMEDIATE_DEPTH, "EXECUTE IMMEDIATE that is nested over 32 deep")])?;
        let (text, parameters) = text_and_arguments(self.session.only_row(values).await?, names)?;
        let mut inner = Run::new(self.session, parameters, self.depth + 1);
        let (condition, problem) = match self.session.lower(&text, &inner.parameters).await? {
            Statement::Procedure(Procedure::Script(_)) => ("SQL_SCRIPT_IN_EXECUTE_IMMEDIATE", "a script"),
            statement if into.is_empty() => return inner.statement(statement).await,
            Statement::Query(plan) => {
                let values = self.session.only_row(plan).await?;
                return self.assign(into, values, &[]).and_then(|()| no_rows()).map(Output::Rows);
            }
            _ => ("INVALID_STATEMENT_FOR_EXECUTE_INTO", "anything but a query INTO variables"),
        };
        Err(SparkError::analysis(condition, format!("EXECUTE IMMEDIATE cannot run {problem}.")))
    }

    async fn rows(&self, query: Query) -> Result<(Vec<StructField>, RecordBatch)> {
        Ok((query.columns.clone(), self.session.collect(query).await?))
    }
}

fn text_and_arguments(values: Vec<Typed>, names: Vec<Option<String>>) -> Result<(String, Parameters)> {
    let invalid =
        |condition: &str| SparkError::analysis(condition, "EXECUTE IMMEDIATE needs a string that is not null.");
    let mut values = values.into_iter();
    let text = values.next().filter(|text| text.data_type == SparkType::String);
    let text = text.ok_or_else(|| invalid("INVALID_EXPR_TYPE_FOR_QUERY_EXECUTE_IMMEDIATE"))?.constant()?;
    let text = text.as_ref().and_then(|text| text.try_as_str()?);
    let text = text.ok_or_else(|| invalid("NULL_QUERY_STRING_EXECUTE_IMMEDIATE"))?.to_owned();
    let mut parameters = Parameters::default();
    for (value, name) in values.zip(names) {
        let value = Expr::Literal(value.constant()?.unwrap_or(ScalarValue::Null), value.data_type);
        parameters.named.extend(name.map(|name| (name, value.clone())));
        parameters.positional.push(value);
    }
    Ok((text, parameters))
}
