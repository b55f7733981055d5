//! The text of `explain`.

use std::sync::Arc;

use ferro_engine::plan::{Operator, Partitioning};
use itertools::Itertools;

use crate::fragment::Fragment;
use crate::{Shuffled, Size};

/// Describes a stage instead of running it, and says that it gave what was estimated.
pub(crate) fn pretend(fragment: &Fragment, partitioning: &Partitioning, stages: &mut Vec<String>) -> Shuffled {
    let (partitions, output) = match *partitioning {
        Partitioning::Keep => (fragment.splits.len() as u32, "kept in place".to_owned()),
        Partitioning::Hash { partitions, .. } | Partitioning::Given { partitions } => {
            (partitions, format!("hashed into {partitions} partitions"))
        }
        Partitioning::RoundRobin { partitions } => (partitions, format!("dealt into {partitions} partitions")),
        Partitioning::Range { .. } => (fragment.splits.len() as u32, "cut into ranges".to_owned()),
    };
    let share =
        |total: f64| (total / f64::from(partitions.max(1))).ceil().min(1e15 / f64::from(partitions.max(1))) as u64;
    let size = Size { rows: share(fragment.rows), bytes: share(fragment.bytes()) };
    Shuffled { id: describe(fragment, &output, stages), sizes: vec![size; partitions as usize], lease: Arc::new(()) }
}

/// Returns the stage's number.
pub(crate) fn describe(fragment: &Fragment, output: &str, stages: &mut Vec<String>) -> u64 {
    stages.push(stage(&format!("Stage {}", stages.len()), fragment, output));
    stages.len() as u64 - 1
}

pub(crate) fn render(result: &Fragment, stages: &[String]) -> String {
    let earlier = stages.iter().rev().join("");
    format!("== Physical Plan ==\n{}{earlier}", stage("Result stage", result, "to the client"))
}

fn stage(title: &str, fragment: &Fragment, output: &str) -> String {
    let tasks = fragment.splits.len();
    let mut text = format!("{title}: {tasks} task{}, {output}\n", if tasks == 1 { "" } else { "s" });
    let mut pending: Vec<(&Operator, usize)> = vec![(&fragment.root, 0)];
    while let Some((operator, mut depth)) = pending.pop() {
        // An operator with no label only drops or reorders columns.
        if !operator.label.is_empty() {
            text += &format!("{}+- {}\n", "   ".repeat(depth), operator.label);
            depth += 1;
        }
        pending.extend(operator.inputs.iter().rev().map(|input| (input, depth)));
    }
    text
}
