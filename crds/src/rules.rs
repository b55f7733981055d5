//! What the API server checks, so that `kubectl apply` rejects a mistake on the spot.

use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

/// Spark's syntax, or Kubernetes' with its fractions.
pub const MEMORY: &str = r"^([0-9]+([kKmMgGtTpP][iI]?)?[bB]?|[0-9]*\.[0-9]+([KMGTP]i|[MGTP]))$";
pub const QUANTITY: &str = r"^([0-9]+\.?[0-9]*|\.[0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][+-]?[0-9]+)?$";
pub const DECIMAL: &str = r"^([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$";

pub fn spark_conf() -> Value {
    rule("!('spark.master' in self)", "spark.master is the operator's to set")
}

pub fn executor_bounds() -> Value {
    let holds = "!has(self.enabled) || !self.enabled || !has(self.minExecutors) || !has(self.maxExecutors) \
                 || self.minExecutors <= self.maxExecutors";
    rule(holds, "minExecutors may not be above maxExecutors")
}

/// The name becomes a label's value.
pub fn short_name() -> Value {
    rule("self.metadata.name.size() <= 63", "metadata.name may have at most 63 characters")
}

/// The name, with "-server", becomes a service's.
pub fn server_name() -> Value {
    rule(
        "self.metadata.name.matches('^[a-z][-a-z0-9]{0,55}$')",
        "metadata.name must start with a letter, and have no dots and at most 56 characters",
    )
}

pub fn any_object(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "object", "nullable": true, "x-kubernetes-preserve-unknown-fields": true})
}

fn rule(holds: &str, message: &str) -> Value {
    json!([{"rule": holds, "message": message}])
}
