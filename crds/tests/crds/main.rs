//! The generated definition. With `FERRO_REGENERATE=1`, the first test writes the files instead of comparing them.

use std::path::Path;
use std::{env, fs};

use ferro_crds::{SparkApplication, SparkApplicationStatus, definition_yaml};
use serde_json::{Value, json};

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

#[test]
fn the_committed_definitions_are_what_the_types_generate() {
    let generated = definition_yaml().unwrap();
    for folder in ["crds", "charts/ferro/crds"] {
        let path = Path::new(REPOSITORY).join(folder).join("sparkapplications.yaml");
        if env::var_os("FERRO_REGENERATE").is_some() {
            fs::write(&path, &generated).unwrap();
        }
        assert!(fs::read_to_string(&path).unwrap() == generated, "{} is stale: run `make generate`", path.display());
    }
}

#[test]
fn the_definition_fits_in_the_annotation_of_a_client_side_apply() {
    let definition: Value = serde_yaml::from_str(&definition_yaml().unwrap()).unwrap();
    assert!(definition.to_string().len() < 262_144);
}

#[test]
fn the_example_manifests_are_applications() {
    let examples: Vec<_> = fs::read_dir(Path::new(REPOSITORY).join("examples/manifests")).unwrap().collect();
    assert!(!examples.is_empty());
    for example in examples {
        let text = fs::read_to_string(example.unwrap().path()).unwrap();
        let application: SparkApplication = serde_yaml::from_str(&text).unwrap();
        let file = application.spec.main_application_file.replace("local:///opt/ferro", REPOSITORY);
        assert!(Path::new(&file).is_file(), "{file} is missing");
    }
}

#[test]
fn a_status_always_has_the_parts_that_other_tools_index() {
    let status = serde_json::to_value(SparkApplicationStatus::default()).unwrap();
    assert_eq!(status["applicationState"], json!({"state": ""}));
    assert_eq!(status["driverInfo"], json!({}));
}
