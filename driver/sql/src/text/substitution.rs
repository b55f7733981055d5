//! `${name}`, which stands for a setting's value anywhere in a statement, even in a string.

use ferro_conf::Conf;
use ferro_conf::settings::sql::SUBSTITUTE_VARIABLES;
use ferro_functions::Result;

use crate::limits::TEXT_BYTES;
use crate::settings::shown;

const PREFIXES: [&str; 4] = ["spark:", "sparkconf:", "hivevar:", "hiveconf:"];

/// A setting that is not set gives no text. The driver's environment is not a client's to read, so `${env:name}` stays.
pub fn substitute(text: &str, conf: &Conf) -> Result<String> {
    let (mut result, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("${")
        && let Some((reference, after_reference)) = after.split_once('}')
        && conf.get(&SUBSTITUTE_VARIABLES)
    {
        let name = PREFIXES.iter().find_map(|prefix| reference.strip_prefix(prefix)).unwrap_or(reference);
        let is_name = !name.is_empty() && !name.contains(|c: char| c == ':' || c.is_whitespace());
        result += before;
        result += if is_name { shown(name, conf.explicit(name).unwrap_or_default()) } else { "${" };
        rest = if is_name { after_reference } else { after };
        TEXT_BYTES.check(result.len())?;
    }
    Ok(result + rest)
}
