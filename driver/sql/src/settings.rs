//! The settings that decide what a query means.

use ferro_conf::settings::sql::{self, ANSI_ENABLED, MAP_KEY_DEDUP_POLICY, SESSION_TIME_ZONE};
use ferro_conf::{Conf, fixed};
use ferro_functions::{Context, ErrorKind, Result, SparkError, Zone};

/// The context of a query that starts now.
pub fn context(conf: &Conf) -> Result<Context> {
    fixed::QUERIES.check(conf).map_err(SparkError::unsupported)?;
    let time_zone = conf.get(&SESSION_TIME_ZONE).map_or(Ok(Zone::UTC), |zone| zone.parse())?;
    let last_key_wins = conf.get(&MAP_KEY_DEDUP_POLICY).trim().eq_ignore_ascii_case("LAST_WIN");
    Ok(Context {
        ansi: conf.get(&ANSI_ENABLED),
        time_zone,
        last_key_wins,
        legacy_patterns: conf.get(&sql::TIME_PARSER_POLICY).trim().eq_ignore_ascii_case("LEGACY"),
        allow_precision_loss: conf.get(&sql::ALLOW_PRECISION_LOSS),
        case_sensitive: conf.get(&sql::CASE_SENSITIVE),
        group_by_aliases: conf.get(&sql::GROUP_BY_ALIASES),
        group_by_ordinal: conf.get(&sql::GROUP_BY_ORDINAL),
        order_by_ordinal: conf.get(&sql::ORDER_BY_ORDINAL),
        now: chrono::Utc::now().timestamp_micros(),
    })
}

pub fn set(conf: &mut Conf, key: &str, value: &str) -> Result<()> {
    let invalid = |reason: &str, message| {
        SparkError::new(ErrorKind::IllegalArgument, format!("INVALID_CONF_VALUE.{reason}"), message)
    };
    if key == SESSION_TIME_ZONE.key() && value.parse::<Zone>().is_err() {
        return Err(invalid("TIME_ZONE", format!("The value '{value}' in the config \"{key}\" is no time zone.")));
    }
    conf.set(key, value).map_err(|error| invalid("TYPE_MISMATCH", error.to_string()))
}

/// Sets the time zone to this process's, unless it is set.
pub fn default_time_zone(conf: &mut Conf) {
    if conf.get(&SESSION_TIME_ZONE).is_none() {
        let zones = [std::env::var("TZ").ok(), iana_time_zone::get_timezone().ok(), Some("UTC".to_owned())];
        let _ = zones.iter().flatten().any(|zone| set(conf, SESSION_TIME_ZONE.key(), zone).is_ok());
    }
}

/// A value that looks like a credential is hidden, as Spark hides it.
pub fn shown<'a>(key: &str, value: &'a str) -> &'a str {
    if ferro_conf::is_secret(key, value) { ferro_conf::REDACTED } else { value }
}
