//! Spark has no unions. It reads one as its only type, as the wider of two numbers, or as a struct of its branches.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, NullArray, StructArray, UnionArray};
use arrow::compute::kernels::union_extract::union_extract_by_id;
use arrow::compute::kernels::zip::zip;
use arrow::compute::{cast, is_not_null};
use arrow::datatypes::{DataType, Field, UnionFields};
use arrow::error::ArrowError;
use itertools::Itertools;

/// With its type id.
type Branch<'a> = (i8, &'a Field);

pub(super) enum Shape<'a> {
    Void,
    Single(Branch<'a>),
    /// The narrower number, then the wider.
    Widest(Branch<'a>, Branch<'a>),
    Struct(Vec<(i8, Field)>),
}

pub(super) fn members(branches: &UnionFields) -> Shape<'_> {
    use DataType::{Float32, Float64, Int32, Int64, Null};
    let branches = branches.iter().map(|(id, field)| (id, &**field));
    let branches = branches.filter(|(_, field)| *field.data_type() != Null).collect_vec();
    let widens = |from: Branch, to: Branch| {
        matches!((from.1.data_type(), to.1.data_type()), (Int32, Int64) | (Float32, Float64))
    };
    match branches[..] {
        [] => Shape::Void,
        [only] => Shape::Single(only),
        [narrow, wide] if widens(narrow, wide) => Shape::Widest(narrow, wide),
        [wide, narrow] if widens(narrow, wide) => Shape::Widest(narrow, wide),
        _ => {
            let member = |(number, (id, field)): (usize, Branch)| {
                (id, field.clone().with_name(format!("member{number}")).with_nullable(true))
            };
            Shape::Struct(branches.into_iter().enumerate().map(member).collect())
        }
    }
}

pub fn without_union(union: &UnionArray) -> Result<ArrayRef, ArrowError> {
    let values = |id| union_extract_by_id(union, id);
    match members(union.fields()) {
        Shape::Void => Ok(Arc::new(NullArray::new(union.len()))),
        Shape::Single((id, _)) => values(id),
        Shape::Widest((narrow, _), (wide, _)) => {
            let wide = values(wide)?;
            zip(&is_not_null(&wide)?, &wide, &cast(&values(narrow)?, wide.data_type())?)
        }
        Shape::Struct(members) => {
            let columns = members.iter().map(|(id, _)| values(*id)).try_collect()?;
            let fields = members.into_iter().map(|(_, field)| field).collect();
            Ok(Arc::new(StructArray::try_new_with_length(fields, columns, union.logical_nulls(), union.len())?))
        }
    }
}
