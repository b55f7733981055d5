//! A Python table function that is given a table. It is called for each row, which it gets as a struct.

use ferro_functions::{Result, SparkType, Typed, group_key, normalize_key};
use itertools::Itertools;

use super::expr::Reach;
use super::scope::Scope;
use super::{Relation, Resolver, build};
use crate::error::refuse;
use crate::tree::{Direction, Expr, InlineCall, SortKeys, Star, TableArgument};

fn as_table(arg: &Expr) -> Option<&TableArgument> {
    match arg {
        Expr::Table(table) => Some(table),
        Expr::Keyword(_, value) => as_table(value),
        _ => None,
    }
}

impl Resolver<'_> {
    /// A call in `FROM`.
    pub(super) fn python_source(&self, call: &InlineCall, names: Option<&[String]>) -> Result<Relation> {
        let tables = call.args.iter().filter_map(as_table).collect_vec();
        refuse([(tables.len() > 1, "several table arguments in one call")])?;
        let Some(TableArgument { rows, partition, order }) = tables.first() else {
            return self.python_table(&Relation::one_row(), call, names, false);
        };
        let mut rows = self.plan(rows)?;
        if !partition.is_empty() {
            let keys =
                partition.iter().map(|key| (key.clone(), Direction::new(true, None))).chain(order.iter().cloned());
            rows = self.sort(self.repartition(rows, None, partition)?, &SortKeys::Listed(keys.collect()), false)?;
        }
        let inside = self.names(&rows.scope, Reach::Input);
        let keys: Vec<_> = partition.iter().map(|key| normalize_key(inside.value(key)?)).try_collect()?;
        let row = inside.value(&Expr::call("struct", [Expr::Star(Star::default())]))?;
        let (row_column, mut scope) = (self.new_column(&row), Scope::default());
        let mut computed = vec![(row_column.field.clone(), row.expr)];
        if !keys.is_empty() {
            let key = group_key(keys.into_iter().map(|key| (key.expr, key.data_type)))?;
            let column = self.new_column(&Typed {
                expr: key.clone(),
                data_type: SparkType::Binary,
                nullable: false,
                name: "key".into(),
            });
            computed.push((column.field.clone(), key));
            scope = Scope::new([column], Vec::new());
        }
        let handle = scope.handle(&row_column);
        let argument = |arg: &Expr| match arg {
            Expr::Table(_) => handle.clone(),
            Expr::Keyword(keyword, value) if as_table(value).is_some() => {
                Expr::Keyword(keyword.clone(), handle.clone().into())
            }
            other => other.clone(),
        };
        let call = InlineCall { args: call.args.iter().map(argument).collect(), ..call.clone() };
        self.python_table(
            &Relation { plan: build::extend(rows.plan, computed)?, scope },
            &call,
            names,
            !partition.is_empty(),
        )
    }
}
