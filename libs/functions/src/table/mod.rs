//! The table of functions, by Spark name.

mod call;
mod constants;
mod function;
mod keywords;
pub(crate) mod param;

use std::collections::BTreeMap;
use std::sync::LazyLock;

pub use call::CallOptions;
pub(crate) use call::{Call, mismatch};
pub use function::{Function, FunctionKind};
pub(crate) use function::{Resolve, VARIADIC, aggregate, custom, internal, scalar, windowed};
pub use keywords::Keywords;

use crate::{Result, SparkError};

static TABLE: LazyLock<BTreeMap<&'static str, Function>> = LazyLock::new(|| {
    let families = [
        crate::aggregate::functions(),
        crate::assignment::functions(),
        crate::casts::functions(),
        crate::collection::functions(),
        crate::conditional::functions(),
        crate::datetime::functions(),
        crate::hash::functions(),
        crate::higher_order::functions(),
        crate::math::functions(),
        crate::misc::functions(),
        crate::operators::functions(),
        crate::random::functions(),
        crate::records::functions(),
        crate::spatial::functions(),
        crate::string::functions(),
        crate::subquery::functions(),
        crate::variant::functions(),
        crate::window::functions(),
        crate::xpath::functions(),
    ];
    families.into_iter().flatten().flat_map(Function::with_aliases).map(|row| (row.name(), row)).collect()
});

/// The function or operator of this name, in any case.
pub fn lookup(name: &str) -> Option<&'static Function> {
    TABLE.get(name.to_ascii_lowercase().as_str()).filter(|row| row.is_public())
}

/// Every name that `lookup` knows, in order.
pub fn names() -> impl Iterator<Item = &'static str> {
    TABLE.values().filter(|row| row.is_public()).map(Function::name)
}

/// Whether Spark has a function of this name, even if Ferro does not.
pub fn is_spark_function(name: &str) -> bool {
    lookup(name).is_some()
        || include_str!("spark_names.txt").split_whitespace().any(|known| known.eq_ignore_ascii_case(name))
}

/// A row that this crate refers to by name, which may be an internal one.
pub(crate) fn row(name: &str) -> Result<&'static Function> {
    TABLE.get(name).ok_or_else(|| SparkError::internal(format!("There is no function named {name}.")))
}
