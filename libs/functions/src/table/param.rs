//! What a parameter accepts, and the implicit cast that an argument gets.

use std::mem::discriminant;

use crate::SparkType;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Param {
    Any,
    /// This type, or one that Spark casts to it unasked.
    Is(SparkType),
    /// This type, with no implicit cast.
    Exactly(SparkType),
    /// Any number, as it is.
    Numeric,
    /// Any number, but not a string.
    StrictlyNumeric,
    /// Any integer, as it is.
    Integral,
    /// An integer that fits an int. A long is refused rather than narrowed.
    Days,
    /// Either kind of timestamp, as it is.
    AnyTimestamp,
}

pub(crate) const BOOLEAN: Param = Param::Is(SparkType::Boolean);
pub(crate) const CONDITION: Param = Param::Exactly(SparkType::Boolean);
pub(crate) const INT: Param = Param::Is(SparkType::Int);
pub(crate) const LONG: Param = Param::Is(SparkType::Long);
pub(crate) const BINARY: Param = Param::Is(SparkType::Binary);
pub(crate) const DOUBLE: Param = Param::Is(SparkType::Double);
pub(crate) const STRING: Param = Param::Is(SparkType::String);
/// A string, where Spark casts nothing to one.
pub(crate) const TEXT: Param = Param::Exactly(SparkType::String);
pub(crate) const DATE: Param = Param::Is(SparkType::Date);
pub(crate) const TIMESTAMP: Param = Param::Is(SparkType::Timestamp);

impl Param {
    /// The type to which an argument of type `given` is cast, if it is accepted.
    pub(super) fn target(&self, given: &SparkType) -> Option<SparkType> {
        use SparkType::*;
        let untyped = matches!(given, Null | String);
        match self {
            Self::Any => Some(given.clone()),
            Self::Is(wanted) => {
                let accepted = given == wanted
                    || *given == Null
                    || (*given == String || *wanted == String) && !given.is_nested() && !wanted.is_nested()
                    || given.is_numeric() && wanted.is_numeric()
                    || given.is_datetime() && wanted.is_datetime()
                    || given.is_interval() && discriminant(given) == discriminant(wanted);
                accepted.then(|| wanted.clone())
            }
            Self::Exactly(wanted) => (given == wanted || *given == Null).then(|| wanted.clone()),
            Self::Numeric | Self::StrictlyNumeric if given.is_numeric() => Some(given.clone()),
            Self::Numeric => untyped.then_some(Double),
            Self::StrictlyNumeric => (*given == Null).then_some(Double),
            Self::Integral if given.is_integral() => Some(given.clone()),
            Self::Integral => (*given == Null).then_some(Int),
            Self::Days => (untyped || matches!(given, Byte | Short | Int)).then_some(Int),
            Self::AnyTimestamp if given.is_timestamp() => Some(given.clone()),
            Self::AnyTimestamp => (untyped || *given == Date).then_some(Timestamp),
        }
    }

    /// How an error message names what is accepted.
    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Any => "ANY".into(),
            Self::Is(wanted) | Self::Exactly(wanted) => wanted.sql(),
            Self::Numeric | Self::StrictlyNumeric => "NUMERIC".into(),
            Self::Integral => "INTEGRAL".into(),
            Self::Days => "INT or SMALLINT or TINYINT".into(),
            Self::AnyTimestamp => "TIMESTAMP or TIMESTAMP_NTZ".into(),
        }
    }
}

#[derive(Clone)]
pub(crate) enum Returns {
    Is(SparkType),
    /// The type of the first argument, after its implicit cast.
    LikeFirst,
}

impl From<SparkType> for Returns {
    fn from(data_type: SparkType) -> Self {
        Self::Is(data_type)
    }
}
