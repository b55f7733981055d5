//! The calls on `spark.catalog`. The client takes each answer's columns by position.

use ferro_functions::{Result, SparkError, SparkType, StructField};
use proto::catalog::CatType;
use spark_connect_proto as proto;

use super::answers::{matching, optional, single, table};
use super::column::{COMMENT, note};
use super::entry::Entry;
use super::names::{CATALOG, Named, database_name};
use super::save::{clauses, in_order};
use super::show::Listed;
use crate::command::no_rows;
use crate::connect::{required, variant_name};
use crate::error::invalid_plan;
use crate::name::{quoted, same};
use crate::output::{Output, Query};
use crate::session::Session;
use crate::text::table_name;
use crate::tree::ddl::{Analysis, Clauses, Definition, Inquiry, NewTable, Noun, PartitionChange, TableContents};
use crate::tree::{Command, Expr, Plan, Source};
use crate::view::{GLOBAL_DATABASE, is_global};
use crate::write::SaveMode;

fn qualified(database: &Option<String>, name: &str) -> Result<Vec<String>> {
    database.as_ref().map_or_else(|| table_name(name), |database| Ok(vec![database.clone(), name.to_owned()]))
}

fn rows_of(name: &str) -> Result<Plan> {
    Ok(Source::Table(table_name(name)?, None).into())
}

fn yes_or_no(answer: bool) -> Result<Query> {
    table("value boolean not null", [vec![Expr::boolean(answer)]])
}

fn tables(listed: Vec<Listed>) -> Result<Query> {
    let row = |Listed { database, name, named }| {
        let (catalog, comment, kind) = match &named {
            Named::Stored(entry) => (Some(CATALOG), entry.heading().comment.clone(), entry.kind()),
            Named::Temporary(..) => (None, None, "TEMPORARY"),
        };
        let namespace = Expr::call("array", Vec::from_iter(database.map(Expr::string)));
        vec![
            Expr::string(name),
            optional(catalog),
            namespace,
            optional(comment),
            Expr::string(kind),
            Expr::boolean(catalog.is_none()),
        ]
    };
    let schema = "name string, catalog string, namespace array<string>, description string, tableType string, isTemporary boolean";
    table(schema, listed.into_iter().map(row))
}

fn functions(names: Vec<String>) -> Result<Query> {
    let row =
        |name| vec![Expr::string(name), Expr::null(), Expr::null(), Expr::null(), Expr::null(), Expr::boolean(true)];
    let schema = "name string, catalog string, namespace array<string>, description string, className string, isTemporary boolean";
    table(schema, names.into_iter().map(row))
}

fn columns(named: &Named) -> Result<Query> {
    let roles = match named {
        Named::Stored(Entry::Table(table)) => {
            let buckets = table.buckets.as_ref().map(|buckets| buckets.columns.clone());
            [table.partition_names(), buckets.unwrap_or_default(), table.clustered_by.clone()]
        }
        _ => Default::default(),
    };
    let row = |column: &StructField| {
        let comment = optional(note(&column.metadata, COMMENT));
        let facts = [
            Expr::string(&column.name),
            comment,
            Expr::string(column.data_type.to_string()),
            Expr::boolean(column.nullable),
        ];
        let roles = roles.iter().map(|names| Expr::boolean(names.iter().any(|name| same(name, &column.name))));
        facts.into_iter().chain(roles).collect()
    };
    let flags = "nullable boolean, isPartition boolean, isBucket boolean, isCluster boolean";
    table(&format!("name string, description string, dataType string, {flags}"), named.columns().iter().map(row))
}

fn new_table(create: &proto::CreateTable) -> Result<Definition> {
    let columns = match create.schema.as_ref().map(crate::types::from_proto).transpose()? {
        None => Vec::new(),
        Some(SparkType::Struct(columns)) => columns,
        Some(_) => return Err(invalid_plan("a table's schema is no struct")),
    };
    let given = clauses(&create.source, &create.options);
    let comment = create.description.clone().filter(|comment| !comment.is_empty());
    let clauses = Clauses { location: create.path.clone().or(given.location.clone()), comment, ..given };
    let (name, contents) = (table_name(&create.table_name)?, TableContents::Columns(columns));
    Ok(Definition::CreateTable(NewTable { name, mode: SaveMode::ErrorIfExists, contents, clauses }.into()))
}

/// The statement that a call amounts to, if it has no answer.
fn statement(call: &CatType) -> Result<Option<Definition>> {
    Ok(Some(match call {
        CatType::SetCurrentCatalog(set) => Definition::UseCatalog(set.catalog_name.clone()),
        CatType::SetCurrentDatabase(set) => Definition::Use(table_name(&set.db_name)?),
        CatType::CreateDatabase(new) => {
            let clauses = Clauses { properties: in_order(&new.properties), ..Clauses::default() };
            Definition::CreateDatabase { name: table_name(&new.db_name)?, if_not_exists: new.if_not_exists, clauses }
        }
        CatType::DropDatabase(old) => {
            Definition::DropDatabase { name: table_name(&old.db_name)?, if_exists: old.if_exists, cascade: old.cascade }
        }
        CatType::DropTable(old) => {
            Definition::Drop { noun: Noun::Table, name: table_name(&old.table_name)?, if_exists: old.if_exists }
        }
        CatType::DropView(old) => {
            Definition::Drop { noun: Noun::View, name: table_name(&old.view_name)?, if_exists: old.if_exists }
        }
        CatType::RecoverPartitions(of) => {
            Definition::Partitions(table_name(&of.table_name)?, PartitionChange::Repair { add: true, drop: false })
        }
        CatType::RefreshTable(of) => Definition::RefreshTable(table_name(&of.table_name)?),
        CatType::RefreshByPath(of) => Definition::RefreshPath(of.path.clone()),
        CatType::TruncateTable(of) => Definition::Truncate(table_name(&of.table_name)?, None),
        CatType::AnalyzeTable(of) => {
            Definition::Analyze(table_name(&of.table_name)?, Analysis::Size { partitions: None, scan: !of.no_scan })
        }
        _ => return Ok(None),
    }))
}

impl Session {
    /// `frame` is the call's plan id.
    pub async fn catalog(&self, call: &proto::Catalog, frame: Option<i64>) -> Result<Output> {
        let answer = match required(&call.cat_type, "a catalog call")? {
            CatType::CreateTable(create) => {
                // The call is also the DataFrame of the new table, and comes again with each action on that.
                if frame.is_none_or(|frame| !self.known.read().created_tables.contains(&frame)) {
                    self.define(new_table(create)?).await?;
                    self.known.write().created_tables.extend(frame);
                }
                self.query(&rows_of(&create.table_name)?)
            }
            call => match statement(call)? {
                Some(definition) => self.define(definition).await.and_then(|()| no_rows()),
                None => self.answer(call),
            },
        };
        answer.map(Output::Rows)
    }

    fn answer(&self, call: &CatType) -> Result<Query> {
        let function = |name: &str| self.function_names(true, true).into_iter().find(|known| same(known, name));
        let listed = |noun, database: &Option<String>, pattern: &Option<String>| {
            tables(self.listed(
                noun,
                database.as_deref().map(table_name).transpose()?.as_deref(),
                pattern.as_deref(),
            )?)
        };
        match call {
            CatType::CurrentCatalog(_) => single("value string", [CATALOG.to_owned()]),
            CatType::CurrentDatabase(_) => single("value string", [self.current_database()]),
            CatType::ListCatalogs(list) => {
                let names = matching([CATALOG], list.pattern.as_deref())?;
                table(
                    "name string, description string",
                    names.into_iter().map(|name| vec![Expr::string(name), Expr::null()]),
                )
            }
            CatType::ListDatabases(list) => {
                self.databases(matching(self.store().database_names(), list.pattern.as_deref())?)
            }
            CatType::GetDatabase(get) => self.databases(vec![database_name(&table_name(&get.db_name)?)?]),
            CatType::DatabaseExists(asked) => yes_or_no(
                table_name(&asked.db_name).and_then(|name| self.store().database(&database_name(&name)?)).is_ok(),
            ),
            CatType::ListTables(list) => listed(Noun::Table, &list.db_name, &list.pattern),
            CatType::ListViews(list) => listed(Noun::View, &list.db_name, &list.pattern),
            CatType::GetTable(get) => {
                let mut name = qualified(&get.db_name, &get.table_name)?;
                let named = self.named(&name)?;
                let database = match &named {
                    Named::Stored(entry) => Some(entry.heading().name.database.clone()),
                    Named::Temporary(key, _) => is_global(key).then(|| GLOBAL_DATABASE.to_owned()),
                };
                tables(vec![Listed { database, name: name.pop().unwrap_or_default(), named }])
            }
            CatType::TableExists(asked) => {
                yes_or_no(self.find(&qualified(&asked.db_name, &asked.table_name)?)?.is_some())
            }
            CatType::ListColumns(list) => columns(&self.named(&qualified(&list.db_name, &list.table_name)?)?),
            CatType::ListPartitions(of) => self.inquire(Inquiry::Partitions(table_name(&of.table_name)?, None)),
            CatType::GetTableProperties(of) => self.inquire(Inquiry::Properties(table_name(&of.table_name)?, None)),
            CatType::GetCreateTableString(of) if !of.as_serde => {
                self.inquire(Inquiry::CreateStatement(table_name(&of.table_name)?))
            }
            CatType::ListFunctions(list) => {
                functions(matching(self.function_names(true, true), list.pattern.as_deref())?)
            }
            CatType::FunctionExists(asked) => {
                yes_or_no(asked.db_name.is_none() && function(&asked.function_name).is_some())
            }
            CatType::GetFunction(get) => {
                let message = format!("Cannot resolve routine {}.", quoted([&get.function_name]));
                functions(vec![
                    function(&get.function_name).ok_or_else(|| SparkError::analysis("UNRESOLVED_ROUTINE", message))?,
                ])
            }
            CatType::DropTempView(old) => yes_or_no(self.drop_view(std::slice::from_ref(&old.view_name))),
            CatType::DropGlobalTempView(old) => {
                yes_or_no(self.drop_view(&[GLOBAL_DATABASE.to_owned(), old.view_name.clone()]))
            }
            CatType::IsCached(asked) => yes_or_no(self.cached_level(&rows_of(&asked.table_name)?)?.is_some()),
            CatType::CacheTable(cache) => {
                self.cache_table(table_name(&cache.table_name)?, cache.storage_level).and_then(|_| no_rows())
            }
            CatType::UncacheTable(old) => {
                self.command(Command::Uncache { name: table_name(&old.table_name)?, if_exists: false })
            }
            CatType::ClearCache(_) => self.command(Command::ClearCache),
            other => Err(SparkError::unsupported(format_args!("the catalog call {}", variant_name(other)))),
        }
    }

    fn databases(&self, names: Vec<String>) -> Result<Query> {
        let row = |name: String| {
            let (comment, location) = (self.store().database(&name)?.comment, self.database_location(&name)?);
            Ok([name, CATALOG.to_owned(), comment, location.to_string()].map(Expr::string).to_vec())
        };
        let rows = names.into_iter().map(row).collect::<Result<Vec<_>>>()?;
        table("name string, catalog string, description string, locationUri string", rows)
    }
}
