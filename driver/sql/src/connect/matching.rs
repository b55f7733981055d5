//! As-of and nearest-by joins.

use ferro_functions::Result;
use spark_connect_proto as proto;

use super::{Conversion, required};
use crate::error::{invalid_plan, refuse};
use crate::tree::{ColumnRef, Expr, JoinKind, Nearest, Plan, Step};

fn join_kind(name: &str) -> JoinKind {
    match name.to_lowercase().replace('_', "").as_str() {
        "inner" => JoinKind::Inner,
        "left" | "leftouter" => JoinKind::Left,
        _ => JoinKind::Full,
    }
}

impl<'a> Conversion<'a> {
    pub(super) fn nearest_join(&mut self, join: &'a proto::NearestByJoin) -> Result<Plan> {
        let rank = self.expr(required(&join.ranking_expression, "a ranking")?)?;
        let nearest =
            Nearest { rank, smallest: join.direction.eq_ignore_ascii_case("distance"), count: join.num_results };
        nearest.nullable_join(self.input(&join.left)?, self.input(&join.right)?, join_kind(&join.join_type))
    }

    pub(super) fn as_of_join(&mut self, join: &'a proto::AsOfJoin) -> Result<Plan> {
        let kind = join_kind(&join.join_type);
        refuse([(kind == JoinKind::Full, "as-of joins that are neither inner nor left")])?;
        let (left, right) = (self.input(&join.left)?, self.input(&join.right)?);
        let own = self.expr(required(&join.left_as_of, "the left time")?)?;
        let other = self.expr(required(&join.right_as_of, "the right time")?)?;
        let both = |name: &str, swapped: bool| {
            Expr::call(name, if swapped { [other.clone(), own.clone()] } else { [own.clone(), other.clone()] })
        };
        let (after, within) = if join.allow_exact_matches { (">=", "<=") } else { (">", "<") };
        let (gap, in_direction) = match join.direction.as_str() {
            "backward" => (both("-", false), both(after, false)),
            "forward" => (both("-", true), both(after, true)),
            "nearest" => (
                Expr::call("if", [both(">", false), both("-", false), both("-", true)]),
                Expr::call("or", [both(after, false), both(after, true)]),
            ),
            other => return Err(invalid_plan(format_args!("an as-of join cannot go {other}"))),
        };
        let mut conditions = vec![in_direction];
        if let Some(tolerance) = &join.tolerance {
            conditions.push(Expr::call(within, [gap.clone(), self.expr(tolerance)?]));
        }
        conditions.extend(join.join_expr.as_ref().map(|condition| self.expr(condition)).transpose()?);
        for name in &join.using_columns {
            let of =
                |side: &Plan| Expr::Column(ColumnRef { frame: side.frame_id(), ..ColumnRef::new(vec![name.clone()]) });
            conditions.push(Expr::call("=", [of(&left), of(&right)]));
        }
        let right = conditions.into_iter().map(Step::Filter).fold(right, Plan::then);
        Nearest { rank: gap, smallest: true, count: 1 }.join(left, right, kind)
    }
}
