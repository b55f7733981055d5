//! The Kubernetes resource types, and the YAML generated from them.
//!
//! The group, version, field names and states are those of kubeflow's Spark operator, so that manifests and tools
//! written for it keep working. Every one of its fields is declared, including those that Ferro refuses: the API server
//! would otherwise prune them, and the operator could not tell the user.

mod application;
mod options;
mod role;
mod status;
mod yaml;

pub use application::*;
pub use options::*;
pub use role::*;
pub use status::*;
pub use yaml::definition_yaml;
