//! Arrays, maps and structs.

mod access;
mod combine;
mod construct;
pub(crate) mod keys;
pub(crate) mod lists;
mod maps;
mod reshape;
mod search;
mod sequence;
mod sets;
mod typing;
mod update;
mod vectors;

pub use access::extract_value;
pub(crate) use access::index_of_zero;
pub(crate) use combine::side_by_side;
pub use update::update_field;

use crate::table::Function;

pub(crate) fn functions() -> Vec<Function> {
    let arrays = [combine::functions(), reshape::functions(), sequence::functions(), sets::functions()];
    let others = [access::functions(), construct::functions(), keys::functions(), maps::functions()];
    [arrays.concat(), others.concat(), search::functions(), update::functions(), vectors::functions()].concat()
}
