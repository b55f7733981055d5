//! The generated definitions. With `FERRO_REGENERATE=1`, the first test writes the files instead of comparing them.

use std::path::Path;
use std::{env, fs};

use ferro_crds::{
    ScheduledSparkApplication, SparkApplication, SparkApplicationStatus, SparkConnect, definition_files, definitions,
    missing_fields,
};
use serde_json::{Value, json};

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const FIELDS: &str = "/spec/versions/0/schema/openAPIV3Schema/properties";

#[test]
fn the_committed_definitions_are_what_the_types_generate() {
    for (name, generated) in definition_files().unwrap() {
        for folder in ["crds", "charts/ferro/crds"] {
            let path = Path::new(REPOSITORY).join(folder).join(&name);
            if env::var_os("FERRO_REGENERATE").is_some() {
                fs::write(&path, &generated).unwrap();
            }
            assert!(
                fs::read_to_string(&path).unwrap() == generated,
                "{} is stale: run `make generate`",
                path.display()
            );
        }
    }
}

#[test]
fn each_definition_fits_in_the_annotation_of_a_client_side_apply() {
    assert!(definitions().iter().all(|definition| definition.to_string().len() < 262_144));
}

#[test]
fn the_only_defaults_are_the_mode_and_the_restart_policy() {
    let [application, scheduled, connect] = definitions();
    let count = |definition: &Value| definition.to_string().matches("\"default\":").count();
    assert_eq!([count(&application), count(&scheduled), count(&connect)], [3, 3, 0]);
    let spec = &application.pointer(FIELDS).unwrap()["spec"]["properties"];
    assert_eq!(spec["mode"]["default"], "cluster");
}

#[test]
fn an_installed_definition_may_have_more_fields_but_not_fewer() {
    let [wanted, _, other_version] = definitions();
    let mut installed = wanted.clone();
    let status = &mut installed.pointer_mut(FIELDS).unwrap()["status"]["properties"];
    status["newer"] = json!({"type": "string"});
    status["conditions"]["items"]["properties"].as_object_mut().unwrap().remove("reason");
    assert_eq!(missing_fields(&wanted, &installed), [".status.conditions.reason"]);
    assert!(missing_fields(&wanted, &other_version).contains(&".spec".to_owned()));
}

#[test]
fn the_example_manifests_are_valid_and_name_programs_that_exist() {
    let examples: Vec<_> = fs::read_dir(Path::new(REPOSITORY).join("examples/manifests")).unwrap().collect();
    assert!(!examples.is_empty());
    for example in examples {
        let manifest: Value = serde_yaml::from_str(&fs::read_to_string(example.unwrap().path()).unwrap()).unwrap();
        let spec = match manifest["kind"].as_str().unwrap() {
            "SparkApplication" => serde_json::from_value::<SparkApplication>(manifest).unwrap().spec,
            "SparkConnect" => {
                serde_json::from_value::<SparkConnect>(manifest).unwrap();
                continue;
            }
            _ => serde_json::from_value::<ScheduledSparkApplication>(manifest).unwrap().spec.template,
        };
        let file = spec.main_application_file.replace("local:///opt/ferro", REPOSITORY);
        assert!(Path::new(&file).is_file(), "{file} is missing");
    }
}

#[test]
fn a_status_always_has_the_parts_that_other_tools_index() {
    let status = serde_json::to_value(SparkApplicationStatus::default()).unwrap();
    assert_eq!(status["applicationState"], json!({"state": ""}));
    assert_eq!(status["driverInfo"], json!({}));
}
