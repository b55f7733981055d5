//! Python functions, and the relations that call them.

use std::sync::Arc;

use ferro_functions::python::{EvalType, PythonFunction, Role};
use ferro_functions::{Result, SparkError};
use proto::common_inline_user_defined_function::Function;
use proto::common_inline_user_defined_table_function::Function as TableFunction;
use proto::data_type::Kind;
use spark_connect_proto as proto;

use super::{Conversion, required};
use crate::error::{invalid_plan, refuse};
use crate::tree::{Expr, Grouped, InlineCall, Plan, Source, Step, new_call_site};
use crate::types::{from_proto, parse_ddl};

/// A function that must have one of these roles.
pub fn function(message: &proto::CommonInlineUserDefinedFunction, roles: &[Role]) -> Result<Arc<PythonFunction>> {
    let Function::PythonUdf(udf) = required(&message.function, "a function")? else {
        return Err(SparkError::unsupported("functions written in Scala or Java"));
    };
    refuse([(message.is_distinct, "DISTINCT in a call of a Python function")])?;
    let function = PythonFunction {
        name: message.function_name.clone(),
        eval_type: EvalType::from_number(udf.eval_type)?,
        command: udf.command[..].into(),
        python: udf.python_ver.clone(),
        returns: from_proto(required(&udf.output_type, "a function's return type")?)?,
        deterministic: message.deterministic,
        barrier: false,
    };
    in_role(function, roles)
}

pub fn table_function(message: &proto::CommonInlineUserDefinedTableFunction) -> Result<Arc<PythonFunction>> {
    let TableFunction::PythonUdtf(udtf) = required(&message.function, "a table function")?;
    let returns = match &udtf.return_type {
        None => return Err(SparkError::unsupported("table functions with an `analyze` method")),
        Some(proto::DataType { kind: Some(Kind::Unparsed(text)) }) => parse_ddl(&text.data_type_string)?,
        Some(data_type) => from_proto(data_type)?,
    };
    let function = PythonFunction {
        name: message.function_name.clone(),
        eval_type: EvalType::from_number(udtf.eval_type)?,
        command: udtf.command[..].into(),
        python: udtf.python_ver.clone(),
        returns,
        deterministic: message.deterministic,
        barrier: false,
    };
    in_role(function, &[Role::Table])
}

fn in_role(function: PythonFunction, roles: &[Role]) -> Result<Arc<PythonFunction>> {
    if roles.contains(&function.eval_type.role) {
        return Ok(Arc::new(function));
    }
    Err(invalid_plan(format_args!("the Python function {} is of a kind that cannot be used here", function.name)))
}

impl<'a> Conversion<'a> {
    pub(super) fn python_call(&mut self, call: &'a proto::CommonInlineUserDefinedFunction) -> Result<Expr> {
        let (function, args) = (function(call, &[Role::Scalar, Role::Aggregate])?, self.exprs(&call.arguments)?);
        Ok(Expr::Python(Box::new(InlineCall { function, args, site: new_call_site() })))
    }

    pub(super) fn python_table(&mut self, call: &'a proto::CommonInlineUserDefinedTableFunction) -> Result<Plan> {
        let (function, args) = (table_function(call)?, self.exprs(&call.arguments)?);
        Ok(Source::PythonTable(InlineCall { function, args, site: new_call_site() }).into())
    }

    pub(super) fn group_map(&mut self, map: &'a proto::GroupMap) -> Result<Plan> {
        let function = function(required(&map.func, "a function")?, &[Role::Group])?;
        refuse([(!map.sorting_expressions.is_empty(), "sorted groups")])?;
        let side = Grouped { plan: self.input(&map.input)?, keys: self.exprs(&map.grouping_expressions)? };
        Ok(Source::Groups { function, sides: vec![side] }.into())
    }

    pub(super) fn cogroup_map(&mut self, map: &'a proto::CoGroupMap) -> Result<Plan> {
        let function = function(required(&map.func, "a function")?, &[Role::Cogroup])?;
        refuse([(map.input_sorting_expressions.len() + map.other_sorting_expressions.len() > 0, "sorted groups")])?;
        let left = Grouped { plan: self.input(&map.input)?, keys: self.exprs(&map.input_grouping_expressions)? };
        let right = Grouped { plan: self.input(&map.other)?, keys: self.exprs(&map.other_grouping_expressions)? };
        Ok(Source::Groups { function, sides: vec![left, right] }.into())
    }
}

pub fn map_partitions(map: &proto::MapPartitions) -> Result<Step> {
    refuse([(map.profile_id.is_some(), "resource profiles")])?;
    let function = Arc::unwrap_or_clone(function(required(&map.func, "a function")?, &[Role::Partition])?);
    Ok(Step::MapPartitions(Arc::new(PythonFunction { barrier: map.is_barrier(), ..function })))
}
