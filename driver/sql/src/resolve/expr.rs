//! Expressions, and the order in which their names are looked up.

use std::sync::Arc;

use arrow::datatypes::Field as ArrowField;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::Expr as DfExpr;
use ferro_functions::{
    CastMode, ErrorKind, Metadata, Result, SparkError, SparkType, Typed, cast, extract_value, literal, parse_literal,
    update_field,
};
use itertools::Itertools;
use recursive::recursive;

use super::Resolver;
use super::lookup::Found;
use super::scope::{Column, Scope};
use crate::error::at;
use crate::name::{quoted, same};
use crate::text::literal::{invalid_typed_literal, spelled};
use crate::tree::{ColumnRef, Expr, Star};
use crate::view::session_name;

/// Functions that may be called without parentheses, unless a column has their name.
const BARE_FUNCTIONS: [&str; 6] =
    ["current_date", "current_timestamp", "current_time", "current_user", "session_user", "user"];

/// Spark puts an aliased null in place of a part of an untyped null, and the name shows it.
const ALIASED_NULL: &str = "NULL AS ";

/// How far beyond the input's own columns a name may reach.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Input,
    /// In a filter: then columns that projections dropped, and those of the aggregation below.
    Dropped,
    /// In a sort: as `Dropped`, but where a name is ambiguous the search goes on.
    Unambiguous,
    /// In `HAVING`: as `Dropped`, but a column that is a grouping key comes first.
    KeysFirst,
}

/// Resolves expressions over one input.
#[derive(Clone, Copy)]
pub struct Names<'a> {
    pub resolver: &'a Resolver<'a>,
    pub scope: &'a Scope,
    pub reach: Reach,
    /// Aliases of the select list, and what to use for each. Columns come first.
    pub aliases: &'a [(String, Typed)],
    /// The variables of the lambdas around this place, innermost first. They hide all other names.
    pub variables: &'a [(String, Typed)],
}

/// A value that may become a column, under the name that the column would have.
pub struct Item {
    pub value: Typed,
    /// The input's column, if the item is no more than that.
    pub source: Option<Column>,
}

impl From<&Column> for Item {
    fn from(column: &Column) -> Self {
        Self { value: column.value(), source: Some(column.clone()) }
    }
}

impl From<Typed> for Item {
    fn from(value: Typed) -> Self {
        Self { value, source: None }
    }
}

impl Resolver<'_> {
    pub(super) fn names<'a>(&'a self, scope: &'a Scope, reach: Reach) -> Names<'a> {
        Names { resolver: self, scope, reach, aliases: &[], variables: &[] }
    }

    /// An expression where no columns are in scope.
    pub(super) fn without_input(&self, expr: &Expr) -> Result<Typed> {
        self.names(&Scope::default(), Reach::Input).value(expr)
    }
}

impl Names<'_> {
    #[recursive]
    pub fn value(&self, expr: &Expr) -> Result<Typed> {
        self.resolver.shared.budget.value(expr, || self.value_by_kind(expr))
    }

    fn value_by_kind(&self, expr: &Expr) -> Result<Typed> {
        let context = &self.resolver.context;
        match expr {
            Expr::Literal(value, data_type) => Ok(literal(value.clone(), data_type.clone())),
            Expr::Ordinal(position) => Ok((*position).into()),
            Expr::InputColumn(position) => {
                Ok(super::aggregate::at_position(&self.scope.columns, *position, "GROUP")?.value())
            }
            Expr::Table(_) => Err(SparkError::unsupported("a table as an argument in this place")),
            Expr::TypedLiteral(text, data_type) => {
                parse_literal(text, data_type, context).ok_or_else(|| self.malformed_literal(text, data_type))
            }
            Expr::Column(name) => Ok(self.column(name)?.value),
            Expr::Star(_) => Err(SparkError::analysis("INVALID_USAGE_OF_STAR_OR_REGEX", "Invalid usage of '*'.")),
            Expr::Alias(value, alias) => {
                let value = self.value(value)?;
                let name = format!("{} AS {}", value.name, ferro_functions::quote_if_needed(alias));
                Ok(value.named(name))
            }
            Expr::Call(call) => self.call(call).map_err(at(call.position)),
            Expr::Described(value, _) => self.value(value),
            Expr::Aliases(..) => {
                Err(SparkError::analysis("MULTI_ALIAS_WITHOUT_GENERATOR", "Only a generator can have several aliases."))
            }
            Expr::Python(call) => self.python_value(call),
            Expr::Window(call) => self.windowed(call),
            Expr::Keyword(..) => Err(SparkError::unsupported("named arguments of built-in functions")),
            Expr::Cast { value, to, mode } => cast(self.value(value)?, to, mode.unwrap_or(context.mode()), context),
            Expr::Extract { base, key } => {
                let base = self.value(base)?;
                let is_void = base.data_type == SparkType::Null;
                let part = extract_value(base, self.value(key)?, context)?;
                let name = if is_void {
                    format!("{ALIASED_NULL}{}", ferro_functions::quote_if_needed(&part.name))
                } else {
                    part.name.clone()
                };
                Ok(part.named(name))
            }
            Expr::UpdateField { base, path, value } => update_field(
                self.value(base)?,
                path,
                value.as_ref().map(|value| self.value(value)).transpose()?,
                context,
            ),
            Expr::Lambda(_) => Err(super::lambda::misplaced_lambda()),
            Expr::Subquery(kind, plan, spelling) => self.subquery(kind, plan, *spelling),
        }
    }

    /// An interval fails as its cast would, but while it is parsed.
    fn malformed_literal(&self, text: &str, data_type: &SparkType) -> SparkError {
        let attempt =
            cast(text.into(), data_type, CastMode::Ansi, &self.resolver.context).and_then(|value| value.constant());
        match attempt.err().filter(|_| data_type.is_interval()) {
            Some(error) if error.condition.is_empty() => {
                SparkError::new(ErrorKind::Parse, "_LEGACY_ERROR_TEMP_0063", error.message)
            }
            Some(error) => SparkError { kind: ErrorKind::Parse, ..error },
            None => invalid_typed_literal(&data_type.sql(), text),
        }
    }

    /// The items that one entry of a select list makes: one, unless it is a star.
    pub fn items(&self, expr: &Expr) -> Result<Vec<Item>> {
        let mut item = match expr {
            Expr::Star(star) => return self.star(star),
            Expr::Column(name) => self.column(name)?,
            Expr::Alias(value, _) => self.value(value)?.into(),
            other => self.value(other)?.into(),
        };
        if let Some(name) = self.given_name(expr) {
            name.clone_into(&mut item.value.name);
        } else if let Some(alias) = item.value.name.strip_prefix(ALIASED_NULL)
            && let Some((alias, "")) = alias.strip_prefix('`').and_then(crate::name::unquote)
        {
            item.value.name = alias;
        }
        Ok(vec![item])
    }

    /// The name that a column takes from `expr`, where that is not how `expr` is displayed.
    pub fn given_name<'e>(&self, expr: &'e Expr) -> Option<&'e str> {
        let cast_of = |value: &'e Expr| match value {
            Expr::Alias(_, name) => Some(name.as_str()),
            Expr::Column(name) => {
                let found = self.find(name).ok().flatten()?;
                name.parts.last().filter(|_| found.parts == name.parts.len()).map(String::as_str)
            }
            _ => None,
        };
        match expr {
            Expr::Alias(_, name) => Some(name),
            Expr::Column(name) if self.is_bare_function(name) => None,
            Expr::Column(name) => name.parts.last().map(String::as_str),
            Expr::Cast { value, .. } => cast_of(value),
            Expr::Call(call) if super::call::is_cast(&call.name) => cast_of(call.args.first()?),
            _ => None,
        }
    }

    fn is_bare_function(&self, name: &ColumnRef) -> bool {
        matches!(name.parts.as_slice(), [only] if BARE_FUNCTIONS.iter().any(|function| same(function, only)))
            && name.frame.is_none()
            && matches!(self.find(name), Ok(None))
    }

    fn find(&self, name: &ColumnRef) -> Result<Option<Found<'_>>> {
        let grouping = self.scope.grouping.as_ref().filter(|_| self.reach != Reach::Input);
        if let Some(grouping) = grouping.filter(|_| self.reach == Reach::KeysFirst)
            && let Ok(Some(found)) = grouping.input.find(name, false)
            && grouping.has_key(&found.column.field)
        {
            return Ok(Some(found));
        }
        if self.reach == Reach::Unambiguous && name.frame.is_none() {
            let grouped = || grouping?.input.find_unambiguous(name, false);
            return Ok(self.scope.find_unambiguous(name, true).or_else(grouped));
        }
        match (self.scope.find(name, self.reach != Reach::Input)?, grouping) {
            (None, Some(grouping)) => grouping.input.find(name, false),
            (found, _) => Ok(found),
        }
    }

    /// What a column that holds `expr` under an alias has noted about it.
    pub fn metadata(&self, expr: &Expr) -> Metadata {
        match expr {
            Expr::Described(_, metadata) => metadata.clone(),
            Expr::Alias(value, _) => self.metadata(value),
            Expr::Column(name) => {
                self.column(name).ok().and_then(|item| item.source).map(|column| column.metadata).unwrap_or_default()
            }
            _ => Metadata::default(),
        }
    }

    fn column(&self, name: &ColumnRef) -> Result<Item> {
        self.column_or_field(name).map_err(at(name.position))
    }

    fn column_or_field(&self, name: &ColumnRef) -> Result<Item> {
        let (mut item, taken) = if let Some(value) = self.variable(name) {
            (value.into(), 1)
        } else if let Some(Found { column, parts }) = self.find(name)? {
            // A column keeps the query's spelling of its name.
            (Item::from(&Column { name: name.parts[parts - 1].as_str().into(), ..column.clone() }), parts)
        } else if let Some(value) = self.alias(name)? {
            if let [_, fields @ .., last] = &name.parts[..] {
                let field = |base, field: &String| extract_value(base, field.as_str().into(), &self.resolver.context);
                return Ok(fields
                    .iter()
                    .chain([last])
                    .try_fold(value, field)?
                    .named(format!("lateralAliasReference({last})"))
                    .into());
            }
            (value.into(), 1)
        } else if let Some(Found { column, parts }) = self.resolver.outer.map_or(Ok(None), |outer| outer.find(name))? {
            (outer_reference(column).into(), parts)
        } else if let Some((value, taken)) = self.parameter(name)? {
            (value.into(), taken)
        } else if matches!(name.parts.as_slice(), [only] if same(only, "grouping__id")) {
            return self.value(&Expr::call(super::grouping_sets::GROUPING_ID, [])).map(Item::from);
        } else if self.is_bare_function(name) {
            return self.value(&Expr::call(&name.parts[0], [])).map(Item::from);
        } else if let Some((value, taken)) = name.local.as_deref().cloned().or_else(|| self.session_variable(name)) {
            (value.into(), taken)
        } else {
            return Err(self.unresolved(name));
        };
        for field in &name.parts[taken..] {
            item = match item.value.data_type {
                SparkType::Null => null(SparkType::Null).into(),
                _ => extract_value(item.value, field.as_str().into(), &self.resolver.context)?.into(),
            };
        }
        Ok(item)
    }

    /// Its value, and how many of the name's parts it took.
    fn session_variable(&self, name: &ColumnRef) -> Option<(Typed, usize)> {
        (1..=name.parts.len()).rev().filter(|_| name.frame.is_none()).find_map(|taken| {
            let variable = session_name(&name.parts[..taken])?;
            let value = self.resolver.views.variable(variable)?.clone();
            self.resolver.shared.views_read.borrow_mut().set_variable(variable, Some(value.clone()));
            let value = value.value;
            let shown = format!("variablereference(system.session.{}={})", variable.to_lowercase(), spelled(&value));
            Some((value.named(shown), taken))
        })
    }

    fn alias(&self, name: &ColumnRef) -> Result<Option<Typed>> {
        let Some(first) = name.parts.first().filter(|_| name.frame.is_none()) else { return Ok(None) };
        match self
            .aliases
            .iter()
            .filter(|(alias, _)| if self.resolver.context.case_sensitive { alias == first } else { same(alias, first) })
            .at_most_one()
        {
            Ok(found) => Ok(found.map(|(_, value)| value.clone())),
            Err(all) => {
                let message =
                    format!("Lateral column alias {} is ambiguous and has {} matches.", quoted([first]), all.count());
                Err(SparkError::analysis("AMBIGUOUS_LATERAL_COLUMN_ALIAS", message))
            }
        }
    }

    pub fn star(&self, Star { target, frame, except, pattern }: &Star) -> Result<Vec<Item>> {
        let scope = self.scope;
        let columns = match (frame, target.as_slice()) {
            (Some(frame), []) => scope.frame_columns(*frame)?,
            (_, []) => scope.columns.to_vec(),
            (_, table) => scope.hidden.iter().chain(&*scope.columns).filter(|c| c.is_in(table)).cloned().collect(),
        };
        let mut items = if columns.is_empty() && !target.is_empty() {
            let outer = self.resolver.outer.into_iter().flat_map(|outer| &*outer.scope.columns);
            let outer = outer.filter(|column| column.is_in(target));
            match outer.map(|column| Item::from(outer_reference(column).named(&*column.name))).collect_vec() {
                none if none.is_empty() => {
                    self.struct_fields(&ColumnRef { frame: *frame, ..ColumnRef::new(target.clone()) })?
                }
                items => items,
            }
        } else {
            columns.iter().map(Item::from).collect()
        };
        if let Some(pattern) = pattern {
            let pattern = Typed::from(format!("(?i)^(?:{pattern})$").as_str());
            let verdict = |item: &Item| {
                self.resolver.apply("rlike", [item.value.name.as_str().into(), pattern.clone()])?.constant()
            };
            let mut verdicts = items.iter().map(verdict).collect::<Result<Vec<_>>>()?.into_iter();
            items.retain(|_| verdicts.next() == Some(Some(true.into())));
        }
        self.resolver.except(items, &except.iter().map(Vec::as_slice).collect_vec())
    }

    fn struct_fields(&self, name: &ColumnRef) -> Result<Vec<Item>> {
        if self.find(name)?.is_none() {
            let columns = self.scope.columns.iter().map(|column| quoted([&column.name])).join(", ");
            let message = format!("Cannot resolve {}.* given input columns {columns}.", quoted(&name.parts));
            return Err(SparkError::analysis("CANNOT_RESOLVE_STAR_EXPAND", message));
        }
        self.resolver.fields_of(&self.column(name)?.value)
    }
}

pub fn outer_reference(column: &Column) -> Typed {
    let field = Arc::new(ArrowField::new(column.field.name(), column.data_type.to_arrow(), column.nullable));
    let value = Typed { expr: DfExpr::OuterReferenceColumn(field, column.field.column()), ..column.value() };
    let table = column.qualifier.iter().flat_map(|parts| parts.iter().map(String::as_str));
    value.named(format!("outer({})", table.chain([&*column.name]).map(ferro_functions::quote_if_needed).join(".")))
}

pub fn null(data_type: SparkType) -> Typed {
    literal(ScalarValue::Null, data_type)
}
