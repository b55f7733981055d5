//! Runs the table's kernels inside DataFusion, through one scalar UDF.

mod batch;
mod children;
mod input;
mod output;
mod text;

use std::hash::{Hash, Hasher};
use std::sync::{Arc, LazyLock};

use arrow::array::{ArrayRef, new_empty_array};
use arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::{Result as DataFusionResult, ScalarValue};
use datafusion::logical_expr::simplify::{ExprSimplifyResult, SimplifyContext};
use datafusion::logical_expr::{
    ColumnarValue, Expr, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub(crate) use batch::{Arg, Batch};
pub use children::map_children;
pub(crate) use input::{Input, values};
pub(crate) use output::{Output, array_of, primitive_array};
pub(crate) use text::{Compiled, build_strings};

use crate::{CastMode, Result, SparkError, SparkType, Typed, Zone, table};

/// Computes a batch of results.
pub(crate) type Run = fn(&Batch) -> Result<ArrayRef>;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Kernel {
    pub run: Run,
    pub nulls: Nulls,
}

/// When a kernel's result is null.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Nulls {
    /// Exactly when an argument is.
    Propagates,
    /// When an argument is, and for some other values. At least, Spark's schema says so.
    Adds,
    /// When an argument is, and where ANSI mode would raise an error.
    AddsUnlessAnsi,
    /// At most when an argument is: the kernel decides what a null means.
    Handles,
}

/// Arguments arrive in exactly the types that were resolved, so there is nothing for DataFusion to check.
pub(crate) static UNCHECKED: LazyLock<Signature> = LazyLock::new(|| Signature::user_defined(Volatility::Immutable));

/// All that an executor needs to rebuild a kernel's UDF.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct KernelSpec {
    kernel: String,
    args: Vec<SparkType>,
    result: SparkType,
    mode: CastMode,
    zone: Zone,
}

impl KernelSpec {
    pub fn is_cast(&self, from: &SparkType, to: &SparkType) -> bool {
        self.kernel == "cast" && self.args.first() == Some(from) && self.result == *to
    }
}

#[derive(Debug)]
pub(crate) struct KernelUdf {
    pub spec: KernelSpec,
    kernel: Kernel,
    name: String,
    /// Spark's inference for each argument. Only the driver knows it, and it makes no two calls unequal.
    pub nullable_args: Vec<bool>,
}

/// An expression that applies the kernel of the row `name` to arguments that are already of the right types.
pub(crate) fn apply(name: &str, args: Vec<Typed>, result: SparkType, mode: CastMode, zone: Zone) -> Result<Typed> {
    let nullable_args = args.iter().map(|arg| arg.nullable).collect_vec();
    let (exprs, args) = args.into_iter().map(|arg| (arg.expr, arg.data_type)).unzip();
    let udf = KernelUdf::new(KernelSpec { kernel: name.to_owned(), args, result: result.clone(), mode, zone })?;
    let nullable = nullable_args.contains(&true) || udf.adds_nulls();
    Ok(Typed::new(ScalarUDF::from(KernelUdf { nullable_args, ..udf }).call(exprs), result, nullable))
}

impl KernelUdf {
    pub fn new(spec: KernelSpec) -> Result<Self> {
        let kernel = table::row(&spec.kernel)?.kernel;
        let kernel = kernel.ok_or_else(|| SparkError::internal(format!("{} has no kernel.", spec.kernel)))?;
        let prefix = if spec.mode == CastMode::Try && !spec.kernel.starts_with("try_") { "try_" } else { "" };
        Ok(Self { name: format!("{prefix}{}", spec.kernel), spec, kernel, nullable_args: Vec::new() })
    }

    fn adds_nulls(&self) -> bool {
        match self.kernel.nulls {
            Nulls::Adds => true,
            Nulls::AddsUnlessAnsi => self.spec.mode != CastMode::Ansi,
            Nulls::Propagates | Nulls::Handles => self.spec.mode == CastMode::Try,
        }
    }
}

impl PartialEq for KernelUdf {
    fn eq(&self, other: &Self) -> bool {
        self.spec == other.spec
    }
}

impl Eq for KernelUdf {}

impl Hash for KernelUdf {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.spec.hash(state);
    }
}

impl ScalarUDFImpl for KernelUdf {
    fn name(&self) -> &str {
        &self.name
    }

    /// DataFusion tells columns apart by this name, and two casts of one value differ only in their type.
    fn schema_name(&self, args: &[Expr]) -> DataFusionResult<String> {
        Ok(format!("{}({})::{}", self.name, args.iter().map(Expr::schema_name).join(", "), self.spec.result))
    }

    fn signature(&self) -> &Signature {
        &UNCHECKED
    }

    fn coerce_types(&self, types: &[DataType]) -> DataFusionResult<Vec<DataType>> {
        Ok(types.to_vec())
    }

    fn return_type(&self, _: &[DataType]) -> DataFusionResult<DataType> {
        Ok(self.spec.result.to_arrow())
    }

    fn return_field_from_args(&self, args: ReturnFieldArgs) -> DataFusionResult<FieldRef> {
        let nullable = self.adds_nulls() || args.arg_fields.iter().any(|field| field.is_nullable());
        Ok(Arc::new(Field::new(&self.name, self.spec.result.to_arrow(), nullable)))
    }

    fn is_strict(&self) -> bool {
        self.kernel.nulls != Nulls::Handles
    }

    /// This must come before shared subexpressions are hoisted, or the other operands would be computed and might fail.
    fn simplify(&self, args: Vec<Expr>, _: &SimplifyContext) -> DataFusionResult<ExprSimplifyResult> {
        if self.is_strict() && args.iter().any(|arg| arg.as_literal().is_some_and(ScalarValue::is_null)) {
            return Ok(ExprSimplifyResult::Simplified(Typed::null(self.spec.result.clone()).expr));
        }
        Ok(ExprSimplifyResult::Original(args))
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> DataFusionResult<ColumnarValue> {
        // With no rows, even a constant that fails must not raise.
        if call.number_rows == 0 {
            return Ok(ColumnarValue::Array(new_empty_array(call.return_type())));
        }
        let is_null = |arg: &ColumnarValue| matches!(arg, ColumnarValue::Scalar(value) if value.is_null());
        if self.is_strict() && call.args.iter().any(is_null) {
            return Ok(ColumnarValue::Scalar(ScalarValue::try_new_null(call.return_type())?));
        }
        // Constants alone make a batch of one row, so a kernel always has at least one real column.
        let constant = call.args.iter().all(|arg| matches!(arg, ColumnarValue::Scalar(_)));
        let args = call.args.into_iter().zip(&self.spec.args).map(|(arg, data_type)| match arg {
            ColumnarValue::Array(array) => Ok(Arg { array, data_type, is_scalar: false }),
            ColumnarValue::Scalar(value) => Ok(Arg { array: value.to_array()?, data_type, is_scalar: !constant }),
        });
        let batch = Batch {
            args: args.collect::<DataFusionResult<_>>()?,
            rows: if constant { 1 } else { call.number_rows },
            result: &self.spec.result,
            mode: self.spec.mode,
            zone: self.spec.zone,
        };
        let result = (self.kernel.run)(&batch)?;
        Ok(if constant { ScalarValue::try_from_array(&result, 0)?.into() } else { result.into() })
    }
}
