//! A call while it is being resolved: its arguments, its column name, and the errors it can give.

use std::fmt::Display;

use arrow::compute::SortOptions;
use datafusion::common::ScalarValue;
use itertools::Itertools;

use super::param::Param;
use super::{Function, FunctionKind};
use crate::casts::coerce_in;
use crate::{CastMode, Context, Result, SparkError, SparkType, Typed, common_type, kernel};

/// The clauses that can accompany a call's arguments.
#[derive(Clone, Debug, Default)]
pub struct CallOptions {
    pub distinct: bool,
    pub filter: Option<Typed>,
    pub ignore_nulls: bool,
    pub respect_nulls: bool,
    /// The keys of `WITHIN GROUP`.
    pub order: Vec<(Typed, SortOptions)>,
}

impl CallOptions {
    pub(super) fn check(&self, function: &Function) -> Result<()> {
        let is_scalar = function.kind() != FunctionKind::Aggregate;
        let can_ignore_nulls = matches!(
            function.primary,
            "first" | "last" | "any_value" | "collect_list" | "collect_set" | "lag" | "lead" | "nth_value"
        );
        let takes_order = matches!(function.primary, "percentile_cont" | "percentile_disc" | "mode" | "listagg");
        let clause = match self {
            Self { distinct: true, .. } if is_scalar => "DISTINCT",
            Self { filter: Some(_), .. } if is_scalar => "FILTER CLAUSE",
            Self { ignore_nulls: true, .. } if !can_ignore_nulls => "IGNORE NULLS",
            Self { order, .. } if !order.is_empty() && !takes_order => "WITHIN GROUP (ORDER BY ...)",
            _ => return Ok(()),
        };
        let message = format!("The function `{}` does not support {clause}.", function.name());
        Err(SparkError::analysis("INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX", message))
    }
}

pub(crate) struct Call<'a> {
    function: &'a Function,
    /// The function's spelling in column names.
    pub spelling: &'static str,
    /// The arguments, until they are taken.
    pub args: Vec<Typed>,
    /// The types of the arguments as they were given.
    pub types: Vec<SparkType>,
    pub options: CallOptions,
    pub context: &'a Context,
    pub mode: CastMode,
    /// The mode of the casts that arguments get.
    pub implicit_mode: CastMode,
    /// The name of the result.
    pub display: String,
}

impl<'a> Call<'a> {
    pub(super) fn new(
        function: &'a Function,
        spelling: &'static str,
        args: Vec<Typed>,
        options: CallOptions,
        context: &'a Context,
    ) -> Self {
        let types = args.iter().map(|arg| arg.data_type.clone()).collect();
        let mode = if function.name().starts_with("try_") { CastMode::Try } else { context.mode() };
        let implicit_mode = context.mode();
        let mut call =
            Self { function, spelling, args, types, options, context, mode, implicit_mode, display: String::new() };
        call.display = call.prefix(call.names(..));
        call
    }

    /// The names of some arguments, with commas.
    pub fn names(&self, range: impl std::slice::SliceIndex<[Typed], Output = [Typed]>) -> String {
        self.args.get(range).unwrap_or_default().iter().map(|arg| &arg.name).join(", ")
    }

    /// The name `function(arguments)`, with the call's clauses.
    pub fn prefix(&self, arguments: impl Display) -> String {
        self.prefix_within(arguments, "")
    }

    /// The same, with these keys of `WITHIN GROUP`.
    pub fn prefix_within(&self, arguments: impl Display, order: &str) -> String {
        let order = if order.is_empty() { String::new() } else { format!(" WITHIN GROUP (ORDER BY {order})") };
        let distinct = if self.options.distinct { "DISTINCT " } else { "" };
        let filter = self.options.filter.as_ref().map(|filter| format!(" FILTER (WHERE {})", filter.name));
        format!("{}({distinct}{arguments}){order}{}", self.spelling, filter.unwrap_or_default())
    }

    /// The name `(left operator right)`.
    pub fn infix(&self, operator: &str) -> String {
        format!("({})", self.args.iter().map(|arg| &arg.name).join(&format!(" {operator} ")))
    }

    /// Completes the arguments from `all`, which has a value for each parameter. They show in the name.
    pub fn add_defaults<const N: usize>(&mut self, all: [Typed; N]) {
        self.args.extend(all.into_iter().skip(self.args.len()));
        self.types = self.args.iter().map(|arg| arg.data_type.clone()).collect();
        self.display = self.prefix(self.names(..));
    }

    /// Takes the arguments, each cast as its parameter asks.
    pub fn take<const N: usize>(&mut self, params: [Param; N]) -> Result<[Typed; N]> {
        let args = self.take_each(|index| params.get(index).unwrap_or(&Param::Any))?;
        args.try_into().map_err(|_| SparkError::internal(format!("{} takes {N} arguments.", self.spelling)))
    }

    /// Takes any number of arguments; `param` gives the parameter at each position.
    pub fn take_each<'p>(&mut self, param: impl Fn(usize) -> &'p Param) -> Result<Vec<Typed>> {
        let args = std::mem::take(&mut self.args);
        args.into_iter().enumerate().map(|(index, arg)| self.accept(index, arg, param(index))).collect()
    }

    /// Takes all the arguments, cast to their common type.
    pub fn take_unified(&mut self) -> Result<(Vec<Typed>, SparkType)> {
        let args = std::mem::take(&mut self.args);
        self.unify(args)
    }

    /// Casts the argument at `index` as `param` asks.
    pub fn accept(&self, index: usize, arg: Typed, param: &Param) -> Result<Typed> {
        // Only ANSI mode reads a string as a boolean unasked.
        let is_refused = !self.context.ansi && arg.data_type == SparkType::String && *param == super::param::BOOLEAN;
        match param.target(&arg.data_type).filter(|_| !is_refused) {
            Some(target) => self.coerce(arg, &target),
            None => Err(self.unexpected_type(index, &param.describe())),
        }
    }

    pub fn coerce(&self, value: Typed, to: &SparkType) -> Result<Typed> {
        coerce_in(value, to, self.implicit_mode, self.context)
    }

    /// Casts `values` to their common type.
    pub fn unify(&self, values: Vec<Typed>) -> Result<(Vec<Typed>, SparkType)> {
        let types = values.iter().map(|value| value.data_type.clone()).collect_vec();
        let common = common_type(&types, self.context).ok_or_else(|| self.different_types(&types))?;
        Ok((values.into_iter().map(|value| self.coerce(value, &common)).try_collect()?, common))
    }

    /// Applies this row's kernel.
    pub fn apply(&self, args: impl Into<Vec<Typed>>, result: SparkType) -> Result<Typed> {
        self.apply_kernel(self.function.primary, args, result)
    }

    /// Applies the kernel of another row.
    pub fn apply_kernel(&self, name: &str, args: impl Into<Vec<Typed>>, result: SparkType) -> Result<Typed> {
        kernel::apply(name, args.into(), result, self.mode, self.context.time_zone)
    }

    /// Resolves a call of another function, of which this one is a rewrite.
    pub fn delegate(&self, name: &str, args: impl Into<Vec<Typed>>) -> Result<Typed> {
        super::row(name)?.call(args.into(), CallOptions::default(), self.context)
    }

    pub fn mismatch(&self, subclass: &str, detail: impl Display) -> SparkError {
        mismatch(&self.display, subclass, detail)
    }

    pub fn unexpected_type(&self, index: usize, wanted: &str) -> SparkError {
        let given = self.types.get(index).map(SparkType::sql).unwrap_or_default();
        let detail =
            format!("Parameter {} requires the \"{wanted}\" type, however it has the type \"{given}\"", index + 1);
        self.mismatch("UNEXPECTED_INPUT_TYPE", detail)
    }

    pub fn different_types(&self, types: &[SparkType]) -> SparkError {
        let types = types.iter().map(|data_type| format!("\"{}\"", data_type.sql())).join(", ");
        let detail = format!("Input to `{}` should all be the same type, but it's [{types}]", self.spelling);
        self.mismatch("DATA_DIFF_TYPES", detail)
    }

    pub fn incompatible_operands(&self) -> SparkError {
        let types = self.types.iter().map(|data_type| format!("\"{}\"", data_type.sql())).join(" and ");
        let detail = format!("the left and right operands of the binary operator have incompatible types ({types})");
        self.mismatch("BINARY_OP_DIFF_TYPES", detail)
    }

    /// The error for two operands that an operator does not take. It blames their type if they come to share one.
    pub fn wrong_operands(&self, wanted: &str) -> SparkError {
        let converts = self.types.iter().all_equal()
            || self.context.ansi && self.types.contains(&SparkType::String)
            || self.types.contains(&SparkType::Double) && self.types.iter().any(SparkType::is_decimal);
        let Some(given) = common_type(&self.types, self.context).filter(|_| converts) else {
            return self.incompatible_operands();
        };
        let detail = format!("the binary operator requires the input type \"{wanted}\", not \"{}\"", given.sql());
        self.mismatch("BINARY_OP_WRONG_TYPE", detail)
    }

    pub fn wrong_count(&self, expected: &str) -> SparkError {
        self.function.wrong_count(expected, self.types.len())
    }

    /// The value of an argument that must be the same for every row.
    pub fn require_constant(&self, arg: &Typed, parameter: &str) -> Result<ScalarValue> {
        let detail = || format!("the input `{parameter}` should be a foldable \"{}\" expression", arg.data_type.sql());
        arg.constant()?.ok_or_else(|| self.mismatch("NON_FOLDABLE_INPUT", detail()))
    }

    pub fn require_orderable(&self, data_type: &SparkType) -> Result<()> {
        if data_type.is_orderable() {
            return Ok(());
        }
        let detail = format!("The `{}` does not support ordering on type \"{}\"", self.spelling, data_type.sql());
        Err(self.mismatch("INVALID_ORDERING_TYPE", detail))
    }

    /// The error for a form of this function that Spark has and Ferro lacks.
    pub fn unsupported(&self) -> SparkError {
        SparkError::unsupported(format!("{}({})", self.function.name(), self.types.iter().join(", ")))
    }
}

/// The error for an expression whose operands have types that it does not take.
pub(crate) fn mismatch(expression: &str, subclass: &str, detail: impl Display) -> SparkError {
    let message = format!("Cannot resolve \"{expression}\" due to data type mismatch: {detail}.");
    SparkError::analysis(format!("DATATYPE_MISMATCH.{subclass}"), message)
}
