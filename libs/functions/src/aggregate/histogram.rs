//! `histogram_numeric`: Ben-Haim and Tom-Tov's streaming histogram, which merges its two closest bins when it has too many.

use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array, ListArray, StructArray};
use arrow::datatypes::DataType;
use datafusion::common::{Result, internal_err};

use super::collector::{lists, ranges};
use super::numbers::{from_doubles, to_doubles};
use super::summary::null_if_empty;
use crate::SparkType;

/// `bin` is the type of one bin.
pub(super) fn of(groups: &ListArray, most: usize, input: &SparkType, bin: &SparkType) -> Result<ArrayRef> {
    let DataType::Struct(fields) = bin.to_arrow() else { return internal_err!("a bin is a struct") };
    let (numbers, mut bins, mut lengths) = (to_doubles(groups.values(), input)?, Vec::new(), Vec::new());
    for rows in ranges(groups) {
        let own = histogram(&numbers[rows], most);
        lengths.push(own.len());
        bins.extend(own);
    }
    let (centers, heights): (Vec<_>, Vec<_>) = bins.into_iter().unzip();
    let columns = vec![from_doubles(centers.into(), input)?, Arc::new(Float64Array::from(heights))];
    Ok(null_if_empty(lists(lengths, Arc::new(StructArray::try_new(fields, columns, None)?))?))
}

/// The center and height of each bin.
fn histogram(numbers: &[f64], most: usize) -> Vec<(f64, f64)> {
    let (mut bins, mut ties) = (Vec::<(f64, f64)>::new(), TieBreaker::default());
    for &number in numbers {
        match bins.partition_point(|&(center, _)| center < number) {
            place if bins.get(place).is_some_and(|&(center, _)| center == number) => bins[place].1 += 1.0,
            place => bins.insert(place, (number, 1.0)),
        }
        if bins.len() > most {
            let closest = closest_pair(&bins, &mut ties);
            let ((a, a_height), (b, b_height)) = (bins[closest], bins.remove(closest + 1));
            let height = a_height + b_height;
            bins[closest] = (a * (a_height / height) + b / height * b_height, height);
        }
    }
    bins
}

fn closest_pair(bins: &[(f64, f64)], ties: &mut TieBreaker) -> usize {
    let (mut closest, mut least, mut equals) = (0, bins[1].0 - bins[0].0, 1.0);
    for place in 1..bins.len() - 1 {
        let gap = bins[place + 1].0 - bins[place].0;
        if gap < least {
            (closest, least, equals) = (place, gap, 1.0);
        } else if gap == least {
            equals += 1.0;
            if ties.next() <= 1.0 / equals {
                closest = place;
            }
        }
    }
    closest
}

/// The sequence of `java.util.Random`, from the seed with which Spark chooses among equal gaps.
struct TieBreaker(u64);

const MULTIPLIER: u64 = 0x5_DEEC_E66D;

impl Default for TieBreaker {
    fn default() -> Self {
        Self(31_183 ^ MULTIPLIER)
    }
}

impl TieBreaker {
    fn bits(&mut self, count: u32) -> u64 {
        self.0 = self.0.wrapping_mul(MULTIPLIER).wrapping_add(11) & ((1 << 48) - 1);
        self.0 >> (48 - count)
    }

    fn next(&mut self) -> f64 {
        ((self.bits(26) << 27) + self.bits(27)) as f64 / (1_u64 << 53) as f64
    }
}
