//! `GEOMETRY` and `GEOGRAPHY`: a shape in little-endian well-known binary, and its reference system.

mod wkb;

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, StructArray};
use datafusion::common::ScalarValue;

use crate::kernel::{Batch, Input};
use crate::table::param::{BINARY, INT, Param, STRING};
use crate::table::{Call, Function, custom};
use crate::types::arrow_form::spatial_fields;
use crate::{ErrorKind, Result, SparkError, SparkType, Typed};

const WORLD_GEODETIC_SYSTEM: i32 = 4326;
const WEB_MERCATOR: i32 = 3857;

pub(crate) fn functions() -> Vec<Function> {
    vec![
        custom("st_geomfromwkb", 2..=2, |call| {
            let args = call.take([BINARY, INT])?;
            let result = type_with(false, &args[1])?;
            call.apply(args, result)
        })
        .defaults([0.into()])
        .kernel(|b| {
            let is_geography = is_geography(b.result);
            assemble(b, b.map(|bytes: &[u8]| wkb::rewrite(bytes, false, is_geography))?)
        }),
        custom("st_geogfromwkb", 1..=1, |call| {
            let ([bytes], system) = (call.take([BINARY])?, Typed::from(WORLD_GEODETIC_SYSTEM));
            let result = type_with(true, &system)?;
            call.apply_kernel("st_geomfromwkb", [bytes, system], result)
        }),
        custom("st_setsrid", 2..=2, |call| {
            let args = call.take([shape(call)?, INT])?;
            let result = type_with(is_geography(&args[0].data_type), &args[1])?;
            call.apply(args, result)
        })
        .kernel(|b| assemble(b, part(&b.args[0].expand(b.rows)?, 1))),
        custom("st_srid", 1..=1, |call| call.take([shape(call)?]).and_then(|args| call.apply(args, SparkType::Int)))
            .kernel(|b| {
                let systems = i32::column(&part(&b.first(), 0))?;
                b.map_rows(|row| systems[row])
            }),
        custom("st_asbinary", 2..=2, |call| {
            call.take([shape(call)?, STRING]).and_then(|args| call.apply(args, SparkType::Binary))
        })
        .defaults(["NDR".into()])
        .kernel(as_binary),
    ]
}

/// The type of shapes in one reference system, or with `None` in any.
pub fn spatial_type(is_geography: bool, srid: Option<i32>) -> Result<SparkType> {
    srid.into_iter().try_for_each(|srid| check_system(is_geography, srid))?;
    Ok(SparkType::Spatial { is_geography, srid })
}

fn check_system(is_geography: bool, srid: i32) -> Result<()> {
    match srid {
        WORLD_GEODETIC_SYSTEM => Ok(()),
        0 | WEB_MERCATOR if !is_geography => Ok(()),
        ..2000 | WEB_MERCATOR => {
            let message = format!("Invalid or unsupported SRID (spatial reference identifier) value: {srid}.");
            Err(SparkError::new(ErrorKind::IllegalArgument, "ST_INVALID_SRID_VALUE", message))
        }
        _ => Err(SparkError::unsupported(format!("the spatial reference system {srid}"))),
    }
}

fn is_geography(data_type: &SparkType) -> bool {
    matches!(data_type, SparkType::Spatial { is_geography: true, .. })
}

fn type_with(is_geography: bool, system: &Typed) -> Result<SparkType> {
    spatial_type(is_geography, if let Some(&ScalarValue::Int32(srid)) = system.as_literal() { srid } else { None })
}

/// The parameter for a first argument that is a shape.
fn shape(call: &Call) -> Result<Param> {
    match call.types[0] {
        SparkType::Spatial { .. } => Ok(Param::Any),
        SparkType::Null => Ok(Param::Exactly(SparkType::Spatial { is_geography: true, srid: None })),
        _ => Err(call.unexpected_type(0, "GEOGRAPHY or GEOMETRY")),
    }
}

fn part(shapes: &ArrayRef, index: usize) -> ArrayRef {
    shapes.as_struct().column(index).clone()
}

/// Shapes in the reference systems of the second argument.
fn assemble(b: &Batch, shapes: ArrayRef) -> Result<ArrayRef> {
    let (systems, as_int) =
        (i32::column(&b.args[1].array)?, Batch { args: b.args.clone(), result: &SparkType::Int, ..*b });
    let systems = as_int.map_rows(|row| {
        let srid = systems[b.args[1].index(row)];
        check_system(is_geography(b.result), srid).map(|()| srid)
    })?;
    Ok(Arc::new(StructArray::try_new(spatial_fields(b.result), vec![systems, shapes], b.nulls())?))
}

/// A cast changes only the type.
pub(crate) fn retype(b: &Batch) -> Result<ArrayRef> {
    let parts = b.first().as_struct().columns().to_vec();
    Ok(Arc::new(StructArray::try_new(spatial_fields(b.result), parts, b.nulls())?))
}

fn as_binary(b: &Batch) -> Result<ArrayRef> {
    let shapes = part(&b.first(), 1);
    let (shapes, orders) = (<&[u8]>::column(&shapes)?, <&str>::column(&b.args[1].array)?);
    b.map_rows(|row| match (shapes.value(b.args[0].index(row)), orders.value(b.args[1].index(row))) {
        (shape, order) if order.eq_ignore_ascii_case("NDR") => Ok(shape.to_vec()),
        (shape, order) if order.eq_ignore_ascii_case("XDR") => wkb::rewrite(shape, true, false),
        (_, order) => {
            let message = format!("Endianness '{order}' must be either 'NDR' (little-endian) or 'XDR' (big-endian).");
            Err(SparkError::new(ErrorKind::IllegalArgument, "ST_INVALID_ENDIANNESS_VALUE", message))
        }
    })
}
