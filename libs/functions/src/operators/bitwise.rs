//! Operators on the bits of integers.

use arrow::array::ArrayRef;

use crate::kernel::Batch;
use crate::table::param::{INT, Param, Returns};
use crate::table::{Call, Function, custom, scalar};
use crate::{Result, SparkType, Typed, common_type};

pub(super) fn functions() -> Vec<Function> {
    let binary = |name| custom(name, 2..=2, same_width).display(|call| call.infix(call.spelling));
    let shifting =
        |name, symbol: &'static [&'static str]| custom(name, 2..=2, shift).aliases(symbol).display(shift_name);
    vec![
        binary("&").kernel(|b| b.map(|(x, y): (i64, i64)| x & y)),
        binary("|").kernel(|b| b.map(|(x, y): (i64, i64)| x | y)),
        binary("^").kernel(|b| b.map(|(x, y): (i64, i64)| x ^ y)),
        scalar("~", [Param::Integral], Returns::LikeFirst, |b| b.map(|x: i64| !x))
            .display(|call| format!("~{}", call.names(..))),
        shifting("shiftleft", &["<<"]).kernel(|b| shift_by(b, |x, by, _| x << by)),
        shifting("shiftright", &[">>"]).kernel(|b| shift_by(b, |x, by, _| x >> by)),
        shifting("shiftrightunsigned", &[">>>"])
            .kernel(|b| shift_by(b, |x, by, bits| ((x as u64 & u64::MAX >> (64 - bits)) >> by) as i64)),
    ]
}

fn same_width(call: &mut Call) -> Result<Typed> {
    let common = match common_type(&call.types, call.context) {
        Some(SparkType::Null) => SparkType::Int,
        Some(common) if common.is_integral() => common,
        _ => return Err(call.wrong_operands("INTEGRAL")),
    };
    let operands = call.take([Param::Is(common.clone()), Param::Is(common.clone())])?;
    call.apply(operands, common)
}

fn shift_name(call: &Call) -> String {
    if call.spelling.starts_with("shift") { call.display.clone() } else { call.infix(call.spelling) }
}

fn shift(call: &mut Call) -> Result<Typed> {
    let width = if call.types[0] == SparkType::Long { SparkType::Long } else { SparkType::Int };
    let operands = call.take([Param::Is(width.clone()), INT])?;
    call.apply(operands, width)
}

/// Calls `f` with the value, the distance modulo the value's width, and that width.
fn shift_by(b: &Batch, f: impl Fn(i64, i32, i32) -> i64) -> Result<ArrayRef> {
    let bits = if *b.result == SparkType::Long { 64 } else { 32 };
    b.map(|(x, by): (i64, i32)| f(x, by & (bits - 1), bits))
}
