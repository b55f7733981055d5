//! Refuses a statement that is too long or too deep, before the work that would grow with its square or take the stack.

use ferro_functions::Result;
use sqlparser::ast::{BinaryOperator, Expr};
use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::lexer::Lexer;
use crate::limits::{CLAUSES, CONDITIONS, EXPRESSION_DEPTH, Limit, NESTING, TOKENS};

#[derive(PartialEq)]
enum Open {
    Bracket,
    Case,
}

/// All of a text's tokens.
pub fn tokens(lexer: Lexer) -> Result<Vec<TokenWithSpan>> {
    use Keyword::{CASE, END, EXCEPT, INTERSECT, JOIN, LATERAL, MINUS, NOT, PIVOT, UNION, UNPIVOT};
    let (mut tokens, mut open, mut negations, mut clauses) = (Vec::new(), Vec::new(), 0, 0);
    for token in lexer {
        let token = token?;
        let keyword = if let Token::Word(word) = &token.token { word.keyword } else { Keyword::NoKeyword };
        match (&token.token, keyword) {
            (Token::LParen | Token::LBracket, _) => open.push(Open::Bracket),
            (Token::RParen | Token::RBracket, _) => while open.pop() == Some(Open::Case) {},
            (Token::SemiColon, _) => open.clear(),
            (_, CASE) => open.push(Open::Case),
            (_, END) if open.last() == Some(&Open::Case) => drop(open.pop()),
            (Token::VerticalBarRightAngleBracket, _)
            | (_, JOIN | LATERAL | PIVOT | UNPIVOT | UNION | INTERSECT | EXCEPT | MINUS) => clauses += 1,
            _ => {}
        }
        negations = if keyword == NOT { negations + 1 } else { 0 };
        tokens.push(token);
        NESTING.check(open.len() + negations)?;
        CLAUSES.check(clauses)?;
        TOKENS.check(tokens.len())?;
    }
    Ok(tokens)
}

/// The limit that a run of operators has passed. The parser builds it in a loop, but its tree is as deep as it is long.
pub fn passed_by(run: &Expr) -> Option<Limit> {
    let (mut conditions, mut others) = (0, 0);
    for link in std::iter::successors(Some(run), |link| left_operand(link)) {
        match link {
            // Lowering balances these.
            Expr::BinaryOp { op: BinaryOperator::And | BinaryOperator::Or, .. } => conditions += 1,
            _ => others += 1,
        }
    }
    (conditions > CONDITIONS.most)
        .then_some(CONDITIONS)
        .or((others > EXPRESSION_DEPTH.most).then_some(EXPRESSION_DEPTH))
}

fn left_operand(operation: &Expr) -> Option<&Expr> {
    match operation {
        Expr::BinaryOp { left, .. }
        | Expr::AnyOp { left, .. }
        | Expr::AllOp { left, .. }
        | Expr::IsDistinctFrom(left, _)
        | Expr::IsNotDistinctFrom(left, _)
        | Expr::IsNull(left)
        | Expr::IsNotNull(left)
        | Expr::IsTrue(left)
        | Expr::IsNotTrue(left)
        | Expr::IsFalse(left)
        | Expr::IsNotFalse(left)
        | Expr::IsUnknown(left)
        | Expr::IsNotUnknown(left)
        | Expr::JsonAccess { value: left, .. }
        | Expr::Cast { expr: left, .. }
        | Expr::Named { expr: left, .. }
        | Expr::In { expr: left, .. }
        | Expr::Between { expr: left, .. }
        | Expr::Like { expr: left, .. }
        | Expr::ILike { expr: left, .. }
        | Expr::RLike { expr: left, .. } => Some(left),
        _ => None,
    }
}
