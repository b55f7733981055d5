//! A frame as a query states it: its checks, its name, and the edges that it comes to.

use datafusion::logical_expr::Expr;

use super::call::Edge;
use crate::table::{mismatch, row};
use crate::{CallOptions, Context, IntervalField, Result, SparkError, SparkType, Typed};
use crate::{cast, coerce, common_type, normalize_key};

#[derive(Clone)]
pub struct Frame<Offset> {
    /// `RANGE` rather than `ROWS`.
    pub is_range: bool,
    pub bounds: [Bound<Offset>; 2],
}

#[derive(Clone)]
pub enum Bound<Offset> {
    UnboundedPreceding,
    Preceding(Offset),
    CurrentRow,
    Following(Offset),
    UnboundedFollowing,
}

impl<Offset> Frame<Offset> {
    pub fn try_map<T>(&self, mut convert: impl FnMut(&Offset) -> Result<T>) -> Result<Frame<T>> {
        let [start, end] = self.bounds.each_ref().map(|bound| -> Result<_> {
            Ok(match bound {
                Bound::UnboundedPreceding => Bound::UnboundedPreceding,
                Bound::Preceding(offset) => Bound::Preceding(convert(offset)?),
                Bound::CurrentRow => Bound::CurrentRow,
                Bound::Following(offset) => Bound::Following(convert(offset)?),
                Bound::UnboundedFollowing => Bound::UnboundedFollowing,
            })
        });
        Ok(Frame { is_range: self.is_range, bounds: [start?, end?] })
    }
}

fn apply(name: &str, args: impl Into<Vec<Typed>>, context: &Context) -> Result<Typed> {
    row(name)?.call(args.into(), CallOptions::default(), context)
}

impl Frame<Typed> {
    /// Spark casts the offsets of a range to the type of a sort key that is no date or time. Their names show it.
    pub(super) fn cast_for(mut self, key: Option<&SparkType>, context: &Context) -> Result<Self> {
        let Some(key) = key.filter(|key| self.is_range && !key.is_datetime()) else { return Ok(self) };
        for bound in &mut self.bounds {
            let offset = match &*bound {
                Bound::Preceding(offset) if offset.data_type != *key => {
                    apply("negative", [offset.clone()], context)?.named(format!("(- {})", offset.name))
                }
                Bound::Following(offset) => offset.clone(),
                _ => continue,
            };
            if let Ok(value) = cast(offset.clone(), key, context.mode(), context) {
                *bound = Bound::Following(value.named(offset.name));
            }
        }
        Ok(self)
    }

    pub(super) fn name(&self) -> String {
        let [start, end] = self.bounds.each_ref().map(|bound| match bound {
            Bound::UnboundedPreceding => "UNBOUNDED PRECEDING".to_owned(),
            Bound::Preceding(offset) => format!("{} PRECEDING", offset.name),
            Bound::CurrentRow => "CURRENT ROW".to_owned(),
            Bound::Following(offset) => format!("{} FOLLOWING", offset.name),
            Bound::UnboundedFollowing => "UNBOUNDED FOLLOWING".to_owned(),
        });
        format!("{} BETWEEN {start} AND {end}", if self.is_range { "RANGE" } else { "ROWS" })
    }

    fn invalid(&self, subclass: &str, detail: &str) -> SparkError {
        mismatch(&self.name(), subclass, detail)
    }

    /// How far after the current row each bound is, if it says.
    fn offsets(&self, context: &Context) -> Result<[Option<Typed>; 2]> {
        let [start, end] = self.bounds.each_ref().map(|bound| {
            let (Bound::Preceding(offset) | Bound::Following(offset)) = bound else { return Ok(None) };
            if offset.constant()?.is_none() {
                return Err(self.invalid("SPECIFIED_WINDOW_FRAME_WITHOUT_FOLDABLE", "A bound must be a constant"));
            }
            let given = &offset.data_type;
            if !(*given == SparkType::Int || self.is_range && (given.is_numeric() || given.is_interval())) {
                let detail = format!("A bound cannot have the type \"{}\"", given.sql());
                return Err(self.invalid("SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE", &detail));
            }
            match bound {
                Bound::Preceding(_) => apply("negative", [offset.clone()], context).map(Some),
                _ => Ok(Some(offset.clone())),
            }
        });
        let offsets = [start?, end?];
        if let [Bound::UnboundedFollowing, _] | [_, Bound::UnboundedPreceding] = self.bounds {
            return Err(self.invalid("SPECIFIED_WINDOW_FRAME_INVALID_BOUND", "The frame ends before it begins"));
        }
        if let [Some(start), Some(end)] = &offsets {
            if start.data_type != end.data_type {
                return Err(self.invalid("SPECIFIED_WINDOW_FRAME_DIFF_TYPES", "The bounds do not have the same type"));
            }
            if start.constant()? > end.constant()? {
                let detail = "The lower bound of a window frame must be less than or equal to the upper bound";
                return Err(self.invalid("SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON", detail));
            }
        }
        Ok(offsets)
    }

    /// The edges, and the arguments that they take. Each sort key comes with whether it ascends.
    pub(super) fn edges(&self, order: &[(&Typed, bool)], context: &Context) -> Result<([Edge; 2], Vec<Expr>)> {
        let (mut edges, mut limits) = ([Edge::Partition; 2], Vec::new());
        for (index, offset) in self.offsets(context)?.into_iter().enumerate() {
            edges[index] = match (offset, self.is_range, order) {
                (None, ..) if !matches!(self.bounds[index], Bound::CurrentRow) => Edge::Partition,
                (_, true, []) => {
                    return Err(self.invalid("RANGE_FRAME_WITHOUT_ORDER", "A range frame needs an ordered window"));
                }
                (None, true, _) => Edge::Peers,
                (None, false, _) => Edge::Rows(0),
                (Some(offset), false, _) => {
                    Edge::Rows(offset.constant()?.and_then(|rows| rows.try_into().ok()).unwrap_or_default())
                }
                (Some(offset), true, &[(key, ascending)]) => {
                    limits.extend(self.limit(key, ascending, offset, context)?);
                    Edge::Value
                }
                (Some(_), true, _) => {
                    return Err(self.invalid("RANGE_FRAME_MULTI_ORDER", "A range with offsets needs one sort key"));
                }
            };
        }
        Ok((edges, limits))
    }

    /// The key, and the key moved by `offset`, in one type.
    fn limit(&self, key: &Typed, ascending: bool, offset: Typed, context: &Context) -> Result<[Expr; 2]> {
        use SparkType::*;
        let suits = match (&key.data_type, &offset.data_type) {
            (Date, Int | YearMonthInterval { .. } | DayTimeInterval { end: IntervalField::Day, .. }) => true,
            (Timestamp | TimestampNtz, offset) => offset.is_interval(),
            (key, offset) => key == offset,
        };
        let unsuited = || {
            let (key, offset) = (key.data_type.sql(), offset.data_type.sql());
            self.invalid("RANGE_FRAME_INVALID_TYPE", &format!("A key of \"{key}\" cannot move by \"{offset}\""))
        };
        if !suits {
            return Err(unsuited());
        }
        let limit = apply(if ascending { "+" } else { "-" }, [key.clone(), offset.clone()], context)?;
        let common = common_type(&[key.data_type.clone(), limit.data_type.clone()], context).ok_or_else(unsuited)?;
        let comparable = |value| Ok::<_, SparkError>(normalize_key(coerce(value, &common, context)?)?.expr);
        Ok([comparable(key.clone())?, comparable(limit)?])
    }
}
