//! The Kubernetes resource types, and the YAML generated from them.
//!
//! The group, version, field names and states are those of kubeflow's Spark operator, so that manifests and tools
//! written for it keep working. Every one of its fields is declared, including those that Ferro refuses: the API server
//! would otherwise prune them, and the operator could not tell the user.

mod application;
mod connect;
mod definitions;
mod executors;
mod options;
mod role;
mod rules;
mod scheduled;
mod status;
mod yaml;

pub use application::*;
pub use connect::*;
pub use definitions::{definitions, missing_fields};
pub use executors::*;
pub use options::*;
pub use role::*;
pub use scheduled::*;
pub use status::*;
pub use yaml::{definition_files, parse_yaml};
