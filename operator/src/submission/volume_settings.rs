//! Turns `spark.kubernetes.ROLE.volumes.TYPE.NAME.*` into volumes and mounts of that role's pods.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{Role, Template};

/// The settings of one volume, by what follows its name in the key.
type Options<'a> = BTreeMap<&'a str, &'a str>;

/// Returns the keys that it has used.
pub fn turn_into_volumes(
    settings: &BTreeMap<String, String>,
    templates: &mut [Template; 2],
) -> Result<BTreeSet<String>, String> {
    let mut used = BTreeSet::new();
    for role in Role::BOTH {
        let prefix = format!("spark.kubernetes.{}.volumes.", role.name());
        let mut volumes = BTreeMap::<_, Options>::new();
        for (key, value) in settings {
            let parts = key.strip_prefix(&prefix).map(|rest| Vec::from_iter(rest.splitn(3, '.')));
            if let Some(&[kind, name, option]) = parts.as_deref() {
                volumes.entry((kind, name)).or_default().insert(option, value);
                used.insert(key.clone());
            }
        }
        for ((kind, name), mut options) in volumes {
            let mistake = |what: String| format!("spec.sparkConf[{prefix}{kind}.{name}.*]: {what}.");
            let (volume, mount) = describe(kind, name, &mut options).map_err(mistake)?;
            if let Some(option) = options.keys().next() {
                return Err(mistake(format!("Ferro does not support {option}")));
            }
            let Template { main, pod, .. } = &mut templates[role as usize];
            let malformed = |error: serde_json::Error| mistake(error.to_string());
            main.volume_mounts.get_or_insert_default().push(serde_json::from_value(mount).map_err(malformed)?);
            pod.volumes.get_or_insert_default().push(serde_json::from_value(volume).map_err(malformed)?);
        }
    }
    Ok(used)
}

/// The volume and its mount. Takes the options that it understands.
fn describe(kind: &str, name: &str, options: &mut Options) -> Result<(Value, Value), String> {
    let mut take = |option: &str| options.remove(option);
    let need = |value: Option<&str>, option: &str| value.map(str::to_owned).ok_or(format!("{option} is missing"));
    let is_true = |value: Option<&str>| value.is_some_and(|value| value.trim().eq_ignore_ascii_case("true"));

    let mount = json!({
        "name": name, "mountPath": need(take("mount.path"), "mount.path")?, "readOnly": is_true(take("mount.readOnly")),
        "subPath": take("mount.subPath"), "subPathExpr": take("mount.subPathExpr"),
    });
    let mut volume = match kind {
        "emptyDir" => json!({kind: {"medium": take("options.medium"), "sizeLimit": take("options.sizeLimit")}}),
        "hostPath" => {
            json!({kind: {"path": need(take("options.path"), "options.path")?, "type": take("options.type")}})
        }
        "nfs" => json!({kind: {
            "path": need(take("options.path"), "options.path")?,
            "server": need(take("options.server"), "options.server")?,
            "readOnly": is_true(take("options.readOnly")),
        }}),
        "persistentVolumeClaim" => match &*need(take("options.claimName"), "options.claimName")? {
            // A claim that comes and goes with the pod.
            "OnDemand" => json!({"ephemeral": {"volumeClaimTemplate": {"spec": {
                "accessModes": ["ReadWriteOnce"],
                "storageClassName": take("options.storageClass"),
                "resources": {"requests": {"storage": need(take("options.sizeLimit"), "options.sizeLimit")?}},
            }}}}),
            claim => json!({kind: {"claimName": claim, "readOnly": is_true(take("options.readOnly"))}}),
        },
        _ => return Err(format!("Ferro does not support the type {kind}")),
    };
    volume["name"] = json!(name);
    Ok((volume, mount))
}
