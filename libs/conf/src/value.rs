//! The types of settings, and how Spark spells them.

use std::num::{NonZeroU32, NonZeroUsize};
use std::time::Duration;

/// A type that a setting can have.
pub trait Value: Sized {
    /// On failure, says what was expected, such as "a whole number".
    fn parse(text: &str) -> Result<Self, String>;
}

macro_rules! from_str {
    ($($type:ty => $expected:literal,)*) => {$(
        impl Value for $type {
            fn parse(text: &str) -> Result<Self, String> {
                text.trim().to_ascii_lowercase().parse().map_err(|_| $expected.to_owned())
            }
        }
    )*};
}

from_str! {
    bool => "true or false",
    f64 => "a number",
    i64 => "a whole number",
    u16 => "a whole number from 0 to 65535",
    u32 => "a whole number, 0 or more",
    usize => "a whole number, 0 or more",
    NonZeroU32 => "a whole number, 1 or more",
    NonZeroUsize => "a whole number, 1 or more",
}

impl Value for String {
    fn parse(text: &str) -> Result<Self, String> {
        Ok(text.to_owned())
    }
}

impl<T: Value> Value for Option<T> {
    fn parse(text: &str) -> Result<Self, String> {
        if text.is_empty() { Ok(None) } else { T::parse(text).map(Some) }
    }
}

/// A size in bytes. A bare number is bytes; a negative size, which Spark uses for "off", reads as 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByteSize(pub u64);

/// A process's memory in bytes. A bare number is MiB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory(pub u64);

/// A duration where a bare number is seconds. For a plain [`Duration`] it is milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seconds(pub Duration);

impl Value for ByteSize {
    fn parse(text: &str) -> Result<Self, String> {
        match text.trim().strip_prefix('-') {
            Some(magnitude) => bytes(magnitude, 1).map(|_| Self(0)),
            None => bytes(text, 1).map(Self),
        }
    }
}

impl Value for Memory {
    fn parse(text: &str) -> Result<Self, String> {
        bytes(text, 1 << 20).map(Self)
    }
}

impl Value for Duration {
    fn parse(text: &str) -> Result<Self, String> {
        duration(text, 1_000)
    }
}

impl Value for Seconds {
    fn parse(text: &str) -> Result<Self, String> {
        duration(text, 1_000_000).map(Self)
    }
}

fn bytes(text: &str, bare: u64) -> Result<u64, String> {
    let unit = |suffix: &str| match suffix {
        "" => Some(bare),
        "b" => Some(1),
        "k" | "kb" | "ki" | "kib" => Some(1 << 10),
        "m" | "mb" | "mi" | "mib" => Some(1 << 20),
        "g" | "gb" | "gi" | "gib" => Some(1 << 30),
        "t" | "tb" | "ti" | "tib" => Some(1 << 40),
        "p" | "pb" | "pi" | "pib" => Some(1 << 50),
        _ => None,
    };
    scaled(text, unit).ok_or_else(|| "a size such as 512m or 2g".to_owned())
}

fn duration(text: &str, bare_micros: u64) -> Result<Duration, String> {
    let unit = |suffix: &str| match suffix {
        "" => Some(bare_micros),
        "us" => Some(1),
        "ms" => Some(1_000),
        "s" => Some(1_000_000),
        "m" | "min" => Some(60_000_000),
        "h" => Some(3_600_000_000),
        "d" => Some(86_400_000_000),
        _ => None,
    };
    scaled(text, unit).map(Duration::from_micros).ok_or_else(|| "a duration such as 500ms or 30s".to_owned())
}

/// A whole number times the unit that follows it.
fn scaled(text: &str, unit: impl Fn(&str) -> Option<u64>) -> Option<u64> {
    let text = text.trim().to_ascii_lowercase();
    let (number, suffix) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    number.parse::<u64>().ok()?.checked_mul(unit(suffix)?)
}
