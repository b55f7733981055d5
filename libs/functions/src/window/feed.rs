//! A Python aggregate over a window. Its worker is fed each row once, with the length of each frame.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, Int64Array, StructArray, UInt32Array};
use arrow::buffer::OffsetBuffer;
use arrow::compute::take;
use datafusion::logical_expr::Expr;

use super::call::Operation;
use super::{Frames, Window, WindowCall};
use crate::casts::list_array;
use crate::python::PythonCall;
use crate::table::row;
use crate::types::arrow_form::struct_fields;
use crate::{CallOptions, Context, Result, SparkType, StructField, Typed};

/// `call(args) OVER window`, where `name` is that of the call alone.
pub fn python_over(
    call: PythonCall,
    name: String,
    args: Vec<Typed>,
    window: Window,
    context: &Context,
) -> Result<Typed> {
    let fields = args.into_iter().enumerate().map(|(index, arg)| arg.named(index.to_string()));
    let row = row("struct")?.call(fields.collect(), CallOptions::default(), context)?;
    let returns = call.function.returns.clone();
    let label = format!("python:{}", call.function.name);
    let call =
        WindowCall { python: Some(call), name: label, ..WindowCall::new(Operation::Feed(row.data_type), &returns) };
    let frame = window.stated_frame(context)?;
    window.place(super::unplaced(call, vec![row.expr], returns, true).named(name), &frame, context)
}

/// If `expr` is such a call: the function, and the window function that makes its feed.
pub fn split_python(expr: &Expr) -> Option<(&PythonCall, Expr)> {
    match expr {
        Expr::Alias(alias) => split_python(&alias.expr),
        Expr::WindowFunction(function) => {
            let call @ WindowCall { python: Some(python), operation: Operation::Feed(row), .. } =
                WindowCall::of(function)?
            else {
                return None;
            };
            let feed = WindowCall { python: None, result: SparkType::Struct(fields(row)), ..call.clone() };
            let params = function.params.clone();
            Some((python, feed.into_expr(params.args, params.partition_by, params.order_by)))
        }
        _ => None,
    }
}

fn fields(row: &SparkType) -> Vec<StructField> {
    let entering = SparkType::array(row.clone(), true);
    vec![StructField::new("entering", entering, true), StructField::new("length", SparkType::Long, true)]
}

/// For each frame, the rows that no earlier one had, and its length. It is the last so many of all that have entered.
pub(super) fn of(rows: &ArrayRef, row: &SparkType, frames: &Frames) -> Result<ArrayRef> {
    let (mut entered, mut counts, mut next) = (Vec::with_capacity(rows.len()), Vec::with_capacity(frames.len()), 0);
    for frame in frames {
        let entering = frame.start.max(next)..frame.end;
        counts.push(entering.len());
        entered.extend(entering.map(|row| row as u32));
        next = frame.end;
    }
    let entered = take(rows, &UInt32Array::from(entered), None)?;
    let columns = vec![
        list_array(row, OffsetBuffer::from_lengths(counts), entered, None)?,
        Arc::new(Int64Array::from_iter_values(frames.iter().map(|frame| frame.len() as i64))),
    ];
    Ok(Arc::new(StructArray::try_new(struct_fields(&fields(row)), columns, None)?))
}
