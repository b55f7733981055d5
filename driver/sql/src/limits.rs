//! How large and how deep a request, a statement and a query may be. `docs/limits.md` states the same figures.

use ferro_functions::{ErrorKind, Result, SparkError};

#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub most: usize,
    /// What is counted.
    what: &'static str,
    kind: ErrorKind,
    condition: &'static str,
}

pub const REQUEST_DEPTH: Limit = Limit::new(12_000, "levels of messages in a request");
pub const REQUEST_PARTS: Limit = Limit::new(2_500_000, "messages and strings in a request");
/// It travels to each executor in one message.
pub const FILE_BYTES: Limit = Limit::new(2_000_000_000, "bytes in an added file or a broadcast");

pub const TEXT_BYTES: Limit = Limit::of_text(134_217_728, "bytes in a statement whose variables have been substituted");
pub const TOKENS: Limit = Limit::of_text(2_000_000, "words, values and signs in a statement");
pub const NESTING: Limit = Limit::of_text(1_000, "levels of brackets, CASE and NOT");
pub const CLAUSES: Limit = Limit::of_text(10_000, "joins, set operators, pipes or common tables in a statement");
pub const CONDITIONS: Limit = Limit::of_text(10_000, "conditions in one run of AND or OR");

pub const PLAN_DEPTH: Limit = Limit::new(5_000, "operations on top of each other in a plan");
pub const PLAN_SIZE: Limit = Limit::new(50_000, "operations in a plan, counting a view or common table at each use");
pub const PLAN_COLUMNS: Limit = Limit::new(5_000_000, "columns in all of a plan's operations together");
pub const COLUMNS: Limit = Limit::new(50_000, "columns in one operation");
pub const JOIN_DEPTH: Limit = Limit::new(500, "joins on top of each other");
/// DataFusion's check of a plan takes twice as long for each level.
pub const SUBQUERY_DEPTH: Limit = Limit::new(20, "levels of scalar, IN and EXISTS subqueries");

pub const EXPRESSION_DEPTH: Limit = Limit::new(3_000, "levels of operators and calls in an expression");
pub const EXPRESSIONS: Limit = Limit::new(3_000_000, "expressions in a plan, counting a SQL function's at each call");
pub const COPIES: Limit = Limit::new(250_000, "copies of operands that nested CASE, coalesce and the like need");
/// A lambda's body is encoded as text inside the one around it.
pub const LAMBDA_DEPTH: Limit = Limit::new(25, "levels of lambda functions");

/// Arrow's readers stop at about 60 levels, and the plan codec just above 40 of structs.
pub const TYPE_DEPTH: Limit = Limit::new(40, "levels of arrays, structs and maps in a type");
pub const TYPE_FIELDS: Limit = Limit::new(200_000, "fields in a type, at all its levels");

impl Limit {
    const fn new(most: usize, what: &'static str) -> Self {
        Self { most, what, kind: ErrorKind::Analysis, condition: "LIMIT_EXCEEDED" }
    }

    /// Spark has a condition for these.
    const fn of_text(most: usize, what: &'static str) -> Self {
        Self { most, what, kind: ErrorKind::Parse, condition: "FAILED_TO_PARSE_TOO_COMPLEX" }
    }

    pub fn check(self, count: usize) -> Result<()> {
        if count <= self.most { Ok(()) } else { Err(self.exceeded()) }
    }

    pub fn exceeded(self) -> SparkError {
        SparkError::new(self.kind, self.condition, format!("Ferro's limit is {} {}.", self.most, self.what))
    }
}
