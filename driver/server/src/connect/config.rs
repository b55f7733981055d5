//! `Config`: reads and changes a session's settings.

use ferro_conf::settings;
use ferro_functions::{ErrorKind, Result, SparkError};

use ferro_sql::proto::KeyValue;
use ferro_sql::proto::config_request::Operation;
use ferro_sql::proto::config_request::operation::OpType;

use super::error::required;
use crate::Session;

pub(super) fn apply(session: &Session, operation: Option<Operation>) -> Result<Vec<KeyValue>> {
    let conf = session.sql.conf();
    let pair = |key: &str, value: Option<&str>| KeyValue { key: key.to_owned(), value: value.map(str::to_owned) };
    Ok(match required(operation.and_then(|operation| operation.op_type), "operation")? {
        OpType::Set(set) => {
            let whole = |KeyValue { key, value }| Ok((key.clone(), required(value, &format!("value for {key}"))?));
            session.set_conf(set.pairs.into_iter().map(whole).collect::<Result<_>>()?)?;
            Vec::new()
        }
        OpType::Unset(unset) => {
            unset.keys.iter().for_each(|key| session.sql.unset_conf(key));
            Vec::new()
        }
        OpType::Get(get) => {
            let found = |key: &String| Ok(pair(key, Some(conf.effective(key).ok_or_else(|| not_found(key))?)));
            get.keys.iter().map(found).collect::<Result<_>>()?
        }
        OpType::GetOption(get) => get.keys.iter().map(|key| pair(key, conf.effective(key))).collect(),
        OpType::GetWithDefault(get) => get
            .pairs
            .iter()
            .map(|given| pair(&given.key, conf.explicit(&given.key).or(given.value.as_deref())))
            .collect(),
        OpType::GetAll(get) => {
            let prefix = get.prefix.unwrap_or_default();
            conf.iter().filter_map(|(key, value)| Some(pair(key.strip_prefix(&prefix)?, Some(value)))).collect()
        }
        OpType::IsModifiable(asked) => {
            let modifiable = |key: &str| key.starts_with("spark.sql.") && settings::find(key).is_some();
            asked.keys.iter().map(|key| pair(key, Some(&modifiable(key).to_string()))).collect()
        }
    })
}

fn not_found(key: &str) -> SparkError {
    let message = format!("The SQL config \"{key}\" cannot be found. Please verify that the config exists.");
    SparkError::new(ErrorKind::NoSuchElement, "SQL_CONF_NOT_FOUND", message)
}
