//! Settings: their spellings, their defaults, and the page that lists them.

mod mistakes;
mod mutations;
mod properties;
mod scheduling;

use std::collections::HashSet;
use std::time::Duration;

use ferro_conf::settings::{self, application};
use ferro_conf::{ByteSize, Conf, Memory, Seconds, Value, settings_page};

#[test]
fn every_default_is_a_valid_value_and_every_key_is_declared_once() {
    let mut keys = HashSet::new();
    for entry in settings::all() {
        assert_eq!(Conf::default().set(entry.key, entry.default), Ok(()));
        assert!(keys.insert(entry.key), "{} is declared twice", entry.key);
    }
}

#[test]
fn the_settings_page_is_up_to_date() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/settings.md");
    if std::env::var_os("FERRO_REGENERATE").is_some() {
        std::fs::write(path, settings_page()).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == settings_page(), "run `make generate`");
}

#[test]
fn sizes_and_durations_are_spelled_as_in_spark() {
    assert_eq!(ByteSize::parse("10485760"), Ok(ByteSize(10 << 20)));
    assert_eq!(ByteSize::parse(" 10MB "), Ok(ByteSize(10 << 20)));
    assert_eq!(ByteSize::parse("-1"), Ok(ByteSize(0)));
    assert_eq!(Memory::parse("512"), Ok(Memory(512 << 20)));
    assert_eq!(Memory::parse("2Gi"), Ok(Memory(2 << 30)));
    assert_eq!(Duration::parse("250"), Ok(Duration::from_millis(250)));
    assert_eq!(Seconds::parse("250"), Ok(Seconds(Duration::from_secs(250))));
    assert_eq!(Seconds::parse("2min"), Ok(Seconds(Duration::from_secs(120))));
    for wrong in ["", "g", "1.5g", "-1g", "1 g", "1x", "99999999p"] {
        assert!(Memory::parse(wrong).is_err(), "{wrong}");
    }
}

#[test]
fn a_bad_value_is_refused_by_name_and_changes_nothing() {
    let mut conf = Conf::from_pairs([("spark.executor.cores", "4"), ("my.own", "anything")]).unwrap();
    assert_eq!(
        conf.set("spark.executor.cores", "0").unwrap_err().to_string(),
        "The value '0' in the config \"spark.executor.cores\" is invalid. It should be a whole number, 1 or more."
    );
    assert_eq!(conf.get(&application::EXECUTOR_CORES).get(), 4);
}
