//! Reads cached rows in place of the plan that gives them.

use ferro_functions::Result;

use super::scope::Scope;
use super::{Relation, Resolver};
use crate::cache::CacheKey;

impl Resolver<'_> {
    /// `relation` is resolved even when it is cached, since the names above it need its scope.
    pub(super) fn cached(&self, key: &CacheKey, relation: Relation) -> Result<Relation> {
        let types = relation.scope.columns.iter().map(|column| &column.data_type);
        let Some(cache) = self.caches.get(key).filter(|cache| cache.stands_for(types, self.views, &self.context))
        else {
            return Ok(relation);
        };
        self.shared.read_cache.set(true);
        let scope = Scope::new(relation.scope.columns.iter().cloned(), relation.scope.frames);
        Ok(Relation { plan: self.read_into(&scope, "cached", cache.rows.clone())?, scope })
    }
}
