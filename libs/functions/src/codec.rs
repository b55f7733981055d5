//! Turns the functions in a plan into bytes for executors, and back.

use std::sync::{Arc, LazyLock};

use datafusion::execution::SessionStateDefaults;
use datafusion::logical_expr::{AggregateUDF, ScalarUDF};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::aggregate::Aggregate;
use crate::higher_order::HigherOrder;
use crate::kernel::KernelUdf;
use crate::random::{Series, SeriesUdf};
use crate::{Result, SparkError};

#[derive(Serialize, Deserialize)]
enum Encoded<Spec, Lambdas = ()> {
    Ferro(Spec),
    Series(Series),
    HigherOrder(Lambdas),
    /// One of DataFusion's own, which its name identifies. The optimizer adds some, and the table uses others.
    DataFusion,
}

static SCALARS: LazyLock<Vec<Arc<ScalarUDF>>> = LazyLock::new(SessionStateDefaults::default_scalar_functions);
static AGGREGATES: LazyLock<Vec<Arc<AggregateUDF>>> = LazyLock::new(SessionStateDefaults::default_aggregate_functions);

pub fn encode_udf(udf: &ScalarUDF) -> Result<Vec<u8>> {
    if let Some(udf) = udf.inner().downcast_ref::<SeriesUdf>() {
        return encode(Encoded::<()>::Series(udf.series));
    }
    if let Some(function) = udf.inner().downcast_ref::<HigherOrder>() {
        return encode(Encoded::<(), _>::HigherOrder(function));
    }
    match udf.inner().downcast_ref::<KernelUdf>() {
        Some(kernel) => encode(Encoded::<_>::Ferro(&kernel.spec)),
        None => built_in_scalar(udf.name()).and_then(|_| encode(Encoded::<()>::DataFusion)),
    }
}

pub fn decode_udf(name: &str, bytes: &[u8]) -> Result<Arc<ScalarUDF>> {
    match decode(bytes)? {
        Encoded::Ferro(spec) => Ok(Arc::new(KernelUdf::new(spec)?.into())),
        Encoded::Series(series) => Ok(Arc::new(series.udf(0))),
        Encoded::HigherOrder(function) => Ok(Arc::new(function.into())),
        Encoded::DataFusion => built_in_scalar(name),
    }
}

pub fn encode_udaf(udaf: &AggregateUDF) -> Result<Vec<u8>> {
    match udaf.inner().downcast_ref::<Aggregate>() {
        Some(aggregate) => encode(Encoded::<_>::Ferro(aggregate)),
        None => built_in_aggregate(udaf.name()).and_then(|_| encode(Encoded::<()>::DataFusion)),
    }
}

pub fn decode_udaf(name: &str, bytes: &[u8]) -> Result<Arc<AggregateUDF>> {
    match decode::<Aggregate>(bytes)? {
        Encoded::Ferro(aggregate) => Ok(Arc::new(aggregate.into())),
        _ => built_in_aggregate(name),
    }
}

fn built_in_scalar(name: &str) -> Result<Arc<ScalarUDF>> {
    SCALARS.iter().find(|udf| udf.name() == name).cloned().ok_or_else(|| unknown(name))
}

fn built_in_aggregate(name: &str) -> Result<Arc<AggregateUDF>> {
    AGGREGATES.iter().find(|udaf| udaf.name() == name).cloned().ok_or_else(|| unknown(name))
}

fn unknown(name: &str) -> SparkError {
    SparkError::internal(format!("The plan has a function named {name}, which is neither Ferro's nor DataFusion's."))
}

fn encode(encoded: Encoded<impl Serialize, impl Serialize>) -> Result<Vec<u8>> {
    serde_json::to_vec(&encoded).map_err(SparkError::internal)
}

fn decode<Spec: DeserializeOwned>(bytes: &[u8]) -> Result<Encoded<Spec, HigherOrder>> {
    serde_json::from_slice(bytes).map_err(SparkError::internal)
}
