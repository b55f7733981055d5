//! `GROUP BY`.

use ferro_functions::Result;
use itertools::Itertools;
use sqlparser::ast::{self, GroupByWithModifier as Modifier};

use super::{Lowering, not_spark_sql, parse_error};
use crate::name::same;
use crate::tree::{Expr, GroupKeys, GroupingSets};

impl Lowering<'_> {
    pub(super) fn group_keys(&mut self, group_by: ast::GroupByExpr) -> Result<Option<GroupKeys>> {
        let (keys, mut modifiers) = match group_by {
            ast::GroupByExpr::All(modifiers) if modifiers.is_empty() => return Ok(Some(GroupKeys::All)),
            ast::GroupByExpr::All(_) => return Err(not_spark_sql("grouping sets after GROUP BY ALL")),
            ast::GroupByExpr::Expressions(keys, _) if keys.is_empty() => return Ok(None),
            ast::GroupByExpr::Expressions(keys, modifiers) => (keys, modifiers),
        };
        let has_sets = |key: &_| matches!(key, ast::Expr::Rollup(_) | ast::Expr::Cube(_) | ast::Expr::GroupingSets(_));
        let singly = |keys: Vec<Expr>| keys.into_iter().map(|key| vec![key]).collect();
        let sets = match (modifiers.pop(), modifiers.is_empty()) {
            (None, _) if !keys.iter().any(has_sets) => return Ok(Some(GroupKeys::Listed(self.keys(keys)?))),
            (None, _) => {
                GroupingSets::product(keys.into_iter().map(|key| self.sets(key)).collect::<Result<Vec<_>>>()?)?
            }
            (Some(Modifier::Rollup), true) => GroupingSets::rollup(singly(self.keys(keys)?)),
            (Some(Modifier::Cube), true) => GroupingSets::cube(singly(self.keys(keys)?))?,
            (Some(Modifier::GroupingSets(sets)), true) => {
                let keys = self.keys(keys)?;
                self.sets(sets)?.after(keys)
            }
            (Some(other), _) => return Err(not_spark_sql(format_args!("{other} here"))),
        };
        Ok(Some(GroupKeys::Sets(sets)))
    }

    fn keys(&mut self, keys: Vec<ast::Expr>) -> Result<Vec<Expr>> {
        let key = |key| match key {
            ast::Expr::Tuple(keys) if keys.is_empty() => Err(not_spark_sql("() as a grouping key")),
            key => self.key(key),
        };
        keys.into_iter().map(key).collect()
    }

    fn groups(&mut self, groups: Vec<Vec<ast::Expr>>) -> Result<Vec<Vec<Expr>>> {
        if groups.iter().any(Vec::is_empty) {
            return Err(parse_error("_LEGACY_ERROR_TEMP_0051", "An empty set in ROLLUP or CUBE is not supported."));
        }
        groups.into_iter().map(|group| self.keys(group)).collect()
    }

    fn sets(&mut self, element: ast::Expr) -> Result<GroupingSets> {
        match element {
            ast::Expr::Rollup(groups) => Ok(GroupingSets::rollup(self.groups(groups)?)),
            ast::Expr::Cube(groups) => GroupingSets::cube(self.groups(groups)?),
            ast::Expr::GroupingSets(sets) => {
                let set = |set: Vec<_>| match set.as_slice() {
                    [ast::Expr::Function(call)] if let Some(nested) = as_nested_sets(call) => self.sets(nested),
                    _ => self.keys(set).map(GroupingSets::one),
                };
                sets.into_iter().map(set).process_results(|sets| GroupingSets::each(sets))
            }
            key => self.keys(vec![key]).map(GroupingSets::one),
        }
    }
}

/// Inside `GROUPING SETS`, sqlparser takes `ROLLUP` and `CUBE` for functions.
fn as_nested_sets(call: &ast::Function) -> Option<ast::Expr> {
    let name = call.name.to_string();
    let kind = if same(&name, "cube") { ast::Expr::Cube } else { ast::Expr::Rollup };
    let ast::FunctionArguments::List(list) = &call.args else { return None };
    let group = |arg: &_| match arg {
        ast::FunctionArg::Unnamed(ast::FunctionArgExpr::Expr(ast::Expr::Tuple(keys))) => Some(keys.clone()),
        ast::FunctionArg::Unnamed(ast::FunctionArgExpr::Expr(key)) => Some(vec![key.clone()]),
        _ => None,
    };
    (same(&name, "cube") || same(&name, "rollup"))
        .then(|| list.args.iter().map(group).collect::<Option<_>>())?
        .map(kind)
}
