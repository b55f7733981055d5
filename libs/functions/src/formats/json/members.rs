//! Sorts the members of objects into the columns of a struct.

use datafusion::common::HashMap;

use super::Tape;
use crate::StructField;

/// Where a value is on the tape, if it is there.
pub(super) type Place = Option<usize>;

pub(super) struct Members<'a> {
    positions: HashMap<&'a str, usize>,
    /// For each member of the last record, the text up to its value, and its field. Most records repeat them.
    leads: Vec<(&'a str, Option<usize>)>,
    /// For each field, a place for each row.
    pub places: Vec<Vec<Place>>,
}

impl<'a> Members<'a> {
    pub fn new(fields: &[&'a StructField], rows: usize) -> Self {
        Self {
            positions: fields.iter().enumerate().map(|(at, &field)| (field.name.as_str(), at)).collect(),
            leads: Vec::new(),
            places: fields.iter().map(|_| Vec::with_capacity(rows)).collect(),
        }
    }

    /// Adds a row with no values.
    #[inline]
    pub fn push_empty(&mut self) {
        self.places.iter_mut().for_each(|places| places.push(None));
    }

    /// Takes the last row back.
    pub fn pop(&mut self) {
        self.places.iter_mut().for_each(|places| places.truncate(places.len().saturating_sub(1)));
    }

    /// Adds the row of an object that is on the tape.
    pub fn push(&mut self, tape: &Tape, object: usize) {
        self.push_empty();
        for (name, value) in tape.members(object) {
            if let Some(&field) = self.positions.get(&*name) {
                self.set(field, value);
            }
        }
    }

    /// Gives the last row a value.
    #[inline]
    pub fn set(&mut self, field: usize, value: usize) {
        if let Some(last) = self.places[field].last_mut() {
            *last = Some(value);
        }
    }

    /// If `text` starts as the last record's `nth` member did: how far it is to the value, and its field.
    #[inline]
    pub fn recall(&self, nth: usize, text: &[u8]) -> Option<(usize, Option<usize>)> {
        let &(lead, field) = self.leads.get(nth)?;
        text.starts_with(lead.as_bytes()).then_some((lead.len(), field))
    }

    pub fn learn(&mut self, nth: usize, lead: &'a str, name: &str) -> Option<usize> {
        let field = self.positions.get(name).copied();
        match self.leads.get_mut(nth) {
            Some(known) => *known = (lead, field),
            None => self.leads.push((lead, field)),
        }
        field
    }
}
