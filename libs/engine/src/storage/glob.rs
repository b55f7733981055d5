//! Hadoop's globs: `*`, `?`, `[a-z]`, `[^a-z]`, `{a,b/c}`, and `\` before a character that is meant as it is.

use ferro_functions::{ErrorKind, Result, SparkError};
use futures::{StreamExt, TryStreamExt, stream};
use regex::Regex;

use super::listing::in_order;
use super::s3::REQUESTS_AT_ONCE;
use super::{Entry, Location, Storage};

const MOST_ALTERNATIVES: usize = 10_000;

pub(super) fn has_wildcards(text: &str) -> bool {
    text.contains(['*', '?', '[', ']', '{', '}', '\\'])
}

impl Storage {
    /// The files and folders that match, in order. A pattern that matches none stands for itself.
    pub async fn glob(&self, pattern: &Location) -> Result<Vec<Entry>> {
        if !pattern.is_glob() {
            return Ok(Vec::from_iter(self.status(pattern).await?));
        }
        let paths = alternatives(pattern.path()).map_err(|cause| illegal(pattern, cause))?;
        let searches = stream::iter(paths).map(|path| self.search(pattern, path));
        let mut found = in_order(searches.buffer_unordered(REQUESTS_AT_ONCE).try_concat().await?);
        found.dedup_by(|left, right| left.location == right.location);
        Ok(if found.is_empty() { Vec::from_iter(self.status(pattern).await?) } else { found })
    }

    /// Lists only the folders whose children a wildcard must choose from.
    async fn search(&self, pattern: &Location, path: String) -> Result<Vec<Entry>> {
        let (mut found, mut is_confirmed) = (vec![Entry::folder(pattern.root())], false);
        let names: Vec<&str> = path.split('/').filter(|name| !name.is_empty()).collect();
        for name in names {
            let folders: Vec<_> =
                found.into_iter().filter(|entry| entry.is_folder).map(|entry| entry.location).collect();
            is_confirmed = has_wildcards(name);
            if is_confirmed {
                let matcher = matcher(name).map_err(|cause| illegal(pattern, cause))?;
                let listings = stream::iter(folders).map(|folder| async move { self.children(&folder).await });
                found = listings.buffer_unordered(REQUESTS_AT_ONCE).try_concat().await?;
                found.retain(|entry| matcher.is_match(entry.location.name()));
            } else {
                found = folders.iter().map(|folder| Entry::folder(folder.join(name))).collect();
            }
        }
        if is_confirmed {
            return Ok(found);
        }
        let statuses = stream::iter(found).map(|entry| async move { self.status(&entry.location).await });
        let statuses: Vec<_> = statuses.buffer_unordered(REQUESTS_AT_ONCE).try_collect().await?;
        Ok(statuses.into_iter().flatten().collect())
    }
}

/// Tells whether one name matches.
pub(crate) fn name_test(pattern: &str) -> Result<impl Fn(&str) -> bool + use<>> {
    let matchers = alternatives(pattern).and_then(|patterns| patterns.iter().map(|name| matcher(name)).collect());
    let matchers: Vec<Regex> = matchers.map_err(|cause| illegal(pattern, cause))?;
    Ok(move |name: &str| matchers.iter().any(|matcher| matcher.is_match(name)))
}

/// The patterns with no braces that together match what this one does.
fn alternatives(pattern: &str) -> Result<Vec<String>, &'static str> {
    let (mut done, mut pending) = (Vec::new(), vec![pattern.to_owned()]);
    while let Some(pattern) = pending.pop() {
        match first_group(&pattern)?.as_slice() {
            marks @ &[open, .., close] => {
                pending.extend(marks.windows(2).map(|bounds| {
                    [&pattern[..open], &pattern[bounds[0] + 1..bounds[1]], &pattern[close + 1..]].concat()
                }))
            }
            _ => done.push(pattern),
        }
        if done.len() + pending.len() > MOST_ALTERNATIVES {
            return Err("its braces give more than 10,000 alternatives");
        }
    }
    Ok(done)
}

/// Where the first pair of braces and the commas directly between them are.
fn first_group(pattern: &str) -> Result<Vec<usize>, &'static str> {
    let (mut marks, mut depth, mut in_class, mut characters) = (Vec::new(), 0, false, pattern.char_indices());
    while let Some((position, character)) = characters.next() {
        match character {
            '\\' => drop(characters.next()),
            '[' | ']' => in_class = character == '[',
            _ if in_class => {}
            '{' => {
                depth += 1;
                marks.extend((depth == 1).then_some(position));
            }
            ',' if depth == 1 => marks.push(position),
            '}' if depth == 1 => return Ok([marks, vec![position]].concat()),
            '}' if depth > 1 => depth -= 1,
            _ => {}
        }
    }
    if depth == 0 { Ok(marks) } else { Err("a { is not closed") }
}

fn matcher(name: &str) -> Result<Regex, &'static str> {
    let literal = |character: char| regex::escape(character.encode_utf8(&mut [0; 4]));
    let (mut expression, mut in_class, mut characters) = (String::from("(?s)^"), false, name.chars().peekable());
    while let Some(character) = characters.next() {
        match (character, in_class) {
            ('\\', _) => expression += &literal(characters.next().ok_or("nothing follows the \\")?),
            ('*', false) => expression += ".*",
            ('?', false) => expression += ".",
            ('[', false) => {
                let is_negated = characters.next_if(|next| matches!(next, '^' | '!')).is_some();
                expression += if is_negated { "[^" } else { "[" };
                in_class = true;
            }
            (']' | '-', true) => {
                expression.push(character);
                in_class = character == '-';
            }
            _ => expression += &literal(character),
        }
    }
    Regex::new(&(expression + "$")).map_err(|_| "a [ is not closed, or its range is backwards")
}

fn illegal(pattern: impl std::fmt::Display, cause: &str) -> SparkError {
    SparkError::plain(ErrorKind::IllegalArgument, format!("Illegal file pattern: {pattern}: {cause}."))
}
