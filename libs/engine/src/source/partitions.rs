//! Columns whose values are in the names of folders, such as `day=2024-01-02`.

use std::collections::HashSet;

use arrow::array::{ArrayRef, RecordBatch};
use ferro_functions::formats::{Options, folder_names};
use ferro_functions::{ErrorKind, Result, SparkError, SparkType, StructField, Zone};
use itertools::Itertools;

use crate::batch::{assemble, positional};
use crate::partition_folder::partition_of;
use crate::storage::Location;

/// A folder that holds files, and what the names that lead to it say, outermost first.
pub(super) struct Folder {
    pub location: Location,
    steps: Vec<Step>,
}

struct Step {
    column: String,
    /// As the name spells it.
    raw: String,
    value: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Partitions {
    pub columns: Vec<StructField>,
    /// A row for each folder.
    pub values: RecordBatch,
    pub folders: Vec<Location>,
}

impl Folder {
    pub fn declared(location: &Location, columns: &[StructField], values: &[Option<String>]) -> Self {
        let step = |(column, value): (&StructField, &Option<String>)| Step {
            column: column.name.clone(),
            raw: value.clone().unwrap_or_default(),
            value: value.clone(),
        };
        Self { location: location.clone(), steps: columns.iter().zip(values).map(step).collect() }
    }

    /// Reads names upwards, to a base or to the first plain name above a partition's. Also gives where it stopped.
    fn parse(location: Location, bases: &HashSet<Location>) -> Result<(Self, Location)> {
        let (mut steps, mut top) = (Vec::new(), location.clone());
        while !bases.contains(&top)
            && let Some(parent) = top.parent()
        {
            match (partition_of(top.name()), top.name().split_once('=')) {
                (_, Some(("", _))) => return Err(empty("EMPTY_PARTITION_COLUMN_NAME", "name", &top)),
                (_, Some((_, ""))) => return Err(empty("EMPTY_PARTITION_COLUMN_VALUE", "value", &top)),
                (Some((column, value)), Some((_, raw))) => steps.insert(0, Step { column, raw: raw.to_owned(), value }),
                _ if steps.is_empty() => {}
                _ => break,
            }
            top = parent;
        }
        let top = if steps.is_empty() { location.clone() } else { top };
        Ok((Self { location, steps }, top))
    }

    fn names(&self) -> String {
        self.steps.iter().map(|step| step.column.to_lowercase()).join(", ")
    }
}

fn conflict(condition: &str, message: String) -> SparkError {
    SparkError::new(ErrorKind::Runtime, condition, message)
}

fn empty(condition: &str, part: &str, folder: &Location) -> SparkError {
    conflict(condition, format!("Found an empty partition column {part} in {folder}."))
}

/// Those of the folders with files that are partitions.
pub(super) fn discover(
    leaves: impl Iterator<Item = Location>,
    bases: &HashSet<Location>,
    options: &Options,
) -> Result<Vec<Folder>> {
    let (mut folders, tops): (Vec<_>, Vec<_>) =
        leaves.map(|leaf| Folder::parse(leaf, bases)).process_results(|parsed| parsed.unzip())?;
    folders.retain(|folder| !folder.steps.is_empty());
    if !folders.is_empty() && !tops.iter().all_equal() && !options.flag("ignoreInvalidPartitionPaths", false)? {
        let message = format!(
            "Conflicting directory structures detected. Suspicious paths: {}. If they are partitions of one table, set \
             the option basePath to its root. If they are tables of their own, read each and union them.",
            tops.iter().unique().take(10).join(", ")
        );
        return Err(conflict("CONFLICTING_DIRECTORY_STRUCTURES", message));
    }
    let kinds = folders.iter().unique_by(|folder| folder.names()).take(10).collect_vec();
    if kinds.len() > 1 {
        let kinds = kinds.iter().map(|folder| format!("({}) in {}", folder.names(), folder.location)).join(", ");
        let message = format!("Conflicting partition column names detected: {kinds}.");
        return Err(conflict("CONFLICTING_PARTITION_COLUMN_NAMES", message));
    }
    Ok(folders)
}

impl Partitions {
    /// The columns are the `declared` ones, or else those of the folders, with the types that `typed` has for them.
    pub(super) fn new(
        folders: Vec<Folder>,
        declared: Option<&[StructField]>,
        typed: &[StructField],
        options: &Options,
    ) -> Result<Self> {
        let infers = options.flag("inferPartitionTypes", true)?;
        let discovered = |(index, step): (usize, &Step)| {
            if let Some(column) = typed.iter().find(|column| same(&column.name, &step.column)) {
                return Ok(column.clone());
            }
            let steps = folders.iter().map(|folder| &folder.steps[index]);
            let values = steps.filter_map(|step| Some((step.raw.as_str(), step.value.as_deref()?)));
            Ok(StructField::new(
                &step.column,
                if infers { folder_names::infer(values)? } else { SparkType::String },
                true,
            ))
        };
        let columns = match declared {
            Some(columns) => columns.to_vec(),
            None => folders
                .iter()
                .take(1)
                .flat_map(|first| &first.steps)
                .enumerate()
                .map(discovered)
                .collect::<Result<_>>()?,
        };
        let zone = options.zone(Zone::UTC)?;
        let values: Vec<_> = columns.iter().map(|column| values(&folders, column, zone)).try_collect()?;
        let values =
            assemble(&positional(values.iter().map(|values| values.data_type().clone())), values, folders.len())?;
        Ok(Self { columns, values, folders: folders.into_iter().map(|folder| folder.location).collect() })
    }
}

pub(super) fn same(left: &str, right: &str) -> bool {
    left == right || left.to_lowercase() == right.to_lowercase()
}

fn values(folders: &[Folder], StructField { name, data_type, .. }: &StructField, zone: Zone) -> Result<ArrayRef> {
    let steps = folders.iter().map(|folder| folder.steps.iter().find(|step| same(&step.column, name)));
    let texts = steps.map(|step| step?.value.as_deref()).collect_vec();
    let values = folder_names::convert(&texts, data_type, zone)?;
    let nulls = values.logical_nulls();
    let is_lost = |row: &usize| texts[*row].is_some() && nulls.as_ref().is_some_and(|nulls| nulls.is_null(*row));
    (0..texts.len()).find(is_lost).map_or(Ok(values.clone()), |row| {
        let (data_type, folder) = (data_type.sql(), &folders[row].location);
        let message =
            format!("Failed to cast the value of the partition column `{name}` to \"{data_type}\" in {folder}.");
        Err(conflict("INVALID_PARTITION_VALUE", message))
    })
}
