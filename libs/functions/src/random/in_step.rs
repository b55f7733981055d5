//! Rewrites such as `BETWEEN` and `coalesce` copy an argument. Copies of a series agree only while each sees every
//! row, so a rewrite that copies one goes through these kernels, which skip none.

use std::sync::Arc;

use arrow::array::AsArray;
use arrow::compute::and_kleene;
use arrow::compute::kernels::zip::zip;
use datafusion::common::tree_node::TreeNode;
use datafusion::logical_expr::Expr;

use crate::conditional::case;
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

/// Whether this node draws from a series, itself or in a lambda.
pub(crate) fn is_series(node: &Expr) -> bool {
    matches!(node, Expr::ScalarFunction(f) if node.is_volatile_node() && super::for_task(&f.func, 0).is_some())
}

pub(crate) fn has_series(value: &Typed) -> bool {
    value.expr.exists(|node| Ok(is_series(node))).unwrap_or_default()
}

impl Call<'_> {
    /// A further argument of such a kernel, computed only for the rows that pass a test of the series.
    pub(crate) fn only_where(&self, tested: &Typed, test: fn(Expr) -> Expr, value: Typed) -> Typed {
        match has_series(tested) && value.as_literal().is_none() {
            true => Typed { expr: case([(test(tested.expr.clone()), value.expr)], None), ..value },
            false => value,
        }
    }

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
