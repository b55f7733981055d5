//! Expressions that differ only in the order of their operands, as a grouping key and its use may.

use datafusion::logical_expr::{BinaryExpr, Expr, Operator};

/// The name of an operation whose operands may come in any order, and those operands.
fn commutative(expr: &Expr) -> Option<(String, Vec<&Expr>)> {
    use Operator::{And, BitwiseAnd, BitwiseOr, BitwiseXor, Eq, IsNotDistinctFrom, Multiply, Or, Plus};
    let (name, operands) = match expr {
        Expr::BinaryExpr(BinaryExpr { left, op: op @ (Eq | IsNotDistinctFrom), right }) => {
            return Some((op.to_string(), vec![&**left, &**right]));
        }
        Expr::BinaryExpr(BinaryExpr {
            left,
            op: op @ (And | Or | Plus | Multiply | BitwiseAnd | BitwiseOr | BitwiseXor),
            right,
        }) => (op.to_string(), vec![&**left, &**right]),
        Expr::ScalarFunction(call) if matches!(call.name(), "add" | "multiply") => {
            (call.name().to_owned(), call.args.iter().collect())
        }
        _ => return None,
    };
    let flattened = operands.into_iter().flat_map(|operand| match commutative(operand) {
        Some((inner, operands)) if inner == name => operands,
        _ => vec![operand],
    });
    let operands = flattened.collect();
    Some((name, operands))
}

#[recursive::recursive]
pub fn equivalent(one: &Expr, other: &Expr) -> bool {
    if one == other {
        return true;
    }
    if let (Expr::BinaryExpr(one), Expr::BinaryExpr(other)) = (one, other)
        && one.op != other.op
    {
        return one.op.swap() == Some(other.op)
            && equivalent(&one.left, &other.right)
            && equivalent(&one.right, &other.left);
    }
    let Some((name, own)) = commutative(one) else { return false };
    let Some((_, mut others)) = commutative(other).filter(|(kind, all)| *kind == name && all.len() == own.len()) else {
        return false;
    };
    own.into_iter().all(|operand| {
        others.iter().position(|other| equivalent(operand, other)).map(|index| others.swap_remove(index)).is_some()
    })
}
