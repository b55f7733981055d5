//! Comparisons of `CHAR` columns, in which trailing spaces do not count.

use ferro_functions::assignment::{Length, fit_lengths};
use ferro_functions::{Result, SparkType, Typed};

use super::expr::Names;
use crate::catalog::column::lengths;
use crate::tree::{Call, Expr};

const COMPARISONS: [&str; 10] = ["=", "==", "!=", "<>", "<=>", "<", "<=", ">", ">=", "in"];

impl Names<'_> {
    /// Where a `CHAR` column meets constants or its like, all are padded to one length.
    pub fn padded(&self, call: &Call, args: Vec<Typed>) -> Result<Vec<Typed>> {
        let is_text = |arg: &Typed| matches!(arg.data_type, SparkType::String | SparkType::Null);
        if !COMPARISONS.contains(&call.name.as_str()) || !args.iter().all(is_text) {
            return Ok(args);
        }
        let declared = |arg: &Expr| match lengths(&self.metadata(arg))[..] {
            [Length::Char(length)] => Some(length),
            _ => None,
        };
        let Some(mut longest) = call.args.iter().filter_map(declared).max() else { return Ok(args) };
        for (_, value) in call.args.iter().zip(&args).filter(|(arg, _)| declared(arg).is_none()) {
            let Ok(Some(constant)) = value.constant() else { return Ok(args) };
            longest = longest.max(constant.try_as_str().flatten().map_or(0, |text| text.chars().count()));
        }
        args.into_iter().map(|arg| fit_lengths(arg, &[Length::Char(longest)], false)).collect()
    }
}
