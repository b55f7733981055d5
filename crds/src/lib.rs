//! The Kubernetes resource types, and the YAML generated from them.
