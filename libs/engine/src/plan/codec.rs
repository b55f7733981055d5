//! Plans and splits as bytes. Both ends run the same build of Ferro, so the format carries no version.

use std::sync::Arc;

use arrow::datatypes::Schema;
use bytes::Bytes;
use datafusion::common::internal_err;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::TaskContext;
use datafusion::logical_expr::ScalarUDF;
use datafusion::physical_plan::ExecutionPlan;
use datafusion_proto::physical_plan::from_proto::parse_physical_expr;
use datafusion_proto::physical_plan::to_proto::serialize_physical_expr;
use datafusion_proto::physical_plan::{PhysicalExtensionCodec, PhysicalProtoConverterExtension};
use datafusion_proto::protobuf;
use prost::Message;
use serde::de::{DeserializeOwned, Error as _};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Expressions, Shape};
use crate::logical::{PARTITION_ID, partition_id_function};

thread_local! {
    /// Postcard's errors carry no message, so the cause of one waits here.
    static CAUSE: std::cell::Cell<Option<String>> = const { std::cell::Cell::new(None) };
    static CONTEXT: TaskContext = TaskContext::default();
}

pub fn encode(value: &impl Serialize) -> Result<Bytes> {
    postcard::to_stdvec(value).map(Bytes::from).map_err(explain)
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(explain)
}

fn explain(error: postcard::Error) -> DataFusionError {
    DataFusionError::Execution(format!("a plan cannot be sent: {}", CAUSE.take().unwrap_or_else(|| error.to_string())))
}

fn noted(cause: impl ToString) -> String {
    CAUSE.set(Some(cause.to_string()));
    cause.to_string()
}

/// Bytes that are encoded at once, where Serde would take a vector's one by one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blob(pub Bytes);

impl Serialize for Blob {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Blob {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&[u8]>::deserialize(deserializer).map(Bytes::copy_from_slice).map(Self)
    }
}

impl Serialize for Shape {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let schema = protobuf::Schema::try_from(self.0.as_ref()).map_err(|error| S::Error::custom(noted(error)))?;
        serializer.serialize_bytes(&schema.encode_to_vec())
    }
}

impl<'de> Deserialize<'de> for Shape {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let schema = protobuf::Schema::decode(<&[u8]>::deserialize(deserializer)?).map_err(D::Error::custom)?;
        Ok(Self(Arc::new(Schema::try_from(&schema).map_err(|error| D::Error::custom(noted(error)))?)))
    }
}

impl Serialize for Expressions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let encode = |expr| Ok(serialize_physical_expr(expr, &Functions)?.encode_to_vec());
        let list: Result<Vec<_>> = self.list.iter().map(encode).collect();
        (Shape(self.input.clone()), list.map_err(|error| S::Error::custom(noted(error)))?).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Expressions {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (Shape(input), list) = <(Shape, Vec<&[u8]>)>::deserialize(deserializer)?;
        let decode = |bytes| {
            let node = protobuf::PhysicalExprNode::decode(bytes).map_err(D::Error::custom)?;
            let expr = CONTEXT.with(|context| parse_physical_expr(&node, context, &input, &Functions));
            expr.map_err(|error| D::Error::custom(noted(error)))
        };
        Ok(Self { list: list.into_iter().map(decode).collect::<Result<_, _>>()?, input })
    }
}

pub(super) mod aggregate_function {
    use datafusion::logical_expr::AggregateUDF;

    use super::*;

    pub fn serialize<S: Serializer>(function: &Arc<AggregateUDF>, serializer: S) -> Result<S::Ok, S::Error> {
        let bytes = ferro_functions::encode_udaf(function).map_err(|error| S::Error::custom(noted(error)))?;
        (function.name(), bytes).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<AggregateUDF>, D::Error> {
        let (name, bytes) = Deserialize::deserialize(deserializer)?;
        ferro_functions::decode_udaf(name, bytes).map_err(|error| D::Error::custom(noted(error)))
    }
}

pub(crate) mod sent_batch {
    use arrow::array::RecordBatch;

    use super::*;
    use crate::ipc::{self, Compression};

    pub fn serialize<S: Serializer>(batch: &RecordBatch, serializer: S) -> Result<S::Ok, S::Error> {
        serializer
            .serialize_bytes(&ipc::encode(batch, Compression::None).map_err(|error| S::Error::custom(noted(error)))?)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<RecordBatch, D::Error> {
        let batches = ipc::decode(Bytes::copy_from_slice(Deserialize::deserialize(deserializer)?));
        batches.map_err(|error| D::Error::custom(noted(error)))?.pop().ok_or_else(|| D::Error::custom("no batch"))
    }
}

pub(super) mod join_type {
    use datafusion::common::JoinType;

    use super::*;

    pub fn serialize<S: Serializer>(join_type: &JoinType, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(join_type)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<JoinType, D::Error> {
        <&str>::deserialize(deserializer)?.parse().map_err(|error| D::Error::custom(noted(error)))
    }
}

/// Sends functions by what they are, so that no registry of names is needed.
#[derive(Debug)]
struct Functions;

impl PhysicalExtensionCodec for Functions {
    fn try_decode(
        &self,
        _: &[u8],
        _: &[Arc<dyn ExecutionPlan>],
        _: &TaskContext,
        _: &dyn PhysicalProtoConverterExtension,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        internal_err!("an expression holds a plan")
    }

    fn try_encode(
        &self,
        _: Arc<dyn ExecutionPlan>,
        _: &mut Vec<u8>,
        _: &dyn PhysicalProtoConverterExtension,
    ) -> Result<()> {
        internal_err!("an expression holds a plan")
    }

    fn try_decode_udf(&self, name: &str, bytes: &[u8]) -> Result<Arc<ScalarUDF>> {
        if name == PARTITION_ID {
            return Ok(Arc::new(partition_id_function()));
        }
        Ok(ferro_functions::decode_udf(name, bytes)?)
    }

    fn try_encode_udf(&self, function: &ScalarUDF, bytes: &mut Vec<u8>) -> Result<()> {
        if function.name() != PARTITION_ID {
            bytes.extend(ferro_functions::encode_udf(function)?);
        }
        Ok(())
    }
}
