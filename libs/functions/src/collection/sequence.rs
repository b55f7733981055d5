//! `sequence`, of integers, dates or timestamps.

use arrow::array::ArrayRef;
use arrow::buffer::OffsetBuffer;
use itertools::Itertools;

use super::lists::{element_type, is_valid, make_room};
use crate::calendar::{MICROS_PER_DAY, add_months, join_day, split_day};
use crate::casts::list_array;
use crate::kernel::{Batch, Input, array_of};
use crate::table::param::Param;
use crate::table::{Call, Function, custom};
use crate::{ErrorKind, Result, SparkError, SparkType, Typed, Zone};

pub(super) fn functions() -> Vec<Function> {
    vec![custom("sequence", 2..=3, resolve).kernel(sequence)]
}

fn resolve(call: &mut Call) -> Result<Typed> {
    let mut args = call.take_each(|_| &Param::Any)?;
    let wrong = || {
        let detail = "the bounds must be integers with an integer step, or dates or timestamps with an interval step";
        call.mismatch("SEQUENCE_WRONG_INPUT_TYPES", detail)
    };
    let interval = args.pop_if(|step| call.types.len() == 3 && step.data_type.is_interval());
    let (args, element) = call.unify(args).map_err(|_| wrong())?;
    if !(element.is_integral() && interval.is_none() || element.is_datetime() && args.len() == 2) {
        return Err(wrong());
    }
    call.apply(args.into_iter().chain(interval).collect_vec(), SparkType::array(element, false))
}

fn sequence(b: &Batch) -> Result<ArrayRef> {
    let element = element_type(b.result)?;
    let columns: Vec<_> = b.args.iter().map(|arg| <i64 as Input>::column(&arg.array)).try_collect()?;
    let by_months = b.args.get(2).is_some_and(|step| matches!(step.data_type, SparkType::YearMonthInterval { .. }));
    let unit = if element.is_datetime() { MICROS_PER_DAY } else { 1 };
    let (nulls, mut items, mut lengths) = (b.nulls(), Vec::new(), Vec::with_capacity(b.rows));
    for row in 0..b.rows {
        let before = items.len();
        if is_valid(&nulls, row) {
            let arg = |position: usize| columns.get(position).map(|column| column[b.args[position].index(row)]);
            let (start, stop) = (arg(0).unwrap_or(0), arg(1).unwrap_or(0));
            let range = Range { start, stop, step: arg(2).unwrap_or(if start <= stop { unit } else { -unit }) };
            match element {
                SparkType::Date => range.dates(by_months, b.zone, &mut items)?,
                _ if element.is_timestamp() => range.instants(by_months, b.zone_of(0), &mut items)?,
                _ => range.integers(&mut items)?,
            }
        }
        lengths.push(items.len() - before);
    }
    list_array(element, OffsetBuffer::from_lengths(lengths), array_of(items.into_iter(), element)?, nulls)
}

#[derive(Clone, Copy)]
struct Range {
    start: i64,
    stop: i64,
    step: i64,
}

impl Range {
    /// How many items there are when each step covers `stride`.
    fn count(self, stride: i128, so_far: usize) -> Result<usize> {
        let Self { start, stop, step } = self;
        let distance = i128::from(stop) - i128::from(start);
        if distance != 0 && distance.signum() != stride.signum() {
            let message = format!("Illegal sequence boundaries: {start} to {stop} by {step}");
            return Err(SparkError::new(ErrorKind::IllegalArgument, "_LEGACY_ERROR_TEMP_3243", message));
        }
        make_room(so_far, distance.checked_div(stride).unwrap_or(0) + 1, "PARAMETER")
    }

    fn integers(self, items: &mut Vec<i64>) -> Result<()> {
        let count = self.count(self.step.into(), items.len())? as i64;
        items.extend((0..count).map(|index| self.start.wrapping_add(index.wrapping_mul(self.step))));
        Ok(())
    }

    fn dates(self, by_months: bool, zone: Zone, items: &mut Vec<i64>) -> Result<()> {
        if !by_months && self.step.abs_diff(0) < MICROS_PER_DAY as u64 || self.step == 0 {
            let message = "sequence step must be an interval of day granularity if start and end values are dates";
            return Err(SparkError::new(ErrorKind::IllegalArgument, "_LEGACY_ERROR_TEMP_3242", message));
        }
        if !by_months && self.step % MICROS_PER_DAY == 0 {
            return Self { step: self.step / MICROS_PER_DAY, ..self }.integers(items);
        }
        let midnight = |days: i64| {
            let instant = join_day(days as i32, 0).and_then(|wall_clock| zone.to_instant(wall_clock));
            instant.ok_or_else(|| SparkError::unsupported("a sequence of dates beyond the range of timestamps"))
        };
        let first = items.len();
        Self { start: midnight(self.start)?, stop: midnight(self.stop)?, ..self }.instants(by_months, zone, items)?;
        items[first..].iter_mut().for_each(|item| *item = zone.date_at(*item).into());
        Ok(())
    }

    /// The step's months and whole days move the wall clock, and the rest of it is elapsed time.
    fn instants(self, by_months: bool, zone: Zone, items: &mut Vec<i64>) -> Result<()> {
        let stride = i128::from(self.step) * i128::from(if by_months { 28 * MICROS_PER_DAY } else { 1 });
        let estimate = self.count(stride, items.len())? as i64;
        let (whole, rest) =
            if by_months { (self.step, 0) } else { (self.step / MICROS_PER_DAY, self.step % MICROS_PER_DAY) };
        let nth = |index: i64| {
            let moved = i32::try_from(whole.checked_mul(index)?).ok()?;
            let on_its_day = zone.adjust(self.start, |wall_clock| {
                let (days, time) = split_day(wall_clock);
                join_day(if by_months { add_months(days, moved)? } else { days.checked_add(moved)? }, time)
            });
            on_its_day?.checked_add(rest.checked_mul(index)?)
        };
        let is_inside = |&instant: &i64| if self.step < 0 { instant >= self.stop } else { instant <= self.stop };
        // A day can be short, so there may be one more than was estimated.
        items.extend((0..estimate + i64::from(self.step != 0)).map_while(nth).take_while(is_inside));
        Ok(())
    }
}
