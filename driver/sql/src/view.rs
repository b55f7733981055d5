//! Temporary views, and registered functions.

use std::collections::HashMap;
use std::sync::Arc;

use ferro_functions::python::{PythonFunction, Role};
use ferro_functions::{Context, StructField};

use crate::tree::Plan;

/// A view is resolved anew wherever it is read, but its files stay as they were listed when it was made.
pub struct View {
    pub plan: Plan,
    pub columns: Vec<StructField>,
    /// The settings under which it was made.
    pub context: Context,
    /// As in Spark, the view of a DataFrame keeps the views that it read at the time, whereas one defined in SQL reads
    /// whatever has their names now.
    pub bound: Option<Views>,
}

/// What a session knows by name.
#[derive(Clone, Default)]
pub struct Views {
    views: HashMap<String, Arc<View>>,
    /// By name, and by whether they are table functions.
    functions: HashMap<(String, bool), Arc<PythonFunction>>,
}

impl Views {
    pub fn get(&self, name: &str) -> Option<&Arc<View>> {
        self.views.get(&name.to_lowercase())
    }

    pub fn insert(&mut self, name: &str, view: Arc<View>) {
        self.views.insert(name.to_lowercase(), view);
    }

    /// Whether there was such a view.
    pub fn remove(&mut self, name: &str) -> bool {
        self.views.remove(&name.to_lowercase()).is_some()
    }

    pub fn function(&self, name: &str, is_table: bool) -> Option<&Arc<PythonFunction>> {
        self.functions.get(&(name.to_lowercase(), is_table))
    }

    pub fn register(&mut self, function: Arc<PythonFunction>) {
        self.functions.insert((function.name.to_lowercase(), function.eval_type.role == Role::Table), function);
    }

    /// Whether each of these names means the same in `other`.
    pub fn is_part_of(&self, other: &Self) -> bool {
        self.views.iter().all(|(name, view)| other.views.get(name).is_some_and(|known| Arc::ptr_eq(view, known)))
            && self.functions.iter().all(|(name, function)| other.functions.get(name) == Some(function))
    }
}
