//! `format_number`, whose patterns are those of Java's `DecimalFormat`, such as `#,##0.00`.

use arrow::array::ArrayRef;
use itertools::Itertools;

use super::digits::{Digits, push_fraction, push_whole};
use crate::decimal::Rounding;
use crate::kernel::{Batch, Compiled, Input, Nulls};
use crate::table::param::{Param, STRING};
use crate::table::{Function, custom};
use crate::{ErrorKind, Result, SparkError, SparkType};

/// Java writes no more digits after the point than this.
const MAX_PLACES: usize = 340;

pub(super) fn functions() -> Vec<Function> {
    let row = custom("format_number", 2..=2, |call| {
        let format = if call.types[1] == SparkType::String { STRING } else { Param::Exactly(SparkType::Int) };
        let args = call.take([Param::StrictlyNumeric, format])?;
        call.apply(args, SparkType::String)
    });
    vec![row.kernel(|b| if b.arg_type(0).is_floating() { run::<f64>(b) } else { run::<i128>(b) }).nulls(Nulls::Adds)]
}

fn run<'b, N: Number + Input<'b>>(b: &'b Batch) -> Result<ArrayRef> {
    let (scale, mut buffer) = (b.arg_type(0).scale(), String::new());
    if *b.arg_type(1) == SparkType::Int {
        return b.map_text(|(value, places): (N, i32), out| {
            usize::try_from(places).ok().map(|places| Format::with_places(places).write(value, scale, &mut buffer, out))
        });
    }
    let mut formats = Compiled::by(Format::parse);
    b.map_text(|(value, pattern): (N, &str), out| formats.get(pattern).map(|f| f.write(value, scale, &mut buffer, out)))
}

trait Number: Copy {
    /// Times 10^`shift` and rounded half even; or else its sign and its symbol.
    fn rounded(self, scale: i32, shift: i32, places: i32) -> Result<Digits, (bool, &'static str)>;
}

impl Number for i128 {
    fn rounded(self, scale: i32, shift: i32, places: i32) -> Result<Digits, (bool, &'static str)> {
        Ok(Digits::exact(self, scale - shift).rounded(places, Rounding::HalfEven))
    }
}

impl Number for f64 {
    fn rounded(self, _: i32, shift: i32, places: i32) -> Result<Digits, (bool, &'static str)> {
        let value = self * 10_f64.powi(shift);
        let digits = Digits::shortest(value).ok_or((value < 0.0, if value.is_nan() { "NaN" } else { "∞" }))?;
        // Digits that look like a tie are one only if the binary value is too.
        if places >= 0 && digits.scale == places + 1 && digits.magnitude % 10 == 5 {
            let exact = format!("{:.*}", places as usize, value.abs()).replace('.', "");
            return Ok(Digits { magnitude: exact.parse().unwrap_or_default(), scale: places, ..digits });
        }
        // Java takes the digits of a whole number for inexact, and so sees no tie among them.
        Ok(digits.rounded(places, if places < 0 { Rounding::HalfUp } else { Rounding::HalfEven }))
    }
}

#[derive(Default)]
struct Format {
    /// The text before and after a positive number.
    positive: [String; 2],
    negative: Option<[String; 2]>,
    least_whole: usize,
    group: usize,
    least_places: usize,
    most_places: usize,
    always_point: bool,
    /// 2 for a percentage.
    shift: i32,
    most_whole: usize,
    /// 0 for a number without an exponent.
    exponent_digits: usize,
}

impl Format {
    fn with_places(places: usize) -> Self {
        let places = places.min(MAX_PLACES);
        Self { least_whole: 1, group: 3, least_places: places, most_places: places, ..Self::default() }
    }

    fn parse(pattern: &str) -> Result<Self> {
        if pattern.is_empty() {
            return Ok(Self::with_places(0));
        }
        let malformed = || SparkError::plain(ErrorKind::IllegalArgument, format!("Malformed pattern \"{pattern}\""));
        let mut parts: [[String; 3]; 2] = Default::default();
        let (mut side, mut phase, mut quoted, mut shift) = (0, 0, false, 0);
        let (mut chars, mut exponent_digits) = (pattern.chars().peekable(), [0; 2]);
        while let Some(c) = chars.next() {
            match c {
                '#' | '0' | ',' | '.' if !quoted => {
                    phase = phase.max(1);
                    parts[side][1].push(c);
                    continue;
                }
                'E' if phase == 1 => {
                    exponent_digits[side] = chars.peeking_take_while(|&next| next == '0').count();
                    phase = (exponent_digits[side] > 0).then_some(2).ok_or_else(malformed)?;
                    continue;
                }
                '¤' if !quoted => return Err(SparkError::unsupported("currencies in the pattern of format_number")),
                _ => phase = if phase == 0 { 0 } else { 2 },
            }
            match c {
                '\'' if chars.next_if_eq(&'\'').is_none() => quoted = !quoted,
                ';' if !quoted && (side == 1 || phase == 0) => return Err(malformed()),
                ';' if !quoted => (side, phase) = (1, 0),
                _ => parts[side][phase].push(c),
            }
            if !quoted && side == 0 && matches!(c, '%' | '‰') {
                shift = if c == '%' { 2 } else { 3 };
            }
        }
        let [[before, number, after], [negative_before, _, negative_after]] = parts;
        let (whole, fraction) = number.split_once('.').unwrap_or((&number, ""));
        let is_ordered = !whole.replace(',', "").contains("0#") && !fraction.contains("#0");
        if quoted || !is_ordered || fraction.contains([',', '.']) || whole.ends_with(',') {
            return Err(malformed());
        }
        // With a point and no zero, one `#` next to the point counts as a zero.
        let implied = number.contains('.') && number.contains('#') && !number.contains('0');
        let (positive, negative) = ([before, after], [negative_before, negative_after]);
        Ok(Self {
            negative: (side == 1 && !pattern.ends_with(';') && negative != positive).then_some(negative),
            positive,
            least_whole: whole.matches('0').count() + usize::from(implied && !whole.is_empty()),
            group: whole.rsplit_once(',').map_or(0, |(_, last)| last.len()),
            least_places: fraction.matches('0').count() + usize::from(implied && whole.is_empty()),
            most_places: fraction.len().min(MAX_PLACES),
            always_point: number.ends_with('.'),
            shift,
            most_whole: whole.matches(['#', '0']).count().min(MAX_PLACES),
            exponent_digits: exponent_digits[0],
        })
    }

    fn write(&self, value: impl Number, scale: i32, buffer: &mut String, out: &mut String) {
        let places = match self.exponent_digits {
            0 => self.most_places as i32,
            _ => {
                let first = value.rounded(scale, self.shift, MAX_PLACES as i32).map_or(0, Digits::exponent);
                (self.most_whole + self.most_places) as i32 - 1 - first
            }
        };
        let digits = value.rounded(scale, self.shift, places);
        let negative = match digits {
            Err((_, "NaN")) => return out.push_str("NaN"),
            Ok(Digits { negative, .. }) | Err((negative, _)) => negative,
        };
        let [before, after] = self.negative.as_ref().filter(|_| negative).unwrap_or(&self.positive);
        out.extend([if negative && self.negative.is_none() { "-" } else { "" }, before]);
        match digits {
            Ok(digits) if self.exponent_digits > 0 => self.write_scientific(digits, buffer, out),
            Ok(digits) => {
                let (whole, fraction) = digits.split(buffer);
                let has_fraction = self.least_places > 0 || !fraction.is_empty();
                push_whole(out, whole, self.least_whole.max(usize::from(!has_fraction)), self.group);
                push_fraction(out, fraction, self.least_places);
                out.push_str(if self.always_point { "." } else { "" });
            }
            Err((_, symbol)) => out.push_str(symbol),
        }
        out.push_str(after);
    }

    /// With optional whole digits, as in `##0.0E0`, the exponent is a multiple of their number.
    fn write_scientific(&self, digits: Digits, buffer: &mut String, out: &mut String) {
        let (first, period) = (digits.exponent(), self.most_whole as i32);
        let (exponent, least_whole) = match self.most_whole > self.least_whole.max(1) {
            true => (first - first.rem_euclid(period), 1),
            false => (first + 1 - self.least_whole as i32, self.least_whole),
        };
        let exponent = if digits.magnitude == 0 { 0 } else { exponent };
        let (whole, fraction) = Digits { scale: digits.scale + exponent, ..digits }.split(buffer);
        push_whole(out, whole, least_whole, 0);
        push_fraction(
            out,
            fraction,
            (self.least_whole + self.least_places).saturating_sub(whole.len().max(least_whole)),
        );
        out.push_str(if exponent < 0 { "E-" } else { "E" });
        push_whole(out, &exponent.abs().to_string(), self.exponent_digits, 0);
    }
}
