//! A call of a Python function, as an expression.

use std::sync::{Arc, LazyLock};

use arrow::datatypes::DataType;
use datafusion::common::tree_node::TreeNode;
use datafusion::common::{Result, internal_err};
use datafusion::logical_expr::function::AccumulatorArgs;
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, ColumnarValue, Expr, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl,
    Signature, Volatility,
};

use super::{PythonFunction, Role};

/// Even a deterministic function is volatile to the optimizer, which then neither folds a call nor copies it.
static OPAQUE: LazyLock<Signature> = LazyLock::new(|| Signature::user_defined(Volatility::Volatile));

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PythonCall {
    pub function: Arc<PythonFunction>,
    /// For each argument, the keyword that it is passed by.
    pub keywords: Vec<Option<String>>,
    /// Equal calls are evaluated once, so each place that calls a nondeterministic function has its own number.
    pub site: u64,
    /// Not the function's own name: the optimizer would take a `count` or a `sum` for DataFusion's.
    label: String,
}

impl PythonCall {
    pub fn new(function: Arc<PythonFunction>, keywords: Vec<Option<String>>, site: u64) -> Self {
        let site = if function.deterministic { 0 } else { site };
        Self { label: format!("python:{}", function.name), function, keywords, site }
    }

    pub fn into_expr(self, args: Vec<Expr>) -> Expr {
        match self.function.eval_type.role {
            Role::Aggregate => AggregateUDF::from(self).call(args),
            _ => ScalarUDF::from(self).call(args),
        }
    }

    /// The call and its arguments, if `expr` is one of a scalar function.
    pub fn scalar(expr: &Expr) -> Option<(&Self, &[Expr])> {
        let Expr::ScalarFunction(call) = expr else { return None };
        Some((call.func.inner().downcast_ref()?, &call.args))
    }

    /// The call and its arguments, if `expr` is one of an aggregate function.
    pub fn aggregate(expr: &Expr) -> Option<(&Self, &[Expr])> {
        match expr {
            Expr::Alias(alias) => Self::aggregate(&alias.expr),
            Expr::AggregateFunction(call) => Some((call.func.inner().downcast_ref()?, &call.params.args)),
            _ => None,
        }
    }

    /// Whether a scalar function is called anywhere in `expr`.
    pub fn occurs_in(expr: &Expr) -> bool {
        expr.exists(|node| Ok(Self::scalar(node).is_some())).unwrap_or(false)
    }
}

/// What DataFusion asks alike of scalar and aggregate functions.
macro_rules! description {
    () => {
        fn name(&self) -> &str {
            &self.label
        }

        fn signature(&self) -> &Signature {
            &OPAQUE
        }

        fn coerce_types(&self, types: &[DataType]) -> Result<Vec<DataType>> {
            Ok(types.to_vec())
        }

        fn return_type(&self, _: &[DataType]) -> Result<DataType> {
            Ok(self.function.returns.to_arrow())
        }
    };
}

impl ScalarUDFImpl for PythonCall {
    description!();

    fn invoke_with_args(&self, _: ScalarFunctionArgs) -> Result<ColumnarValue> {
        internal_err!("{} was evaluated outside a worker", self.label)
    }
}

impl AggregateUDFImpl for PythonCall {
    description!();

    fn accumulator(&self, _: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        internal_err!("{} was evaluated outside a worker", self.label)
    }
}
