//! Runs a higher-order function inside DataFusion.

use std::sync::LazyLock;

use arrow::array::{Array, ArrayRef, UInt32Array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::DataType;
use datafusion::common::Result as DataFusionResult;
use datafusion::logical_expr::{
    ColumnarValue, Expr, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::closure::{Closure, Lambda};
use crate::kernel::UNCHECKED;
use crate::{Result, SparkType, Typed};

/// Its arguments are the collections and other values, then what each closure captured.
#[derive(Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct HigherOrder {
    name: String,
    values: usize,
    closures: Vec<Closure>,
    result: SparkType,
}

static VOLATILE: LazyLock<Signature> = LazyLock::new(|| Signature::user_defined(Volatility::Volatile));

impl HigherOrder {
    fn is_volatile(&self) -> bool {
        self.closures.iter().any(|closure| closure.body.is_volatile())
    }

    /// A fresh copy for the task of this partition, if a lambda draws from a series.
    pub fn for_task(&self, partition: u32) -> Option<Self> {
        self.is_volatile().then_some(())?;
        let closures = self.closures.iter().map(|closure| closure.for_task(partition)).collect::<Option<_>>()?;
        Some(Self { name: self.name.clone(), values: self.values, closures, result: self.result.clone() })
    }
}

/// An expression that applies the kernel `name`. It is null where one of its collections is.
pub(super) fn apply(name: &str, values: Vec<Typed>, functions: Vec<Typed>, result: SparkType) -> Result<Typed> {
    let nullable = values.iter().any(|value| value.nullable);
    let (closures, captured): (_, Vec<_>) =
        functions.into_iter().map(Closure::new).process_results(|all| all.unzip())?;
    let udf = HigherOrder { name: name.to_owned(), values: values.len(), closures, result: result.clone() };
    let args = values.into_iter().map(|value| value.expr).chain(captured.concat());
    Ok(Typed::new(ScalarUDF::from(udf).call(args.collect()), result, nullable))
}

/// What a kernel is given.
pub(super) struct Invocation<'a> {
    pub values: Vec<ArrayRef>,
    pub lambdas: Vec<Lambda<'a>>,
    pub rows: usize,
    pub result: &'a SparkType,
}

impl Invocation<'_> {
    /// The rows in which none of the first `count` values is null.
    pub fn nulls(&self, count: usize) -> Option<NullBuffer> {
        self.values[..count].iter().fold(None, |all, value| NullBuffer::union(all.as_ref(), value.nulls()))
    }

    /// The first lambda's value for every entry of every row, at once.
    pub fn for_entries(&self, offsets: &OffsetBuffer<i32>, variables: &[ArrayRef]) -> Result<ArrayRef> {
        let owners = offsets.lengths().enumerate().flat_map(|(row, count)| std::iter::repeat_n(row as u32, count));
        self.lambdas[0].call(variables, &UInt32Array::from(owners.collect_vec()))
    }
}

impl ScalarUDFImpl for HigherOrder {
    fn name(&self) -> &str {
        &self.name
    }

    /// DataFusion tells columns apart by this name.
    fn schema_name(&self, args: &[Expr]) -> DataFusionResult<String> {
        let bodies = self.closures.iter().map(|closure| &closure.body);
        Ok(format!("{}({})", self.name, args.iter().chain(bodies).map(Expr::schema_name).join(", ")))
    }

    fn signature(&self) -> &Signature {
        if self.is_volatile() { &VOLATILE } else { &UNCHECKED }
    }

    fn coerce_types(&self, types: &[DataType]) -> DataFusionResult<Vec<DataType>> {
        Ok(types.to_vec())
    }

    fn return_type(&self, _: &[DataType]) -> DataFusionResult<DataType> {
        Ok(self.result.to_arrow())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> DataFusionResult<ColumnarValue> {
        let rows = call.number_rows;
        let args: Vec<_> = call.args.into_iter().map(|arg| arg.into_array(rows)).try_collect()?;
        let mut args = args.into_iter();
        let values = args.by_ref().take(self.values).collect();
        let bind = |closure| Lambda { closure, captured: args.by_ref().take(Closure::captures(closure)).collect() };
        let lambdas = self.closures.iter().map(bind).collect();
        Ok(super::run(&self.name, &Invocation { values, lambdas, rows, result: &self.result })?.into())
    }
}
