//! A `SparkApplication` as the API server holds it, which may be malformed.

use ferro_crds::{SparkApplication, SparkApplicationSpec, SparkApplicationStatus};
use kube::Resource;
use kube::api::ObjectMeta;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

/// Reading one never fails on its spec or status, so one bad object cannot break the list or watch that it is in.
#[derive(Clone, Debug, Deserialize, Resource)]
#[resource(inherit = SparkApplication)]
pub struct Application {
    pub metadata: ObjectMeta,
    pub spec: Option<Parsed<SparkApplicationSpec>>,
    pub status: Option<Parsed<SparkApplicationStatus>>,
}

/// A value, or why it could not be read.
#[derive(Clone, Debug)]
pub struct Parsed<T>(pub Result<T, String>);

impl<'de, T: DeserializeOwned> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = serde_json::Value::deserialize(deserializer)?;
        Ok(Self(serde_json::from_value(value).map_err(|error| error.to_string())))
    }
}

impl Application {
    pub fn spec(&self) -> Result<&SparkApplicationSpec, String> {
        let spec = self.spec.as_ref().ok_or("The application has no spec.")?;
        spec.0.as_ref().map_err(|error| format!("The spec is malformed: {error}."))
    }

    pub fn status(&self) -> Result<SparkApplicationStatus, String> {
        self.status.as_ref().map_or_else(|| Ok(SparkApplicationStatus::default()), |status| status.0.clone())
    }

    /// Ownership goes by UID, so the pods of a deleted application of the same name are not this one's.
    pub fn owns(&self, child: &ObjectMeta) -> bool {
        child.owner_references.iter().flatten().any(|owner| Some(&owner.uid) == self.metadata.uid.as_ref())
    }
}
