//! CSV, JSON and text files.

use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion::error::Result;
use ferro_functions::StructField;
use ferro_functions::formats::{Lines, Options, Transcoder, csv};

use super::compression::{Codec, Compressor};
use super::{Encoder, Encoders, invalid_option};

/// Few enough that their text stays in the processor's cache until it is written.
const ROWS_AT_ONCE: usize = 1024;
const BYTES_AT_ONCE: usize = 128 << 10;

struct Layout<L> {
    lines: L,
    columns: Vec<StructField>,
    line_end: String,
}

struct TextFile<L> {
    layout: Arc<Layout<L>>,
    text: String,
    transcoder: Transcoder,
    compressor: Compressor,
}

pub(super) fn csv_encoders(lines: csv::Writer, columns: &[StructField], options: &Options) -> Result<Encoders> {
    let extension = options.get("extension").unwrap_or("csv");
    if extension.is_empty() || !extension.chars().all(|c| c.is_alphanumeric() || "._-".contains(c)) {
        return Err(invalid_option("extension", "made of letters and digits").into());
    }
    if options.get("lineSep").is_some_and(|separator| separator.chars().count() > 2) {
        return Err(invalid_option("lineSep", "one or two characters").into());
    }
    encoders(lines, extension, columns, options)
}

pub(super) fn encoders(
    lines: impl Lines + 'static,
    extension: &str,
    columns: &[StructField],
    options: &Options,
) -> Result<Encoders> {
    let codec = Codec::named(options.get("compression").or(options.get("codec")).unwrap_or("none"))?;
    let transcoder = Transcoder::new(options.get("encoding").or(options.get("charset")).unwrap_or("UTF-8"))?;
    let line_end = options.get("lineSep").unwrap_or("\n").to_owned();
    if line_end.is_empty() {
        return Err(invalid_option("lineSep", "some characters").into());
    }
    let layout = Arc::new(Layout { lines, columns: columns.to_vec(), line_end });
    Ok(Encoders {
        extension: format!(".{extension}{}", codec.extension()),
        open: Box::new(move |sink| {
            let mut text = String::new();
            layout.lines.header(&layout.columns, &layout.line_end, &mut text);
            let compressor = codec.compress(sink)?;
            Ok(Box::new(TextFile { layout: layout.clone(), text, transcoder: transcoder.clone(), compressor }))
        }),
    })
}

impl<L: Lines> Encoder for TextFile<L> {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let rows = batch.num_rows();
        for start in (0..rows.max(1)).step_by(ROWS_AT_ONCE) {
            let Layout { lines, columns, line_end } = &*self.layout;
            lines.rows(&batch.slice(start, ROWS_AT_ONCE.min(rows - start)), columns, line_end, &mut self.text)?;
            if self.text.len() >= BYTES_AT_ONCE {
                self.flush()?;
            }
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        self.compressor.write_all(self.transcoder.encode(&self.text).as_deref().unwrap_or(self.text.as_bytes()))?;
        self.text.clear();
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.flush()?;
        Ok(self.compressor.finish()?)
    }
}
