//! A resolved expression, and literals.

use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::datatypes::Schema;
use datafusion::common::tree_node::TreeNode;
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::logical_expr::Expr;
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::physical_expr::create_physical_expr;

use crate::casts::literal_name;
use crate::{Result, SparkType, Zone};

/// An expression with what Spark knows about it.
#[derive(Clone, Debug, PartialEq)]
pub struct Typed {
    /// Its Arrow type is always exactly `data_type.to_arrow()`.
    pub expr: Expr,
    pub data_type: SparkType,
    /// Spark's inference, which users see in a schema. DataFusion makes its own.
    pub nullable: bool,
    /// The name of a column that holds it, such as `(a + 1)`.
    pub name: String,
}

/// A constant. `value` may be in any Arrow type that converts to `data_type` without loss.
pub fn literal(value: ScalarValue, data_type: SparkType) -> Typed {
    let arrow_type = data_type.to_arrow();
    let value = if value.data_type() == arrow_type { value } else { value.cast_to(&arrow_type).unwrap_or(value) };
    let name = literal_name(&value, &data_type, Zone::UTC);
    Typed { nullable: value.is_null(), expr: Expr::Literal(value, None), data_type, name }
}

impl Typed {
    /// An expression that its caller has yet to name.
    pub(crate) fn new(expr: Expr, data_type: SparkType, nullable: bool) -> Self {
        Self { expr, data_type, nullable, name: String::new() }
    }

    pub(crate) fn null(data_type: SparkType) -> Self {
        literal(ScalarValue::Null, data_type)
    }

    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    pub(crate) fn with_nullable(self, nullable: bool) -> Self {
        Self { nullable, ..self }
    }

    /// The value, if it is the same for every row and can be computed now.
    pub fn constant(&self) -> Result<Option<ScalarValue>> {
        if let Expr::Literal(value, _) = &self.expr {
            return Ok(Some(value.clone()));
        }
        if self.expr.exists(|node| Ok(!is_foldable(node)))? {
            return Ok(None);
        }
        let physical =
            create_physical_expr(&self.expr, &DFSchema::empty(), &ExecutionProps::new(), &Default::default())?;
        let one_row = RecordBatchOptions::new().with_row_count(Some(1));
        let batch = RecordBatch::try_new_with_options(Arc::new(Schema::empty()), vec![], &one_row)?;
        Ok(Some(ScalarValue::try_from_array(&physical.evaluate(&batch)?.into_array(1)?, 0)?))
    }

    /// The text of a constant string that is not null.
    pub(crate) fn constant_string(&self) -> Result<Option<String>> {
        Ok(self.constant()?.and_then(|value| value.try_as_str().flatten().map(str::to_owned)))
    }

    /// Replaces a constant by its value. One that fails stays, since it must raise only if a row reaches it.
    pub(crate) fn folded(self) -> Self {
        match self.constant() {
            Ok(Some(value)) => Self { expr: Expr::Literal(value, None), ..self },
            _ => self,
        }
    }

    pub(crate) fn as_literal(&self) -> Option<&ScalarValue> {
        self.expr.as_literal()
    }
}

fn is_foldable(node: &Expr) -> bool {
    match node {
        Expr::ScalarFunction(_) => !node.is_volatile_node(),
        Expr::Alias(_)
        | Expr::Literal(..)
        | Expr::BinaryExpr(_)
        | Expr::Like(_)
        | Expr::Not(_)
        | Expr::IsNull(_)
        | Expr::IsNotNull(_)
        | Expr::Negative(_)
        | Expr::Case(_)
        | Expr::Cast(_)
        | Expr::InList(_) => true,
        _ => false,
    }
}

impl From<bool> for Typed {
    fn from(value: bool) -> Self {
        literal(value.into(), SparkType::Boolean)
    }
}

impl From<i32> for Typed {
    fn from(value: i32) -> Self {
        literal(value.into(), SparkType::Int)
    }
}

impl From<&str> for Typed {
    fn from(value: &str) -> Self {
        literal(ScalarValue::Utf8View(Some(value.to_owned())), SparkType::String)
    }
}

impl From<i64> for Typed {
    fn from(value: i64) -> Self {
        literal(value.into(), SparkType::Long)
    }
}
