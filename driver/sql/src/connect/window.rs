//! `Column.over`.

use ferro_functions::Result;
use ferro_functions::window::{Bound, Frame};
use itertools::Itertools;
use proto::expression::window::window_frame::frame_boundary::Boundary;
use proto::expression::window::window_frame::{FrameBoundary, FrameType};
use spark_connect_proto as proto;

use super::{Conversion, required};
use crate::tree::{Expr, Windowed};

impl<'a> Conversion<'a> {
    pub(super) fn window(&mut self, window: &'a proto::expression::Window) -> Result<Expr> {
        let frame = match &window.frame_spec {
            Some(frame) => {
                let start = self.bound(&frame.lower, Bound::UnboundedPreceding)?;
                let end = self.bound(&frame.upper, Bound::UnboundedFollowing)?;
                Some(Frame { is_range: frame.frame_type() == FrameType::Range, bounds: [start, end] })
            }
            None => None,
        };
        Ok(Expr::Window(Box::new(Windowed {
            function: self.expr(required(&window.window_function, "a window's function")?)?,
            partition: self.exprs(&window.partition_spec)?,
            order: window.order_spec.iter().map(|order| self.sort_key(order)).try_collect()?,
            frame,
        })))
    }

    fn bound(&mut self, bound: &'a Option<Box<FrameBoundary>>, unbounded: Bound<Expr>) -> Result<Bound<Expr>> {
        Ok(match required(&required(bound, "a frame's bound")?.boundary, "a bound's kind")? {
            Boundary::CurrentRow(_) => Bound::CurrentRow,
            Boundary::Unbounded(_) => unbounded,
            Boundary::Value(offset) => Bound::Following(self.expr(offset)?),
        })
    }
}
