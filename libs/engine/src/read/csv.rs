//! CSV files.

use std::ops::Range;
use std::sync::Arc;

use datafusion::error::Result;
use ferro_functions::formats::Charset;
use ferro_functions::formats::csv::Reader;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};

use super::failure::refused;
use super::lines::Lines;
use super::plain::in_batches;
use super::{Framing, Input, as_batch};
use crate::run::Batches;
use crate::source::Reading;

/// The records of part of a file, without blank lines and comments.
pub(super) struct Records {
    pub reader: Reader,
    source: Source,
}

enum Source {
    Lines(BoxStream<'static, Result<Lines>>),
    /// For cells that may hold line breaks. `text` is the start of a record that has not ended.
    Text {
        blocks: BoxStream<'static, Result<Vec<u8>>>,
        charset: Charset,
        text: String,
        line_break: Option<String>,
    },
}

impl Records {
    pub fn new(input: &Input, range: Range<u64>, reading: &Reading) -> Result<Self> {
        let (reader, framing) = (Reader::new(&reading.options, reading.zone)?, Framing::of(reading)?);
        let source = if framing.spans_lines {
            let (blocks, charset) =
                (framing.blocks(input, range)?.fuse().boxed(), framing.charset.unwrap_or(Charset::Utf8));
            Source::Text { blocks, charset, text: String::new(), line_break: None }
        } else {
            let is_record = reader.line_test()?;
            let only_records = move |mut lines: Lines| {
                lines.spans.retain(|span| is_record(&lines.text[span.clone()]));
                lines
            };
            Source::Lines(framing.lines(input, range)?.map_ok(only_records).boxed())
        };
        Ok(Self { reader, source })
    }

    /// At least one record, unless there are no more.
    pub async fn next(&mut self) -> Result<Option<Lines>> {
        loop {
            match self.next_block().await? {
                Some(lines) if lines.spans.is_empty() => {}
                other => return Ok(other),
            }
        }
    }

    async fn next_block(&mut self) -> Result<Option<Lines>> {
        let (blocks, charset, text, line_break) = match &mut self.source {
            Source::Lines(lines) => return lines.try_next().await,
            Source::Text { blocks, charset, text, line_break } => (blocks, *charset, text, line_break),
        };
        // Doubling keeps a quote that is never closed from being searched over and over.
        let (enough, mut is_last) = (text.len() * 2, false);
        while text.len() <= enough && !is_last {
            match blocks.try_next().await? {
                Some(block) => charset.decode_lossy(&block, text),
                None => is_last = true,
            }
        }
        if text.is_empty() {
            return Ok(None);
        }
        let line_break = line_break.get_or_insert_with(|| self.reader.adopt_line_break(text));
        let (spans, length) = self.reader.records(text, line_break, is_last)?;
        let rest = text.split_off(length);
        Ok(Some(Lines { text: std::mem::replace(text, rest), spans, miscoded: Vec::new() }))
    }
}

/// The file's first record, if it starts before `end`.
pub(crate) async fn first_record(input: &Input, end: u64, reading: &Reading) -> Result<Option<(String, Reader)>> {
    let mut records = Records::new(input, 0..end, reading)?;
    let first = records.next().await?.and_then(|lines| Some(lines.text[lines.spans.first()?.clone()].to_owned()));
    Ok(first.map(|first| (first, records.reader)))
}

pub(super) fn read(input: Input, reading: Arc<Reading>, wanted: Vec<usize>) -> Result<Batches> {
    let open = async move {
        let range = input.listed.bytes.clone();
        // Blank lines or comments may put the header in a later range than the first.
        let has_header = reading.options.flag("header", false)?
            && (range.start == 0 || first_record(&input, range.start, &reading).await?.is_none());
        let records = Records::new(&input, range, &reading)?;
        let rows = Rows { records, has_header, input, reading, wanted };
        Result::<_>::Ok(stream::try_unfold(rows, Rows::next).try_flatten())
    };
    Ok(stream::once(open).try_flatten().boxed())
}

struct Rows {
    records: Records,
    /// Whether the next record is the header.
    has_header: bool,
    input: Input,
    reading: Arc<Reading>,
    wanted: Vec<usize>,
}

impl Rows {
    async fn next(mut self) -> Result<Option<(Batches, Self)>> {
        let Some(lines) = self.records.next().await? else { return Ok(None) };
        let (reader, fields, records) = (&self.records.reader, &self.reading.data, lines.records());
        let refuse = |error| refused(self.input.path(), error);
        let (header, records) = records.split_at(usize::from(std::mem::take(&mut self.has_header)));
        header.iter().try_for_each(|header| reader.check_header(header, fields)).map_err(refuse)?;
        let convert = |records: &[&str]| as_batch(reader.rows(records, fields, &self.wanted).map_err(refuse)?);
        let batches = in_batches(records, self.wanted.len(), convert);
        Ok(Some((batches, self)))
    }
}
