//! Window functions that share their partitions and their order.

use ferro_functions::window::WindowCall;
use serde::{Deserialize, Serialize};

use super::{Expressions, SortOrder};

/// Adds a column for each call. The rows of a partition must come together, and in the window's order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Window {
    pub partition: Expressions,
    pub order: SortOrder,
    /// Each call, and its arguments.
    pub calls: Vec<(WindowCall, Expressions)>,
}
