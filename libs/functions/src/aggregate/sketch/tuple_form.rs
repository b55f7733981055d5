//! The summaries that a tuple sketch keeps for its keys, and its bytes as Java has them.

use arrow::datatypes::ArrowNativeType;
use datasketches::codec::{BytesReader, BytesWriter, Value};
use datasketches::error::{Error, ErrorKind};
use datasketches::theta::CompactThetaSketch;
use datasketches::tuple::CompactTupleSketch;
use serde::{Deserialize, Serialize};

use super::invalid_buffer;
use super::theta::check_family;
use crate::{Result, SparkError, SparkType};

const FAMILY: u8 = 9;
/// The hash of the seed that all of Spark's sketches have.
const SEED_HASH: u16 = 0x93cc;
const EXACT: u64 = i64::MAX as u64;

pub(super) trait Number: Value + ArrowNativeType + From<u8> {
    const TYPE: SparkType;
    const LEAST: Self;
    const MOST: Self;
    fn plus(self, other: Self) -> Self;
}

impl Number for f64 {
    const TYPE: SparkType = SparkType::Double;
    const LEAST: Self = Self::NEG_INFINITY;
    const MOST: Self = Self::INFINITY;

    fn plus(self, other: Self) -> Self {
        self + other
    }
}

impl Number for i32 {
    const TYPE: SparkType = SparkType::Int;
    const LEAST: Self = Self::MIN;
    const MOST: Self = Self::MAX;

    fn plus(self, other: Self) -> Self {
        self.wrapping_add(other)
    }
}

/// How the numbers of one key are combined. Its place here is its byte in a sketch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Mode {
    Sum,
    Min,
    Max,
    AlwaysOne,
}

impl Mode {
    pub(super) const NAMED: [(&str, Self); 4] =
        [("sum", Self::Sum), ("min", Self::Min), ("max", Self::Max), ("alwaysone", Self::AlwaysOne)];

    pub(super) fn start<N: Number>(self) -> Summary<N> {
        let value = match self {
            Self::Sum => 0.into(),
            Self::Min => N::MOST,
            Self::Max => N::LEAST,
            Self::AlwaysOne => 1.into(),
        };
        Summary { value, mode: self }
    }

    pub(super) fn combiner<N: Number>(self) -> fn(&mut Summary<N>, &Summary<N>) {
        match self {
            Self::Sum => |own, other| own.restart(Self::Sum, other),
            Self::Min => |own, other| own.restart(Self::Min, other),
            Self::Max => |own, other| own.restart(Self::Max, other),
            Self::AlwaysOne => |own, other| own.restart(Self::AlwaysOne, other),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Summary<N> {
    pub value: N,
    mode: Mode,
}

impl<N: Number> Summary<N> {
    pub fn add(&mut self, number: N) {
        match self.mode {
            Mode::Sum => self.value = self.value.plus(number),
            Mode::Min if number < self.value => self.value = number,
            Mode::Max if number > self.value => self.value = number,
            _ => {}
        }
    }

    fn restart(&mut self, mode: Mode, other: &Self) {
        let own = std::mem::replace(self, mode.start());
        self.add(own.value);
        self.add(other.value);
    }
}

impl<N: Number> Value for Summary<N> {
    fn encode(&self, writer: &mut BytesWriter) {
        self.value.encode(writer);
        writer.write_u8(self.mode as u8);
    }

    fn decode(reader: &mut BytesReader<'_>) -> Result<Self, Error> {
        let (value, mode) = (N::decode(reader)?, Mode::NAMED.get(usize::from(reader.read_u8()?)));
        Ok(Self { value, mode: mode.ok_or_else(|| Error::new(ErrorKind::InvalidData, "unknown mode"))?.1 })
    }
}

pub(super) type Compact<N> = CompactTupleSketch<Summary<N>>;

pub(super) fn invalid(_: Error) -> SparkError {
    invalid_buffer("TUPLE")
}

pub(super) fn read<N: Number>(bytes: &[u8]) -> Result<Compact<N>> {
    check_family(bytes, FAMILY, "TUPLE")?;
    Compact::deserialize(bytes).map_err(invalid)
}

pub(super) fn write<N: Number>(sketch: &Compact<N>) -> Vec<u8> {
    write_entries(sketch.iter().map(|entry| (entry.hash(), *entry.summary())).collect(), sketch.theta64())
}

/// The keys of a theta sketch, each with the summary of no numbers.
pub(super) fn from_theta<N: Number>(sketch: &CompactThetaSketch, mode: Mode) -> Result<Compact<N>> {
    read(&write_entries::<N>(sketch.iter().map(|entry| (entry.hash(), mode.start())).collect(), sketch.theta64()))
}

/// The library's own bytes differ from Java's in their flags, and it cannot make a sketch from entries.
fn write_entries<N: Number>(entries: Vec<(u64, Summary<N>)>, theta: u64) -> Vec<u8> {
    let (header_words, flags) = match (entries.len(), theta) {
        (0, EXACT) => (1, 0x0e),
        (1, EXACT) => (1, 0x0a),
        (_, EXACT) => (2, 0x0a),
        _ => (3, 0x0a),
    };
    let mut writer = BytesWriter::new();
    writer.write_slice(&[header_words, 3, FAMILY, 1, 0, flags]);
    writer.write_u16_le(SEED_HASH);
    [entries.len() as u64, theta].into_iter().take(usize::from(header_words) - 1).for_each(|n| writer.write_u64_le(n));
    for (hash, summary) in entries {
        writer.write_u64_le(hash);
        summary.encode(&mut writer);
    }
    writer.into_bytes()
}

pub(super) fn empty() -> Vec<u8> {
    write_entries::<i32>(Vec::new(), EXACT)
}
