//! The folder that each row belongs in.

use arrow::array::{ArrayRef, AsArray};
use arrow::row::{RowConverter, SortField};
use ferro_functions::Result;
use ferro_functions::formats::as_strings;
use hashbrown::HashMap;

use super::{Partition, Write};
use crate::partition_folder::partition_folder;

impl Write {
    /// The folders of the leading static partitions, each followed by a slash.
    pub(crate) fn static_folder(&self) -> String {
        let folder = |(column, partition): &(String, Partition)| match partition {
            Partition::Static(value) => Some(partition_folder(column, value.as_deref()) + "/"),
            Partition::Dynamic(_) => None,
        };
        self.partitions.iter().map_while(folder).collect()
    }
}

/// Numbers a task's folders in the order in which they turn up.
pub(crate) struct Folders {
    write: Write,
    converter: RowConverter,
    by_key: HashMap<Box<[u8]>, u32>,
    /// Distinct keys can share a folder, as null and the empty string do.
    by_path: HashMap<String, u32>,
    /// By number. Each ends in a slash.
    pub paths: Vec<String>,
}

impl Folders {
    pub fn new(write: &Write) -> Result<Self> {
        let key = |(_, partition): &(String, Partition)| match partition {
            Partition::Static(_) => None,
            Partition::Dynamic(data_type) => Some(SortField::new(data_type.to_arrow())),
        };
        let converter = RowConverter::new(write.partitions.iter().filter_map(key).collect())?;
        Ok(Self { write: write.clone(), converter, by_key: HashMap::new(), by_path: HashMap::new(), paths: Vec::new() })
    }

    /// The number of each row's folder.
    pub fn assign(&mut self, keys: &[ArrayRef]) -> Result<Vec<u32>> {
        let rows = self.converter.convert_columns(keys)?;
        let mut numbers = Vec::with_capacity(rows.num_rows());
        for (row, key) in rows.iter().enumerate() {
            if let Some(&number) = self.by_key.get(key.data()) {
                numbers.push(number);
                continue;
            }
            let (path, paths) = (self.path(keys, row)?, &mut self.paths);
            let number = *self.by_path.entry(path.clone()).or_insert_with(|| {
                paths.push(path);
                paths.len() as u32 - 1
            });
            self.by_key.insert(key.data().into(), number);
            numbers.push(number);
        }
        Ok(numbers)
    }

    fn path(&self, keys: &[ArrayRef], row: usize) -> Result<String> {
        let (mut keys, (mode, zone)) = (keys.iter(), self.write.spelling);
        let folder = |(column, partition): &(String, Partition)| {
            let value = match partition {
                Partition::Static(value) => value.clone(),
                Partition::Dynamic(data_type) => {
                    let text =
                        keys.next().map(|key| as_strings(key.slice(row, 1), data_type, mode, zone)).transpose()?;
                    text.and_then(|text| Some(text.as_string_view_opt()?.iter().next()??.to_owned()))
                }
            };
            Ok(partition_folder(column, value.as_deref()) + "/")
        };
        self.write.partitions.iter().map(folder).collect()
    }
}
