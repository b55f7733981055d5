//! The calls on `spark.catalog`. The client takes each answer's columns by position.

use ferro_functions::{Result, SparkError, StructField};
use proto::catalog::CatType;
use spark_connect_proto as proto;

use super::{CATALOG, DATABASE, comment, is_database, matching, require_database, table};
use crate::command::no_rows;
use crate::connect::{required, variant_name};
use crate::error::table_not_found;
use crate::name::{quoted, same};
use crate::output::{Output, Query};
use crate::session::Session;
use crate::text::table_name;
use crate::tree::{Command, Expr, Inquiry, Plan, Source};
use crate::view::{GLOBAL_DATABASE, view_key};

fn qualified(database: &Option<String>, name: &str) -> Result<Vec<String>> {
    database.as_ref().map_or_else(|| table_name(name), |database| Ok(vec![database.clone(), name.to_owned()]))
}

fn named(name: Vec<String>) -> Plan {
    Source::Table(name, None).into()
}

fn yes_or_no(answer: bool) -> Result<Query> {
    table("value boolean not null", [vec![Expr::boolean(answer)]])
}

fn views(views: Vec<(Option<&str>, String)>) -> Result<Query> {
    let row = |(namespace, name): (Option<&str>, String)| {
        let namespace = Expr::call("array", Vec::from_iter(namespace.map(Expr::string)));
        vec![Expr::string(name), Expr::null(), namespace, Expr::null(), Expr::string("TEMPORARY"), Expr::boolean(true)]
    };
    let schema = "name string, catalog string, namespace array<string>, description string, tableType string, isTemporary boolean";
    table(schema, views.into_iter().map(row))
}

fn functions(names: Vec<String>) -> Result<Query> {
    let row =
        |name| vec![Expr::string(name), Expr::null(), Expr::null(), Expr::null(), Expr::null(), Expr::boolean(true)];
    let schema = "name string, catalog string, namespace array<string>, description string, className string, isTemporary boolean";
    table(schema, names.into_iter().map(row))
}

fn databases(pattern: Option<&str>) -> Result<Query> {
    let row = |name| vec![Expr::string(name), Expr::string(CATALOG), Expr::string("default database"), Expr::null()];
    table(
        "name string, catalog string, description string, locationUri string",
        matching([DATABASE], pattern)?.into_iter().map(row),
    )
}

fn columns(columns: &[StructField]) -> Result<Query> {
    let row = |column: &StructField| {
        let texts = [
            Expr::string(&column.name),
            comment(column).unwrap_or_else(Expr::null),
            Expr::string(column.data_type.to_string()),
        ];
        texts.into_iter().chain([column.nullable, false, false, false].map(Expr::boolean)).collect()
    };
    let flags = "nullable boolean, isPartition boolean, isBucket boolean, isCluster boolean";
    table(&format!("name string, description string, dataType string, {flags}"), columns.iter().map(row))
}

impl Session {
    pub async fn catalog(&self, call: &proto::Catalog) -> Result<Output> {
        let exists = |name: &[String]| view_key(name).is_some_and(|key| self.views.read().get(&key).is_some());
        let function = |name: &str| self.function_names().into_iter().find(|known| same(known, name));
        let answer = match required(&call.cat_type, "a catalog call")? {
            CatType::CurrentCatalog(_) => table("value string", [vec![Expr::string(CATALOG)]]),
            CatType::CurrentDatabase(_) => table("value string", [vec![Expr::string(DATABASE)]]),
            CatType::SetCurrentCatalog(set) if same(&set.catalog_name, CATALOG) => no_rows(),
            CatType::SetCurrentCatalog(set) => Err(SparkError::analysis(
                "CATALOG_NOT_FOUND",
                format!("The catalog {} is not found.", quoted([&set.catalog_name])),
            )),
            CatType::SetCurrentDatabase(set) => self.inquire(Inquiry::Use(table_name(&set.db_name)?)),
            CatType::ListCatalogs(list) => {
                let names = matching([CATALOG], list.pattern.as_deref())?;
                table(
                    "name string, description string",
                    names.into_iter().map(|name| vec![Expr::string(name), Expr::null()]),
                )
            }
            CatType::ListDatabases(list) => databases(list.pattern.as_deref()),
            CatType::GetDatabase(get) => require_database(&table_name(&get.db_name)?).and_then(|()| databases(None)),
            CatType::DatabaseExists(asked) => yes_or_no(is_database(&table_name(&asked.db_name)?)),
            CatType::ListTables(proto::ListTables { db_name, pattern })
            | CatType::ListViews(proto::ListViews { db_name, pattern }) => views(
                self.listed_views(db_name.as_deref().map(table_name).transpose()?.as_deref(), pattern.as_deref())?,
            ),
            CatType::GetTable(get) => match qualified(&get.db_name, &get.table_name)? {
                name if !exists(&name) => Err(table_not_found(&name)),
                mut name => views(vec![(
                    same(&name[0], GLOBAL_DATABASE).then_some(GLOBAL_DATABASE),
                    name.pop().unwrap_or_default(),
                )]),
            },
            CatType::TableExists(asked) => yes_or_no(exists(&qualified(&asked.db_name, &asked.table_name)?)),
            CatType::ListColumns(list) => {
                columns(&self.query(&named(qualified(&list.db_name, &list.table_name)?))?.columns)
            }
            CatType::ListFunctions(list) => functions(matching(self.function_names(), list.pattern.as_deref())?),
            CatType::FunctionExists(asked) => {
                yes_or_no(asked.db_name.is_none() && function(&asked.function_name).is_some())
            }
            CatType::GetFunction(get) => {
                let message = format!("Cannot resolve routine {}.", quoted([&get.function_name]));
                functions(vec![
                    function(&get.function_name).ok_or_else(|| SparkError::analysis("UNRESOLVED_ROUTINE", message))?,
                ])
            }
            CatType::DropTempView(drop) => yes_or_no(self.drop_view(std::slice::from_ref(&drop.view_name))),
            CatType::DropGlobalTempView(drop) => {
                yes_or_no(self.drop_view(&[GLOBAL_DATABASE.to_owned(), drop.view_name.clone()]))
            }
            CatType::DropView(drop) => {
                self.command(Command::DropView { name: table_name(&drop.view_name)?, if_exists: drop.if_exists })
            }
            CatType::IsCached(asked) => yes_or_no(self.cached_level(&named(table_name(&asked.table_name)?))?.is_some()),
            CatType::CacheTable(cache) => {
                self.cache_table(table_name(&cache.table_name)?, cache.storage_level).and_then(|_| no_rows())
            }
            CatType::UncacheTable(uncache) => {
                self.command(Command::Uncache { name: table_name(&uncache.table_name)?, if_exists: false })
            }
            CatType::ClearCache(_) => self.command(Command::ClearCache),
            other => Err(SparkError::unsupported(format_args!("the catalog call {}", variant_name(other)))),
        };
        answer.map(Output::Rows)
    }
}
