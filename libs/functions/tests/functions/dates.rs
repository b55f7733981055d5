use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Date32Array, TimestampMicrosecondArray};
use arrow::datatypes::Int32Type;
use chrono::{DateTime, Datelike, NaiveDate};
use ferro_functions::{Context, SparkType, Zone};
use rand::Rng;

use crate::support::*;

#[test]
fn date_fields_agree_with_chrono() {
    let mut rng = rng();
    let days: Vec<i32> = (-800..800).chain((0..3000).map(|_| rng.random_range(-90_000_000..90_000_000))).collect();
    let input = [Arc::new(Date32Array::from(days.clone())) as ArrayRef];
    type Field = fn(NaiveDate) -> i32;
    let fields: [(&str, Field); 6] = [
        ("year", |date| date.year()),
        ("month", |date| date.month() as i32),
        ("day", |date| date.day() as i32),
        ("dayofyear", |date| date.ordinal() as i32),
        ("dayofweek", |date| date.weekday().number_from_sunday() as i32),
        ("weekofyear", |date| date.iso_week().week() as i32),
    ];
    for (name, field) in fields {
        let actual = evaluate(&call(name, [column("a", SparkType::Date)], &ANSI), &input).unwrap();
        let expected: Vec<_> = days.iter().map(|&days| field(NaiveDate::from_epoch_days(days).unwrap())).collect();
        assert_eq!(actual.as_primitive::<Int32Type>().values()[..], expected, "{name}");
    }
}

#[test]
fn timestamps_print_on_the_clocks_of_the_session_zone() {
    let mut rng = rng();
    let seconds: Vec<i64> = (0..1000).map(|_| rng.random_range(-3_000_000_000..4_000_000_000)).collect();
    let instants = TimestampMicrosecondArray::from_iter_values(seconds.iter().map(|second| second * 1_000_000));
    let input = [Arc::new(instants.with_timezone("UTC")) as ArrayRef];
    for region in [chrono_tz::America::New_York, chrono_tz::Australia::Lord_Howe, chrono_tz::Asia::Kathmandu] {
        let context = Context { time_zone: region.name().parse().unwrap(), ..ANSI };
        let actual = evaluate(&cast(column("a", SparkType::Timestamp), &SparkType::String, &context), &input).unwrap();
        let print =
            |&second| DateTime::from_timestamp(second, 0).unwrap().with_timezone(&region).naive_local().to_string();
        assert_eq!(texts(&actual), seconds.iter().map(print).collect::<Vec<_>>());
    }
}

#[test]
fn zones_are_read_in_all_of_sparks_spellings() {
    let spellings =
        [("Z", "UTC"), ("GMT+8", "+08:00"), ("-0330", "-03:30"), ("+1:2:3", "+01:02:03"), ("JST", "Asia/Tokyo")];
    for (given, canonical) in spellings {
        assert_eq!(given.parse::<Zone>().unwrap().to_string(), canonical);
    }
    for given in ["", "Mars/Olympus", "+19:00", "+1:60", "+é", "+"] {
        assert_eq!(given.parse::<Zone>().unwrap_err().condition, "INVALID_TIMEZONE");
    }
}
