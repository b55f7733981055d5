//! The rules for a map's keys: none is null, and none repeats.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::util::display::array_value_to_string;
use datafusion::common::HashMap;

use super::lists::{Gathered, Lists, identities, pick_from};
use crate::casts::map_array;
use crate::kernel::Batch;
use crate::table::{Call, Function, internal};
use crate::{ErrorKind, Result, SparkError, SparkType, Typed};

pub(super) fn functions() -> Vec<Function> {
    vec![internal("unique_keys", deduplicate)]
}

pub(crate) fn require_key(call: &Call, key: &SparkType) -> Result<()> {
    if !key.contains(&SparkType::is_map) && !key.has_variant() {
        return Ok(());
    }
    Err(call.mismatch("INVALID_MAP_KEY_TYPE", format!("The key of map cannot be/contain \"{}\"", key.sql())))
}

/// A column of maps, whose keys may still repeat.
pub(crate) fn new_map(
    data_type: &SparkType,
    offsets: OffsetBuffer<i32>,
    keys_and_values: [ArrayRef; 2],
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    let SparkType::Map { key, value, .. } = data_type else {
        return Err(SparkError::internal(format!("{data_type} is not a map.")));
    };
    if keys_and_values[0].logical_null_count() > 0 {
        return Err(SparkError::new(ErrorKind::Runtime, "NULL_MAP_KEY", "Cannot use null as map key."));
    }
    map_array(key, value, offsets, keys_and_values, nulls)
}

/// A column of maps with some of the entries in `columns`.
pub(crate) fn gathered_map(data_type: &SparkType, gathered: Gathered, columns: &[ArrayRef]) -> Result<ArrayRef> {
    let columns = [gathered.column(&[&columns[0]])?, gathered.column(&[&columns[1]])?];
    new_map(data_type, gathered.offsets, columns, gathered.nulls)
}

/// Applies the session's policy for repeated keys to a map that was just built.
pub(crate) fn unique_keys(call: &Call, map: Typed) -> Result<Typed> {
    let data_type = map.data_type.clone();
    call.apply_kernel("unique_keys", [map, call.context.last_key_wins.into()], data_type)
}

/// A repeated key keeps its first place and takes its last value.
fn deduplicate(b: &Batch) -> Result<ArrayRef> {
    let (maps, last_wins) = (Lists::of(&b.args[0])?, b.args[1].array.as_boolean().value(0));
    let ([ids], mut places, mut values) = (identities([maps.elements()])?, HashMap::new(), Vec::new());
    let gathered = Gathered::new(b.rows, b.nulls(), |row, keys| {
        places.clear();
        for at in maps.span(row) {
            let place = *places.entry(ids.row(at)).or_insert(keys.len());
            if place == keys.len() {
                keys.push((0, at));
                values.push((0, at));
            } else if last_wins {
                values[place] = (0, at);
            } else {
                let message = format!(
                    "Duplicate map key {} was found. Set \"spark.sql.mapKeyDedupPolicy\" to \"LAST_WIN\" so that the \
                     key inserted at last takes precedence.",
                    array_value_to_string(maps.elements(), at)?
                );
                return Err(SparkError::new(ErrorKind::Runtime, "DUPLICATED_MAP_KEY", message));
            }
        }
        Ok(true)
    })?;
    if values.len() == maps.elements().len() {
        return Ok(b.first());
    }
    let columns = [gathered.column(&[maps.elements()])?, pick_from(&[&maps.columns[1]], &values)?];
    new_map(b.result, gathered.offsets, columns, gathered.nulls)
}
