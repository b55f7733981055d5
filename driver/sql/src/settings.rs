//! The settings that decide what a query means.

use ferro_conf::Conf;
use ferro_conf::settings::sql::{ANSI_ENABLED, MAP_KEY_DEDUP_POLICY, SESSION_TIME_ZONE};
use ferro_functions::{Context, ErrorKind, Result, SparkError, Zone};

/// Spark's settings that change answers, each with the one value, its default, that Ferro implements.
const FIXED: [(&str, &str); 19] = [
    ("spark.sql.ansi.doubleQuotedIdentifiers", "false"),
    ("spark.sql.ansi.relationPrecedence", "false"),
    ("spark.sql.caseSensitive", "false"),
    ("spark.sql.decimalOperations.allowPrecisionLoss", "true"),
    ("spark.sql.groupByAliases", "true"),
    ("spark.sql.groupByOrdinal", "true"),
    ("spark.sql.legacy.exponentLiteralAsDecimal.enabled", "false"),
    ("spark.sql.legacy.interval.enabled", "false"),
    ("spark.sql.legacy.parser.havingWithoutGroupByAsWhere", "false"),
    ("spark.sql.legacy.setopsPrecedence.enabled", "false"),
    ("spark.sql.orderByOrdinal", "true"),
    ("spark.sql.parser.escapedStringLiterals", "false"),
    ("spark.sql.parser.quotedRegexColumnNames", "false"),
    ("spark.sql.retainGroupColumns", "true"),
    ("spark.sql.sources.default", "parquet"),
    ("spark.sql.timeType.enabled", "false"),
    ("spark.sql.timestampType", "TIMESTAMP_LTZ"),
    ("spark.sql.variant.allowDuplicateKeys", "false"),
    ("spark.sql.variant.validateUnicodeInJsonParsing", "true"),
];

/// The context of a query that starts now.
pub fn context(conf: &Conf) -> Result<Context> {
    for (key, implemented) in FIXED {
        if let Some(value) = conf.explicit(key).filter(|value| !value.trim().eq_ignore_ascii_case(implemented)) {
            return Err(SparkError::unsupported(format_args!("the setting {key}={value}")));
        }
    }
    let time_zone = conf.get(&SESSION_TIME_ZONE).map_or(Ok(Zone::UTC), |zone| zone.parse())?;
    let last_key_wins = conf.get(&MAP_KEY_DEDUP_POLICY).trim().eq_ignore_ascii_case("LAST_WIN");
    Ok(Context { ansi: conf.get(&ANSI_ENABLED), time_zone, last_key_wins, now: chrono::Utc::now().timestamp_micros() })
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
