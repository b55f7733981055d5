//! Finds the column that a name means.

use ferro_functions::{Result, SparkError, SparkType};
use itertools::Itertools;

use super::files::METADATA;
use super::scope::{Column, Scope};
use crate::name::{quoted, same};
use crate::tree::ColumnRef;

/// A column, and how many of a name's parts it took. The others are fields inside it.
pub struct Found<'a> {
    pub column: &'a Column,
    pub parts: usize,
}

/// `t.a` is a column of the table `t` before it is a field of the column `t`.
pub fn find<'a>(columns: &'a [Column], parts: &[String]) -> Result<Option<Found<'a>>> {
    let taking = |taken: usize| {
        let (name, table) = parts[..taken].split_last()?;
        let is_meant = |column: &&Column| column.is_named(name) && (table.is_empty() || column.is_in(table));
        Some((columns.iter().filter(is_meant).collect_vec(), taken)).filter(|(matches, _)| !matches.is_empty())
    };
    let (matches, taken) = (1..=parts.len().min(4)).rev().find_map(taking).unwrap_or_default();
    if !matches.iter().map(|column| column.id).all_equal() {
        let candidates = matches.iter().map(|column| column.quoted()).sorted().join(", ");
        let message = format!("Reference {} is ambiguous, could be: [{candidates}].", quoted(parts));
        return Err(SparkError::analysis("AMBIGUOUS_REFERENCE", message));
    }
    Ok(matches.first().map(|column| Found { column, parts: taken }))
}

impl Scope {
    /// With `dropped`, columns from before a projection count too.
    fn layers(&self, dropped: bool) -> impl Iterator<Item = &[Column]> {
        let older = self.beneath.iter().rev().map(AsRef::as_ref).filter(move |_| dropped);
        [&self.columns[..], &self.hidden].into_iter().chain(older)
    }

    pub fn find_unambiguous(&self, name: &ColumnRef, dropped: bool) -> Option<Found<'_>> {
        self.layers(dropped).find_map(|columns| find(columns, &name.parts).ok()?)
    }

    pub fn find(&self, name: &ColumnRef, dropped: bool) -> Result<Option<Found<'_>>> {
        let mut layers = self.layers(dropped);
        let Some(frame) = name.frame else {
            return layers.find_map(|columns| find(columns, &name.parts).transpose()).transpose();
        };
        // What the name meant in that DataFrame, wherever that column is now.
        let origins = self.frames.iter().filter(|origin| origin.id == frame);
        let meant: Vec<_> =
            origins.filter_map(|origin| find(&origin.columns, &name.parts).transpose()).try_collect()?;
        for columns in layers {
            let current = |meant: &Found| {
                columns
                    .iter()
                    .find(|column| column.id == meant.column.id)
                    .map(|column| Found { column, parts: meant.parts })
            };
            let found = meant.iter().filter_map(current).unique_by(|found| found.column.id).at_most_one();
            if let Some(found) = found.map_err(|_| ambiguous_frame(&name.parts.join(".")))? {
                return Ok(Some(found));
            }
        }
        if name.parts.first().is_some_and(|first| same(first, METADATA)) {
            find(&self.hidden, &name.parts)
        } else {
            Ok(None)
        }
    }

    /// What `df["*"]` stands for.
    pub fn frame_columns(&self, frame: i64) -> Result<Vec<Column>> {
        let ids = |columns: &[Column]| columns.iter().map(|column| column.id).collect_vec();
        let origins = self.frames.iter().filter(|origin| origin.id == frame).map(|origin| ids(&origin.columns)).dedup();
        let current = |id: u64| self.columns.iter().chain(&self.hidden).find(|column| column.id == id).cloned();
        let mut matches = origins.filter_map(|ids| ids.into_iter().map(current).collect::<Option<Vec<_>>>());
        match (matches.next(), matches.next()) {
            (Some(columns), None) => Ok(columns),
            (None, _) => Err(not_of_this_frame("*")),
            _ => Err(ambiguous_frame("*")),
        }
    }

    pub fn unresolved(&self, name: &ColumnRef) -> SparkError {
        let wanted = name.parts.join(".");
        let lacks_name = |columns| matches!(find(columns, &name.parts), Ok(None));
        match name.frame {
            Some(id) if !self.frames.iter().any(|frame| frame.id == id && lacks_name(&frame.columns)) => {
                not_of_this_frame(&wanted)
            }
            // A sort passes over an ambiguous name, and Spark then calls it unresolved.
            _ => match (unresolved_column(&name.parts, &self.columns), find(&self.columns, &name.parts)) {
                (unresolved, Err(ambiguous)) => SparkError { message: ambiguous.message, ..unresolved },
                (unresolved, Ok(_)) => unresolved,
            },
        }
    }
}

pub fn unresolved_column(parts: &[String], columns: &[Column]) -> SparkError {
    let problem = format!("A column, variable, or function parameter with name {} cannot be resolved.", quoted(parts));
    if columns.is_empty() {
        return SparkError::analysis("UNRESOLVED_COLUMN.WITHOUT_SUGGESTION", problem);
    }
    let wanted = parts.last().map(|name| name.to_lowercase()).unwrap_or_default();
    let qualify = parts.len() > 1 || !columns.iter().map(|column| &column.qualifier).all_equal();
    let nearest =
        columns.iter().sorted_by_cached_key(|column| strsim::levenshtein(&column.name.to_lowercase(), &wanted));
    let spelled = nearest.map(|column| if qualify { column.quoted() } else { quoted([&column.name]) });
    let message = format!("{problem} Did you mean one of the following? [{}].", spelled.take(5).join(", "));
    SparkError::analysis("UNRESOLVED_COLUMN.WITH_SUGGESTION", message)
}

fn ambiguous_frame(name: &str) -> SparkError {
    let message = format!(
        "Column \"{name}\" is ambiguous: the DataFrame it was taken from is on both sides of a join. Give the sides \
         aliases and qualify the column, as in df.alias(\"a\").join(df.alias(\"b\"), col(\"a.id\") > col(\"b.id\"))."
    );
    SparkError::analysis("AMBIGUOUS_COLUMN_REFERENCE", message)
}

fn not_of_this_frame(name: &str) -> SparkError {
    let message = format!(
        "Cannot resolve dataframe column \"{name}\". It's probably because of illegal references like \
         `df1.select(df2.col(\"a\"))`."
    );
    SparkError::analysis("CANNOT_RESOLVE_DATAFRAME_COLUMN", message)
}

/// Spark neither groups nor compares whole rows that hold maps.
pub fn require_comparable(name: &str, data_type: &SparkType) -> Result<()> {
    if data_type.has_variant() {
        let message = format!("Set operations cannot compare variants, but {} has them.", quoted([name]));
        return Err(SparkError::analysis("UNSUPPORTED_FEATURE.SET_OPERATION_ON_VARIANT_TYPE", message));
    }
    if !data_type.contains(&SparkType::is_map) {
        return Ok(());
    }
    let message = format!("Set operations cannot compare maps, but {} is \"{}\".", quoted([name]), data_type.sql());
    Err(SparkError::analysis("UNSUPPORTED_FEATURE.SET_OPERATION_ON_MAP_TYPE", message))
}
