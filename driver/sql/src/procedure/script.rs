//! The control flow of scripts.

use ferro_engine::source;
use ferro_functions::{Result, SparkError, SparkType};

use super::{Pending, Run, values_of};
use crate::name::same;
use crate::output::Output;
use crate::tree::procedure::{Block, Local, Node, Repetition, Variable};
use crate::tree::{Plan, Source, Statement};

/// A `LEAVE`, or if `again` an `ITERATE`, that has not reached its label yet.
pub(super) struct Jump {
    label: String,
    again: bool,
}

impl Jump {
    fn is_to(&self, label: Option<&String>) -> bool {
        label.is_some_and(|label| same(label, &self.label))
    }
}

/// The action of the handler that names the error most exactly.
fn handler<'b>(block: &'b Block, error: &SparkError) -> Option<&'b Node> {
    let condition = Some(&*error.condition).filter(|condition| *condition != "SPARK_JOB_CANCELLED")?;
    let handler_of =
        |name: &str| block.handlers.iter().find(|handler| handler.conditions.iter().any(|own| own == name));
    let handler = [condition, condition.split('.').next()?, "SQLEXCEPTION"].into_iter().find_map(handler_of)?;
    Some(&handler.action)
}

impl Run<'_> {
    pub(super) fn node<'n>(&'n mut self, node: &'n Node) -> Pending<'n, Option<Jump>> {
        Box::pin(async move {
            match node {
                Node::Statement(text) => self.run_eagerly(text).await.map(|()| None),
                Node::Block(block) => self.block(block).await,
                Node::Choice { branches, otherwise } => {
                    for (condition, body) in branches {
                        if self.holds(condition).await? {
                            return self.nodes(body).await;
                        }
                    }
                    self.nodes(otherwise).await
                }
                Node::Loop { label, how, body } => {
                    Ok(self.repeat(label.as_ref(), how, body).await?.filter(|jump| !jump.is_to(label.as_ref())))
                }
                Node::Jump { label, again } => Ok(Some(Jump { label: label.clone(), again: *again })),
            }
        })
    }

    async fn nodes(&mut self, nodes: &[Node]) -> Result<Option<Jump>> {
        for node in nodes {
            if let Some(jump) = self.node(node).await? {
                return Ok(Some(jump));
            }
        }
        Ok(None)
    }

    async fn block(&mut self, block: &Block) -> Result<Option<Jump>> {
        let start = self.parameters.locals.len();
        let around = (self.block_start.replace(start), std::mem::replace(&mut self.label, block.label.clone()));
        let mut outcome = self.nodes(&block.body).await;
        if let Some(action) = outcome.as_ref().err().and_then(|error| handler(block, error)) {
            outcome = self.node(action).await;
        }
        self.parameters.locals.truncate(start);
        (self.block_start, self.label) = around;
        Ok(outcome?.filter(|jump| !jump.is_to(block.label.as_ref())))
    }

    /// Gives the jump that ended the loop, if one did.
    async fn repeat(&mut self, label: Option<&String>, how: &Repetition, body: &[Node]) -> Result<Option<Jump>> {
        let table = match how {
            Repetition::ForEach { query, .. } => {
                let query = self.session.query(&self.plan(query).await?)?;
                Some(self.rows(query).await?)
            }
            _ => None,
        };
        for round in 0.. {
            let start = self.parameters.locals.len();
            match (how, &table) {
                (Repetition::While(condition), _) if self.holds(condition).await? => {}
                (Repetition::Until(condition), _) if round == 0 || !self.holds(condition).await? => {}
                (Repetition::ForEach { name, .. }, Some((columns, rows))) if round < rows.num_rows() => {
                    for (column, value) in columns.iter().zip(values_of(rows, round, columns)?) {
                        let variable = Variable { default: value.clone(), value };
                        self.parameters.locals.push(Local { label: name.clone(), name: column.name.clone(), variable });
                    }
                }
                _ => break,
            }
            let outcome = self.nodes(body).await;
            self.parameters.locals.truncate(start);
            if let Some(jump) = outcome?.filter(|jump| !(jump.again && jump.is_to(label))) {
                return Ok(Some(jump));
            }
        }
        Ok(None)
    }

    async fn plan(&self, text: &str) -> Result<Plan> {
        match self.session.lower(text, &self.parameters).await? {
            Statement::Query(plan) => Ok(plan),
            _ => Err(SparkError::analysis("PARSE_SYNTAX_ERROR", format!("This is not a query: {text}"))),
        }
    }

    /// Null counts as false.
    async fn holds(&self, condition: &str) -> Result<bool> {
        let value = self.session.only_row(self.plan(&format!("SELECT ({condition})")).await?).await?.pop();
        let Some(value) = value.filter(|value| value.data_type == SparkType::Boolean) else {
            let message = format!("A condition must be a boolean, but this is not: {condition}");
            return Err(SparkError::analysis("INVALID_BOOLEAN_STATEMENT", message));
        };
        Ok(value.constant()? == Some(true.into()))
    }

    /// A query runs at its place in the script, where a handler can catch its error.
    async fn run_eagerly(&mut self, text: &str) -> Result<()> {
        let statement = self.session.lower(text, &self.parameters).await?;
        let answer = match self.statement(statement).await? {
            Output::Rows(query) => {
                let (columns, rows) = self.rows(query).await?;
                let provider = source::local(rows.schema(), vec![rows]);
                Output::Rows(self.session.query(&Source::Local { provider, columns }.into())?)
            }
            other => other,
        };
        if !answer.columns().is_empty() {
            self.last_answer = Some(answer);
        }
        Ok(())
    }
}
