//! One row of the table, and the ways to write one.

use std::ops::RangeInclusive;

use super::param::{Param, Returns};
use super::{Call, CallOptions};
use crate::kernel::{Kernel, Nulls, Run};
use crate::{Context, Result, SparkError, SparkType, Typed};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    Scalar,
    Aggregate,
    Window,
}

/// Turns a call into an expression.
pub(crate) type Resolve = fn(&mut Call) -> Result<Typed>;

/// No upper limit on the number of arguments.
pub(crate) const VARIADIC: usize = usize::MAX;

#[derive(Clone)]
enum Body {
    /// Coerce the arguments and apply the row's kernel.
    Signature {
        params: Vec<Param>,
        returns: Returns,
    },
    Custom(Resolve),
    /// A kernel that only other rows use.
    Internal,
}

/// A function or operator.
#[derive(Clone)]
pub struct Function {
    name: &'static str,
    /// The name of which this one is an alias, or `name` itself.
    pub(super) primary: &'static str,
    aliases: &'static [&'static str],
    shown_as: Option<&'static str>,
    display: Option<fn(&Call) -> String>,
    kind: FunctionKind,
    arity: RangeInclusive<usize>,
    pub(super) defaults: Vec<Typed>,
    /// The names of the parameters, if arguments may be passed by name.
    pub(super) keywords: &'static [&'static str],
    takes_binary: bool,
    body: Body,
    pub(crate) kernel: Option<Kernel>,
}

/// A function with fixed parameters and a kernel.
pub(crate) fn scalar<const N: usize>(
    name: &'static str,
    params: [Param; N],
    returns: impl Into<Returns>,
    run: Run,
) -> Function {
    Function::new(name, N..=N, Body::Signature { params: params.into(), returns: returns.into() }).kernel(run)
}

/// A function that works out its own types, or is a rewrite into others.
pub(crate) fn custom(name: &'static str, arity: RangeInclusive<usize>, resolve: Resolve) -> Function {
    Function::new(name, arity, Body::Custom(resolve))
}

pub(crate) fn aggregate(name: &'static str, arity: RangeInclusive<usize>, resolve: Resolve) -> Function {
    Function { kind: FunctionKind::Aggregate, ..custom(name, arity, resolve) }
}

pub(crate) fn windowed(name: &'static str, arity: RangeInclusive<usize>, resolve: Resolve) -> Function {
    Function { kind: FunctionKind::Window, ..custom(name, arity, resolve) }
}

/// A kernel that users cannot call by name.
pub(crate) fn internal(name: &'static str, run: Run) -> Function {
    Function::new(name, 0..=VARIADIC, Body::Internal).kernel(run)
}

impl Function {
    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn kind(&self) -> FunctionKind {
        self.kind
    }

    /// Checks and coerces the arguments, and builds the expression.
    pub fn call(&self, mut args: Vec<Typed>, options: CallOptions, context: &Context) -> Result<Typed> {
        self.check_arity(args.len())?;
        options.check(self)?;
        let omitted = self.arity.end() - args.len();
        args.extend_from_slice(&self.defaults[self.defaults.len().saturating_sub(omitted)..]);

        let mut call = Call::new(self, self.shown_as.unwrap_or(self.name), args, options, context);
        if let Some(display) = self.display {
            call.display = display(&call);
        }
        let result = match &self.body {
            Body::Signature { params, returns } => self.apply_signature(&mut call, params, returns)?,
            Body::Custom(resolve) => resolve(&mut call)?,
            Body::Internal => return Err(SparkError::internal(format!("{} cannot be called.", self.name))),
        };
        Ok(result.named(call.display))
    }

    fn apply_signature(&self, call: &mut Call, params: &[Param], returns: &Returns) -> Result<Typed> {
        let is_text = |param: &Param| *param == Param::Is(SparkType::String);
        let on_bytes = self.takes_binary
            && params.iter().zip(&call.types).all(|(param, given)| !is_text(param) || *given == SparkType::Binary);
        let args =
            call.take_each(|index| if on_bytes && is_text(&params[index]) { &Param::Any } else { &params[index] })?;
        let result = match returns {
            Returns::Is(data_type) => data_type.clone(),
            Returns::LikeFirst => args[0].data_type.clone(),
        };
        // Spark's tests of bytes are calls of plain Java methods, which it cannot see to be free of nulls.
        let is_opaque = on_bytes && result == SparkType::Boolean;
        call.apply(args, result).map(|value| Typed { nullable: value.nullable || is_opaque, ..value })
    }

    fn check_arity(&self, given: usize) -> Result<()> {
        if self.arity.contains(&given) {
            return Ok(());
        }
        let expected = match (*self.arity.start(), *self.arity.end()) {
            (least, VARIADIC) => format!("at least {least}"),
            (least, most) if least == most => least.to_string(),
            (least, most) => format!("{least} to {most}"),
        };
        Err(self.wrong_count(&expected, given))
    }

    pub(super) fn wrong_count(&self, expected: &str, given: usize) -> SparkError {
        let message = format!("The `{}` requires {expected} parameters but the actual number is {given}.", self.name);
        SparkError::analysis("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", message)
    }

    pub(super) fn is_public(&self) -> bool {
        !matches!(self.body, Body::Internal)
    }

    /// This row, and a copy for each alias. An alias shows in column names as it was written.
    pub(super) fn with_aliases(self) -> Vec<Self> {
        let copies = self.aliases.iter().map(|name| Self { name, shown_as: None, ..self.clone() });
        copies.chain([self.clone()]).collect()
    }
}

/// What a row can add to its constructor.
impl Function {
    fn new(name: &'static str, arity: RangeInclusive<usize>, body: Body) -> Self {
        Self {
            name,
            primary: name,
            aliases: &[],
            shown_as: None,
            display: None,
            kind: FunctionKind::Scalar,
            arity,
            defaults: Vec::new(),
            keywords: &[],
            takes_binary: false,
            body,
            kernel: None,
        }
    }

    pub(crate) fn aliases(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    /// The function's spelling in column names.
    pub(crate) fn shown_as(self, name: &'static str) -> Self {
        Self { shown_as: Some(name), ..self }
    }

    /// The whole column name, where it is not `name(arguments)`.
    pub(crate) fn display(self, display: fn(&Call) -> String) -> Self {
        Self { display: Some(display), ..self }
    }

    /// Values for the last parameters, which makes them optional. Spark shows them in column names.
    pub(crate) fn defaults<const N: usize>(self, defaults: [Typed; N]) -> Self {
        let most = *self.arity.end();
        Self { arity: most - N..=most, defaults: defaults.into(), ..self }
    }

    pub(crate) fn keywords(self, keywords: &'static [&'static str]) -> Self {
        Self { keywords, ..self }
    }

    /// When all string parameters are given binary values, the kernel gets them as they are.
    pub(crate) fn takes_binary(self) -> Self {
        Self { takes_binary: true, ..self }
    }

    pub(crate) fn kernel(self, run: Run) -> Self {
        Self { kernel: Some(Kernel { run, nulls: Nulls::Propagates }), ..self }
    }

    pub(crate) fn nulls(self, nulls: Nulls) -> Self {
        Self { kernel: self.kernel.map(|kernel| Kernel { nulls, ..kernel }), ..self }
    }
}
