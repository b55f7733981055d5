//! Queries: their clauses become steps, in the order in which they apply.

use ferro_conf::settings::sql::{HAVING_AS_WHERE, QUOTED_REGEX_COLUMN_NAMES};
use ferro_functions::{Result, SparkError};
use recursive::recursive;
use sqlparser::ast;
use sqlparser::tokenizer::Token;

use super::clauses::as_marker;
use super::extension::hinted;
use super::syntax::{optional_list, parse_all, word};
use super::{Lowering, identifier_text, name_parts, not_spark_sql, parse_error, reject_foreign};
use crate::limits::CLAUSES;
use crate::name::{quoted, same};
use crate::tree::{
    Direction, Expr, GroupKeys, Pairing, Plan, Recursive, SetOperation, SetOperator, SortKeys, Source, Star, Step,
};

impl Lowering<'_> {
    #[recursive]
    pub(super) fn query(&mut self, query: ast::Query) -> Result<Plan> {
        let ast::Query {
            with,
            body,
            order_by,
            limit_clause,
            fetch,
            locks,
            for_clause,
            settings,
            format_clause,
            pipe_operators,
        } = query;
        reject_foreign([
            (fetch.is_some(), "FETCH"),
            (!locks.is_empty() || for_clause.is_some(), "FOR"),
            (settings.is_some(), "SETTINGS"),
            (format_clause.is_some(), "FORMAT"),
        ])?;
        let mut plan = self.query_body(*body)?;
        if let Some(ast::OrderBy { kind, interpolate }) = order_by {
            reject_foreign([(interpolate.is_some(), "INTERPOLATE")])?;
            let keys = match kind {
                ast::OrderByKind::All(options) => SortKeys::All(direction(options)?),
                ast::OrderByKind::Expressions(keys) => self.sort_keys(keys)?,
            };
            plan.steps.push(Step::Sort { keys, global: true });
        }
        match limit_clause {
            None => {}
            Some(ast::LimitClause::OffsetCommaLimit { .. }) => return Err(not_spark_sql("a comma in LIMIT")),
            Some(ast::LimitClause::LimitOffset { limit, offset, limit_by }) => {
                reject_foreign([(!limit_by.is_empty(), "LIMIT BY")])?;
                plan.steps.extend(self.optional(offset.map(|offset| offset.value))?.map(Step::Offset));
                plan.steps.extend(self.optional(limit)?.map(Step::Limit));
            }
        }
        let plan = pipe_operators.into_iter().try_fold(plan, |plan, operator| self.pipe(plan, operator))?;
        match with {
            Some(with) => self.with(with, plan),
            None => Ok(plan),
        }
    }

    fn with(&mut self, ast::With { with_token: _, recursive, cte_tables }: ast::With, body: Plan) -> Result<Plan> {
        CLAUSES.check(cte_tables.len())?;
        let mut tables: Vec<(String, Plan)> = Vec::new();
        for ast::Cte { mut alias, query, from, materialized, closing_paren_token: _ } in cte_tables {
            reject_foreign([(from.is_some(), "FROM after a CTE"), (materialized.is_some(), "MATERIALIZED")])?;
            let max_levels = alias.columns.pop_if(|column| as_marker(&column.name).is_some());
            let max_levels =
                max_levels.map(|levels| levels.name.value.parse().map_err(|_| not_spark_sql("this recursion level")));
            let (name, columns) = super::from::table_alias(alias)?;
            if tables.iter().any(|(earlier, _)| same(earlier, &name)) {
                let message = format!("CTE definition can't have duplicate names: {}.", quoted([name]));
                return Err(parse_error("DUPLICATED_CTE_NAMES", message));
            }
            let body = self.query(*query)?;
            let plan = if recursive {
                Source::Recursive(Box::new(Recursive {
                    name: name.clone(),
                    columns,
                    body,
                    max_levels: max_levels.transpose()?,
                }))
                .into()
            } else {
                columns.map(Step::RenameAll).into_iter().fold(body, Plan::then)
            };
            tables.push((name, plan));
        }
        Ok(Source::With { tables, body: Box::new(body) }.into())
    }

    #[recursive]
    fn query_body(&mut self, body: ast::SetExpr) -> Result<Plan> {
        match body {
            ast::SetExpr::Select(mut select) => {
                self.with_windows(std::mem::take(&mut select.named_window), |lowering| lowering.select(*select))
            }
            ast::SetExpr::Query(query) => self.query(*query),
            ast::SetExpr::SetOperation { left, op, set_quantifier, right } => {
                let operator = match op {
                    ast::SetOperator::Union => SetOperator::Union,
                    ast::SetOperator::Intersect => SetOperator::Intersect,
                    ast::SetOperator::Except | ast::SetOperator::Minus => SetOperator::Except,
                };
                let all = match set_quantifier {
                    ast::SetQuantifier::All => true,
                    ast::SetQuantifier::Distinct | ast::SetQuantifier::None => false,
                    other => return Err(not_spark_sql(other)),
                };
                let (left, right) = (self.query_body(*left)?, self.query_body(*right)?);
                Ok(Source::Set(Box::new(SetOperation { left, right, operator, all, pairing: Pairing::ByPosition }))
                    .into())
            }
            ast::SetExpr::Values(ast::Values { explicit_row, value_keyword, rows }) => {
                reject_foreign([(explicit_row, "ROW in VALUES"), (value_keyword, "VALUE")])?;
                let rows = rows
                    .into_iter()
                    .map(|row| self.exprs(row.content).map(super::structure::as_row))
                    .collect::<Result<_>>()?;
                Ok(Source::Values { rows, names: None }.into())
            }
            ast::SetExpr::Table(table) => {
                let ast::Table { schema_name, table_name } = *table;
                let name = schema_name.into_iter().chain(table_name).map(identifier_text).collect::<Result<_>>()?;
                Ok(self.table(name, None))
            }
            ast::SetExpr::Insert(_) | ast::SetExpr::Update(_) | ast::SetExpr::Delete(_) | ast::SetExpr::Merge(_) => {
                Err(SparkError::unsupported("statements that change tables"))
            }
        }
    }

    fn select(&mut self, select: ast::Select) -> Result<Plan> {
        let ast::Select {
            select_token: _,
            optimizer_hints,
            distinct,
            select_modifiers,
            top,
            top_before_distinct: _,
            projection,
            exclude,
            into,
            from,
            lateral_views,
            prewhere,
            selection,
            connect_by,
            group_by,
            cluster_by,
            distribute_by,
            sort_by,
            having,
            named_window: _,
            qualify,
            window_before_qualify: _,
            value_table_mode,
            flavor,
        } = select;
        reject_foreign([
            (matches!(distinct, Some(ast::Distinct::On(_))), "DISTINCT ON"),
            (select_modifiers.is_some() || value_table_mode.is_some(), "modifiers of SELECT"),
            (top.is_some(), "TOP"),
            (!lateral_views.is_empty(), "this form of LATERAL VIEW"),
            (exclude.is_some(), "EXCLUDE"),
            (into.is_some(), "SELECT INTO"),
            (prewhere.is_some(), "PREWHERE"),
            (!connect_by.is_empty(), "CONNECT BY"),
        ])?;

        let mut plan = self.from(from)?;
        if flavor == ast::SelectFlavor::FromFirstNoSelect {
            return Ok(plan);
        }
        plan.steps.extend(self.optional(selection)?.map(Step::Filter));
        let items = projection.into_iter().map(|item| self.select_item(item)).collect::<Result<_>>()?;
        // HAVING without GROUP BY makes one group of all rows.
        let is_one_group = having.is_some() && !self.parameters.conf.get(&HAVING_AS_WHERE);
        let keys = self.group_keys(group_by)?.or_else(|| is_one_group.then(|| GroupKeys::Listed(Vec::new())));
        plan.steps.push(match keys {
            Some(keys) => Step::Aggregate { keys, items },
            None => Step::Select(items),
        });
        plan.steps.extend(self.optional(having)?.map(Step::Having));
        plan.steps.extend(self.optional(qualify)?.map(Step::Qualify));
        if distinct == Some(ast::Distinct::Distinct) {
            plan.steps.push(Step::Deduplicate(None));
        }
        for hint in optimizer_hints {
            plan = self.hints(&hint.text)?.into_iter().fold(plan, hinted);
        }
        self.distribute(plan, cluster_by, distribute_by, sort_by)
    }

    fn distribute(
        &mut self,
        mut plan: Plan,
        cluster_by: Vec<ast::Expr>,
        distribute_by: Vec<ast::Expr>,
        sort_by: Vec<ast::OrderByExpr>,
    ) -> Result<Plan> {
        let cluster_by = self.exprs(cluster_by)?;
        let keys = [cluster_by.clone(), self.exprs(distribute_by)?].concat();
        if !keys.is_empty() {
            plan.steps.push(Step::Repartition { partitions: None, keys });
        }
        if !cluster_by.is_empty() {
            let keys = cluster_by.into_iter().map(|key| (key.into_key(), Direction::new(true, None))).collect();
            plan.steps.push(Step::Sort { keys: SortKeys::Listed(keys), global: false });
        }
        if !sort_by.is_empty() {
            plan.steps.push(Step::Sort { keys: self.sort_keys(sort_by)?, global: false });
        }
        Ok(plan)
    }

    fn hints(&mut self, text: &str) -> Result<Vec<Step>> {
        parse_all(text, |parser| {
            let mut hints = Vec::new();
            while parser.peek_token_ref().token != Token::EOF {
                let name = word(parser)?;
                let args = optional_list(parser, |parser| Ok(self.expr(parser.parse_expr()?)?))?;
                hints.push(Step::Hint { name, args: args.unwrap_or_default() });
                let _ = parser.consume_token(&Token::Comma);
            }
            // The first hint is the outermost.
            hints.reverse();
            Ok(hints)
        })
    }

    pub(super) fn sort_keys(&mut self, keys: Vec<ast::OrderByExpr>) -> Result<SortKeys> {
        let key = |ast::OrderByExpr { expr, options, with_fill }| {
            reject_foreign([(with_fill.is_some(), "WITH FILL")])?;
            Ok((self.key(expr)?, direction(options)?))
        };
        keys.into_iter().map(key).collect::<Result<_>>().map(SortKeys::Listed)
    }

    /// A parameter is a value even when it is a number.
    pub(super) fn key(&mut self, key: ast::Expr) -> Result<Expr> {
        let is_parameter = matches!(&key, ast::Expr::Value(value) if matches!(value.value, ast::Value::Placeholder(_)));
        self.expr(key).map(|key| if is_parameter { key } else { key.into_key() })
    }

    pub(super) fn select_item(&mut self, item: ast::SelectItem) -> Result<Expr> {
        match item {
            ast::SelectItem::UnnamedExpr(expr)
                if self.parameters.conf.get(&QUOTED_REGEX_COLUMN_NAMES)
                    && let Some(star) = quoted_pattern(&expr) =>
            {
                Ok(Expr::Star(star))
            }
            ast::SelectItem::UnnamedExpr(expr) => self.expr(expr),
            ast::SelectItem::ExprWithAlias { expr, alias } => Ok(self.expr(expr)?.alias(identifier_text(alias)?)),
            ast::SelectItem::ExprWithAliases { expr, aliases } => Ok(Expr::Aliases(
                Box::new(self.expr(expr)?),
                aliases.into_iter().map(identifier_text).collect::<Result<_>>()?,
            )),
            ast::SelectItem::Wildcard(options) => star(Vec::new(), options),
            ast::SelectItem::QualifiedWildcard(ast::SelectItemQualifiedWildcardKind::ObjectName(name), options) => {
                star(name_parts(name)?, options)
            }
            ast::SelectItem::QualifiedWildcard(other, _) => Err(not_spark_sql(other)),
        }
    }
}

fn quoted_pattern(expr: &ast::Expr) -> Option<Star> {
    let (last, table) = match expr {
        ast::Expr::Identifier(name) => (name, &[][..]),
        ast::Expr::CompoundIdentifier(parts) => parts.split_last()?,
        _ => return None,
    };
    let is_pattern = last.quote_style.is_some() && last.value.contains(|c: char| !c.is_alphanumeric() && c != '_');
    let target = table.iter().map(|part| part.value.clone()).collect();
    is_pattern.then(|| Star { target, pattern: Some(last.value.clone()), ..Star::default() })
}

pub(super) fn star(target: Vec<String>, options: ast::WildcardAdditionalOptions) -> Result<Expr> {
    let ast::WildcardAdditionalOptions {
        wildcard_token: _,
        opt_except: None,
        opt_ilike: None,
        opt_exclude: None,
        opt_replace: None,
        opt_rename: None,
        opt_alias: None,
    } = options
    else {
        return Err(not_spark_sql("options of * other than EXCEPT"));
    };
    Ok(Expr::Star(Star { target, ..Star::default() }))
}

pub(super) fn direction(ast::OrderByOptions { sort, nulls_first }: ast::OrderByOptions) -> Result<Direction> {
    match sort {
        None | Some(ast::OrderBySort::Asc) => Ok(Direction::new(true, nulls_first)),
        Some(ast::OrderBySort::Desc) => Ok(Direction::new(false, nulls_first)),
        Some(ast::OrderBySort::Using(_)) => Err(not_spark_sql("USING in ORDER BY")),
    }
}
