//! Arrays, maps and structs.

mod access;
mod construct;

pub use access::extract_value;
pub(crate) use access::index_of_zero;

use crate::table::Function;

pub(crate) fn functions() -> Vec<Function> {
    [access::functions(), construct::functions()].concat()
}
