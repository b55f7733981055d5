//! Temporary views.

use std::collections::HashMap;
use std::sync::Arc;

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

#[derive(Clone, Default)]
pub struct Views(HashMap<String, Arc<View>>);

impl Views {
    pub fn get(&self, name: &str) -> Option<&Arc<View>> {
        self.0.get(&name.to_lowercase())
    }

    pub fn insert(&mut self, name: &str, view: Arc<View>) {
        self.0.insert(name.to_lowercase(), view);
    }

    /// Whether there was such a view.
    pub fn remove(&mut self, name: &str) -> bool {
        self.0.remove(&name.to_lowercase()).is_some()
    }
}
