//! Select lists.

use std::collections::HashSet;

use datafusion::logical_expr::LogicalPlan;
use ferro_functions::{Result, SparkError, Typed};

use super::aggregate::has_aggregate;
use super::build::{self, Output};
use super::expr::{Item, Names, Reach};
use super::scope::{Column, Field, Scope};
use super::{Relation, Resolver};
use crate::limits::PLAN_COLUMNS;
use crate::name::same;
use crate::tree::{Call, Expr, GroupKeys};

/// A select list, as far as it has been resolved.
#[derive(Clone, Default)]
pub struct Selection {
    pub columns: Vec<Column>,
    /// What each column holds.
    pub values: Vec<Typed>,
    /// What a later item gets for each alias.
    lateral: Vec<(String, Typed)>,
    /// Whether the list itself spells a subquery. One in the body of a SQL function is freer.
    pub spells_subquery: bool,
}

impl Selection {
    pub fn push(&mut self, resolver: &Resolver, Item { value, source }: Item) {
        self.columns.push(source.unwrap_or_else(|| resolver.new_column(&value)));
        self.values.push(value);
    }

    fn names<'a>(&'a self, resolver: &'a Resolver, input: &'a Scope) -> Names<'a> {
        Names { aliases: &self.lateral, ..resolver.names(input, Reach::Input) }
    }

    fn push_entry(&mut self, resolver: &Resolver, input: &Scope, entry: &Expr) -> Result<()> {
        self.spells_subquery |= entry.has(|part| matches!(part, Expr::Subquery(..)));
        if let Expr::Alias(value, alias) = entry {
            return self.push_aliased(resolver, input, value, alias);
        }
        self.names(resolver, input).items(entry)?.into_iter().for_each(|item| self.push(resolver, item));
        Ok(())
    }

    pub fn push_aliased(&mut self, resolver: &Resolver, input: &Scope, value: &Expr, alias: &str) -> Result<()> {
        let names = self.names(resolver, input);
        let (metadata, value) = (names.metadata(value), names.value(value)?.named(alias));
        let column = Column { metadata, ..resolver.new_column(&value) };
        self.lateral.push((alias.to_owned(), column.value().named(format!("lateralAliasReference({alias})"))));
        self.push(resolver, Item { value, source: Some(column) });
        Ok(())
    }

    /// Whether `field` is one that this list computes, as opposed to one of the input.
    pub fn computes(&self, field: &Field) -> bool {
        let computed = |(column, value): (&Column, &Typed)| column.field == *field && Field::of(&value.expr).is_none();
        !self.lateral.is_empty() && self.columns.iter().zip(&self.values).any(computed)
    }

    /// Computes the columns above `plan`, keeping the fields of `hidden` too.
    pub fn project(self, mut plan: LogicalPlan, hidden: &[Column]) -> Result<(LogicalPlan, Vec<Column>)> {
        // A column that uses a lateral alias goes in a projection above the one that computes the alias.
        let mut layer: Vec<Output> = Vec::new();
        let (mut pending, mut layers) = (HashSet::new(), 0);
        for (column, value) in self.columns.iter().zip(self.values) {
            if Field::of(&value.expr).as_ref() == Some(&column.field) {
                continue;
            }
            if build::fields_read(&value.expr)?.iter().any(|field| pending.contains(field)) {
                layers += 1;
                PLAN_COLUMNS.check(layers * plan.schema().fields().len().max(self.columns.len()))?;
                plan = build::extend(plan, layer.drain(..))?;
                pending.clear();
            }
            pending.insert(column.field.clone());
            layer.push((column.field.clone(), value.expr));
        }
        // A list that only picks and renames needs no projection: the scope alone changes.
        if !layer.is_empty() {
            let kept = self.columns.iter().chain(hidden).map(|column| &column.field);
            let kept = kept.filter(|field| pending.insert((*field).clone())).map(|field| (field.clone(), field.expr()));
            plan = build::project(plan, kept.chain(layer).collect())?;
        }
        Ok((plan, self.columns))
    }
}

impl Resolver<'_> {
    pub(super) fn select(&self, mut input: Relation, entries: &[Expr], keys: Option<&GroupKeys>) -> Result<Relation> {
        if entries.iter().any(|entry| super::generate::as_generator(entry).is_some()) {
            return self.select_generating(input, entries, keys);
        }
        if keys.is_none() && entries.iter().any(super::once::is_index) {
            return self.select_with_index(input, entries);
        }
        let listed = if let Some(GroupKeys::Listed(keys)) = keys { keys.as_slice() } else { &[] };
        let mut selection = Selection::default();
        entries.iter().try_for_each(|entry| selection.push_entry(self, &input.scope, entry))?;
        let Some(keys) = keys else { return self.finish_selection(input, selection) };
        if let GroupKeys::Sets(sets) = keys {
            // Only now is it known which columns may be null, and expressions depend on that.
            input.scope = self.sets(&input.scope, &selection, sets)?.loosen(input.scope)?;
            selection = Selection::default();
            entries.iter().try_for_each(|entry| selection.push_entry(self, &input.scope, entry))?;
        }
        if self.context.group_by_ordinal
            && listed.iter().any(|key| matches!(key, Expr::Ordinal(_)))
            && entries.iter().any(expands_star)
        {
            let message = "Star (*) is not allowed in a select list when GROUP BY an ordinal position is used.";
            return Err(SparkError::analysis("STAR_GROUP_BY_POS", message));
        }
        self.aggregate(input, selection, keys)
    }

    /// A list with an aggregate in it makes one group of all rows.
    pub(super) fn finish_selection(&self, input: Relation, mut selection: Selection) -> Result<Relation> {
        if selection.values.iter().any(|value| has_aggregate(&value.expr)) {
            return self.aggregate(input, selection, &GroupKeys::Listed(Vec::new()));
        }
        let plan = build::break_long_run(input.plan, || self.new_field("run"))?;
        let plan = self.select_windows(plan, &mut selection)?;
        let (plan, columns) = selection.project(plan, &input.scope.hidden)?;
        Ok(Relation { plan, scope: input.scope.projected(columns) })
    }
}

/// The star of `count(*)` stands for no columns.
fn expands_star(entry: &Expr) -> bool {
    let is_star = |part: &Expr| matches!(part, Expr::Star(_));
    let expands = |call: &Call| (call.distinct || !same(&call.name, "count")) && call.args.iter().any(is_star);
    is_star(entry) || entry.has(|part| matches!(part, Expr::Call(call) if expands(call)))
}
