//! A stage's operators as people see them.

use super::{Kind, Operator};

/// A filter may list thousands of values.
const LONGEST_DETAIL: usize = 500;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutlineNode {
    pub name: &'static str,
    pub detail: String,
    /// The number of the operator that takes this one's rows.
    pub consumer: Option<u32>,
    /// The shuffles that it reads, for rows or for keys to filter by.
    pub shuffles: Vec<u64>,
}

impl Operator {
    /// Numbers the operators that are worth showing, each before its inputs, and lists them in that order.
    pub fn outline(&mut self) -> Vec<OutlineNode> {
        let (mut nodes, mut pending) = (Vec::new(), vec![(self, None)]);
        while let Some((operator, consumer)) = pending.pop() {
            operator.number = operator.name().map(|name| {
                let (label, shuffles) = match &operator.kind {
                    Kind::ShuffleRead { shuffle } => ("", vec![*shuffle]),
                    Kind::Scan(scan) => {
                        (operator.label.as_str(), scan.key_filters.iter().map(|filter| filter.shuffle).collect())
                    }
                    _ => (operator.label.as_str(), Vec::new()),
                };
                let detail = label.strip_prefix(name).unwrap_or(label).trim_start();
                let (shown, cut) = detail.split_at(detail.floor_char_boundary(LONGEST_DETAIL));
                let detail = if cut.is_empty() { shown.to_owned() } else { format!("{shown}…") };
                nodes.push(OutlineNode { name, detail, consumer, shuffles });
                nodes.len() as u32 - 1
            });
            let consumer = operator.number.or(consumer);
            pending.extend(operator.inputs.iter_mut().rev().map(|input| (input, consumer)));
        }
        nodes
    }

    fn name(&self) -> Option<&'static str> {
        Some(match &self.kind {
            // These only drop or reorder columns.
            Kind::Project(_) | Kind::Concat if self.label.is_empty() && self.inputs.len() == 1 => return None,
            Kind::Address => return None,
            Kind::Scan(_) | Kind::FileFrames(_) => "FileScan",
            Kind::Range => "Range",
            Kind::Rows => "LocalRows",
            Kind::ShuffleRead { .. } => "ShuffleRead",
            Kind::Filter { .. } => "Filter",
            Kind::Project(_) => "Project",
            Kind::Aggregate(_) => "HashAggregate",
            Kind::Expand(_) => "Expand",
            Kind::Window(_) => "Window",
            Kind::Join(join) => join.name(),
            Kind::Sort { .. } => "Sort",
            Kind::Limit { .. } => "Limit",
            Kind::EveryNth { .. } | Kind::Resample { .. } => "Sample",
            Kind::Generate { .. } => "Generate",
            Kind::Concat if self.inputs.len() == 1 => "Coalesce",
            Kind::Concat => "Union",
            Kind::Python(_) => "Python",
            Kind::Zip => "Zip",
            Kind::Cartesian => "Cartesian",
            Kind::Write(_) => "WriteFiles",
        })
    }
}
