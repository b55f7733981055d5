//! `approx_count_distinct`, by HyperLogLog++ over Spark's `xxhash64`.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BinaryArray, BooleanArray, Int64Array};
use arrow::buffer::NullBuffer;
use datafusion::common::Result;
use datafusion::logical_expr::{EmitTo, GroupsAccumulator};

use super::adapters::{Grouped, counted_rows, one_group_each};
use super::{Aggregate, apply_own, bias, complete_rows, only_where};
use crate::kernel::values;
use crate::table::Call;
use crate::table::param::Param;
use crate::window::{Frames, fold};
use crate::{SparkError, SparkType, Typed, normalize_key};

const DEFAULT_ERROR: f64 = 0.05;
/// An error of under a thousandth would take more than a megabyte for each group.
const BITS: std::ops::RangeInclusive<f64> = 4.0..=24.0;

pub(super) fn resolve(call: &mut Call) -> crate::Result<Typed> {
    let invalid =
        |problem: &str| SparkError::analysis("FAILED_FUNCTION_CALL", format!("approx_count_distinct: {problem}."));
    let error = match call.args.split_off(1).pop() {
        None => DEFAULT_ERROR,
        Some(given) => {
            let is_fraction = given.data_type == SparkType::Double || given.data_type.is_decimal();
            let error = is_fraction.then(|| call.coerce(given, &SparkType::Double)?.constant()).transpose()?.flatten();
            error
                .and_then(|error| error.try_into().ok())
                .ok_or_else(|| invalid("the error must be a double literal"))?
        }
    };
    let bits = (2.0 * (1.106 / error).ln() / 2.0_f64.ln()).ceil();
    if !BITS.contains(&bits) {
        return Err(invalid("the relative error must be between 0.0003 and 0.39"));
    }
    let [value] = call.take([Param::Any])?;
    let present = complete_rows(std::slice::from_ref(&value));
    let hash = only_where(present, call.delegate("xxhash64", [normalize_key(value)?])?)?;
    call.options.distinct = false;
    call.delegate("coalesce", [apply_own(call, Aggregate::Cardinality { bits: bits as u32 }, hash)?, 0_i64.into()])
}

/// For each of `2^bits` buckets of hashes, the longest run of leading zeros plus one. Few are kept as a list of
/// bucket and length, four bytes each; many as one byte for every bucket.
#[derive(Clone, Default)]
struct Sketch(Vec<u8>);

impl Sketch {
    fn add(&mut self, hash: i64, bits: u32) {
        let hash = hash as u64;
        self.raise((hash >> (64 - bits)) as usize, (hash << bits | 1 << (bits - 1)).leading_zeros() as u8 + 1, bits);
    }

    #[inline]
    fn raise(&mut self, bucket: usize, length: u8, bits: u32) {
        if self.0.len() == 1 << bits {
            self.0[bucket] = self.0[bucket].max(length);
        } else if self.0.len() + 4 < 1 << bits {
            self.0.extend(((bucket as u32) << 8 | u32::from(length)).to_le_bytes());
        } else {
            *self = self.dense(bits);
            self.raise(bucket, length, bits);
        }
    }

    fn merge(&mut self, other: &[u8], bits: u32) {
        if other.len() == 1 << bits {
            other.iter().enumerate().for_each(|(bucket, &length)| self.raise(bucket, length, bits));
        } else {
            let entries = other.as_chunks().0.iter().map(|&entry| u32::from_le_bytes(entry));
            entries.for_each(|entry| self.raise((entry >> 8) as usize, entry as u8, bits));
        }
    }

    fn dense(&self, bits: u32) -> Self {
        let mut dense = Self(vec![0; 1 << bits]);
        dense.merge(&self.0, bits);
        dense
    }

    fn estimate(&self, bits: u32) -> i64 {
        let Self(lengths) = self.dense(bits);
        let (buckets, empty) = (lengths.len() as f64, lengths.iter().filter(|&&length| length == 0).count() as f64);
        let alpha = [0.673, 0.697, 0.709].get(bits as usize - 4).copied().unwrap_or(0.7213 / (1.0 + 1.079 / buckets));
        let raw = alpha * buckets * buckets / lengths.iter().map(|&length| 1.0 / (1_u64 << length) as f64).sum::<f64>();
        let estimate = match raw / buckets {
            ..=2.5 if empty > 0.0 => buckets * (buckets / empty).ln(),
            ..5.0 => raw - bias::of(raw, bits),
            _ => raw,
        };
        estimate.round() as i64
    }
}

pub(super) struct Cardinality {
    bits: u32,
    groups: Vec<Sketch>,
    bytes: usize,
}

impl Cardinality {
    pub fn boxed(bits: u32) -> Box<dyn Grouped> {
        Box::new(Self { bits, groups: Vec::new(), bytes: 0 })
    }

    fn change(&mut self, group: usize, change: impl FnOnce(&mut Sketch, u32)) {
        let before = self.groups[group].0.len();
        change(&mut self.groups[group], self.bits);
        self.bytes += self.groups[group].0.len() - before;
    }

    fn emit(&mut self, emit_to: EmitTo) -> Vec<Sketch> {
        let emitted = emit_to.take_needed(&mut self.groups);
        self.bytes -= emitted.iter().map(|sketch| sketch.0.len()).sum::<usize>();
        emitted
    }
}

impl Grouped for Cardinality {
    fn over(&mut self, input: &ArrayRef, counted: Option<&NullBuffer>, frames: &Frames) -> Result<ArrayRef> {
        let (hashes, bits, mut estimates) = (values::<i64>(input)?, self.bits, Vec::new());
        let add = |sketch: &mut Sketch, row| {
            if counted.is_none_or(|rows| rows.is_valid(row)) {
                sketch.add(hashes[row], bits);
            }
        };
        let merge = |left: &Sketch, right: &Sketch| {
            let mut both = right.clone();
            both.merge(&left.0, bits);
            both
        };
        fold(frames, 1 << bits, Sketch::default(), add, merge, |sketch| estimates.push(sketch.estimate(bits)));
        Ok(Arc::new(Int64Array::from(estimates)))
    }
}

impl GroupsAccumulator for Cardinality {
    fn update_batch(
        &mut self,
        input: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        total: usize,
    ) -> Result<()> {
        self.groups.resize(total, Sketch::default());
        let (hashes, counted) = (values::<i64>(&input[0])?, counted_rows(&input[0], filter));
        for row in (0..groups.len()).filter(|&row| counted.as_ref().is_none_or(|rows| rows.is_valid(row))) {
            self.change(groups[row], |sketch, bits| sketch.add(hashes[row], bits));
        }
        Ok(())
    }

    fn merge_batch(&mut self, states: &[ArrayRef], groups: &[usize], total: usize) -> Result<()> {
        self.groups.resize(total, Sketch::default());
        for (&group, other) in groups.iter().zip(states[0].as_binary::<i32>()) {
            self.change(group, |sketch, bits| sketch.merge(other.unwrap_or_default(), bits));
        }
        Ok(())
    }

    fn state(&mut self, emit_to: EmitTo) -> Result<Vec<ArrayRef>> {
        Ok(vec![Arc::new(BinaryArray::from_iter_values(self.emit(emit_to).iter().map(|sketch| &sketch.0)))])
    }

    fn convert_to_state(&self, input: &[ArrayRef], filter: Option<&BooleanArray>) -> Result<Vec<ArrayRef>> {
        one_group_each(Self::boxed(self.bits), input, filter)
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> Result<ArrayRef> {
        Ok(Arc::new(Int64Array::from_iter_values(self.emit(emit_to).iter().map(|sketch| sketch.estimate(self.bits)))))
    }

    fn size(&self) -> usize {
        self.bytes + self.groups.capacity() * size_of::<Sketch>()
    }
}
