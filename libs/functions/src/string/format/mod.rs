//! Numbers and other values as text in a given format, and back.

mod conversion;
mod decimal_format;
mod digits;
mod picture;
mod picture_io;
mod printf;

use crate::table::Function;

pub(super) fn functions() -> Vec<Function> {
    [decimal_format::functions(), picture::functions(), printf::functions()].concat()
}
