//! What a session knows by name, as `SHOW`, `DESCRIBE` and `spark.catalog` tell it. There is one database, which holds
//! no tables, and there are the temporary views.

mod calls;
mod variables;

use ferro_functions::{Result, SparkError, StructField};
use itertools::Itertools;

use crate::command::{constant, constant_query};
use crate::name::{quoted, same};
use crate::output::Query;
use crate::session::Session;
use crate::text::Parameters;
use crate::tree::{Expr, Inquiry, Source, Step};
use crate::types::parse_schema;
use crate::view::GLOBAL_DATABASE;

const CATALOG: &str = "spark_catalog";
const DATABASE: &str = "default";

/// Rows of constants, in the columns that `schema` gives as DDL.
fn table(schema: &str, rows: impl IntoIterator<Item = Vec<Expr>>) -> Result<Query> {
    let columns = parse_schema(schema)?;
    let typed = |row: Vec<Expr>| {
        row.into_iter().zip(&columns).map(|(cell, column)| cell.cast(column.data_type.clone(), None)).collect()
    };
    // `VALUES` needs a row, so there is one to skip.
    let rows = [vec![Expr::null(); columns.len()]].into_iter().chain(rows).map(typed).collect();
    let plan = crate::tree::Plan::from(Source::Values { rows, names: None }).then(Step::Offset(Expr::int(1)));
    Ok(Query { columns, ..constant_query(&plan)? })
}

/// The names, in order, that match one of the pattern's alternatives, in which `*` is any text.
fn matching(names: impl IntoIterator<Item = impl Into<String>>, pattern: Option<&str>) -> Result<Vec<String>> {
    let names = names.into_iter().map(Into::into).sorted().dedup();
    let Some(pattern) = pattern else { return Ok(names.collect()) };
    let pattern = Expr::string(format!("(?i)^(?:{})$", pattern.trim().replace('*', ".*")));
    let matches =
        |name: &str| constant(Expr::call("rlike", [Expr::string(name), pattern.clone()]), &Parameters::default());
    names.map(|name| Ok((matches(&name)? == true.into()).then_some(name))).flatten_ok().collect()
}

fn is_database(name: &[String]) -> bool {
    matches!(name, [database] | [_, database] if same(database, DATABASE))
        && (name.len() == 1 || same(&name[0], CATALOG))
}

fn require_database(name: &[String]) -> Result<()> {
    let message = format!("The schema {} cannot be found. Verify its spelling.", quoted(name));
    if is_database(name) { Ok(()) } else { Err(SparkError::analysis("SCHEMA_NOT_FOUND", message)) }
}

fn comment(column: &StructField) -> Option<Expr> {
    let metadata: serde_json::Value = serde_json::from_str(column.metadata.0.as_deref()?).ok()?;
    metadata["comment"].as_str().map(Expr::string)
}

fn described(column: &StructField) -> Vec<Expr> {
    vec![
        Expr::string(&column.name),
        Expr::string(column.data_type.to_string()),
        comment(column).unwrap_or_else(Expr::null),
    ]
}

fn single(schema: &str, names: Vec<String>) -> Result<Query> {
    table(schema, names.into_iter().map(|name| vec![Expr::string(name)]))
}

impl Session {
    pub(crate) fn inquire(&self, inquiry: Inquiry) -> Result<Query> {
        match inquiry {
            Inquiry::Describe(plan) => table(
                "col_name string not null, data_type string not null, comment string",
                self.query(&plan)?.columns.iter().map(described),
            ),
            Inquiry::DescribeColumn(plan) => {
                let columns = self.query(&plan)?.columns;
                let facts = columns
                    .iter()
                    .flat_map(|column| ["col_name", "data_type", "comment"].into_iter().zip(described(column)));
                let row =
                    |(name, value)| vec![Expr::string(name), Expr::call("coalesce", [value, Expr::string("NULL")])];
                table("info_name string not null, info_value string not null", facts.map(row))
            }
            Inquiry::Columns(plan) => single(
                "col_name string not null",
                self.query(&plan)?.columns.into_iter().map(|column| column.name).collect(),
            ),
            Inquiry::Views { noun, database, pattern } => {
                let row = |(namespace, name): (Option<&str>, String)| {
                    vec![Expr::string(namespace.unwrap_or_default()), Expr::string(name), Expr::boolean(true)]
                };
                let views = self.listed_views(database.as_deref(), pattern.as_deref())?;
                table(
                    &format!("namespace string not null, {noun}Name string not null, isTemporary boolean not null"),
                    views.into_iter().map(row),
                )
            }
            Inquiry::Databases(pattern) => {
                single("namespace string not null", matching([DATABASE], pattern.as_deref())?)
            }
            Inquiry::Catalogs(pattern) => single("catalog string not null", matching([CATALOG], pattern.as_deref())?),
            Inquiry::Functions(pattern) => {
                single("function string not null", matching(self.function_names(), pattern.as_deref())?)
            }
            Inquiry::Use(name) if matches!(&name[..], [catalog] if same(catalog, CATALOG)) => crate::command::no_rows(),
            Inquiry::Use(name) => require_database(&name).and_then(|()| crate::command::no_rows()),
        }
    }

    /// Each with its namespace. Those of the session are in every database.
    fn listed_views(
        &self,
        database: Option<&[String]>,
        pattern: Option<&str>,
    ) -> Result<Vec<(Option<&'static str>, String)>> {
        let (views, mut listed) = (self.views.read(), Vec::new());
        if matches!(database, Some([name]) if same(name, GLOBAL_DATABASE)) {
            listed
                .extend(matching(views.global_names(), pattern)?.into_iter().map(|name| (Some(GLOBAL_DATABASE), name)));
        } else {
            database.map(require_database).transpose()?;
        }
        listed.extend(matching(views.names(), pattern)?.into_iter().map(|name| (None, name)));
        Ok(listed)
    }

    fn function_names(&self) -> Vec<String> {
        let built_in = ferro_functions::names().chain(crate::resolve::GENERATORS).map(str::to_owned);
        built_in.chain(self.views.read().function_names().map(str::to_owned)).collect()
    }
}
