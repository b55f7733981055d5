//! Hadoop's `core-site.xml`, of which Ferro takes the settings for S3.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::properties::{Unreadable, default_file, folder_in, read_bytes, unreadable};
use crate::text;

const NAME: &str = "core-site.xml";

/// In Spark's folder of settings, or else in `$HADOOP_CONF_DIR`, as on Spark's class path.
pub fn find() -> Option<PathBuf> {
    let in_hadoops_folder = || Some(folder_in("HADOOP_CONF_DIR")?.join(NAME));
    default_file(NAME).or_else(in_hadoops_folder).filter(|path| path.exists())
}

/// As `spark.hadoop.*` settings.
pub fn read_file(path: &Path) -> Result<Vec<(String, String)>, Unreadable> {
    let xml = text::decode(&read_bytes(path)?).map_err(|error| error.to_string());
    xml.and_then(|xml| parse(&xml)).map_err(|cause| unreadable(&path.display().to_string(), cause))
}

pub fn parse(xml: &str) -> Result<Vec<(String, String)>, String> {
    let document = text::parse_xml(xml)?;
    if !document.root_element().has_tag_name("configuration") {
        return Err("its top element is not <configuration>".to_owned());
    }
    if document.descendants().any(|node| node.has_tag_name("include")) {
        return Err("Ferro does not support <xi:include> yet".to_owned());
    }
    let mut properties = BTreeMap::new();
    for property in document.descendants().filter(|node| node.has_tag_name("property")) {
        let field =
            |name: &str| text::child_text(property, name).or_else(|| Some(property.attribute(name)?.to_owned()));
        if let Some((name, value)) = field("name").zip(field("value")) {
            properties.insert(name.trim().to_owned(), value.trim().to_owned());
        }
    }
    let look_up = |name: &str| match name.strip_prefix("env.") {
        Some(variable) => {
            let (variable, default) =
                variable.split_once(":-").map_or((variable, None), |(name, text)| (name, Some(text)));
            std::env::var(variable).ok().filter(|value| !value.is_empty()).or(default.map(str::to_owned))
        }
        None => properties.get(name).cloned(),
    };
    let is_used = |(name, value): &(&String, &String)| {
        !value.is_empty() && (name.starts_with("fs.s3a.") || *name == "fs.defaultFS")
    };
    let setting = |(name, value): (&String, &String)| (format!("spark.hadoop.{name}"), text::expand(value, look_up));
    Ok(properties.iter().filter(is_used).map(setting).collect())
}
