//! Builds the operator that joins two fragments.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::{DFSchema, JoinType, TableReference};
use datafusion::error::Result;
use datafusion::logical_expr::Expr;
use ferro_engine::batch::{positional, types};
use ferro_engine::plan::{Join, Kind, Meeting, Operator, Residual, Shape, Split};
use itertools::Itertools;

use super::Condition;
use crate::fragment::Fragment;
use crate::planner::Planner;

type Named = (Option<TableReference>, FieldRef);

impl Planner<'_> {
    /// The build side is the condition's left.
    pub(super) fn join_operator(
        &self,
        build: Fragment,
        probe: Fragment,
        condition: Condition,
        meeting: Meeting,
    ) -> Result<Fragment> {
        use JoinType::*;
        let join_type = condition.join_type;
        let all = |side: &Fragment| (0..side.schema.fields().len()).map(|index| field(side, index)).collect_vec();
        let mut fields = match join_type {
            Inner | Left | Right | Full => [all(&build), all(&probe)].concat(),
            LeftSemi | LeftAnti | LeftMark => all(&build),
            RightSemi | RightAnti | RightMark => all(&probe),
        };
        // The rows of a side that is never padded with nulls stay in their tasks.
        let clustered_by = match join_type {
            Inner | Right => {
                probe.clustered_by.as_ref().map(|by| by.iter().map(|key| key + all(&build).len()).collect())
            }
            RightSemi | RightAnti | RightMark => probe.clustered_by.clone(),
            Left | LeftSemi | LeftAnti | LeftMark => build.clustered_by.clone(),
            Full => None,
        };
        let mark = condition
            .mark
            .iter()
            .map(|mark| (mark.relation.clone(), Field::new(&mark.name, DataType::Boolean, true).into()));
        fields.extend(mark);
        let schema = Arc::new(DFSchema::new_with_metadata(fields, HashMap::new())?);

        let (build_keys, probe_keys): (Vec<_>, Vec<_>) = condition.keys.iter().cloned().unzip();
        let join = Join {
            join_type,
            build_keys: self.compile(&build_keys, &build.schema)?,
            probe_keys: self.compile(&probe_keys, &probe.schema)?,
            nulls_match: condition.nulls_match,
            not_in_keys: condition.not_in_keys,
            residual: condition
                .residual
                .as_ref()
                .map(|predicate| self.residual(predicate, &build, &probe))
                .transpose()?,
            meeting,
            output: (0..schema.fields().len()).collect(),
            first: Arc::default(),
        };
        let root = Operator {
            label: label(&join, &condition),
            kind: Kind::Join(Box::new(join)),
            inputs: vec![build.root, probe.root],
            schema: Shape(positional(types(schema.as_arrow()))),

            number: None,
        };
        let splits = match meeting {
            Meeting::Broadcast => probe.splits,
            Meeting::TaskByTask | Meeting::Merged => {
                build.splits.into_iter().zip(probe.splits).map(|pair| Split::Pair(Box::new(pair.into()))).collect()
            }
        };
        let rows = if condition.keys.is_empty() { build.rows * probe.rows } else { build.rows.max(probe.rows) };
        Ok(Fragment {
            root,
            schema,
            splits,
            parents: build.parents.into_iter().chain(probe.parents).collect(),
            rows,
            clustered_by,
            stored: None,
        })
    }

    fn residual(&self, predicate: &Expr, build: &Fragment, probe: &Fragment) -> Result<Residual> {
        let referenced = predicate.column_refs();
        let used = |side: &Fragment| {
            referenced.iter().filter_map(|column| side.schema.maybe_index_of_column(column)).sorted().collect_vec()
        };
        let (build_columns, probe_columns) = (used(build), used(probe));
        let fields = build_columns.iter().map(|&index| field(build, index));
        let fields = fields.chain(probe_columns.iter().map(|&index| field(probe, index))).collect();
        let schema = DFSchema::new_with_metadata(fields, HashMap::new())?;
        Ok(Residual {
            predicate: self.compile(std::slice::from_ref(predicate), &schema)?,
            build_columns,
            probe_columns,
        })
    }
}

fn field(side: &Fragment, index: usize) -> Named {
    let (table, field) = side.schema.qualified_field(index);
    (table.cloned(), field.clone())
}

fn label(join: &Join, condition: &Condition) -> String {
    let keys = condition.keys.iter().map(|(build, probe)| format!("{build} = {probe}"));
    let conditions = keys.chain(condition.residual.iter().map(Expr::to_string)).join(", ");
    format!("{} {} on [{conditions}]", join.name(), condition.join_type)
}
