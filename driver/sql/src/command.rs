//! Statements and catalog calls that act on the session.

use std::sync::Arc;

use ferro_functions::{Context, ErrorKind, Result, SparkError, Zone};
use proto::catalog::CatType;
use spark_connect_proto as proto;

use crate::cache::{CacheKey, Caches};
use crate::connect::{required, variant_name};
use crate::error::{refuse, require_distinct, table_not_found};
use crate::name::quoted;
use crate::output::{Output, Query};
use crate::resolve::resolve;
use crate::session::Session;
use crate::text::table_name;
use crate::tree::{Command, Expr, Plan, Source, Step};
use crate::view::{View, Views};

/// For answers that depend on no setting. `SET` must work even while the settings are ones that queries refuse.
pub const PLAIN: Context = Context { ansi: true, last_key_wins: false, time_zone: Zone::UTC, now: 0 };

/// When a view's own references to views are looked up.
#[derive(PartialEq)]
enum Binding {
    Now,
    WhenRead,
}

impl Session {
    /// `createTempView` and `createOrReplaceTempView`.
    pub async fn create_view(&self, command: &proto::CreateDataFrameViewCommand) -> Result<()> {
        refuse([(command.is_global, "global temporary views")])?;
        let plan = self.convert(required(&command.input, "a view's rows")?).await?;
        self.define_view(&table_name(&command.name)?, plan, command.replace, Binding::Now)
    }

    /// A call on `spark.catalog`.
    pub async fn catalog(&self, call: &proto::Catalog) -> Result<Output> {
        let table = |name: &str| table_name(name).map(|name| Plan::from(Source::Table(name)));
        let answer = match required(&call.cat_type, "a catalog call")? {
            CatType::CurrentCatalog(_) => Expr::string("spark_catalog"),
            CatType::CurrentDatabase(_) => Expr::string("default"),
            CatType::DropTempView(drop) => Expr::boolean(self.drop_view(&drop.view_name)),
            CatType::TableExists(table) => {
                let name = table_name(&table.table_name)?;
                Expr::boolean(
                    table.db_name.is_none() && matches!(&name[..], [name] if self.views.read().get(name).is_some()),
                )
            }
            CatType::IsCached(asked) => Expr::boolean(self.cached_level(&table(&asked.table_name)?)?.is_some()),
            CatType::CacheTable(cache) => {
                self.cache_table(table_name(&cache.table_name)?, cache.storage_level)?;
                return no_rows().map(Output::Rows);
            }
            CatType::UncacheTable(uncache) => {
                let command = Command::Uncache { name: table_name(&uncache.table_name)?, if_exists: false };
                return self.command(command).map(Output::Rows);
            }
            CatType::ClearCache(_) => return self.command(Command::ClearCache).map(Output::Rows),
            other => return Err(SparkError::unsupported(format_args!("the catalog call {}", variant_name(other)))),
        };
        constant_rows(&["value"], vec![vec![answer]]).map(Output::Rows)
    }

    pub(crate) fn command(&self, command: Command) -> Result<Query> {
        match command {
            Command::CreateView { name, plan, replace } => self.define_view(&name, plan, replace, Binding::WhenRead)?,
            Command::DropView { name, if_exists } => {
                if !matches!(&name[..], [name] if self.drop_view(name)) && !if_exists {
                    return Err(table_not_found(&name));
                }
            }
            Command::Cache { name, plan, lazy } => {
                plan.into_iter().try_for_each(|plan| self.define_view(&name, plan, false, Binding::WhenRead))?;
                let compute = self.cache_table(name, None)?;
                return if lazy { no_rows() } else { Ok(compute) };
            }
            Command::Uncache { name, if_exists } => match self.uncache(&Source::Table(name).into()) {
                Err(missing) if !if_exists => return Err(missing),
                _ => {}
            },
            Command::ClearCache => self.clear_caches(),
            Command::Reset(key) => self.reset_conf(key.as_deref())?,
            Command::Set { key, value } => {
                self.set_conf(&key, &value)?;
                return settings_table([(key.as_str(), value.as_str())]);
            }
            Command::ShowSetting(key) => {
                return settings_table([(key.as_str(), self.conf().effective(&key).unwrap_or("<undefined>"))]);
            }
            Command::ShowSettings => return settings_table(self.conf().iter()),
        }
        no_rows()
    }

    fn define_view(&self, name: &[String], plan: Plan, replace: bool, binding: Binding) -> Result<()> {
        let [name] = name else {
            let message = format!("The temporary view {} cannot have a qualified name.", quoted(name));
            return Err(SparkError::new(ErrorKind::Parse, "INVALID_TEMP_OBJ_QUALIFIER", message));
        };
        let context = self.context()?;
        // Held throughout, so that two definitions at once cannot close a cycle.
        let mut views = self.views.write();
        let (Query { columns, .. }, read) = resolve(&plan, &views, &Caches::default(), context)?;
        if !replace && views.get(name).is_some() {
            let message = format!("Cannot create the temporary view {} because it already exists.", quoted([name]));
            return Err(SparkError::analysis("TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", message));
        }
        if binding == Binding::WhenRead {
            require_distinct(columns.iter().map(|column| column.name.as_str()))?;
            if read.get(name).is_some() {
                return Err(SparkError::analysis(
                    "RECURSIVE_VIEW",
                    format!("The view {} would read itself.", quoted([name])),
                ));
            }
        }
        let view = View { plan, columns, context, bound: (binding == Binding::Now).then_some(read) };
        // The cache of a DataFrame outlasts a view of it, since the next view is often built on that DataFrame.
        self.forget_cache(&CacheKey::View(name.to_lowercase()));
        Arc::make_mut(&mut views).insert(name, Arc::new(view));
        Ok(())
    }

    fn drop_view(&self, name: &str) -> bool {
        let mut views = self.views.write();
        CacheKey::of_view(name, &views).iter().for_each(|key| self.forget_cache(key));
        Arc::make_mut(&mut views).remove(name)
    }
}

fn no_rows() -> Result<Query> {
    constant_query(&Plan::from(Source::OneRow).then(Step::Limit(Expr::int(0))))
}

fn constant_query(plan: &Plan) -> Result<Query> {
    Ok(resolve(plan, &Views::default(), &Caches::default(), PLAIN)?.0)
}

fn constant_rows(names: &[&str], rows: Vec<Vec<Expr>>) -> Result<Query> {
    constant_query(&Source::Values { rows, names: Some(names.iter().map(ToString::to_string).collect()) }.into())
}

/// Values that look like credentials are hidden, as Spark hides them.
fn settings_table<'a>(settings: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Query> {
    let row = |(key, value): (&str, &str)| {
        let text = format!("{key} {value}").to_lowercase();
        let is_secret =
            ["secret", "password", "token", "access.key", "accesskey"].iter().any(|word| text.contains(word));
        vec![Expr::string(key), Expr::string(if is_secret { "*********(redacted)" } else { value })]
    };
    constant_rows(&["key", "value"], settings.into_iter().map(row).collect())
}
