//! Names that Kubernetes accepts.

use md5::Md5;
use sha2::{Digest, Sha256};

/// The longest name of a service, and the longest value of a label.
pub const MAX_LABEL_LENGTH: usize = 63;

/// The first `digits` hex digits of a hash.
pub fn digest(text: &str, digits: usize) -> String {
    hex::encode(Sha256::digest(text)).chars().take(digits).collect()
}

/// Whether Kubernetes takes it as the name of a pod, a node or a ConfigMap.
pub fn is_object_name(name: &str) -> bool {
    let alphanumeric = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_part = |part: &str| {
        part.starts_with(alphanumeric)
            && part.ends_with(alphanumeric)
            && part.chars().all(|c| alphanumeric(c) || c == '-')
    };
    name.len() <= 253 && name.split('.').all(is_part)
}

/// Whether Kubernetes takes it as the name of a service or a volume.
pub fn is_dns_label(name: &str) -> bool {
    is_object_name(name)
        && name.len() <= MAX_LABEL_LENGTH
        && !name.contains('.')
        && name.starts_with(|c: char| c.is_ascii_lowercase())
}

pub fn is_label_value(value: &str) -> bool {
    value.len() <= MAX_LABEL_LENGTH && is_object_name(&value.to_ascii_lowercase().replace(['_', '.'], "-"))
}

/// `NAME-SUFFIX` if that is a DNS label. Otherwise the name is cut, and a hash keeps it distinct, as kubeflow's does.
pub fn dns_label(name: &str, suffix: &str) -> String {
    let whole = format!("{name}-{suffix}");
    if is_dns_label(&whole) {
        return whole;
    }
    let tail = format!("-{}-{suffix}", hex::encode(&Md5::digest(whole)[..4]));
    let start = if name.starts_with(|c: char| c.is_ascii_lowercase()) { "" } else { "spark-" };
    let stem = start.chars().chain(name.chars()).map(|c| if c == '.' { '-' } else { c });
    stem.take(MAX_LABEL_LENGTH.saturating_sub(tail.len())).collect::<String>() + &tail
}
