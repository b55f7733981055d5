//! The name of a partition's folder, such as `day=2024-01-02`.

use std::fmt::Write;

pub const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

/// `column=value`, as Hive and Spark escape it. An empty string counts as null.
pub fn partition_folder(column: &str, value: Option<&str>) -> String {
    let mut name = String::new();
    escape(column, &mut name);
    name.push('=');
    escape(value.filter(|value| !value.is_empty()).unwrap_or(NULL_PARTITION), &mut name);
    name
}

fn escape(text: &str, out: &mut String) {
    for c in text.chars() {
        if c.is_ascii_control() || "\"#%'*/:=?\\{[]^".contains(c) {
            _ = write!(out, "%{:02X}", u32::from(c));
        } else {
            out.push(c);
        }
    }
}

/// The column and the value that a folder's name holds.
pub fn partition_of(name: &str) -> Option<(String, Option<String>)> {
    let (column, raw) = name.split_once('=')?;
    Some((unescape(column), (raw != NULL_PARTITION).then(|| unescape(raw))))
}

/// `%` and two hexadecimal digits stand for that character, not for a byte.
fn unescape(text: &str) -> String {
    let mut parts = text.split('%');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |mut text, part| {
        let digits = part.get(..2).filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
        let code = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
        text.push(code.map_or('%', char::from));
        text + &part[code.map_or(0, |_| 2)..]
    })
}
