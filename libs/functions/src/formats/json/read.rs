//! JSON text to columns of given types.

use arrow::array::{StringViewArray, StructArray};
use itertools::Itertools;

use super::convert::{Converter, Outcome};
use super::members::Members;
use super::{Syntax, Tape, Token};
use crate::formats::scalars::Scalars;
use crate::formats::{Charset, Layout, Options, Records};
use crate::{Result, SparkType, StructField, Zone};

pub struct Reader {
    options: Options,
    syntax: Syntax,
    scalars: Scalars,
}

impl Reader {
    pub fn new(options: &Options, zone: Zone) -> Result<Self> {
        Ok(Self { options: options.clone(), syntax: Syntax::new(options)?, scalars: Scalars::new(options, zone)? })
    }

    /// One value for each text. A blank text gives null.
    pub fn read(&self, texts: &StringViewArray, schema: &SparkType) -> Result<Records> {
        let mut tape = Tape::default();
        let present = texts.iter().map(|text| text.filter(|text| !self.syntax.is_blank(text))).collect_vec();
        let sound = present.iter().map(|&text| self.syntax.scan(text?, &mut tape)).collect_vec();
        let roots = sound.iter().zip(&present);
        let roots = roots
            .map(|(root, &text)| root.or_else(|| self.syntax.salvage(text?, schema, false, &mut tape)))
            .collect_vec();
        let converter = Converter { tape: &tape, scalars: &self.scalars, is_verbatim: false };
        let malformed = |outcomes: Vec<Outcome>| {
            let is_sound = |row: usize| sound[row].is_some_and(|at| tape.token(at) != Token::Null);
            (0..roots.len())
                .map(|row| present[row].is_some() && !(is_sound(row) && outcomes[row] == Outcome::Sound))
                .collect()
        };
        if let SparkType::Struct(fields) = schema {
            let layout = Layout::new(fields, &self.options)?;
            let (columns, outcomes) = converter.fields(&roots, &layout.parsed())?;
            let nulls = present.iter().map(Option::is_some).collect();
            return layout.assemble(columns, texts, malformed(outcomes), Some(nulls));
        }
        let (values, outcomes) = converter.convert(&roots, schema, true)?;
        Ok(Records { values, malformed: malformed(outcomes) })
    }

    /// The rows that a file's records give: one for an object, and one for each object in an array.
    ///
    /// `miscoded` lists, in order, the records whose bytes were not text.
    pub fn rows(&self, records: &[&str], miscoded: &[usize], fields: &[StructField]) -> Result<StructArray> {
        let layout = Layout::new(fields, &self.options)?;
        let (parsed, mut tape) = (layout.parsed(), Tape::default());
        let schema = SparkType::Struct(parsed.iter().copied().cloned().collect());
        // Spark parses the bytes themselves unless it is given their encoding.
        let is_verbatim = Charset::of(&self.options)?.is_none();
        let mut members = Members::new(&parsed, records.len());
        let (mut sources, mut outcomes) = (Vec::with_capacity(records.len()), Vec::with_capacity(records.len()));
        for (index, record) in records.iter().enumerate() {
            let text = miscoded.binary_search(&index).is_err().then(|| without_mark(record));
            let (rows, outcome) = match text.and_then(|text| self.objects(text, &mut tape, &mut members)) {
                Some(rows) => (rows, Outcome::Sound),
                None => {
                    match text.and_then(|text| self.syntax.salvage(text, &schema, is_verbatim, &mut tape)) {
                        Some(object) => members.push(&tape, object),
                        None => members.push_empty(),
                    }
                    (1, Outcome::Lost)
                }
            };
            sources.resize(sources.len() + rows, index);
            outcomes.resize(sources.len(), outcome);
        }
        let converter = Converter { tape: &tape, scalars: &self.scalars, is_verbatim };
        let columns = converter.columns(&members.places, &parsed, &mut outcomes)?;
        let mut is_malformed = vec![false; records.len()];
        sources.iter().zip(outcomes).for_each(|(&record, outcome)| is_malformed[record] |= outcome != Outcome::Sound);
        let malformed = sources.iter().map(|&record| is_malformed[record]).collect_vec();
        layout.rows(columns, &malformed, |row| records[sources[row]], self.options.mode())
    }

    /// Adds the rows of a record that is sound JSON, and counts them.
    #[inline]
    fn objects<'a>(&self, text: &'a str, tape: &mut Tape<'a>, members: &mut Members<'a>) -> Option<usize> {
        if self.syntax.scan_object(text, tape, members) {
            return Some(1);
        }
        if self.syntax.is_blank(text) {
            return Some(0);
        }
        let root = self.syntax.scan(text, tape).filter(|&root| matches!(tape.token(root), Token::Array { .. }))?;
        let are_objects = tape.children(root).all(|child| matches!(tape.token(child), Token::Object { .. }));
        are_objects.then(|| tape.children(root).map(|object| members.push(tape, object)).fold(0, |rows, ()| rows + 1))
    }
}

/// Each record of a file may start with a byte order mark.
#[inline]
pub(super) fn without_mark(record: &str) -> &str {
    record.strip_prefix('\u{feff}').unwrap_or(record)
}
