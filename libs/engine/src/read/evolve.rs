//! Reads a stored column as the type that the table has for it. The fields of structs are matched by name.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, MapArray, StructArray, new_null_array};
use arrow::datatypes::{DataType, Date32Type, Field, Fields, TimestampMicrosecondType};
use ferro_functions::formats::{Options, julian};
use ferro_functions::{ErrorKind, Result, SparkError, SparkType, Zone, unshred};
use itertools::Itertools;

use super::avro::without_union;
use super::failure::unreadable;
use crate::storage::Location;
use crate::wire::convert;

/// What a file's old dates mean.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Calendar {
    #[default]
    Gregorian,
    Julian,
    /// They are errors.
    Unknown,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Rebase {
    pub dates: Calendar,
    pub instants: Calendar,
    /// The writer's.
    zone: Option<Zone>,
}

impl Rebase {
    /// Goes by what Spark has `noted` in its own files, and for those of others by the options.
    pub fn of_file(noted: impl Fn(&str) -> Option<String>, is_int96: bool, options: &Options) -> Result<Self> {
        let calendar = |since: &str, mark: &str, option: &str| match noted("org.apache.spark.version") {
            Some(version) if version.as_str() < since || noted(mark).is_some() => Ok(Calendar::Julian),
            Some(_) => Ok(Calendar::Gregorian),
            None => match options.get(option).unwrap_or("CORRECTED").to_uppercase().as_str() {
                "CORRECTED" => Ok(Calendar::Gregorian),
                "LEGACY" => Ok(Calendar::Julian),
                "EXCEPTION" => Ok(Calendar::Unknown),
                _ => Err(SparkError::plain(
                    ErrorKind::IllegalArgument,
                    format!("The option {option} must be CORRECTED, LEGACY or EXCEPTION."),
                )),
            },
        };
        let dates = calendar("3.0.0", "org.apache.spark.legacyDateTime", "datetimeRebaseMode")?;
        let instants =
            if is_int96 { calendar("3.1.0", "org.apache.spark.legacyINT96", "int96RebaseMode")? } else { dates };
        let zone = noted("org.apache.spark.timeZone").and_then(|zone| zone.parse().ok());
        Ok(Self { dates, instants, zone: zone.or_else(|| options.zone(Zone::UTC).ok()) })
    }

    /// Whether stored values of this type may mean other ones.
    pub fn affects(self, stored: &DataType) -> bool {
        match stored {
            DataType::Date32 => self.dates != Calendar::Gregorian,
            DataType::Timestamp(_, Some(_)) => self.instants != Calendar::Gregorian,
            _ => stored.is_nested() && (self.dates, self.instants) != (Calendar::Gregorian, Calendar::Gregorian),
        }
    }

    fn apply(self, stored: &ArrayRef) -> Result<ArrayRef> {
        if let Some(dates) = stored.as_primitive_opt::<Date32Type>() {
            refuse_unknown(self.dates, dates.iter().flatten().map(|days| days < julian::FIRST_GREGORIAN_DAY))?;
            return Ok(Arc::new(dates.unary::<_, Date32Type>(julian::rebase_date)));
        }
        let instants = convert(stored, &SparkType::Timestamp.to_arrow())?;
        let (instants, zone) = (instants.as_primitive::<TimestampMicrosecondType>(), self.zone.unwrap_or(Zone::UTC));
        refuse_unknown(self.instants, instants.iter().flatten().map(|instant| instant < julian::FIRST_MODERN_INSTANT))?;
        let rebased = instants.unary::<_, TimestampMicrosecondType>(|instant| julian::rebase_instant(instant, zone));
        Ok(Arc::new(rebased.with_timezone("UTC")))
    }
}

fn refuse_unknown(calendar: Calendar, mut are_old: impl Iterator<Item = bool>) -> Result<()> {
    if calendar == Calendar::Unknown && are_old.any(|is_old| is_old) {
        let message = "Dates before 1582-10-15 and timestamps before 1900-01-01T00:00:00Z are ambiguous in this file. Set \
                       the options datetimeRebaseMode and int96RebaseMode to LEGACY or CORRECTED.";
        return Err(SparkError::new(
            ErrorKind::Upgrade,
            "INCONSISTENT_BEHAVIOR_CROSS_VERSION.READ_ANCIENT_DATETIME",
            message,
        ));
    }
    Ok(())
}

pub(super) fn find(stored: &Fields, name: &str) -> Option<usize> {
    let in_any_case = || stored.iter().position(|field| field.name().to_lowercase() == name.to_lowercase());
    stored.find(name).map(|(position, _)| position).or_else(in_any_case)
}

/// For types that [`check`] has passed.
pub(super) fn evolve(stored: &ArrayRef, wanted: &DataType, rebase: Rebase) -> Result<ArrayRef> {
    let (nulls, is_rebased) = (stored.nulls().cloned(), rebase.affects(stored.data_type()));
    Ok(match (stored.data_type(), wanted) {
        (stored_type, _) if stored_type == wanted && !is_rebased => stored.clone(),
        (DataType::Null, _) | (_, DataType::Null) => new_null_array(wanted, stored.len()),
        (DataType::Union(..), _) => evolve(&without_union(stored.as_union())?, wanted, rebase)?,
        (DataType::Struct(parts), _)
            if parts.find("typed_value").is_some() && *wanted == SparkType::Variant.to_arrow() =>
        {
            unshred(stored)?
        }
        (DataType::Struct(stored_fields), DataType::Struct(fields)) => {
            let child = |field: &Arc<Field>| match find(stored_fields, field.name()) {
                Some(position) => evolve(stored.as_struct().column(position), field.data_type(), rebase),
                None => Ok(new_null_array(field.data_type(), stored.len())),
            };
            let children = fields.iter().map(child).try_collect()?;
            Arc::new(StructArray::try_new_with_length(fields.clone(), children, nulls, stored.len())?)
        }
        (DataType::List(_), DataType::List(element)) => {
            let lists = stored.as_list::<i32>();
            let elements = evolve(lists.values(), element.data_type(), rebase)?;
            Arc::new(ListArray::try_new(element.clone(), lists.offsets().clone(), elements, nulls)?)
        }
        (DataType::Map(..), DataType::Map(entries, _)) if let DataType::Struct(pair) = entries.data_type() => {
            let maps = stored.as_map();
            let sides = maps.entries().columns().iter().zip(pair);
            let sides = sides.map(|(side, field)| evolve(side, field.data_type(), rebase)).try_collect()?;
            let pairs = StructArray::try_new(pair.clone(), sides, None)?;
            Arc::new(MapArray::try_new(entries.clone(), maps.offsets().clone(), pairs, nulls, false)?)
        }
        _ if is_rebased => convert(&rebase.apply(stored)?, wanted)?,
        _ => convert(stored, wanted)?,
    })
}

/// A stored column is read as its own type, or as one that holds all of its values.
pub(super) fn check(name: &str, stored: &DataType, wanted: &DataType, path: &Location) -> Result<()> {
    let inside = |stored: &Field, wanted: &Field| {
        check(&format!("{name}.{}", wanted.name()), stored.data_type(), wanted.data_type(), path)
    };
    match (stored, wanted) {
        _ if stored == wanted => Ok(()),
        (DataType::Struct(stored), DataType::Struct(wanted)) => wanted
            .iter()
            .try_for_each(|field| find(stored, field.name()).map_or(Ok(()), |at| inside(&stored[at], field))),
        (DataType::List(stored), DataType::List(wanted)) => inside(stored, wanted),
        (DataType::Map(stored, _), DataType::Map(wanted, _))
            if let (DataType::Struct(stored), DataType::Struct(wanted)) = (stored.data_type(), wanted.data_type()) =>
        {
            stored.iter().zip(wanted).try_for_each(|(stored, wanted)| inside(stored, wanted))
        }
        _ => {
            let (found, expected) = (SparkType::from_arrow(stored)?, SparkType::from_arrow(wanted)?);
            let detail = || format!("The column `{name}` should be {expected}, but the file has {found}.");
            let mismatch = || unreadable(path, "PARQUET_COLUMN_DATA_TYPE_MISMATCH", detail());
            widens(&found, &expected).then_some(()).ok_or_else(mismatch)
        }
    }
}

fn widens(from: &SparkType, to: &SparkType) -> bool {
    use SparkType::*;
    match (from, to) {
        (Null, _) | (Byte | Short | Int, Byte | Short | Int | Long | Double) | (Float, Double) => true,
        (Binary, String) | (String, Binary) | (Date, TimestampNtz) => true,
        (Timestamp, TimestampNtz) | (TimestampNtz, Timestamp) => true,
        // These are stored as plain numbers.
        (Int, Date | YearMonthInterval { .. }) | (Long, DayTimeInterval { .. }) => true,
        (_, &Decimal { precision, scale }) if let Some((digits, places)) = from.decimal_digits() => {
            scale >= places && precision as i8 - scale >= digits as i8 - places
        }
        _ => from == to,
    }
}
