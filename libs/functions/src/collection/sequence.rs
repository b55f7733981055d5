//! `sequence`, of integers, dates or timestamps.

use arrow::array::ArrayRef;
use arrow::buffer::OffsetBuffer;
use itertools::Itertools;

use super::lists::{element_type, is_valid, make_room};
use crate::calendar::{MICROS_PER_DAY, Span, join_day};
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
    let is_interval = |step: &SparkType| step.is_interval() || *step == SparkType::CalendarInterval;
    let interval = args.pop_if(|step| call.types.len() == 3 && is_interval(&step.data_type));
    let (args, element) = call.unify(args).map_err(|_| wrong())?;
    if !(element.is_integral() && interval.is_none() || element.is_datetime() && args.len() == 2) {
        return Err(wrong());
    }
    call.apply(args.into_iter().chain(interval).collect_vec(), SparkType::array(element, false))
}

fn sequence(b: &Batch) -> Result<ArrayRef> {
    let element = element_type(b.result)?;
    let (spans, numbers): (Vec<_>, Vec<_>) =
        b.args.iter().partition(|arg| *arg.data_type == SparkType::CalendarInterval);
    let columns: Vec<_> = numbers.iter().map(|arg| <i64 as Input>::column(&arg.array)).try_collect()?;
    let spans = spans.first().map(|arg| Span::column(&arg.array)).transpose()?;
    let step_type = b.args.get(2).map_or(SparkType::DAY_TO_SECOND, |step| step.data_type.clone());
    let unit = if element.is_datetime() { MICROS_PER_DAY } else { 1 };
    let (nulls, mut items, mut lengths) = (b.nulls(), Vec::new(), Vec::with_capacity(b.rows));
    for row in 0..b.rows {
        let before = items.len();
        if is_valid(&nulls, row) {
            let arg = |position: usize| columns.get(position).map(|column| column[b.args[position].index(row)]);
            let (start, stop) = (arg(0).unwrap_or(0), arg(1).unwrap_or(0));
            let range = Range { start, stop, step: arg(2).unwrap_or(if start <= stop { unit } else { -unit }) };
            let span = match &spans {
                Some(spans) => <Span as Input>::value(spans, b.args[2].index(row)),
                None => Span::of_stored(range.step, &step_type),
            };
            match element {
                SparkType::Date => range.dates(span, b.zone, &mut items)?,
                _ if element.is_timestamp() => range.instants(span, b.zone_of(0), &mut items)?,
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

    fn dates(self, span: Span, zone: Zone, items: &mut Vec<i64>) -> Result<()> {
        if span.months == 0 && span.days == 0 {
            let message = "sequence step must be an interval of day granularity if start and end values are dates";
            return Err(SparkError::new(ErrorKind::IllegalArgument, "_LEGACY_ERROR_TEMP_3242", message));
        }
        if span.months == 0 && span.micros == 0 {
            return Self { step: span.days.into(), ..self }.integers(items);
        }
        let midnight = |days: i64| {
            let instant = join_day(days as i32, 0).and_then(|wall_clock| zone.to_instant(wall_clock));
            instant.ok_or_else(|| SparkError::unsupported("a sequence of dates beyond the range of timestamps"))
        };
        let first = items.len();
        Self { start: midnight(self.start)?, stop: midnight(self.stop)?, ..self }.instants(span, zone, items)?;
        items[first..].iter_mut().for_each(|item| *item = zone.date_at(*item).into());
        Ok(())
    }

    /// The step's months and whole days move the wall clock, and the rest of it is elapsed time.
    fn instants(self, span: Span, zone: Zone, items: &mut Vec<i64>) -> Result<()> {
        let days = i128::from(span.months) * 28 + i128::from(span.days);
        let stride = days * i128::from(MICROS_PER_DAY) + i128::from(span.micros);
        let estimate = self.count(stride, items.len())? as i64;
        let nth = |index: i64| span.times(index)?.after(self.start, zone);
        let is_inside = |&instant: &i64| if stride < 0 { instant >= self.stop } else { instant <= self.stop };
        // A day can be short, so there may be one more than was estimated.
        items.extend((0..estimate + i64::from(stride != 0)).map_while(nth).take_while(is_inside));
        Ok(())
    }
}
