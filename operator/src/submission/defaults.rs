//! The `spark-defaults.conf` of an application's `sparkConfigMap`.

use std::collections::BTreeMap;

use ferro_conf::properties;

pub const FILE: &str = "spark-defaults.conf";

/// The settings that the operator acts on. The driver reads the others itself, so passwords stay out of the status.
const FOR_OPERATOR: [&str; 18] = [
    "app.name",
    "archives",
    "driver.cores",
    "driver.memory",
    "driver.port",
    "dynamicAllocation.",
    "executor.",
    "executorEnv.",
    "ferro.kubernetes.",
    "ferro.metrics.port",
    "files",
    "jars",
    "kubernetes.",
    "local.dir",
    "memory.offHeap.",
    "submit.pyFiles",
    "ui.enabled",
    "ui.port",
];
const MAX_BYTES: usize = 32 << 10;

pub fn for_operator(text: &str) -> Result<BTreeMap<String, String>, String> {
    let wanted = |key: &str| {
        key.strip_prefix("spark.").is_some_and(|rest| FOR_OPERATOR.iter().any(|start| rest.starts_with(start)))
            && !key.ends_with("JavaOptions")
    };
    let all =
        properties::parse(text.as_bytes(), &format!("{FILE} in spec.sparkConfigMap")).map_err(|it| it.to_string())?;
    let settings = BTreeMap::from_iter(all.into_iter().filter(|(key, _)| wanted(key)));
    if settings.iter().map(|(key, value)| key.len() + value.len()).sum::<usize>() > MAX_BYTES {
        return Err(format!("{FILE} in spec.sparkConfigMap has over {MAX_BYTES} bytes of settings for pods."));
    }
    Ok(settings)
}
