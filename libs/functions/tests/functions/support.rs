//! Builds expressions over columns, and evaluates them.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Decimal128Array, RecordBatch};
use datafusion::common::DFSchema;
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::logical_expr::{Expr, col};
use datafusion::physical_expr::{PhysicalExpr, create_physical_expr};
use ferro_functions::{CallOptions, CastMode, Context, Result, SparkType, Typed, lookup};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

pub const ANSI: Context = Context::DEFAULT;
pub const LEGACY: Context = Context { ansi: false, ..ANSI };

pub fn rng() -> StdRng {
    StdRng::seed_from_u64(0x5eed)
}

pub fn decimal(precision: u8, scale: i8) -> SparkType {
    SparkType::Decimal { precision, scale }
}

/// An unscaled value whose number of digits is itself random, so that small and large ones are equally common.
pub fn unscaled(rng: &mut StdRng, max_digits: u8) -> i128 {
    let limit = 10_i128.pow(rng.random_range(1..=max_digits).into());
    rng.random_range(1 - limit..limit)
}

pub fn decimals(values: impl IntoIterator<Item = Option<i128>>, data_type: &SparkType) -> ArrayRef {
    Arc::new(Decimal128Array::from_iter(values).with_data_type(data_type.to_arrow()))
}

pub fn column(name: &str, data_type: SparkType) -> Typed {
    Typed { expr: col(name), data_type, nullable: true, name: name.to_owned() }
}

pub fn call<const N: usize>(name: &str, args: [Typed; N], context: &Context) -> Typed {
    lookup(name).unwrap().call(args.into(), CallOptions::default(), context).unwrap()
}

pub fn cast(value: Typed, to: &SparkType, context: &Context) -> Typed {
    ferro_functions::cast(value, to, CastMode::Ansi, context).unwrap()
}

/// A batch whose columns are named `a`, `b` and so on.
pub fn batch(columns: &[ArrayRef]) -> RecordBatch {
    let named = ('a'..).zip(columns).map(|(name, array)| (name.to_string(), array.clone(), true));
    RecordBatch::try_from_iter_with_nullable(named).unwrap()
}

pub fn physical(expr: &Expr, batch: &RecordBatch) -> Arc<dyn PhysicalExpr> {
    let schema = DFSchema::try_from(batch.schema()).unwrap();
    create_physical_expr(expr, &schema, &ExecutionProps::new(), &Default::default()).unwrap()
}

/// Evaluates `value` over the columns `a`, `b`, ..., and checks that the result has the promised type.
pub fn evaluate(value: &Typed, columns: &[ArrayRef]) -> Result<ArrayRef> {
    let batch = batch(columns);
    let result = physical(&value.expr, &batch).evaluate(&batch)?.into_array(batch.num_rows())?;
    assert_eq!(*result.data_type(), value.data_type.to_arrow(), "{}", value.name);
    Ok(result)
}

pub fn texts(array: &ArrayRef) -> Vec<&str> {
    array.as_string_view().iter().map(Option::unwrap).collect()
}
