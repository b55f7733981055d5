//! Integers as bits and in other bases.

use std::fmt::Write;

use arrow::array::ArrayRef;

use crate::kernel::{Batch, Nulls};
use crate::table::param::{INT, LONG, Param, STRING};
use crate::table::{Function, custom, scalar};
use crate::{CastMode, ErrorKind, Result, SparkError, SparkType};

const BITS_PER_BITMAP: i64 = 32_768;

pub(super) fn functions() -> Vec<Function> {
    vec![
        scalar("bin", [LONG], SparkType::String, |b| b.map_text(|n: i64, out| write!(out, "{n:b}").ok())),
        scalar("conv", [STRING, INT, INT], SparkType::String, |b| {
            b.map_text(|(text, from, to): (&str, i32, i32), out| convert_base(b, text, from, to, out))
        })
        .nulls(Nulls::Adds),
        custom("bit_count", 1..=1, |call| {
            let [value] =
                call.take([if call.types[0] == SparkType::Boolean { Param::Any } else { Param::Integral }])?;
            call.apply([call.coerce(value, &SparkType::Long)?], SparkType::Int)
        })
        .kernel(|b| b.map_dense(|n: i64| n.count_ones() as i32)),
        scalar("bit_get", [Param::Integral, INT], SparkType::Byte, bit_get).aliases(&["getbit"]),
        scalar("bitmap_bit_position", [LONG], SparkType::Long, |b| {
            b.map_dense(|n: i64| (if n > 0 { n - 1 } else { n.wrapping_neg() }) % BITS_PER_BITMAP)
        }),
        scalar("bitmap_bucket_number", [LONG], SparkType::Long, |b| {
            b.map_dense(|n: i64| if n > 0 { 1 + (n - 1) / BITS_PER_BITMAP } else { n / BITS_PER_BITMAP })
        }),
        custom("bitmap_count", 1..=1, |call| match call.types[0] {
            SparkType::Binary => call.apply(call.args.clone(), SparkType::Long),
            _ => Err(call.unexpected_type(0, "BINARY")),
        })
        .kernel(|b| b.map(|bytes: &[u8]| bytes.iter().map(|byte| i64::from(byte.count_ones())).sum::<i64>())),
    ]
}

fn bit_get(b: &Batch) -> Result<ArrayRef> {
    let bits = b.arg_type(0).integer_range().end().count_ones() as i32 + 1;
    b.map(|(value, position): (i64, i32)| {
        if (0..bits).contains(&position) {
            return Ok(value >> position & 1);
        }
        let message = format!("Expects a bit position in [0, {bits}), but got {position}.");
        Err(SparkError::new(ErrorKind::IllegalArgument, "INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE", message))
    })
}

/// Reads digits up to the first that is not one, as an unsigned long. A negative `to` asks for a signed result.
fn convert_base(b: &Batch, text: &str, from: i32, to: i32, out: &mut String) -> Result<Option<()>> {
    let (text, base) = (text.trim_matches(' '), to.unsigned_abs());
    if text.is_empty() || !(2..=36).contains(&from) || !(2..=36).contains(&base) {
        return Ok(None);
    }
    let negative = text.starts_with('-');
    let mut digits = text[usize::from(negative)..].chars().map_while(|c| c.to_digit(from as u32));
    let value = digits.try_fold(0_u64, |value, digit| value.checked_mul(from as u64)?.checked_add(digit.into()));
    if value.is_none() && b.mode == CastMode::Ansi {
        return Err(SparkError::new(ErrorKind::Arithmetic, "ARITHMETIC_OVERFLOW", "Overflow in function conv()."));
    }
    let value = value.unwrap_or(u64::MAX) as i64;
    if to < 0 && (negative || value < 0) {
        out.push('-');
    }
    let magnitude = match value {
        _ if to < 0 => value.unsigned_abs(),
        ..0 if negative => u64::MAX,
        _ if negative => -value as u64,
        _ => value as u64,
    };
    push_digits(magnitude, base, out);
    Ok(Some(()))
}

fn push_digits(value: u64, base: u32, out: &mut String) {
    if value >= base.into() {
        push_digits(value / u64::from(base), base, out);
    }
    out.extend(char::from_digit((value % u64::from(base)) as u32, base).map(|c| c.to_ascii_uppercase()));
}
