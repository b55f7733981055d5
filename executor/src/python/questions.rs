//! Passes a Python function's questions on to the driver. Both they and the answers are JSON.

use bytes::Bytes;
use datafusion::error::Result;
use ferro_functions::SparkError;
use ferro_protocol::question::Topic;
use serde_json::json;

use crate::running::RunningTask;

pub(super) async fn relay(question: &[u8], task: &RunningTask) -> Result<Bytes> {
    let (topic, message): (String, String) = serde_json::from_slice(question).map_err(SparkError::internal)?;
    let topic =
        Topic::from_str_name(&topic).ok_or_else(|| SparkError::internal("A Python worker's question has no topic."))?;
    let answer = task.ask(topic, message).await.map_err(SparkError::internal)?;

    Ok(json!({"values": answer.values, "refusal": answer.refusal}).to_string().into())
}
