//! `histogram_numeric`: Ben-Haim and Tom-Tov's streaming histogram, which merges its two closest bins when it has too many.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryArray, Float64Array, StructArray};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Sketch, Sketcher, from_words, words};
use crate::aggregate::collector::lists;
use crate::aggregate::numbers::{from_doubles, to_doubles};
use crate::aggregate::percentile::take_measure;
use crate::aggregate::summary::null_if_empty;
use crate::random::{Bits, JavaRandom};
use crate::table::param::{INT, Param};
use crate::table::{Function, aggregate};
use crate::types::arrow_form::struct_fields;
use crate::{Result, SparkType, StructField};

/// With this, the choice among equal gaps is Spark's.
const SEED: i64 = 31_183;

pub(super) fn functions() -> Vec<Function> {
    vec![aggregate("histogram_numeric", 2..=2, |call| {
        let [value, bins] = call.take([Param::Any, INT])?;
        let value = take_measure(call, value)?;
        let most = call.constant_within(&bins, "nb", 2..=i32::MAX.into())? as usize;
        let histogram = Histogram { most, input: value.data_type.clone() };
        let result = SparkType::array(SparkType::Struct(histogram.fields()), true);
        Sketch::Histogram(histogram).apply(call, value, result)
    })]
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Histogram {
    most: usize,
    input: SparkType,
}

impl Histogram {
    fn fields(&self) -> Vec<StructField> {
        vec![StructField::new("x", self.input.clone(), true), StructField::new("y", SparkType::Double, true)]
    }
}

pub(super) struct Bins {
    /// The center and height of each, in order.
    bins: Vec<(f64, f64)>,
    ties: JavaRandom,
}

impl Default for Bins {
    fn default() -> Self {
        Self { bins: Vec::new(), ties: JavaRandom::new(SEED) }
    }
}

impl Bins {
    fn add(&mut self, number: f64) {
        match self.place_of(number) {
            place if self.bins.get(place).is_some_and(|&(center, _)| center == number) => self.bins[place].1 += 1.0,
            place => self.bins.insert(place, (number, 1.0)),
        }
    }

    /// A NaN is neither above nor below anything, so the search ends where it meets one.
    fn place_of(&self, number: f64) -> usize {
        let (mut low, mut high) = (0, self.bins.len());
        while low < high {
            let middle = low.midpoint(high);
            match self.bins[middle].0.partial_cmp(&number) {
                Some(Ordering::Less) => low = middle + 1,
                Some(Ordering::Greater) => high = middle,
                _ => return middle,
            }
        }
        low
    }

    fn trim(&mut self, most: usize) {
        while self.bins.len() > most {
            let closest = self.closest_pair();
            let ((a, a_height), (b, b_height)) = (self.bins[closest], self.bins.remove(closest + 1));
            let height = a_height + b_height;
            self.bins[closest] = (a * (a_height / height) + b / height * b_height, height);
        }
    }

    fn closest_pair(&mut self) -> usize {
        let (mut closest, mut least, mut equals) = (0, self.bins[1].0 - self.bins[0].0, 1.0);
        for place in 1..self.bins.len() - 1 {
            let gap = self.bins[place + 1].0 - self.bins[place].0;
            if gap < least {
                (closest, least, equals) = (place, gap, 1.0);
            } else if gap == least {
                equals += 1.0;
                if self.ties.next_double() <= 1.0 / equals {
                    closest = place;
                }
            }
        }
        closest
    }
}

fn read(saved: &[u8]) -> impl Iterator<Item = (f64, f64)> {
    words(saved).map(f64::from_bits).tuples()
}

impl Sketcher for Histogram {
    type State = Bins;

    fn adder(&self, input: &ArrayRef) -> Result<impl FnMut(&mut Bins, usize) -> Result<()>> {
        let numbers = to_doubles(input, &self.input)?;
        Ok(move |state: &mut Bins, row: usize| {
            state.add(numbers[row]);
            state.trim(self.most);
            Ok(())
        })
    }

    fn save(&self, state: &mut Bins) -> Result<Vec<u8>> {
        Ok(from_words(state.bins.iter().flat_map(|&(center, height)| [center, height]).map(f64::to_bits)))
    }

    fn merge(&self, state: &mut Bins, saved: &[u8]) -> Result<()> {
        let is_first = state.bins.is_empty();
        state.bins.extend(read(saved));
        if !is_first {
            state.bins.sort_by(|a, b| a.0.total_cmp(&b.0));
            state.trim(self.most);
        }
        Ok(())
    }

    fn size(state: &Bins) -> usize {
        state.bins.capacity() * size_of::<(f64, f64)>()
    }

    fn column(&self, answers: &BinaryArray) -> Result<ArrayRef> {
        let (centers, heights): (Vec<_>, Vec<_>) = answers.iter().flatten().flat_map(read).unzip();
        let columns = vec![from_doubles(centers.into(), &self.input)?, Arc::new(Float64Array::from(heights))];
        let bins = Arc::new(StructArray::try_new(struct_fields(&self.fields()), columns, None)?);
        Ok(null_if_empty(lists(answers.iter().flatten().map(|saved| read(saved).count()), bins)?))
    }
}
