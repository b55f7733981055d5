//! `OVER` and the `WINDOW` clause.

use ferro_functions::window::{Bound, Frame};
use ferro_functions::{Result, SparkError};
use sqlparser::ast;

use super::query::direction;
use super::{Lowering, not_spark_sql, parse_error, reject_foreign};
use crate::name::{quoted, same};
use crate::tree::{Direction, Expr, Windowed};

impl Lowering<'_> {
    /// Lowers with the windows of a `WINDOW` clause in reach.
    pub(super) fn with_windows<T>(
        &mut self,
        windows: Vec<ast::NamedWindowDefinition>,
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let before = self.windows.len();
        for window in windows {
            if self.windows[before..].iter().any(|earlier| same(&earlier.0.value, &window.0.value)) {
                let message = format!("The definition of window {} is repetitive.", quoted([window.0.value]));
                return Err(parse_error("INVALID_SQL_SYNTAX.REPETITIVE_WINDOW_DEFINITION", message));
            }
            self.windows.push(window);
        }
        let lowered = lower(self);
        self.windows.truncate(before);
        lowered
    }

    pub(super) fn over(&mut self, function: Expr, window: ast::WindowType) -> Result<Expr> {
        Ok(Expr::Window(Box::new(self.windowed(function, window)?)))
    }

    pub(super) fn windowed(&mut self, function: Expr, window: ast::WindowType) -> Result<Windowed> {
        let ast::WindowSpec { window_name: _, partition_by, order_by, window_frame } = self.definition(window)?;
        let (partition, order) = (self.exprs(partition_by)?, self.ordering(order_by)?);
        let frame = window_frame.map(|frame| self.frame(frame)).transpose()?;
        Ok(Windowed { function, partition, order, frame })
    }

    /// Sort keys among which a number is no position.
    pub(super) fn ordering(&mut self, keys: Vec<ast::OrderByExpr>) -> Result<Vec<(Expr, Direction)>> {
        let key = |ast::OrderByExpr { expr, options, with_fill }| {
            reject_foreign([(with_fill.is_some(), "WITH FILL")])?;
            Ok((self.expr(expr)?, direction(options)?))
        };
        keys.into_iter().map(key).collect()
    }

    /// A name may stand for another name, but not for a third.
    fn definition(&self, mut window: ast::WindowType) -> Result<ast::WindowSpec> {
        for _ in 0..3 {
            let name = match window {
                ast::WindowType::NamedWindow(name) => name,
                ast::WindowType::WindowSpec(spec) => {
                    let Some(name) = spec.window_name else { return Ok(spec) };
                    let adds =
                        !spec.partition_by.is_empty() || !spec.order_by.is_empty() || spec.window_frame.is_some();
                    reject_foreign([(adds, "a window that adds to another")])?;
                    name
                }
            };
            window = match self.windows.iter().rfind(|known| same(&known.0.value, &name.value)).map(|known| &known.1) {
                Some(ast::NamedWindowExpr::NamedWindow(other)) => ast::WindowType::NamedWindow(other.clone()),
                Some(ast::NamedWindowExpr::WindowSpec(spec)) => ast::WindowType::WindowSpec(spec.clone()),
                None => {
                    let message = format!("The WINDOW clause does not define {}.", quoted([name.value]));
                    return Err(SparkError::analysis("MISSING_WINDOW_SPECIFICATION", message));
                }
            };
        }
        Err(parse_error("INVALID_SQL_SYNTAX.INVALID_WINDOW_REFERENCE", "A window's name stands for no specification."))
    }

    fn frame(&mut self, ast::WindowFrame { units, start_bound, end_bound }: ast::WindowFrame) -> Result<Frame<Expr>> {
        if units == ast::WindowFrameUnits::Groups {
            return Err(not_spark_sql("GROUPS frames"));
        }
        let bounds = [self.bound(start_bound)?, self.bound(end_bound.unwrap_or(ast::WindowFrameBound::CurrentRow))?];
        Ok(Frame { is_range: units == ast::WindowFrameUnits::Range, bounds })
    }

    fn bound(&mut self, bound: ast::WindowFrameBound) -> Result<Bound<Expr>> {
        let mut offset = |offset: Box<ast::Expr>| match self.expr(*offset)? {
            Expr::Column(_) => Err(parse_error("_LEGACY_ERROR_TEMP_0064", "Frame bound value must be a literal.")),
            offset => Ok(offset),
        };
        Ok(match bound {
            ast::WindowFrameBound::CurrentRow => Bound::CurrentRow,
            ast::WindowFrameBound::Preceding(None) => Bound::UnboundedPreceding,
            ast::WindowFrameBound::Following(None) => Bound::UnboundedFollowing,
            ast::WindowFrameBound::Preceding(Some(rows)) => Bound::Preceding(offset(rows)?),
            ast::WindowFrameBound::Following(Some(rows)) => Bound::Following(offset(rows)?),
        })
    }
}
