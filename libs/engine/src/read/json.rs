//! JSON files.

use datafusion::error::Result;
use ferro_functions::formats::json::Reader;
use futures::{StreamExt, TryStreamExt};
use itertools::Itertools;

use super::failure::refused;
use super::lines::Lines;
use super::plain::in_batches;
use super::{Framing, Input, as_batch};
use crate::run::Batches;
use crate::source::Reading;

pub(super) fn read(input: Input, reading: &Reading, wanted: &[usize]) -> Result<Batches> {
    let (reader, path) = (Reader::new(&reading.options, reading.zone)?, input.path().clone());
    let fields = wanted.iter().map(|&column| reading.data[column].clone()).collect_vec();
    let convert = move |lines: Lines| {
        let mut first = 0;
        in_batches(&lines.records(), fields.len(), |records| {
            let miscoded = lines.miscoded.iter().filter_map(|index| index.checked_sub(first)).collect_vec();
            first += records.len();
            as_batch(reader.rows(records, &miscoded, &fields).map_err(|error| refused(&path, error))?)
        })
    };
    Ok(Framing::of(reading)?.lines(&input, input.listed.bytes.clone())?.map_ok(convert).try_flatten().boxed())
}
