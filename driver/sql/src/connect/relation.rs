//! Relations.

use ferro_functions::{Result, SparkError};
use itertools::Itertools;
use proto::aggregate::GroupType;
use proto::join::JoinType;
use proto::relation::RelType;
use proto::set_operation::SetOpType;
use recursive::recursive;
use spark_connect_proto as proto;

use super::literal::literal;
use super::python::map_partitions;
use super::source::{local_rows, range};
use super::{Conversion, required, variant_name};
use crate::error::{invalid_plan, refuse};
use crate::limits::PLAN_SIZE;
use crate::name::split;
use crate::tree::{
    ColumnRef, Expr, Join, JoinCondition, JoinKind, Pairing, Plan, SetOperation, SetOperator, SortKeys, Source,
    Statement, Step,
};

pub type Input = Option<Box<proto::Relation>>;

fn plan_id(relation: &proto::Relation) -> Option<i64> {
    relation.common.as_ref()?.plan_id
}

pub fn column_names(names: &[String]) -> Result<Vec<ColumnRef>> {
    names.iter().map(|name| split(name).map(ColumnRef::new)).collect()
}

fn join_kind(join_type: JoinType) -> JoinKind {
    match join_type {
        JoinType::Unspecified | JoinType::Inner | JoinType::Cross => JoinKind::Inner,
        JoinType::LeftOuter => JoinKind::Left,
        JoinType::RightOuter => JoinKind::Right,
        JoinType::FullOuter => JoinKind::Full,
        JoinType::LeftSemi => JoinKind::Semi,
        JoinType::LeftAnti => JoinKind::Anti,
    }
}

impl<'a> Conversion<'a> {
    #[recursive]
    pub fn relation(&mut self, mut relation: &'a proto::Relation) -> Result<Plan> {
        let mut steps = Vec::new();
        let mut plan = loop {
            self.converted += 1;
            PLAN_SIZE.check(self.converted)?;
            steps.extend(plan_id(relation).map(Step::Frame));
            let kind = required(&relation.rel_type, "a relation's kind")?;
            let step = match self.reshaping_step(kind, plan_id(relation))? {
                None => self.step(kind)?,
                found => found,
            };
            let Some((input, step)) = step else {
                let (first, source) = (self.files.0.len(), self.source(kind)?);
                self.files.claim(first, plan_id(relation));
                break source;
            };
            steps.push(step);
            match input {
                Some(input) => relation = input,
                None => break Source::OneRow.into(),
            }
        };
        plan.steps.extend(steps.into_iter().rev());
        Ok(plan)
    }

    pub fn input(&mut self, input: &'a Input) -> Result<Plan> {
        self.relation(required(input, "a relation's input")?)
    }

    /// What a relation with one input does to it.
    fn step(&mut self, kind: &'a RelType) -> Result<Option<(&'a Input, Step)>> {
        Ok(Some(match kind {
            RelType::Project(project) => (&project.input, Step::Select(self.exprs(&project.expressions)?)),
            RelType::Filter(filter) => {
                (&filter.input, Step::Filter(self.expr(required(&filter.condition, "a condition")?)?))
            }
            RelType::Aggregate(aggregate) if aggregate.group_type() != GroupType::Pivot => {
                (&aggregate.input, self.aggregate(aggregate)?)
            }
            RelType::Sort(sort) => {
                let keys = SortKeys::Listed(sort.order.iter().map(|order| self.sort_key(order)).try_collect()?);
                (&sort.input, Step::Sort { keys, global: sort.is_global() })
            }
            RelType::Limit(limit) => (&limit.input, Step::Limit(Expr::int(limit.limit))),
            RelType::Offset(offset) => (&offset.input, Step::Offset(Expr::int(offset.offset))),
            RelType::Deduplicate(unique) => {
                refuse([(unique.within_watermark(), "streaming")])?;
                (&unique.input, Step::Deduplicate((!unique.all_columns_as_keys()).then(|| unique.column_names.clone())))
            }
            RelType::SubqueryAlias(alias) => {
                refuse([(!alias.qualifier.is_empty(), "qualified aliases")])?;
                (&alias.input, Step::Alias(Some(alias.alias.clone())))
            }
            RelType::Hint(hint) => {
                (&hint.input, Step::Hint { name: hint.name.clone(), args: self.exprs(&hint.parameters)? })
            }
            RelType::Repartition(moved) if moved.shuffle() => {
                (&moved.input, Step::Repartition { partitions: Some(moved.num_partitions), keys: Vec::new() })
            }
            RelType::Repartition(merged) => (&merged.input, Step::Coalesce(merged.num_partitions)),
            RelType::RepartitionByExpression(moved) => {
                let keys = self.exprs(&moved.partition_exprs)?;
                (&moved.input, Step::Repartition { partitions: moved.num_partitions, keys })
            }
            RelType::ToDf(named) => (&named.input, Step::RenameAll(named.column_names.clone())),
            RelType::WithColumnsRenamed(renamed) => {
                let renames =
                    renamed.renames.iter().map(|rename| (rename.col_name.clone(), rename.new_col_name.clone()));
                (&renamed.input, Step::Rename(renames.chain(renamed.rename_columns_map.clone()).collect()))
            }
            RelType::WithColumns(added) => (
                &added.input,
                Step::WithColumns(added.aliases.iter().map(|alias| self.new_column(alias)).try_collect()?),
            ),
            RelType::Drop(drop) => {
                (&drop.input, Step::Drop { names: drop.column_names.clone(), columns: self.exprs(&drop.columns)? })
            }
            RelType::FillNa(fill) => {
                let values = fill.values.iter().map(literal).try_collect()?;
                (&fill.input, Step::FillNulls { columns: column_names(&fill.cols)?, values })
            }
            RelType::DropNa(drop) => {
                (&drop.input, Step::DropNulls { columns: column_names(&drop.cols)?, min_present: drop.min_non_nulls })
            }
            RelType::MapPartitions(map) => (&map.input, map_partitions(map)?),
            _ => return Ok(None),
        }))
    }

    fn source(&mut self, kind: &'a RelType) -> Result<Plan> {
        match kind {
            RelType::Read(read) => self.read(read),
            RelType::Range(bounds) => Ok(range(bounds)),
            RelType::LocalRelation(local) => local_rows(local.data.as_slice(), local.schema.as_deref()),
            RelType::ChunkedCachedLocalRelation(cached) => self.known.uploads.rows(cached),
            RelType::UnresolvedTableValuedFunction(call) => Ok(Source::Function {
                name: call.function_name.clone(),
                args: self.exprs(&call.arguments)?,
                names: None,
            }
            .into()),
            RelType::Sql(sql) => match self.statement(sql)? {
                Statement::Query(plan) => Ok(plan),
                _ => Err(invalid_plan("a command is used as a relation")),
            },
            RelType::Catalog(proto::Catalog { cat_type: Some(proto::catalog::CatType::CreateTable(created)) }) => {
                Ok(Source::Table(crate::text::table_name(&created.table_name)?, None).into())
            }
            RelType::CachedRemoteRelation(stored) => self.checkpointed_rows(&stored.relation_id),
            RelType::Extension(any) => self.extension(&any.type_url, &any.value),
            RelType::CommonInlineUserDefinedTableFunction(call) => self.python_table(call),
            RelType::GroupMap(map) => self.group_map(map),
            RelType::CoGroupMap(map) => self.cogroup_map(map),
            RelType::Join(join) => self.join(join),
            RelType::AsOfJoin(join) => self.as_of_join(join),
            RelType::NearestByJoin(join) => self.nearest_join(join),
            RelType::LateralJoin(join) => self.lateral_join(join),
            RelType::SetOp(operation) => self.set_operation(operation),
            RelType::WithRelations(with) => self.with_relations(with),
            other => self.reshaping_source(other)?.ok_or_else(|| {
                SparkError::unsupported(format_args!("the DataFrame operation {}", variant_name(other)))
            }),
        }
    }

    /// The references are the tables of `spark.sql("... {df} ...")`, or else subqueries.
    fn with_relations(&mut self, with: &'a proto::WithRelations) -> Result<Plan> {
        if !matches!(required(&with.root, "a root relation")?.rel_type, Some(RelType::Sql(_))) {
            self.references.extend(with.references.iter().filter_map(|relation| Some((plan_id(relation)?, relation))));
            return self.input(&with.root);
        }
        let tables = self.named_frames(with)?;
        Ok(Source::With { tables, body: Box::new(self.input(&with.root)?) }.into())
    }

    pub fn named_frames(&mut self, with: &'a proto::WithRelations) -> Result<Vec<(String, Plan)>> {
        let table = |relation: &'a proto::Relation| match &relation.rel_type {
            Some(RelType::SubqueryAlias(alias)) => Ok((alias.alias.clone(), self.input(&alias.input)?)),
            _ => Err(invalid_plan("a relation that SQL refers to has no name")),
        };
        with.references.iter().map(table).collect()
    }

    fn aggregate(&mut self, aggregate: &'a proto::Aggregate) -> Result<Step> {
        let mut items = self.exprs(&aggregate.grouping_expressions)?;
        let keys = self.group_keys(aggregate, &items)?;
        items.extend(self.exprs(&aggregate.aggregate_expressions)?);
        Ok(Step::Aggregate { keys, items })
    }

    fn join(&mut self, join: &'a proto::Join) -> Result<Plan> {
        refuse([(join.join_data_type.is_some(), "joinWith")])?;
        let kind = join_kind(join.join_type());
        let condition = match (&join.join_condition, join.using_columns.is_empty()) {
            (None, true) => JoinCondition::None,
            (None, false) => JoinCondition::Using(join.using_columns.clone()),
            (Some(condition), true) => JoinCondition::On(self.expr(condition)?),
            (Some(_), false) => return Err(invalid_plan("a join has both a condition and key columns")),
        };
        let (left, right) = (self.input(&join.left)?, self.input(&join.right)?);
        Ok(Source::Join(Box::new(Join { left, right, kind, condition, lateral: false })).into())
    }

    fn lateral_join(&mut self, join: &'a proto::LateralJoin) -> Result<Plan> {
        let condition = join.join_condition.as_ref().map(|condition| self.expr(condition)).transpose()?;
        let (kind, condition) = (join_kind(join.join_type()), condition.map_or(JoinCondition::None, JoinCondition::On));
        let (left, right) = (self.input(&join.left)?, self.input(&join.right)?);
        Ok(Source::Join(Box::new(Join { left, right, kind, condition, lateral: true })).into())
    }

    fn set_operation(&mut self, operation: &'a proto::SetOperation) -> Result<Plan> {
        let operator = match operation.set_op_type() {
            SetOpType::Union => SetOperator::Union,
            SetOpType::Intersect => SetOperator::Intersect,
            SetOpType::Except => SetOperator::Except,
            SetOpType::Unspecified => return Err(invalid_plan("a set operation has no type")),
        };
        let allow_missing = operation.allow_missing_columns();
        let pairing = if operation.by_name() { Pairing::ByName { allow_missing } } else { Pairing::ByPosition };
        let (left, right) = (self.input(&operation.left_input)?, self.input(&operation.right_input)?);
        Ok(Source::Set(Box::new(SetOperation { left, right, operator, all: operation.is_all(), pairing })).into())
    }
}
