//! `percentile_approx`: Greenwald and Khanna's summary of quantiles, which keeps a few values and bounds on their ranks.

use arrow::array::{ArrayRef, BinaryArray};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Sketcher, from_words, words};
use crate::aggregate::numbers::to_doubles;
use crate::aggregate::percentile::Shares;
use crate::{Result, SparkType};

/// Values join the summary so many at a time. The answers depend on it, so it is Spark's number.
const BUFFERED: usize = 50_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Quantiles {
    pub(in crate::aggregate) shares: Shares,
    pub(in crate::aggregate) accuracy: i64,
    pub(in crate::aggregate) input: SparkType,
}

impl Quantiles {
    /// The error in a rank, as a share of the count.
    fn error(&self) -> f64 {
        1.0 / self.accuracy as f64
    }
}

#[derive(Clone, Copy)]
struct Sample {
    value: f64,
    /// How far its lowest possible rank is past that of the sample before.
    gap: u64,
    /// How much higher its rank may be.
    doubt: u64,
}

#[derive(Default)]
pub(super) struct Samples {
    samples: Vec<Sample>,
    /// How many values the samples stand for.
    count: u64,
    buffer: Vec<f64>,
}

/// The most that a sample's gap and doubt may come to.
fn allowance(error: f64, count: u64) -> f64 {
    2.0 * error * count as f64
}

impl Samples {
    fn flush(&mut self, error: f64) {
        self.buffer.sort_unstable_by(f64::total_cmp);
        let merged = Vec::with_capacity(self.samples.len() + self.buffer.len());
        let mut old = std::mem::replace(&mut self.samples, merged).into_iter().peekable();
        for (value, later) in self.buffer.iter().copied().zip((0..self.buffer.len()).rev()) {
            self.samples.extend(old.peeking_take_while(|sample| sample.value <= value));
            self.count += 1;
            let is_extreme = self.samples.is_empty() || later == 0 && old.peek().is_none();
            self.samples.push(Sample {
                value,
                gap: 1,
                doubt: if is_extreme { 0 } else { allowance(error, self.count) as u64 },
            });
        }
        self.samples.extend(old);
        self.buffer.clear();
    }

    /// From the largest down, each sample takes in those below it while it may. The least is never taken in.
    fn compress(&mut self, error: f64) {
        let [least, middle @ .., largest] = self.samples.as_slice() else { return };
        let (allowance, mut kept, mut taker) = (allowance(error, self.count), Vec::new(), *largest);
        for &sample in middle.iter().rev() {
            if ((sample.gap + taker.gap + taker.doubt) as f64) < allowance {
                taker.gap += sample.gap;
            } else {
                kept.push(std::mem::replace(&mut taker, sample));
            }
        }
        kept.push(taker);
        // Spark loses the least value where NaN comes next.
        kept.extend(Some(*least).filter(|least| least.value <= taker.value));
        kept.reverse();
        self.samples = kept;
    }

    fn settle(&mut self, error: f64) {
        if !self.buffer.is_empty() {
            self.flush(error);
            self.compress(error);
        }
    }

    /// A sample that falls among the other summary's gains that one's doubt.
    fn merge(&mut self, others: &[Sample], other_count: u64, error: f64) {
        let doubts = [allowance(error, other_count) as u64, allowance(error, self.count) as u64];
        let own = std::mem::take(&mut self.samples);
        let (sides, mut taken) = ([own.as_slice(), others], [0, 0]);
        while let (Some(left), Some(right)) = (own.get(taken[0]), others.get(taken[1])) {
            let side = if left.value < right.value { 0 } else { 1 };
            let (sample, is_among) = (sides[side][taken[side]], taken[1 - side] > 0);
            self.samples.push(Sample { doubt: sample.doubt + if is_among { doubts[side] } else { 0 }, ..sample });
            taken[side] += 1;
        }
        self.samples.extend(own[taken[0]..].iter().chain(&others[taken[1]..]));
        self.count += other_count;
        if !own.is_empty() && !others.is_empty() {
            self.compress(error);
        }
    }

    /// The first value whose rank is surely within half the widest sample of the one asked for.
    fn quantile(&self, share: f64, error: f64) -> Option<f64> {
        let (first, last) = (self.samples.first()?, self.samples.last()?);
        if share <= error || share >= 1.0 - error {
            return Some(if share <= error { first.value } else { last.value });
        }
        let slack = self.samples.iter().map(|sample| sample.gap + sample.doubt).max()? / 2;
        let (rank, mut lowest) = ((share * self.count as f64).ceil() as u64, 0);
        let found = self.samples.iter().find(|sample| {
            lowest += sample.gap;
            lowest + sample.doubt <= rank + slack && rank <= lowest + slack
        });
        Some(found.unwrap_or(last).value)
    }
}

impl Sketcher for Quantiles {
    type State = Samples;

    fn adder(&self, input: &ArrayRef) -> Result<impl FnMut(&mut Samples, usize) -> Result<()>> {
        let (numbers, error) = (to_doubles(input, &self.input)?, self.error());
        Ok(move |state: &mut Samples, row: usize| {
            state.buffer.push(numbers[row]);
            if state.buffer.len() >= BUFFERED {
                state.settle(error);
            }
            Ok(())
        })
    }

    fn save(&self, state: &mut Samples) -> Result<Vec<u8>> {
        state.settle(self.error());
        let samples = state.samples.iter().flat_map(|sample| [sample.value.to_bits(), sample.gap, sample.doubt]);
        Ok(from_words([state.count].into_iter().chain(samples)))
    }

    fn merge(&self, state: &mut Samples, saved: &[u8]) -> Result<()> {
        let mut words = words(saved);
        let count = words.next().unwrap_or(0);
        let others = words.tuples().map(|(value, gap, doubt)| Sample { value: f64::from_bits(value), gap, doubt });
        state.merge(&others.collect_vec(), count, self.error());
        Ok(())
    }

    fn size(state: &Samples) -> usize {
        state.samples.capacity() * size_of::<Sample>() + state.buffer.capacity() * size_of::<f64>()
    }

    fn answer(&self, state: &mut Samples) -> Result<Vec<u8>> {
        let error = self.error();
        state.settle(error);
        Ok(from_words(self.shares.iter().filter_map(|share| state.quantile(share, error)).map(f64::to_bits)))
    }

    fn column(&self, answers: &BinaryArray) -> Result<ArrayRef> {
        let results = answers.iter().flatten().flat_map(words).map(f64::from_bits).collect();
        let lengths = answers.iter().flatten().map(|answer| words(answer).count()).collect();
        self.shares.column(results, lengths, &self.input)
    }
}
