//! `ANALYZE`. Its findings are for `DESCRIBE`: the planner goes by the files themselves.

use arrow::array::{Array, AsArray};
use ferro_engine::storage::Location;
use ferro_functions::{Result, SparkError, SparkType, StructField};
use itertools::Itertools;

use super::entry::{Entry, Table, Values};
use super::names::Named;
use crate::name::{quoted, same};
use crate::session::Session;
use crate::tree::ddl::Analysis;
use crate::tree::{Expr, Plan, Source, Step};

pub(super) const COLUMN_FACTS: [&str; 6] = ["min", "max", "num_nulls", "distinct_count", "avg_col_len", "max_col_len"];

pub(super) fn column_named<'a>(columns: &'a [StructField], name: &str) -> Result<&'a StructField> {
    let message = format!("The column {} cannot be found. Verify its spelling.", quoted([name]));
    columns
        .iter()
        .find(|column| same(&column.name, name))
        .ok_or_else(|| SparkError::analysis("COLUMN_NOT_FOUND", message))
}

fn count() -> Expr {
    Expr::call("count", [Expr::int(1)])
}

/// An aggregate for each of [`COLUMN_FACTS`].
fn measures(column: &StructField) -> Result<Vec<Expr>> {
    let value = Expr::column(vec![column.name.clone()]);
    let of = |function| Expr::call(function, [value.clone()]);
    let width = match &column.data_type {
        SparkType::String | SparkType::Binary => None,
        SparkType::Boolean | SparkType::Byte => Some(1),
        SparkType::Short => Some(2),
        SparkType::Int | SparkType::Float | SparkType::Date => Some(4),
        SparkType::Decimal { precision: 19.., .. } => Some(16),
        other if other.is_numeric() || other.is_timestamp() => Some(8),
        other => {
            let message =
                format!("The column {} of the type \"{}\" cannot be analyzed.", quoted([&column.name]), other.sql());
            return Err(SparkError::analysis("UNSUPPORTED_FEATURE.ANALYZE_UNSUPPORTED_COLUMN_TYPE", message));
        }
    };
    let [least, most, mean_width, most_width] = match width {
        Some(width) => [of("min"), of("max"), Expr::int(width), Expr::int(width)],
        None => [
            Expr::null(),
            Expr::null(),
            Expr::call("ceil", [Expr::call("avg", [of("length")])]),
            Expr::call("max", [of("length")]),
        ],
    };
    Ok(vec![least, most, Expr::call("-", [count(), of("count")]), of("approx_count_distinct"), mean_width, most_width])
}

impl Session {
    pub(super) async fn analyze_all(&self, database: Option<&[String]>, scan: bool) -> Result<()> {
        for entry in self.store().entries_of(&self.chosen_database(database)?)? {
            if let Entry::Table(table) = entry {
                self.analyze(&table.heading.name.parts(), Analysis::Size { partitions: None, scan }).await?;
            }
        }
        Ok(())
    }

    pub(super) async fn analyze(&self, name: &[String], analysis: Analysis) -> Result<()> {
        let Named::Stored(Entry::Table(table)) = self.named(name)? else {
            return Err(SparkError::analysis(
                "UNSUPPORTED_FEATURE.ANALYZE_VIEW",
                "ANALYZE TABLE does not support views.",
            ));
        };
        let (name, all) = (&table.heading.name, &table.heading.columns);
        let rows = Plan::from(Source::Table(name.parts(), None));
        let (columns, scan) = match analysis {
            Analysis::Size { partitions: None, scan } => (Vec::new(), scan),
            Analysis::Size { partitions: Some(spec), scan } => {
                let choice = self.open_choice(&table, &spec)?;
                choice.whole().map(|values| table.partition(&values)).transpose()?;
                for (values, partition) in choice.among(&table) {
                    let rows = scan.then(|| of_partition(rows.clone(), &table, values));
                    let size = self.size(&table, vec![partition.location.clone()], rows).await?;
                    self.store().update_table(name, |table| {
                        let partition = table.partitions.as_mut().and_then(|partitions| partitions.get_mut(values));
                        partition.into_iter().for_each(|partition| partition.size = Some(size.clone()));
                        Ok(())
                    })?;
                }
                return Ok(());
            }
            Analysis::Columns(names) if names.is_empty() => (all.iter().collect(), true),
            Analysis::Columns(names) => (names.iter().map(|name| column_named(all, name)).try_collect()?, true),
        };
        let measures: Vec<_> = columns.iter().map(|column| measures(column)).flatten_ok().try_collect()?;
        let facts = if measures.is_empty() { Vec::new() } else { self.texts(rows.clone(), measures).await? };
        let size = self.size(&table, table.roots(), scan.then_some(rows)).await?;
        self.store().update_table(name, |table| {
            let facts = facts.chunks(COLUMN_FACTS.len()).map(<[_]>::to_vec);
            table.statistics.columns.extend(columns.iter().map(|column| column.name.clone()).zip(facts));
            table.statistics.size = Some(size);
            Ok(())
        })
    }

    async fn size(&self, table: &Table, folders: Vec<Location>, rows: Option<Plan>) -> Result<String> {
        let mut bytes = 0;
        for folder in folders {
            let files = self
                .storage_of(table)
                .files_under(&folder, |name| !name.starts_with(['_', '.']) || name.contains('='))
                .await?;
            bytes += files.iter().map(|file| file.size).sum::<u64>();
        }
        let Some(rows) = rows else { return Ok(format!("{bytes} bytes")) };
        Ok(format!("{bytes} bytes, {} rows", self.texts(rows, vec![count()]).await?.into_iter().flatten().join("")))
    }

    async fn texts(&self, rows: Plan, aggregates: Vec<Expr>) -> Result<Values> {
        let items = aggregates.into_iter().map(|aggregate| aggregate.cast(SparkType::String, None)).collect();
        let row = self.collect(self.query(&rows.then(Step::Select(items)))?).await?;
        let text = |cell: &dyn Array| cell.as_string_view_opt()?.iter().next()?.map(str::to_owned);
        Ok(row.columns().iter().map(|cell| text(cell)).collect())
    }
}

fn of_partition(rows: Plan, table: &Table, values: &Values) -> Plan {
    let equal = |(column, value): (&StructField, &Option<String>)| {
        let value = super::answers::optional(value.clone()).cast(column.data_type.clone(), None);
        Step::Filter(Expr::call("<=>", [Expr::column(vec![column.name.clone()]), value]))
    };
    table.partition_columns().iter().zip(values).map(equal).fold(rows, Plan::then)
}
