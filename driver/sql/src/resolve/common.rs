//! Common table expressions. Each is resolved anew wherever it is read.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;

use datafusion::catalog::TableProvider;
use ferro_functions::Result;

use super::once::varies;
use super::{Relation, Resolver};
use crate::name::same;
use crate::tree::{Plan, Source};

/// The tables of a `WITH` clause that are visible from some place.
pub struct CommonTables<'a> {
    definitions: &'a [(String, Plan)],
    uses: &'a [Uses],
    /// The place of the clause itself.
    around: &'a Resolver<'a>,
}

#[derive(Default)]
struct Uses {
    count: Cell<usize>,
    /// Set for one that is read twice and has random values, which both readers must see alike.
    kept: OnceCell<Arc<dyn TableProvider>>,
}

impl CommonTables<'_> {
    /// A definition sees only the ones before it.
    fn visit(&self, index: usize) -> Result<Relation> {
        let (Uses { count, kept }, around) = (&self.uses[index], self.around);
        count.set(count.get() + 1);
        let earlier = CommonTables { definitions: &self.definitions[..index], ..*self };
        let rows = Resolver { tables: Some(&earlier), ..*around }.plan(&self.definitions[index].1)?;
        if count.get() == 2 && varies(&rows.plan)? {
            let _ = kept.set(around.keep(&rows)?);
        }
        match kept.get() {
            Some(kept) => around.read_kept(rows, kept.clone()),
            None => Ok(rows),
        }
    }
}

impl Resolver<'_> {
    pub(super) fn with(&self, definitions: &[(String, Plan)], body: &Plan) -> Result<Relation> {
        let uses: Vec<_> = definitions.iter().map(|_| Uses::default()).collect();
        let tables = CommonTables { definitions, uses: &uses, around: self };
        let inside = Resolver { tables: Some(&tables), ..*self };
        let mut result = inside.plan(body)?;
        // The first reader of a kept table did not know that there would be a second.
        if uses.iter().any(|uses| uses.kept.get().is_some()) {
            result = inside.plan(body)?;
        }
        // A mistake in a definition is an error even if nothing reads it.
        (0..uses.len())
            .rev()
            .filter(|index| uses[*index].count.get() == 0 && !matches!(definitions[*index].1.source, Source::Round(_)))
            .try_for_each(|index| tables.visit(index).map(drop))?;
        Ok(result)
    }

    /// The rows of the innermost one of this name, if there is one.
    pub(super) fn common_table(&self, parts: &[String]) -> Option<Result<Relation>> {
        let [name] = parts else { return None };
        std::iter::successors(self.tables, |tables| tables.around.tables).find_map(|tables| {
            tables.definitions.iter().position(|(defined, _)| same(defined, name)).map(|index| tables.visit(index))
        })
    }
}
