//! The `FROM` clause.

use ferro_functions::Result;
use recursive::recursive;
use sqlparser::ast;

use super::extension::clause_name;
use super::{Lowering, identifier_text, name_parts, not_spark_sql, reject_foreign};
use crate::error::refuse;
use crate::limits::CLAUSES;
use crate::name::same;
use crate::tree::{Join, JoinCondition, JoinKind, Nearest, Plan, Position, Source, Step};

/// The formats that ``format.`path` `` can name.
const FILE_FORMATS: [&str; 8] = ["parquet", "csv", "json", "orc", "text", "avro", "xml", "binaryFile"];

impl Lowering<'_> {
    /// In Spark a comma binds as tightly as `JOIN`: `a, b JOIN c` is `(a, b) JOIN c`.
    pub(super) fn from(&mut self, tables: Vec<ast::TableWithJoins>) -> Result<Plan> {
        CLAUSES.check(tables.len())?;
        let mut plan = None;
        for ast::TableWithJoins { relation, joins } in tables {
            let first = match plan {
                Some(left) => self.joined(left, relation, JoinKind::Inner, ast::JoinConstraint::None)?,
                None => self.table_factor(relation)?,
            };
            plan = Some(joins.into_iter().try_fold(first, |left, next| self.join(left, next))?);
        }
        Ok(plan.unwrap_or_else(|| Source::OneRow.into()))
    }

    pub(super) fn join(
        &mut self,
        left: Plan,
        ast::Join { relation, global, join_operator }: ast::Join,
    ) -> Result<Plan> {
        use ast::JoinOperator as Operator;
        reject_foreign([(global, "GLOBAL JOIN")])?;
        let (kind, constraint) = match join_operator {
            Operator::Join(on) | Operator::Inner(on) | Operator::CrossJoin(on) => (JoinKind::Inner, on),
            Operator::Left(on) | Operator::LeftOuter(on) => (JoinKind::Left, on),
            Operator::Right(on) | Operator::RightOuter(on) => (JoinKind::Right, on),
            Operator::FullOuter(on) => (JoinKind::Full, on),
            Operator::Semi(on) | Operator::LeftSemi(on) => (JoinKind::Semi, on),
            Operator::Anti(on) | Operator::LeftAnti(on) => (JoinKind::Anti, on),
            _ => return Err(not_spark_sql("this type of join")),
        };
        self.joined(left, relation, kind, constraint)
    }

    fn joined(
        &mut self,
        left: Plan,
        right: ast::TableFactor,
        kind: JoinKind,
        constraint: ast::JoinConstraint,
    ) -> Result<Plan> {
        if let Some(name) = clause_name(&right).map(str::to_owned) {
            return self.clause(left, &name, right);
        }
        let lateral = matches!(
            right,
            ast::TableFactor::Function { lateral: true, .. } | ast::TableFactor::Derived { lateral: true, .. }
        );
        let right = self.table_factor(right)?;
        let condition = match constraint {
            ast::JoinConstraint::None => JoinCondition::None,
            ast::JoinConstraint::Natural => JoinCondition::Natural,
            ast::JoinConstraint::On(ast::Expr::Tuple(ref parts))
                if let [ast::Expr::Identifier(marker), count, smallest, rank] = &parts[..]
                    && super::clauses::as_marker(marker).is_some() =>
            {
                let (count, smallest) = (count.to_string().parse().unwrap_or(0), smallest.to_string() == "true");
                return Nearest { rank: self.expr(rank.clone())?, smallest, count }.nullable_join(left, right, kind);
            }
            ast::JoinConstraint::On(condition) => JoinCondition::On(self.expr(condition)?),
            ast::JoinConstraint::Using(names) => {
                let names = names.into_iter().map(|name| Ok(name_parts(name)?.join(".")));
                JoinCondition::Using(names.collect::<Result<_>>()?)
            }
            ast::JoinConstraint::UsingAlias(..) => return Err(not_spark_sql("an alias for USING")),
        };
        Ok(Source::Join(Box::new(Join { left, right, kind, condition, lateral })).into())
    }

    /// A table by name, or the files of ``format.`path` ``.
    pub fn table(&mut self, name: Vec<String>, position: Option<Position>) -> Plan {
        match name.as_slice() {
            [format, path] if FILE_FORMATS.iter().any(|known| same(known, format)) => {
                self.files.add(format, vec![path.clone()], None, [])
            }
            _ => Source::Table(name, position).into(),
        }
    }

    #[recursive]
    fn table_factor(&mut self, factor: ast::TableFactor) -> Result<Plan> {
        let is_piped = clause_name(&factor) == Some("piped");
        let (plan, alias) = match factor {
            ast::TableFactor::Table { sample, .. } if is_piped => {
                let input = self.piped.take().ok_or_else(|| not_spark_sql("this piped operator"))?;
                (self.sampled(input, sample)?, None)
            }
            ast::TableFactor::Table {
                name,
                alias,
                args,
                with_hints,
                version,
                with_ordinality,
                partitions,
                json_path,
                sample,
                index_directives,
                inheritance,
            } => {
                refuse([(version.is_some(), "time travel"), (!with_hints.is_empty(), "options on a table")])?;
                reject_foreign([
                    (with_ordinality, "WITH ORDINALITY"),
                    (!partitions.is_empty(), "PARTITION after a table"),
                    (json_path.is_some() || inheritance.is_some() || !index_directives.is_empty(), "this table suffix"),
                ])?;
                let (position, name) = (super::position(&name), name_parts(name)?);
                let plan = match args {
                    None => self.table(name, position),
                    Some(ast::TableFunctionArgs { args, settings }) => {
                        reject_foreign([(settings.is_some(), "SETTINGS")])?;
                        Source::Function { name: name.join("."), args: self.arguments(args)?, names: None }.into()
                    }
                };
                (self.sampled(plan, sample)?, alias)
            }
            ast::TableFactor::Derived { lateral: _, subquery, alias, sample } => {
                let plan = self.query(*subquery)?;
                let plan = self.sampled(plan, sample)?;
                (if alias.is_some() { plan } else { plan.then(Step::Alias(None)) }, alias)
            }
            ast::TableFactor::NestedJoin { table_with_joins, alias } => (self.from(vec![*table_with_joins])?, alias),
            ast::TableFactor::Function { lateral: _, name, args, with_ordinality, alias } => {
                reject_foreign([(with_ordinality, "WITH ORDINALITY")])?;
                let (name, args) = (name_parts(name)?.join("."), self.arguments(args)?);
                (Source::Function { name, args, names: None }.into(), alias)
            }
            other => return Err(not_spark_sql(other)),
        };
        alias.into_iter().try_fold(plan, aliased)
    }
}

pub(super) fn aliased(mut plan: Plan, alias: ast::TableAlias) -> Result<Plan> {
    let (name, columns) = table_alias(alias)?;
    match &mut plan.source {
        Source::Values { names, .. } | Source::Function { names, .. } if plan.steps.is_empty() => *names = columns,
        _ => plan.steps.extend(columns.map(Step::RenameAll)),
    }
    Ok(plan.then(Step::Alias(Some(name))))
}

/// The table's name, and its columns' if any are given.
pub(super) fn table_alias(alias: ast::TableAlias) -> Result<(String, Option<Vec<String>>)> {
    let ast::TableAlias { explicit: _, name, columns, at } = alias;
    reject_foreign([(at.is_some(), "AT in an alias")])?;
    let column = |ast::TableAliasColumnDef { name, data_type }| {
        reject_foreign([(data_type.is_some(), "types in an alias")])?;
        identifier_text(name)
    };
    let columns: Vec<_> = columns.into_iter().map(column).collect::<Result<_>>()?;
    Ok((identifier_text(name)?, (!columns.is_empty()).then_some(columns)))
}
