//! Generates the definitions' YAML, and reads users'.

use std::error::Error;

use crate::definitions;

const HEADER: &str = "# Generated from the types in crds/src by `make generate`.\n";

/// The name and text of each file, as it is in `crds/` and in the chart.
pub fn definition_files() -> Result<Vec<(String, String)>, Box<dyn Error>> {
    let file = |definition: &serde_json::Value| {
        let plural = definition["spec"]["names"]["plural"].as_str().unwrap_or_default();
        Ok((format!("{plural}.yaml"), HEADER.to_owned() + &serde_yaml::to_string(definition)?))
    };
    definitions().iter().map(file).collect()
}

/// One document, such as a pod template.
pub fn parse_yaml(text: &str) -> Result<serde_json::Value, impl Error + Send + Sync + 'static> {
    serde_yaml::from_str(text.trim_start_matches('\u{feff}'))
}
