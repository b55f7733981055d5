//! The columns inside a nested column.

use arrow::array::{Array, ArrayRef, make_array};
use arrow::error::ArrowError;
use itertools::Itertools;

/// Applies `change`, which keeps types and lengths, to the elements, fields or entries of a nested column.
pub fn map_children<E: From<ArrowError>>(
    array: &ArrayRef,
    change: impl Fn(&ArrayRef) -> Result<ArrayRef, E>,
) -> Result<ArrayRef, E> {
    if !array.data_type().is_nested() {
        return Ok(array.clone());
    }
    let data = array.to_data();
    let children = data.child_data().iter().map(|child| change(&make_array(child.clone())));
    let children = children.map_ok(|child| child.to_data()).try_collect()?;
    Ok(make_array(data.into_builder().child_data(children).build()?))
}
