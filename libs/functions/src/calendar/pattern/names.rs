//! The words in dates, in American English as Spark always has them.

use super::Field;

#[rustfmt::skip]
pub(crate) const MONTH_NAMES: [&str; 12] = [
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November",
    "December",
];
pub(crate) const DAY_NAMES: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// Short and full names of time zones, and the region that each is read as.
pub(super) const ZONE_NAMES: [(&str, &str, &str); 14] = [
    ("UTC", "Coordinated Universal Time", "UTC"),
    ("GMT", "Greenwich Mean Time", "UTC"),
    ("EST", "Eastern Standard Time", "America/New_York"),
    ("EDT", "Eastern Daylight Time", "America/New_York"),
    ("CST", "Central Standard Time", "America/Chicago"),
    ("CDT", "Central Daylight Time", "America/Chicago"),
    ("MST", "Mountain Standard Time", "America/Denver"),
    ("MDT", "Mountain Daylight Time", "America/Denver"),
    ("PST", "Pacific Standard Time", "America/Los_Angeles"),
    ("PDT", "Pacific Daylight Time", "America/Los_Angeles"),
    ("CET", "Central European Standard Time", "Europe/Paris"),
    ("CEST", "Central European Summer Time", "Europe/Paris"),
    ("JST", "Japan Standard Time", "Asia/Tokyo"),
    ("IST", "India Standard Time", "Asia/Kolkata"),
];

/// Each value of a field that has names, with its name.
pub(super) fn names(field: Field, full: bool) -> impl Iterator<Item = (i64, &'static str)> {
    let (first, names): (i64, &[&str]) = match field {
        Field::Era if full => (0, &["Before Christ", "Anno Domini"]),
        Field::Era => (0, &["BC", "AD"]),
        Field::Quarter if full => (1, &["1st quarter", "2nd quarter", "3rd quarter", "4th quarter"]),
        Field::Quarter => (1, &["Q1", "Q2", "Q3", "Q4"]),
        Field::Month => (1, &MONTH_NAMES),
        Field::Weekday => (0, &DAY_NAMES),
        _ => (0, &["AM", "PM"]),
    };
    (first..).zip(names.iter().map(move |&name| if full { name } else { name.get(..3).unwrap_or(name) }))
}
