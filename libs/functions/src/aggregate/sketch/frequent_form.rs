//! The bytes of a sketch of frequent items, as Spark has them: DataSketches' format, then the number of nulls.

use datasketches::codec::{BytesReader, BytesWriter};
use datasketches::error::{Error, ErrorKind};

use super::failure;
use crate::{Result, SparkType};

const FAMILY: u8 = 10;
const EMPTY: u8 = 5;

#[derive(Default)]
pub(super) struct Counts {
    /// Each item as Arrow stores it, a boolean as one byte, with the least that its count can be.
    pub items: Vec<(Vec<u8>, u64)>,
    /// How much higher any count may be.
    pub doubt: u64,
    pub total: u64,
    pub nulls: u64,
}

/// How the items of a type are written.
#[derive(Clone, Copy)]
enum Layout {
    Bits,
    /// A byte that names a Java class, if there is one, and so many of the value's bytes.
    Fixed(Option<u8>, usize),
    /// A length, and as few bytes as hold the number, most significant first.
    BigNumber,
    Text,
}

fn layout(item: &SparkType) -> Layout {
    use SparkType::*;
    match item {
        Boolean => Layout::Bits,
        Byte => Layout::Fixed(Some(2), 1),
        Short => Layout::Fixed(Some(3), 2),
        Float => Layout::Fixed(Some(6), 4),
        Int | Date | Decimal { precision: ..=9, .. } => Layout::Fixed(Some(9), 4),
        Decimal { precision: 19.., .. } => Layout::BigNumber,
        String => Layout::Text,
        _ => Layout::Fixed(None, 8),
    }
}

/// A little-endian number, with its sign carried on to `width` bytes.
fn widened(mut number: Vec<u8>, width: usize) -> Vec<u8> {
    number.resize(width, if number.last() >= Some(&0x80) { u8::MAX } else { 0 });
    number
}

impl Counts {
    /// `bits` are the logs of the most slots that the sketch's table may have, and of those that it has.
    pub fn write(&self, item: &SparkType, bits: [u8; 2]) -> Vec<u8> {
        let mut writer = BytesWriter::new();
        let (header_words, flags) = if self.items.is_empty() { (1, EMPTY) } else { (4, 0) };
        writer.write_slice(&[header_words, 1, FAMILY, bits[0], bits[1], flags, 0, 0]);
        if !self.items.is_empty() {
            let header = [self.items.len() as u64, self.total, self.doubt];
            header.into_iter().chain(self.items.iter().map(|item| item.1)).for_each(|word| writer.write_u64_le(word));
            self.write_items(layout(item), &mut writer);
        }
        writer.write_u64_be(self.nulls);
        writer.into_bytes()
    }

    fn write_items(&self, layout: Layout, writer: &mut BytesWriter) {
        let items = self.items.iter().map(|(item, _)| item);
        let mut with_length = |bytes: &[u8]| {
            writer.write_u32_le(bytes.len() as u32);
            writer.write_slice(bytes);
        };
        match layout {
            Layout::Text => items.for_each(|text| with_length(text)),
            Layout::BigNumber => items.for_each(|number| {
                let is_enough = |&length: &usize| widened(number[..length].to_vec(), number.len()) == *number;
                let length = (1..number.len()).find(is_enough).unwrap_or(number.len());
                with_length(&Vec::from_iter(number[..length].iter().rev().copied()));
            }),
            Layout::Bits => writer.write_u8(items.take(8).zip(0..).map(|(bit, at)| bit[0] << at).sum()),
            Layout::Fixed(class, width) => items.for_each(|number| {
                writer.write_slice(class.as_slice());
                writer.write_slice(&number[..width]);
            }),
        }
    }

    pub fn read(bytes: &[u8], item: &SparkType) -> Result<Self> {
        let invalid = |_| failure("", format!("This is not a sketch of frequent items of the type {}.", item.sql()));
        Self::parse(&mut BytesReader::new(bytes), item).map_err(invalid)
    }

    fn parse(reader: &mut BytesReader, item: &SparkType) -> Result<Self, Error> {
        let mut counts = Self::default();
        let &[_, _, FAMILY, _, _, flags, _, _] = reader.read_slice(8)? else {
            return Err(Error::new(ErrorKind::InvalidData, "family"));
        };
        if flags & EMPTY == 0 {
            let length = reader.read_u64_le()?;
            (counts.total, counts.doubt) = (reader.read_u64_le()?, reader.read_u64_le()?);
            let numbers: Vec<_> = (0..length).map(|_| reader.read_u64_le()).collect::<Result<_, _>>()?;
            let (width, mut bits) = (item.to_arrow().primitive_width().unwrap_or(0), None);
            for (number, at) in numbers.into_iter().zip(0_u32..) {
                let value = match layout(item) {
                    Layout::Bits => {
                        bits = Some(bits.map_or_else(|| reader.read_u8(), Ok)?);
                        vec![bits.and_then(|bits| bits.checked_shr(at)).unwrap_or(0) & 1]
                    }
                    Layout::Fixed(class, length) => {
                        reader.read_slice(class.as_slice().len())?;
                        widened(reader.read_slice(length)?.to_vec(), width)
                    }
                    Layout::BigNumber => widened(sized(reader)?.iter().rev().copied().collect(), width),
                    Layout::Text => String::from_utf8_lossy(sized(reader)?).as_bytes().to_vec(),
                };
                counts.items.push((value, number));
            }
        }
        counts.nulls = reader.read_u64_be()?;
        Ok(counts)
    }
}

fn sized<'a>(reader: &mut BytesReader<'a>) -> Result<&'a [u8], Error> {
    let length = reader.read_u32_le()?;
    reader.read_slice(length as usize)
}
