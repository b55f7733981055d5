//! One input of a join.

use datafusion::common::{Column, DFSchemaRef};
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, LogicalPlan};
use ferro_engine::logical::{Arrange, Arrangement, JoinHint};
use ferro_engine::nodes::as_node;

use crate::aggregate::without_local_copies;
use crate::estimate::Estimate;
use crate::fragment::{Fragment, row_bytes};
use crate::key_filter::Pushed;
use crate::planner::Planner;

/// A side stays unplanned for as long as it can, since until then its scans can still be given key filters.
pub(super) struct Side<'p> {
    pub estimate: Estimate,
    pub hint: Option<JoinHint>,
    state: State<'p>,
}

enum State<'p> {
    Unplanned { plan: &'p LogicalPlan, predicates: Vec<Expr>, pushed: Vec<Pushed>, thinned: bool },
    Planned(Box<Fragment>),
}

/// A hint holds until the next join or union above it.
fn hint(plan: &LogicalPlan) -> Option<JoinHint> {
    let mut chain = std::iter::successors(Some(plan), |node| match node.inputs()[..] {
        [only] => Some(only),
        _ => None,
    });
    chain.find_map(
        |node| if let Arrangement::JoinHint(hint) = as_node::<Arrange>(node)?.how { Some(hint) } else { None },
    )
}

impl<'p> Side<'p> {
    pub fn new(plan: &'p LogicalPlan) -> Self {
        let state = State::Unplanned { plan, predicates: Vec::new(), pushed: Vec::new(), thinned: false };
        Self { estimate: Estimate::of(plan), hint: hint(plan), state }
    }

    pub fn planned(fragment: Fragment, estimate: Estimate) -> Self {
        Self {
            estimate: Estimate { rows: fragment.rows, ..estimate },
            hint: None,
            state: State::Planned(Box::new(fragment)),
        }
    }

    pub fn fragment(&self) -> Option<&Fragment> {
        match &self.state {
            State::Unplanned { .. } => None,
            State::Planned(fragment) => Some(fragment),
        }
    }

    pub fn schema(&self) -> &DFSchemaRef {
        match &self.state {
            State::Unplanned { plan, .. } => plan.schema(),
            State::Planned(fragment) => &fragment.schema,
        }
    }

    pub fn has(&self, column: &Column) -> bool {
        self.schema().has_column(column)
    }

    /// Whether `expr` can be computed from this side alone.
    pub fn covers(&self, expr: &Expr) -> bool {
        expr.column_refs().into_iter().all(|column| self.has(column))
    }

    pub fn bytes(&self) -> f64 {
        self.estimate.rows * row_bytes(self.schema().as_arrow())
    }

    /// For a side that is not planned yet.
    pub fn require(&mut self, predicate: Expr) {
        if let State::Unplanned { predicates, .. } = &mut self.state {
            self.estimate = std::mem::take(&mut self.estimate).filter(&predicate);
            predicates.push(predicate);
        }
    }

    /// Drops the copies of rows that each task sees, which is cheaper than dropping all.
    pub fn thin_out(&mut self) {
        if let State::Unplanned { plan, thinned, .. } = &mut self.state
            && plan.schema().fields().iter().all(|field| !field.data_type().is_nested())
            && !plan.schema().fields().is_empty()
        {
            *thinned = true;
            let distinct: f64 = plan.schema().columns().iter().map(|column| self.estimate.distinct(column)).product();
            self.estimate.rows = self.estimate.rows.min(distinct);
        }
    }

    /// Comes too late for a side that is planned.
    pub fn push(&mut self, filter: Pushed) {
        if let State::Unplanned { pushed, .. } = &mut self.state {
            self.estimate.restrict(&filter.column, filter.keys);
            pushed.push(filter);
        }
    }

    /// Pushes the keys of `source`, if it is stored and has few enough of them. Says whether it did.
    pub fn filter_by(&mut self, target: &Column, source: &Fragment, key: &Column) -> bool {
        let filter = Pushed::new(source, key, target, &self.estimate).filter(|_| self.fragment().is_none());
        filter.map(|filter| self.push(filter)).is_some()
    }

    pub async fn plan(self, planner: &Planner<'_>) -> Result<Fragment> {
        match self.state {
            State::Planned(fragment) => Ok(*fragment),
            State::Unplanned { plan, predicates, pushed, thinned } => {
                let fragment = planner.plan(plan, pushed).await?;
                let fragment =
                    predicates.iter().try_fold(fragment, |input, predicate| planner.filter(input, predicate))?;
                let fragment = if thinned { without_local_copies(fragment) } else { fragment };
                let rows =
                    if fragment.stored.is_some() { fragment.rows } else { fragment.rows.min(self.estimate.rows) };
                Ok(Fragment { rows, ..fragment })
            }
        }
    }
}
