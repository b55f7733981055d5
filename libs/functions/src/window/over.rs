//! Puts a call over a window.

use arrow::compute::SortOptions;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::expr::{AggregateFunction, NullTreatment};
use datafusion::logical_expr::{Expr, SortExpr};
use itertools::Itertools;

use super::call::{Operation, WindowCall};
use super::{Bound, Frame};
use crate::aggregate::Aggregate;
use crate::table::mismatch;
use crate::{CallOptions, Context, Function, FunctionKind, Result, SparkError, SparkType, Typed, normalize_key};

pub struct Window {
    pub partition: Vec<Typed>,
    pub order: Vec<(Typed, SortOptions)>,
    pub frame: Option<Frame<Typed>>,
}

/// `function(args) OVER window`. An aggregate that is a formula of several has each of them put over the window.
pub fn over(
    function: &Function,
    args: Vec<Typed>,
    options: CallOptions,
    window: Window,
    context: &Context,
) -> Result<Typed> {
    let is_distinct = options.distinct;
    let has_own_order = !options.order.is_empty() || function.name() == "median";
    let value = function.call(args, options, context)?;
    let misuse =
        |condition, problem: &str| Err(SparkError::analysis(condition, format!("\"{}\" {problem}.", value.name)));
    let frame = match (function.kind(), &value.expr) {
        (FunctionKind::Aggregate, _) if is_distinct => {
            return misuse("DISTINCT_WINDOW_FUNCTION_UNSUPPORTED", "is distinct, which a window function cannot be");
        }
        (FunctionKind::Aggregate, _) if has_own_order && (!window.order.is_empty() || window.is_framed()) => {
            return misuse("INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC", "takes no ORDER BY or frame in its window");
        }
        (FunctionKind::Aggregate, _) => window.stated_frame(context)?,
        (FunctionKind::Window, _) if window.order.is_empty() => {
            return misuse("WINDOW_FUNCTION_FRAME_NOT_ORDERED", "requires the window to be ordered. Add an ORDER BY");
        }
        (FunctionKind::Window, Expr::WindowFunction(call)) if let Some(call) = WindowCall::of(call) => {
            window.frame_for(&call.operation, context)?
        }
        _ => return misuse("UNSUPPORTED_EXPR_FOR_WINDOW", "is not supported within a window function"),
    };
    window.place(value, &frame, context)
}

/// `whole` is the type of the formula that the aggregate is in.
fn translate(
    AggregateFunction { func, params }: AggregateFunction,
    whole: &SparkType,
) -> Result<(WindowCall, Vec<Expr>)> {
    let ignore_nulls = params.null_treatment == Some(NullTreatment::IgnoreNulls);
    let (operation, result) = match (func.inner().downcast_ref::<Aggregate>(), func.name()) {
        (Some(own), _) => (Operation::Aggregate { aggregate: own.clone(), is_distinct: params.distinct }, own.result()),
        (_, "count") => (Operation::Count, SparkType::Long),
        (_, name @ ("first_value" | "last_value")) => {
            (Operation::Nth { skipped: 0, from_end: name == "last_value", ignore_nulls }, whole.clone())
        }
        (_, name @ ("min" | "max" | "bool_and" | "bool_or")) => {
            // Nested values are compared as bytes.
            let result = if whole.is_nested() { &SparkType::Binary } else { whole };
            (Operation::Extreme { largest: matches!(name, "max" | "bool_or") }, result.clone())
        }
        (_, "bit_and") => (Operation::BitAnd, whole.clone()),
        (_, "bit_or") => (Operation::BitOr, whole.clone()),
        (_, "bit_xor") => (Operation::BitXor, whole.clone()),
        (_, other) => return Err(SparkError::unsupported(format_args!("{other} over a window"))),
    };
    let call = WindowCall { is_filtered: params.filter.is_some(), ..WindowCall::new(operation, &result) };
    Ok((call, params.args.into_iter().chain(params.filter.map(|filter| *filter)).collect()))
}

impl Window {
    /// Puts each aggregate or window function in `value` over this window.
    pub(super) fn place(self, value: Typed, frame: &Frame<Typed>, context: &Context) -> Result<Typed> {
        let directions = self.order.iter().map(|(key, options)| (key, !options.descending)).collect_vec();
        let (edges, limits) = frame.edges(&directions, context)?;
        let name = format!("{} OVER ({}{})", value.name, self.name(), frame.name());
        let (partition, order) = self.keys()?;
        let placed = value.expr.transform_down(|node| {
            let (call, mut args) = match node {
                Expr::AggregateFunction(call) => translate(call, &value.data_type)?,
                Expr::WindowFunction(ref function) if let Some(call) = WindowCall::of(function) => {
                    (call.clone(), function.params.args.clone())
                }
                other => return Ok(Transformed::no(other)),
            };
            args.extend(limits.iter().cloned());
            let call = WindowCall { edges, name: format!("{} {edges:?}", call.name), ..call };
            Ok(Transformed::new(call.into_expr(args, partition.clone(), order.clone()), true, TreeNodeRecursion::Jump))
        })?;
        Ok(Typed { expr: placed.data, name, ..value })
    }

    fn is_framed(&self) -> bool {
        let is_whole =
            |frame: &Frame<_>| matches!(frame.bounds, [Bound::UnboundedPreceding, Bound::UnboundedFollowing]);
        !self.frame.as_ref().is_none_or(is_whole)
    }

    /// Without one, a frame is the whole partition, or in an ordered window all up to the current row's last peer.
    pub(super) fn stated_frame(&self, context: &Context) -> Result<Frame<Typed>> {
        let is_range = !self.order.is_empty();
        let end = if is_range { Bound::CurrentRow } else { Bound::UnboundedFollowing };
        let frame = self.frame.clone().unwrap_or(Frame { is_range, bounds: [Bound::UnboundedPreceding, end] });
        frame.cast_for(self.order.iter().exactly_one().ok().map(|(key, _)| &key.data_type), context)
    }

    /// Most window functions have a frame of their own, which a query may only repeat.
    fn frame_for(&self, operation: &Operation, context: &Context) -> Result<Frame<Typed>> {
        let (bounds, condition) = match *operation {
            Operation::Nth { .. } => return self.stated_frame(context),
            Operation::Shift { offset, .. } => {
                let bound = Bound::Following(Typed::from(offset as i32));
                ([bound.clone(), bound], "_LEGACY_ERROR_TEMP_1035")
            }
            _ => ([Bound::UnboundedPreceding, Bound::CurrentRow], "_LEGACY_ERROR_TEMP_1036"),
        };
        let own = Frame { is_range: *operation == Operation::CumulativeShare, bounds };
        match &self.frame {
            Some(stated) if stated.name() != own.name() => {
                let message = format!("The frame {} must match the required frame {}.", stated.name(), own.name());
                Err(SparkError::analysis(condition, message))
            }
            _ => Ok(own),
        }
    }

    fn name(&self) -> String {
        let clause = |words, list: String| if list.is_empty() { list } else { format!("{words} {list} ") };
        clause("PARTITION BY", self.partition.iter().map(|key| &key.name).join(", "))
            + &clause("ORDER BY", order_name(&self.order))
    }

    /// The keys, normalized.
    fn keys(self) -> Result<(Vec<Expr>, Vec<SortExpr>)> {
        let (mut partition, mut order) = (Vec::new(), Vec::new());
        for key in self.partition {
            if !key.data_type.is_orderable() {
                let message = format!("Cannot partition by \"{}\", of type \"{}\".", key.name, key.data_type.sql());
                return Err(SparkError::analysis("EXPRESSION_TYPE_IS_NOT_ORDERABLE", message));
            }
            partition.push(normalize_key(key)?.expr);
        }
        for (key, options) in self.order {
            if !key.data_type.is_orderable() {
                let detail = format!("The type \"{}\" has no order", key.data_type.sql());
                return Err(mismatch(&key.name, "INVALID_ORDERING_TYPE", detail));
            }
            order.push(crate::sort_key(key, options)?);
        }
        Ok((partition.into_iter().filter(|key| key.as_literal().is_none()).unique().collect(), order))
    }
}

/// Sort keys as column names show them.
pub(crate) fn order_name(order: &[(Typed, SortOptions)]) -> String {
    order.iter().map(|(key, options)| format!("{} {options}", key.name)).join(", ")
}
