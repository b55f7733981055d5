//! Statements and catalog calls that act on the session.

use std::sync::Arc;

use datafusion::common::ScalarValue;
use ferro_conf::settings::tables::WAREHOUSE_DIR;
use ferro_functions::{Context, ErrorKind, Result, SparkError};
use spark_connect_proto as proto;

use crate::cache::{CacheKey, Caches};
use crate::connect::required;
use crate::error::require_distinct;
use crate::name::quoted;
use crate::output::Query;
use crate::resolve::{resolve, resolve_value};
use crate::session::Session;
use crate::text::{Parameters, table_name};
use crate::tree::{Command, Expr, Plan, Source, Step};
use crate::view::{GLOBAL_DATABASE, View, Views, view_key};

/// For answers that depend on no setting. `SET` must work even while the settings are ones that queries refuse.
pub const PLAIN: Context = Context::DEFAULT;

/// When a view's own references to views are looked up.
#[derive(PartialEq)]
enum Binding {
    Now,
    WhenRead,
}

impl Session {
    /// `createTempView` and `createOrReplaceTempView`.
    pub async fn create_view(&self, command: &proto::CreateDataFrameViewCommand) -> Result<()> {
        let database = Vec::from_iter(command.is_global.then(|| GLOBAL_DATABASE.to_owned()));
        let plan = self.convert(required(&command.input, "a view's rows")?).await?;
        self.define_view(&[database, table_name(&command.name)?].concat(), plan, command.replace, Binding::Now)
    }

    pub(crate) fn command(&self, command: Command) -> Result<Query> {
        match command {
            Command::CreateView { name, plan, replace } => self.define_view(&name, plan, replace, Binding::WhenRead)?,
            Command::Cache { name, plan, lazy } => {
                plan.into_iter().try_for_each(|plan| self.define_view(&name, plan, false, Binding::WhenRead))?;
                let compute = self.cache_table(name, None)?;
                return if lazy { no_rows() } else { Ok(compute) };
            }
            Command::Uncache { name, if_exists } => match self.uncache(&Source::Table(name, None).into()) {
                Err(missing) if !if_exists => return Err(missing),
                _ => {}
            },
            Command::ClearCache => self.clear_caches(),
            Command::Reset(key) => self.reset_conf(key.as_deref())?,
            Command::Set { key, .. } if key == WAREHOUSE_DIR.key() => {
                let message = format!("Cannot modify the value of the static Spark config: \"{key}\".");
                return Err(SparkError::analysis("CANNOT_MODIFY_STATIC_CONFIG", message));
            }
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
        let Some(name) = &view_key(name) else {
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
        let database = views.database().to_owned();
        let view = View { plan, columns, context, database, bound: (binding == Binding::Now).then_some(read) };
        // The cache of a DataFrame outlasts a view of it, since the next view is often built on that DataFrame.
        self.forget_cache(&CacheKey::View(name.to_lowercase()));
        Arc::make_mut(&mut views).define(name, Arc::new(view));
        Ok(())
    }

    pub(crate) fn drop_view(&self, name: &[String]) -> bool {
        let Some(name) = &view_key(name) else { return false };
        let mut views = self.views.write();
        CacheKey::of_view(name, &views).iter().for_each(|key| self.forget_cache(key));
        Arc::make_mut(&mut views).remove(name)
    }
}

pub fn no_rows() -> Result<Query> {
    constant_query(&Plan::from(Source::OneRow).then(Step::Limit(Expr::int(0))))
}

pub fn constant_query(plan: &Plan) -> Result<Query> {
    Ok(resolve(plan, &Views::default(), &Caches::default(), PLAIN)?.0)
}

/// The value of an expression that a statement needs before it resolves.
pub fn constant(expr: Expr, parameters: &Parameters) -> Result<ScalarValue> {
    let value = resolve_value(&expr, &parameters.views, PLAIN)?;
    let message = format!("The expression \"{}\" must be a constant.", value.name);
    value.constant()?.ok_or_else(|| SparkError::analysis("NOT_A_CONSTANT_STRING.NOT_CONSTANT", message))
}

fn constant_rows(names: &[&str], rows: Vec<Vec<Expr>>) -> Result<Query> {
    constant_query(&Source::Values { rows, names: Some(names.iter().map(ToString::to_string).collect()) }.into())
}

fn settings_table<'a>(settings: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Query> {
    let row = |(key, value)| vec![Expr::string(key), Expr::string(crate::settings::shown(key, value))];
    constant_rows(&["key", "value"], settings.into_iter().map(row).collect())
}
