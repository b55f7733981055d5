//! Rewrites such as `BETWEEN` and `coalesce` copy an argument. Copies of a series agree only while each sees every
//! row, so a rewrite that copies one goes through these kernels, which skip none.

use std::sync::Arc;

use arrow::array::AsArray;
use arrow::compute::and_kleene;
use arrow::compute::kernels::zip::zip;
use datafusion::common::tree_node::TreeNode;
use datafusion::logical_expr::Expr;

use super::SeriesUdf;
use crate::kernel::Nulls;
use crate::table::{Call, Function, internal};
use crate::{Result, SparkType, Typed};

pub(super) fn functions() -> Vec<Function> {
    let rows = [
        internal("and_in_step", |b| {
            let (left, right) = (b.args[0].expand(b.rows)?, b.args[1].expand(b.rows)?);
            Ok(Arc::new(and_kleene(left.as_boolean(), right.as_boolean())?))
        }),
        internal("if_in_step", |b| Ok(zip(b.args[0].expand(b.rows)?.as_boolean(), &b.args[1], &b.args[2])?)),
    ];
    rows.map(|row| row.nulls(Nulls::Handles)).into()
}

pub(crate) fn has_series(value: &Typed) -> bool {
    let is_series =
        |node: &Expr| matches!(node, Expr::ScalarFunction(f) if f.func.inner().downcast_ref::<SeriesUdf>().is_some());
    value.expr.exists(|node| Ok(is_series(node))).unwrap_or_default()
}

impl Call<'_> {
    /// `AND`, of two tests that share an operand.
    pub(crate) fn both(&self, left: Typed, right: Typed) -> Result<Typed> {
        match has_series(&left) {
            true => self.apply_kernel("and_in_step", [left, right], SparkType::Boolean),
            false => self.delegate("and", [left, right]),
        }
    }

    /// `if`, whose condition tests one of its values.
    pub(crate) fn choose(&self, condition: Typed, then: Typed, otherwise: Typed) -> Result<Typed> {
        if !has_series(&condition) {
            return self.delegate("if", [condition, then, otherwise]);
        }
        let (values, data_type) = self.unify(vec![then, otherwise])?;
        self.apply_kernel("if_in_step", [vec![condition], values].concat(), data_type)
    }
}
