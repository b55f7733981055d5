//! Misspelt keys, bad values, and settings that change nothing.

use ferro_conf::{Conf, ConfError, ignored, settings};

#[test]
fn one_of_ferros_keys_that_lacks_any_character_is_refused_with_the_right_key() {
    let keys = Vec::from_iter(settings::all().map(|entry| entry.key).filter(|key| key.starts_with("spark.ferro.")));
    assert!(keys.len() > 10);
    for known in keys {
        for position in ("spark.ferro.".len()..known.len()).step_by(3) {
            let key = format!("{}{}", &known[..position], &known[position + 1..]);
            assert_eq!(Conf::default().set(&key, "1"), Err(ConfError::Unknown { key, nearest: known }));
        }
    }
}

#[test]
fn a_wrong_case_or_a_needless_prefix_is_seen_through() {
    for (key, nearest) in [
        ("spark.Ferro.Metrics.Port", "spark.ferro.metrics.port"),
        ("spark.ferro.sql.shuffle.partitions", "spark.sql.shuffle.partitions"),
    ] {
        assert_eq!(Conf::default().set(key, "1"), Err(ConfError::Unknown { key: key.to_owned(), nearest }));
    }
    assert!(Conf::default().set(format!("spark.ferro.{}", "é".repeat(1 << 20)), "1").is_err());
}

#[test]
fn a_value_outside_its_range_is_refused_with_the_range() {
    for (key, good, bad, expected) in [
        ("spark.sql.mapKeyDedupPolicy", " last_win", "LASTWIN", "one of EXCEPTION, LAST_WIN"),
        ("spark.sql.sources.partitionOverwriteMode", "dynamic", "dinamic", "one of STATIC, DYNAMIC"),
        ("spark.memory.fraction", "1", "60", "a number above 0 and up to 1, such as 0.6"),
        ("spark.memory.fraction", "0.01", "NaN", "a number above 0 and up to 1, such as 0.6"),
    ] {
        assert_eq!(Conf::default().set(key, good), Ok(()));
        assert!(Conf::default().set(key, bad).unwrap_err().to_string().ends_with(&format!("It should be {expected}.")));
    }
}

#[test]
fn what_is_ignored_depends_on_the_master() {
    let conf = Conf::from_pairs([
        ("my.own", "1"),
        ("spark.blacklist.enabled", "true"),
        ("spark.driver.memory", "2g"),
        ("spark.executorEnv.A", "1"),
        ("spark.kubernetes.driver.label.team", "a"),
        ("spark.serializer", "kryo"),
        ("spark.sql.retainGroupColumns", "false"),
        ("spark.sql.shufle.partitions", "4"),
    ])
    .unwrap();
    let always = "spark.serializer, spark.sql.shufle.partitions (did you mean spark.sql.shuffle.partitions?)";
    let locally = "spark.driver.memory (only for Kubernetes), spark.kubernetes.driver.label.team (only for Kubernetes)";
    assert_eq!(ignored(&conf, true).unwrap(), format!("Ferro ignores these settings: {always}"));
    assert_eq!(ignored(&conf, false).unwrap(), format!("Ferro ignores these settings: {locally}, {always}"));
    assert_eq!(ignored(&Conf::default(), false), None);
}
