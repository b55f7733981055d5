//! The words in dates, in American English as Spark always has them.

use super::Field;

#[rustfmt::skip]
pub(crate) const MONTH_NAMES: [&str; 12] = [
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November",
    "December",
];
pub(crate) const DAY_NAMES: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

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
