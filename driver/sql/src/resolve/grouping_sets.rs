//! Grouping sets. Each row is copied once for each set, with nulls for the keys that the set lacks and with the set's
//! id, and the copies are aggregated as usual.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field as ArrowField};
use datafusion::common::internal_err;
use datafusion::logical_expr::expr::AggregateFunction;
use datafusion::logical_expr::{Expr as DfExpr, LogicalPlan, Volatility, cast, create_udaf, lit};
use ferro_engine::expand::Expand;
use ferro_functions::{Result, SparkError, SparkType, Typed};
use itertools::Itertools;

use super::Resolver;
use super::build::{self, Output};
use super::expr::{Names, null};
use super::scope::{Column, Scope};
use super::select::Selection;
use crate::tree::{Call, GroupingSets};

pub const GROUPING: &str = "grouping";
pub const GROUPING_ID: &str = "grouping_id";

/// The distinct keys, and for each set which of them it has.
pub struct Sets {
    pub keys: Vec<Typed>,
    members: Vec<Vec<bool>>,
}

/// The copying of rows below an aggregation.
pub struct Expansion {
    id: DfExpr,
    /// The keys as the query wrote them.
    written: Vec<DfExpr>,
    added: Vec<ArrowField>,
    lists: Vec<Vec<DfExpr>>,
}

impl Names<'_> {
    /// `grouping` and `grouping_id` stand as aggregates until an aggregation replaces them.
    pub fn grouping_call(&self, call: &Call) -> Result<Typed> {
        let (name, args) = (call.name.to_lowercase(), self.of_arguments(true).arguments(call)?);
        if name == GROUPING && args.len() != 1 {
            let message = format!("The `grouping` requires 1 parameters but the actual number is {}.", args.len());
            return Err(SparkError::analysis("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", message));
        }
        let data_type = if name == GROUPING { SparkType::Byte } else { SparkType::Long };
        let stand_in = Arc::new(|_: datafusion::logical_expr::function::AccumulatorArgs| {
            internal_err!("grouping was not replaced")
        });
        let function = create_udaf(
            &name,
            Vec::new(),
            data_type.to_arrow().into(),
            Volatility::Immutable,
            stand_in,
            Arc::default(),
        );
        let name = format!("{name}({})", args.iter().map(|arg| &arg.name).join(", "));
        Ok(Typed {
            expr: function.call(args.into_iter().map(|arg| arg.expr).collect()),
            data_type,
            nullable: false,
            name,
        })
    }
}

impl Resolver<'_> {
    pub(super) fn sets(&self, input: &Scope, selection: &Selection, sets: &GroupingSets) -> Result<Sets> {
        let values = sets.keys.iter().map(|key| self.listed_keys(input, selection, std::slice::from_ref(key)));
        let values: Vec<_> = values.try_collect()?;
        let keys = values.iter().flatten().unique_by(|key| &key.expr).cloned().collect_vec();
        if keys.len() > 64 {
            let message = "Grouping sets can have at most 64 keys.";
            return Err(SparkError::analysis("GROUPING_SIZE_LIMIT_EXCEEDED", message));
        }
        let has = |set: &[usize], key: &Typed| set.iter().flat_map(|&at| &values[at]).any(|own| own.expr == key.expr);
        let members = sets.sets.iter().map(|set| keys.iter().map(|key| has(set, key)).collect()).collect();
        Ok(Sets { keys, members })
    }
}

impl Sets {
    /// The keys that some set lacks.
    pub fn rolled_up(&self) -> impl Iterator<Item = &Typed> {
        self.keys.iter().enumerate().filter(|(key, _)| self.members.iter().any(|set| !set[*key])).map(|(_, key)| key)
    }

    /// `scope`, in which what those keys read may be null.
    pub fn loosen(&self, scope: Scope) -> Result<Scope> {
        let read: Vec<_> = self.rolled_up().map(|key| build::fields_read(&key.expr)).flatten_ok().try_collect()?;
        let loosen =
            |column: &Column| Column { nullable: column.nullable || read.contains(&column.field), ..column.clone() };
        Ok(Scope { columns: scope.columns.iter().map(loosen).collect(), ..scope })
    }

    /// Gives the aggregation's `keys`, which are these in order, new fields, and adds those that tell the sets apart.
    pub fn expand(&self, resolver: &Resolver, keys: &mut Vec<Output>) -> Expansion {
        // `GROUPING SETS (())` has its one group even with no rows, as a query without keys does.
        if self.keys.is_empty() && self.members.len() == 1 {
            return Expansion { id: lit(0_i64), written: Vec::new(), added: Vec::new(), lists: Vec::new() };
        }
        let written = keys.iter().map(|(_, key)| key.clone()).collect();
        let (mut added, mut lists) = (Vec::new(), vec![Vec::new(); self.members.len()]);
        let mut add = |name: &str, data_type: DataType, value: &dyn Fn(usize, &[bool]) -> DfExpr| {
            let field = resolver.new_field(name);
            added.push(ArrowField::new(field.name(), data_type, true));
            lists.iter_mut().enumerate().for_each(|(set, list)| list.push(value(set, &self.members[set])));
            field
        };
        for (index, ((field, _), key)) in keys.iter_mut().zip(&self.keys).enumerate() {
            let (value, absent) = (field.expr(), null(key.data_type.clone()).expr);
            *field =
                add(&key.name, key.data_type.to_arrow(), &|_, set| if set[index] { &value } else { &absent }.clone());
        }
        let id = add(GROUPING_ID, DataType::Int64, &|_, set| {
            lit(set.iter().fold(0_i64, |id, has| id << 1 | i64::from(!has)))
        });
        // The same set may be listed twice, and then gives its rows twice.
        let copy = (!self.members.iter().all_unique()).then(|| add("set", DataType::Int64, &|set, _| lit(set as i64)));
        keys.extend([id.clone()].into_iter().chain(copy).map(|field| (field.clone(), field.expr())));
        Expansion { id: id.expr(), written, added, lists }
    }
}

impl Expansion {
    pub fn build(&self, input: LogicalPlan) -> Result<LogicalPlan> {
        if self.added.is_empty() {
            return Ok(input);
        }
        Ok(Expand::plan(input, self.added.clone().into(), self.lists.clone())?)
    }
}

/// What a call of `grouping` or `grouping_id` is above the aggregation.
pub fn lift_grouping(expansion: Option<&Expansion>, call: &AggregateFunction) -> Result<DfExpr> {
    let Some(Expansion { id, written, .. }) = expansion else {
        let message = "grouping() and grouping_id() can only be used with GROUPING SETS, CUBE or ROLLUP.";
        return Err(SparkError::analysis("UNSUPPORTED_GROUPING_EXPRESSION", message));
    };
    let args = &call.params.args;
    if call.func.name() == GROUPING_ID {
        let mismatch =
            SparkError::analysis("GROUPING_ID_COLUMN_MISMATCH", "grouping_id() must list all the keys, in order.");
        return if args.is_empty() || args == written { Ok(id.clone()) } else { Err(mismatch) };
    }
    let bit = written.iter().rev().position(|key| args.contains(key)).ok_or_else(|| {
        SparkError::analysis("GROUPING_COLUMN_MISMATCH", "The argument of grouping() is not among the grouping keys.")
    })?;
    Ok(cast((id.clone() >> lit(bit as i64)) & lit(1_i64), DataType::Int8))
}
