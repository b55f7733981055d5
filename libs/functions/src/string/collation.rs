//! Collations, of which every string has the default one: it compares by its bytes.

use crate::table::param::TEXT;
use crate::table::{Function, custom};
use crate::{Result, SparkError};

const DEFAULT: &str = "SYSTEM.BUILTIN.UTF8_BINARY";

pub(super) fn functions() -> Vec<Function> {
    vec![
        custom("collation", 1..=1, |call| call.take([TEXT]).map(|_| DEFAULT.into())),
        custom("collate", 2..=2, |call| {
            let [text, name] = call.take([TEXT, TEXT])?;
            call.present_constant(&name, "collationName")?;
            require_default_collation(&name.constant_string()?.unwrap_or_default()).map(|()| text)
        }),
    ]
}

pub fn require_default_collation(name: &str) -> Result<()> {
    match name.to_ascii_uppercase().as_str() {
        "UTF8_BINARY" | DEFAULT => Ok(()),
        _ => Err(SparkError::unsupported(format!("the collation {name}"))),
    }
}
