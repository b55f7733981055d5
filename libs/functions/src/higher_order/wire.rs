//! A closure's body as text, for executors.

use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use base64::prelude::{BASE64_STANDARD, Engine};
use datafusion::catalog::TableProvider;
use datafusion::common::{Result, TableReference, internal_err};
use datafusion::execution::TaskContext;
use datafusion::logical_expr::{Expr, Extension, LogicalPlan, ScalarUDF};
use datafusion_proto::logical_plan::LogicalExtensionCodec;
use datafusion_proto::logical_plan::from_proto::parse_expr;
use datafusion_proto::logical_plan::to_proto::serialize_expr;
use datafusion_proto::protobuf::LogicalExprNode;
use prost::Message;
use serde::de::Error as _;
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serializer};

thread_local! {
    static CONTEXT: TaskContext = TaskContext::default();
}

pub(super) fn serialize<S: Serializer>(body: &Expr, serializer: S) -> Result<S::Ok, S::Error> {
    let node = serialize_expr(body, &Functions).map_err(S::Error::custom)?;
    serializer.serialize_str(&BASE64_STANDARD.encode(node.encode_to_vec()))
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Expr, D::Error> {
    let bytes = BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(D::Error::custom)?;
    let node = LogicalExprNode::decode(bytes.as_slice()).map_err(D::Error::custom)?;
    CONTEXT.with(|context| parse_expr(&node, context, &Functions)).map_err(D::Error::custom)
}

#[derive(Debug)]
struct Functions;

fn holds_a_plan<T>() -> Result<T> {
    internal_err!("a lambda holds a plan")
}

impl LogicalExtensionCodec for Functions {
    fn try_decode(&self, _: &[u8], _: &[LogicalPlan], _: &TaskContext) -> Result<Extension> {
        holds_a_plan()
    }

    fn try_encode(&self, _: &Extension, _: &mut Vec<u8>) -> Result<()> {
        holds_a_plan()
    }

    fn try_decode_table_provider(
        &self,
        _: &[u8],
        _: &TableReference,
        _: SchemaRef,
        _: &TaskContext,
    ) -> Result<Arc<dyn TableProvider>> {
        holds_a_plan()
    }

    fn try_encode_table_provider(&self, _: &TableReference, _: Arc<dyn TableProvider>, _: &mut Vec<u8>) -> Result<()> {
        holds_a_plan()
    }

    fn try_decode_udf(&self, name: &str, bytes: &[u8]) -> Result<Arc<ScalarUDF>> {
        Ok(crate::decode_udf(name, bytes)?)
    }

    fn try_encode_udf(&self, function: &ScalarUDF, bytes: &mut Vec<u8>) -> Result<()> {
        bytes.extend(crate::encode_udf(function)?);
        Ok(())
    }
}
