//! The records of a file as text.

use std::ops::Range;

use datafusion::error::Result;
use ferro_functions::formats::Charset;
use ferro_functions::{ErrorKind, SparkError};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};

use super::blocks::{Terminator, blocks};
use super::{Codec, Input};
use crate::source::{Format, Reading};

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// How the options of CSV, JSON or text say that a file is cut into records.
#[derive(Clone)]
pub(crate) struct Framing {
    pub(super) terminator: Terminator,
    /// Without one, JSON's is told from each record.
    pub(super) charset: Option<Charset>,
    /// Whether a record may hold terminators.
    pub(super) spans_lines: bool,
}

/// Some records, in one text.
#[derive(Default)]
pub(super) struct Lines {
    pub text: String,
    pub spans: Vec<Range<usize>>,
    /// Those that should have been UTF-8 and were not.
    pub miscoded: Vec<usize>,
}

impl Lines {
    pub fn records(&self) -> Vec<&str> {
        self.spans.iter().map(|span| &self.text[span.clone()]).collect()
    }
}

impl Framing {
    pub fn of(Reading { format, options, .. }: &Reading) -> Result<Self, SparkError> {
        let illegal = |message: &str| Err(SparkError::plain(ErrorKind::IllegalArgument, message));
        let spans_lines = options.flag(if *format == Format::Text { "wholetext" } else { "multiLine" }, false)?;
        let named = if *format == Format::Text { None } else { Charset::of(options)? };
        let charset = named.or((*format != Format::Json).then_some(Charset::Utf8));
        let terminator = match (format, options.get("lineSep"), named.unwrap_or(Charset::Utf8)) {
            (_, Some(""), _) => return illegal("'lineSep' cannot be an empty string."),
            (Format::Csv, Some(mark), _) if mark.chars().count() > 2 => {
                return illegal("'lineSep' can contain only 1 character.");
            }
            (_, _, charset) if spans_lines && (*format != Format::Csv || charset.is_wide()) => Terminator::Nothing,
            (Format::Json, _, Charset::Utf16 | Charset::Utf32) => {
                return illegal("JSON in an encoding with a byte order mark needs the option multiLine.");
            }
            (Format::Json, None, charset) if charset != Charset::Utf8 => {
                return illegal("The lineSep option must be specified for JSON in an encoding other than UTF-8.");
            }
            (_, Some(mark), charset) => match charset.encode(mark) {
                Some(mark) => Terminator::Bytes(mark),
                None => return illegal("'lineSep' has a character that the encoding lacks."),
            },
            (_, None, _) => Terminator::Line,
        };
        Ok(Self { terminator, charset, spans_lines })
    }

    pub fn can_split(&self) -> bool {
        !self.spans_lines && self.terminator.can_split()
    }

    /// Blocks of the records that start in `range`. Only a file that is one record keeps its byte order mark.
    pub(super) fn blocks(&self, input: &Input, range: Range<u64>) -> Result<BoxStream<'static, Result<Vec<u8>>>> {
        let mut may_have_mark = range.start == 0 && !matches!(self.terminator, Terminator::Nothing);
        let without_mark = move |mut block: Vec<u8>| {
            if std::mem::take(&mut may_have_mark) && block.starts_with(BYTE_ORDER_MARK) {
                block.drain(..BYTE_ORDER_MARK.len());
            }
            block
        };
        Ok(blocks(input, range, self.terminator.clone(), Codec::of(input.path()))?.map_ok(without_mark).boxed())
    }

    pub(super) fn lines(self, input: &Input, range: Range<u64>) -> Result<BoxStream<'static, Result<Lines>>> {
        Ok(self.blocks(input, range)?.map_ok(move |block| self.decode(block)).boxed())
    }

    fn decode(&self, block: Vec<u8>) -> Lines {
        let spans = self.terminator.records(&block);
        let is_utf8 = self.charset.map_or_else(|| memchr::memchr(0, &block).is_none(), |named| named == Charset::Utf8);
        let block =
            match if is_utf8 { String::from_utf8(block).map_err(|error| error.into_bytes()) } else { Err(block) } {
                Ok(text) => return Lines { text, spans, miscoded: Vec::new() },
                Err(block) => block,
            };
        let mut lines = Lines::default();
        for (index, record) in spans.into_iter().map(|span| &block[span]).enumerate() {
            let (charset, start) = (self.charset.unwrap_or_else(|| Charset::of_json(record)), lines.text.len());
            charset.decode_lossy(record, &mut lines.text);
            lines.spans.push(start..lines.text.len());
            if self.charset.is_none() && charset == Charset::Utf8 && str::from_utf8(record).is_err() {
                lines.miscoded.push(index);
            }
        }
        lines
    }
}
