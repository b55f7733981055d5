//! What a session knows by name: temporary views, registered functions, variables and the catalog.

use std::collections::HashMap;
use std::sync::Arc;

use ferro_functions::python::{PythonFunction, Role};
use ferro_functions::{Context, StructField};
use parking_lot::RwLock;

use crate::catalog::{Catalog, DEFAULT_DATABASE, Entry};
use crate::name::same;
use crate::tree::Plan;
use crate::tree::procedure::{SqlFunction, Variable};

pub const GLOBAL_DATABASE: &str = "global_temp";

/// The views that all sessions of an application share.
#[derive(Clone, Default)]
pub struct GlobalViews(Arc<RwLock<HashMap<String, Arc<View>>>>);

/// The last part of `name`, `session.name` or `system.session.name`.
pub fn session_name(parts: &[String]) -> Option<&str> {
    let (name, qualifiers) = parts.split_last()?;
    let is_own = qualifiers.len() <= 2
        && qualifiers.iter().rev().zip(["session", "system"]).all(|(part, word)| same(part, word));
    is_own.then_some(name)
}

/// What [`Views`] knows a view of this name by.
pub fn view_key(parts: &[String]) -> Option<String> {
    match parts {
        [database, name] if same(database, GLOBAL_DATABASE) => Some(format!("{GLOBAL_DATABASE}.{name}")),
        _ => session_name(parts).map(str::to_owned),
    }
}

fn global_name(key: &str) -> Option<String> {
    Some(key.strip_prefix(GLOBAL_DATABASE)?.strip_prefix('.')?.to_lowercase())
}

pub fn is_global(key: &str) -> bool {
    global_name(key).is_some()
}

/// A view is resolved anew wherever it is read. Only one that is a query in SQL also lists its files anew.
#[derive(Clone)]
pub struct View {
    pub plan: Plan,
    pub columns: Vec<StructField>,
    /// The settings under which it was made.
    pub context: Context,
    /// The database that was current then.
    pub database: String,
    /// As in Spark, the view of a DataFrame keeps the views that it read at the time, whereas one defined in SQL reads
    /// whatever has their names now.
    pub bound: Option<Views>,
}

/// What a session knows by name.
#[derive(Clone, Default)]
pub struct Views {
    views: HashMap<String, Arc<View>>,
    globals: GlobalViews,
    variables: HashMap<String, Variable>,
    /// Each with the settings that it was made under.
    sql_functions: HashMap<String, Arc<(SqlFunction, Context)>>,
    /// By name, and by whether they are table functions.
    functions: HashMap<(String, bool), Arc<PythonFunction>>,
    pub catalog: Option<Arc<Catalog>>,
    /// The current one, as `USE` spelled it.
    database: Option<String>,
    /// Where these are the names that a query read: the versions of the catalog's entries that it read.
    pub entries: Vec<Entry>,
}

impl Views {
    pub fn new(globals: GlobalViews, catalog: Arc<Catalog>) -> Self {
        Self { globals, catalog: Some(catalog), ..Self::default() }
    }

    pub fn database(&self) -> &str {
        self.database.as_deref().unwrap_or(DEFAULT_DATABASE)
    }

    pub fn set_database(&mut self, name: &str) {
        self.database = Some(name.to_owned());
    }

    /// That of a view, a variable or a function, if there is any.
    pub fn any_name(&self) -> Option<&str> {
        self.names().chain(self.variables.keys().map(String::as_str)).chain(self.function_names()).next()
    }

    /// Whether one of the entries has changed since it was read.
    pub fn is_outdated(&self) -> bool {
        let newest = |entry: &Entry| self.catalog.as_ref()?.store.get(&entry.heading().name);
        !self.entries.iter().all(|entry| newest(entry).is_some_and(|newest| newest.is(entry)))
    }

    pub fn get(&self, name: &str) -> Option<Arc<View>> {
        self.views
            .get(&name.to_lowercase())
            .cloned()
            .or_else(|| self.globals.0.read().get(&global_name(name)?).cloned())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.views.keys().map(String::as_str)
    }

    pub fn global_names(&self) -> Vec<String> {
        self.globals.0.read().keys().cloned().collect()
    }

    pub fn function_names(&self) -> impl Iterator<Item = &str> {
        self.functions.keys().map(|(name, _)| name.as_str()).chain(self.sql_functions.keys().map(String::as_str))
    }

    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables.get(&name.to_lowercase())
    }

    /// With no value, drops it.
    pub fn set_variable(&mut self, name: &str, value: Option<Variable>) {
        self.variables.remove(&name.to_lowercase());
        self.variables.extend(value.map(|value| (name.to_lowercase(), value)));
    }

    /// Unlike `insert`, lets every session see a global view.
    pub fn define(&mut self, name: &str, view: Arc<View>) {
        match global_name(name) {
            Some(name) => drop(self.globals.0.write().insert(name, view)),
            None => self.insert(name, view),
        }
    }

    pub fn insert(&mut self, name: &str, view: Arc<View>) {
        self.views.insert(name.to_lowercase(), view);
    }

    /// Whether there was such a view.
    pub fn remove(&mut self, name: &str) -> bool {
        self.views.remove(&name.to_lowercase()).or_else(|| self.globals.0.write().remove(&global_name(name)?)).is_some()
    }

    pub fn function(&self, name: &str, is_table: bool) -> Option<&Arc<PythonFunction>> {
        self.functions.get(&(name.to_lowercase(), is_table))
    }

    pub fn sql_function(&self, name: &str) -> Option<&Arc<(SqlFunction, Context)>> {
        self.sql_functions.get(&name.to_lowercase())
    }

    pub fn set_sql_function(&mut self, name: &str, function: Arc<(SqlFunction, Context)>) {
        self.sql_functions.insert(name.to_lowercase(), function);
    }

    /// Whether there was such a function.
    pub fn remove_function(&mut self, name: &str) -> bool {
        let (name, before) = (name.to_lowercase(), self.function_names().count());
        self.functions.retain(|(own, _), _| *own != name);
        self.sql_functions.remove(&name);
        self.function_names().count() < before
    }

    pub fn register(&mut self, function: Arc<PythonFunction>) {
        self.sql_functions.remove(&function.name.to_lowercase());
        self.functions.insert((function.name.to_lowercase(), function.eval_type.role == Role::Table), function);
    }

    /// Whether each of these names means the same in `other`.
    pub fn is_part_of(&self, other: &Self) -> bool {
        self.views.iter().all(|(name, view)| other.get(name).is_some_and(|known| Arc::ptr_eq(view, &known)))
            && self
                .sql_functions
                .iter()
                .all(|(name, own)| other.sql_function(name).is_some_and(|known| Arc::ptr_eq(own, known)))
            && self.variables.iter().all(|(name, value)| other.variables.get(name) == Some(value))
            && self.functions.iter().all(|(name, function)| other.functions.get(name) == Some(function))
            && !self.is_outdated()
    }
}
