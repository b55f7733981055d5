//! What a resolved statement asks the server to run.

use datafusion::logical_expr::{Expr, LogicalPlan, Projection};
use ferro_functions::{Context, Result, SparkType, StructField, Typed, to_pretty_string};

use crate::show::ShowFormat;

/// A plan, whose fields are `columns` by position. Their names in the plan mean nothing.
#[derive(Clone, Debug)]
pub struct Query {
    pub plan: LogicalPlan,
    pub columns: Vec<StructField>,
    pub observations: Vec<Observation>,
}

/// The metrics of an `observe`, as a query of one row.
#[derive(Clone, Debug)]
pub struct Observation {
    pub name: String,
    pub frame: Option<i64>,
    pub query: Query,
}

#[derive(Clone, Debug)]
pub enum Output {
    Rows(Query),
    /// One string: the rows of `query`, whose cells are strings already, as `format` lays them out.
    Show {
        query: Query,
        format: ShowFormat,
    },
    /// One string: the plan of `query`.
    Explain {
        query: Query,
    },
}

impl Output {
    pub fn columns(&self) -> Vec<StructField> {
        let name = match self {
            Self::Rows(query) => return query.columns.clone(),
            Self::Show { format, .. } => format.column_name(),
            Self::Explain { .. } => "plan",
        };
        vec![StructField::new(name, SparkType::String, false)]
    }
}

impl Query {
    pub(crate) fn values(&self) -> Vec<Typed> {
        let value = |(field, column): (_, &StructField)| {
            let StructField { name, data_type, nullable, .. } = column.clone();
            Typed { expr: Expr::Column(field), data_type, nullable, name }
        };
        self.plan.schema().columns().into_iter().zip(&self.columns).map(value).collect()
    }

    /// The same rows, with `cells` that are computed from its [`Self::values`], and which `columns` describe.
    pub(crate) fn with_values(self, cells: Vec<Typed>, columns: Vec<StructField>) -> Result<Self> {
        let cells = cells.into_iter().enumerate().map(|(index, cell)| cell.expr.alias(format!("cell#{index}")));
        let plan = LogicalPlan::Projection(Projection::try_new(cells.collect(), self.plan.into())?);
        Ok(Self { plan, columns, observations: self.observations })
    }

    /// The same rows, with each cell turned into a string by `spell`.
    pub(crate) fn spelled(self, spell: impl Fn(Typed) -> Result<Typed>) -> Result<Self> {
        let cells = self.values().into_iter().map(spell).collect::<Result<Vec<_>>>()?;
        let column =
            |(column, cell): (&StructField, &Typed)| StructField::new(&column.name, SparkType::String, cell.nullable);
        let columns = self.columns.iter().zip(&cells).map(column).collect();
        self.with_values(cells, columns)
    }

    pub(crate) fn pretty(self, context: &Context) -> Result<Self> {
        self.spelled(|cell| to_pretty_string(cell, context))
    }
}
