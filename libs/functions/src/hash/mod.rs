//! `hash` and `xxhash64`, bit for bit, and the digests and ciphers.

mod cipher;
mod digest;

use arrow::array::{Array, ArrayRef};
use itertools::Itertools;
use twox_hash::XxHash64;

use crate::casts::{entries, struct_children};
use crate::kernel::{Batch, Input, Nulls, primitive_array};
use crate::table::param::Param;
use crate::table::{Call, Function, VARIADIC, custom};
use crate::{Result, SparkError, SparkType, Typed};

const SEED: i64 = 42;

pub(crate) fn functions() -> Vec<Function> {
    let rows = vec![
        custom("hash", 1..=VARIADIC, |call| resolve(call, SparkType::Int))
            .kernel(|b| {
                let hashes = hash_rows(b, |bytes, seed| murmur3_bytes(bytes, seed as i32).into())?;
                primitive_array(hashes.into_iter().map(|hash| hash as i32).collect(), None, b.result)
            })
            .nulls(Nulls::Handles),
        custom("xxhash64", 1..=VARIADIC, |call| resolve(call, SparkType::Long))
            .kernel(|b| primitive_array(hash_rows(b, xxhash64_bytes)?, None, b.result))
            .nulls(Nulls::Handles),
    ];
    [rows, cipher::functions(), digest::functions()].concat()
}

fn resolve(call: &mut Call, result: SparkType) -> Result<Typed> {
    if call.types.iter().any(SparkType::has_variant) {
        return Err(call.mismatch("HASH_VARIANT_TYPE", "Input to the function cannot contain the \"VARIANT\" type"));
    }
    if call.types.iter().any(|given| given.contains(&SparkType::is_map)) {
        return Err(call.mismatch("HASH_MAP_TYPE", "Input to the function cannot contain elements of the \"MAP\" type"));
    }
    let args = call.take_each(|_| &Param::Any)?;
    Ok(call.apply(args, result)?.with_nullable(false))
}

/// Each argument's hash seeds the next.
fn hash_rows(b: &Batch, mix: impl Mix) -> Result<Vec<i64>> {
    let mut hashes = vec![SEED; b.rows];
    for arg in &b.args {
        let hash = hasher(&arg.array, arg.data_type, mix)?;
        hashes.iter_mut().enumerate().for_each(|(row, seed)| *seed = hash(arg.index(row), *seed));
    }
    Ok(hashes)
}

/// Hashes bytes with a seed.
trait Mix: Fn(&[u8], i64) -> i64 + Copy + 'static {}
impl<F: Fn(&[u8], i64) -> i64 + Copy + 'static> Mix for F {}

/// Hashes the value at an index with a seed.
type Hasher = Box<dyn Fn(usize, i64) -> i64>;

fn hasher(array: &ArrayRef, data_type: &SparkType, mix: impl Mix) -> Result<Hasher> {
    use SparkType::*;
    let int = move |value: i32, seed| mix(&value.to_le_bytes(), seed);
    let long = move |value: i64, seed| mix(&value.to_le_bytes(), seed);
    Ok(match data_type {
        Null => Box::new(|_, seed| seed),
        Boolean => over(array, <bool>::column(array)?.clone(), move |all, at, seed| int(all.value(at).into(), seed)),
        Byte | Short => over(array, i64::column(array)?, move |all, at, seed| int(all[at] as i32, seed)),
        Int | Date | YearMonthInterval { .. } => {
            over(array, i32::column(array)?, move |all, at, seed| int(all[at], seed))
        }
        Long | Timestamp | TimestampNtz | DayTimeInterval { .. } => {
            over(array, i64::column(array)?, move |all, at, seed| long(all[at], seed))
        }
        // Adding zero turns -0.0 into 0.0.
        Float => over(array, f64::column(array)?, move |all, at, seed| {
            int(if all[at].is_nan() { 0x7fc0_0000 } else { (all[at] as f32 + 0.0).to_bits() as i32 }, seed)
        }),
        Double => over(array, f64::column(array)?, move |all, at, seed| {
            long(if all[at].is_nan() { 0x7ff8 << 48 } else { (all[at] + 0.0).to_bits() as i64 }, seed)
        }),
        Decimal { precision: ..=18, .. } => {
            over(array, i128::column(array)?, move |all, at, seed| long(all[at] as i64, seed))
        }
        Decimal { .. } => over(array, i128::column(array)?, move |all, at, seed| {
            let sign_bits = (all[at] ^ (all[at] >> 127)).leading_zeros() as usize;
            mix(&all[at].to_be_bytes()[(sign_bits - 1) / 8..], seed)
        }),
        String => over(array, <&str>::column(array)?.clone(), move |all, at, seed| mix(all.value(at).as_bytes(), seed)),
        Binary => over(array, <&[u8]>::column(array)?.clone(), move |all, at, seed| mix(all.value(at), seed)),
        CalendarInterval | Variant | Spatial { .. } => {
            return Err(SparkError::unsupported(format!("hashes of {} values", data_type.sql())));
        }
        SparkType::Array { element, .. } => of_entries(array, &[element], mix)?,
        Map { key, value, .. } => of_entries(array, &[key, value], mix)?,
        Struct(fields) => {
            let children = struct_children(array)?;
            let parts = children.iter().zip(fields).map(|(child, field)| hasher(child, &field.data_type, mix));
            let parts: Vec<_> = parts.try_collect()?;
            Box::new(move |at, seed| parts.iter().fold(seed, |seed, part| part(at, seed)))
        }
    })
}

fn over<T: 'static>(array: &ArrayRef, values: T, hash: impl Fn(&T, usize, i64) -> i64 + 'static) -> Hasher {
    let nulls = array.logical_nulls();
    Box::new(
        move |at, seed| {
            if nulls.as_ref().is_some_and(|nulls| nulls.is_null(at)) { seed } else { hash(&values, at, seed) }
        },
    )
}

fn of_entries(array: &ArrayRef, types: &[&SparkType], mix: impl Mix) -> Result<Hasher> {
    let (offsets, columns) = entries(array)?;
    let parts: Vec<_> = columns.iter().zip(types).map(|(column, of)| hasher(column, of, mix)).try_collect()?;
    Ok(Box::new(move |row, seed| {
        let entry = |seed, at: i32| parts.iter().fold(seed, |seed, part| part(at as usize, seed));
        (offsets[row]..offsets[row + 1]).fold(seed, entry)
    }))
}

#[inline]
fn xxhash64_bytes(bytes: &[u8], seed: i64) -> i64 {
    XxHash64::oneshot(seed as u64, bytes) as i64
}

/// Murmur3 as Spark has it, which no library does: each byte after the last whole word is a signed word of its own.
#[inline]
pub(crate) fn murmur3_bytes(bytes: &[u8], seed: i32) -> i32 {
    let (words, tail) = bytes.as_chunks::<4>();
    let words = words.iter().map(|&word| u32::from_le_bytes(word)).chain(tail.iter().map(|&byte| byte as i8 as u32));
    let mixed = words.fold(seed as u32, |hash, word| {
        let word = word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
        (hash ^ word).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64)
    });
    let hash = mixed ^ bytes.len() as u32;
    let hash = (hash ^ hash >> 16).wrapping_mul(0x85eb_ca6b);
    let hash = (hash ^ hash >> 13).wrapping_mul(0xc2b2_ae35);
    (hash ^ hash >> 16) as i32
}
