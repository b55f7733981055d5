//! The unresolved tree, in which SQL text and DataFrame calls meet. It holds names as users wrote them, and no types
//! but those of literals, casts and sources.

pub mod ddl;
mod expr;
mod grouping;
mod matching;
pub mod procedure;
mod reshape;
mod walk;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use datafusion::catalog::TableProvider;
use ferro_engine::source::{Read, Table};
use ferro_functions::StructField;
use ferro_functions::python::PythonFunction;

pub use self::expr::{
    Call, ColumnRef, Expr, InlineCall, Lambda, Position, Star, SubqueryKind, TableArgument, Windowed, new_call_site,
};
pub use self::grouping::GroupingSets;
pub use self::matching::Nearest;
pub use self::reshape::{Discovery, Pivot, PivotValues, Purpose, Recursive, Reshape, Sample, Sampling, Unpivot};

/// A source and what is done to it, in order. A long chain of DataFrame calls is therefore a list, not a deep tree.
#[derive(Clone)]
pub struct Plan {
    pub source: Source,
    pub steps: Vec<Step>,
}

impl Plan {
    pub fn then(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }

    /// The plan id of the DataFrame that this is.
    pub fn frame_id(&self) -> Option<i64> {
        if let Some(Step::Frame(id)) = self.steps.last() { Some(*id) } else { None }
    }
}

impl From<Source> for Plan {
    fn from(source: Source) -> Self {
        Self { source, steps: Vec::new() }
    }
}

#[derive(Clone)]
pub enum Source {
    /// What a `SELECT` without `FROM` reads.
    OneRow,
    /// A common table expression, a view or a table.
    Table(Vec<String>, Option<Position>),
    Recursive(Box<Recursive>),
    /// A recursive query's last rows, by a name for their scan. There are none where it may not read itself.
    Round(Option<(String, Vec<StructField>)>),
    Transposed(Arc<Discovery>),
    Files(Arc<FileSource>),
    /// Strings to parse as the records of a file.
    Parsed(Arc<Discovery>, Arc<Read>),
    /// Rows that a client sent.
    Local {
        provider: Arc<dyn TableProvider>,
        columns: Vec<StructField>,
    },
    Values {
        rows: Vec<Vec<Expr>>,
        names: Option<Vec<String>>,
    },
    Function {
        name: String,
        args: Vec<Expr>,
        names: Option<Vec<String>>,
    },
    PythonTable(InlineCall),
    /// `applyInPandas` or `applyInArrow`, on the groups of one DataFrame or of two.
    Groups {
        function: Arc<PythonFunction>,
        sides: Vec<Grouped>,
    },
    Join(Box<Join>),
    Set(Box<SetOperation>),
    With {
        tables: Vec<(String, Plan)>,
        body: Box<Plan>,
    },
}

#[derive(Clone)]
pub enum Step {
    /// Marks the rows so far as the DataFrame with this plan id, which `df["x"]` refers to.
    Frame(i64),
    /// Names the rows so far, and hides all that is not one of their columns.
    Alias(Option<String>),
    Select(Vec<Expr>),
    Aggregate {
        keys: GroupKeys,
        items: Vec<Expr>,
    },
    Filter(Expr),
    Having(Expr),
    Qualify(Expr),
    Sort {
        keys: SortKeys,
        global: bool,
    },
    Limit(Expr),
    Offset(Expr),
    /// Keeps one row for each value of the named columns, or of all.
    Deduplicate(Option<Vec<String>>),
    Hint {
        name: String,
        args: Vec<Expr>,
    },
    Repartition {
        partitions: Option<i32>,
        keys: Vec<Expr>,
    },
    Coalesce(i32),
    Reshape(Box<Reshape>),
    RenameAll(Vec<String>),
    Rename(Vec<(String, String)>),
    WithColumns(Vec<(String, Expr)>),
    Drop {
        names: Vec<String>,
        columns: Vec<Expr>,
    },
    FillNulls {
        columns: Vec<ColumnRef>,
        values: Vec<Expr>,
    },
    DropNulls {
        columns: Vec<ColumnRef>,
        min_present: Option<i32>,
    },
    /// `mapInPandas` or `mapInArrow`.
    MapPartitions(Arc<PythonFunction>),
}

#[derive(Clone)]
pub struct Grouped {
    pub plan: Plan,
    pub keys: Vec<Expr>,
}

/// Files to read. Listing them is the only I/O that a query needs before it resolves, so it is done beforehand.
pub struct FileSource {
    pub read: Read,
    /// The plan id of the DataFrame that reads them, which keeps its listing.
    pub frame: OnceLock<i64>,
    pub opened: OnceLock<Arc<Table>>,
}

/// The file sources met while a tree was built.
#[derive(Default)]
pub struct FileSources(pub Vec<Arc<FileSource>>);

impl FileSources {
    pub fn add(
        &mut self,
        format: &str,
        mut paths: Vec<String>,
        schema: Option<Vec<StructField>>,
        options: impl IntoIterator<Item = (String, String)>,
    ) -> Plan {
        let mut options: BTreeMap<_, _> = options.into_iter().map(|(key, value)| (key.to_lowercase(), value)).collect();
        paths.extend(options.remove("path"));
        let read = Read { format: format.to_lowercase(), paths, schema, options, ..Read::default() };
        let files = Arc::new(FileSource { read, frame: OnceLock::new(), opened: OnceLock::new() });
        self.0.push(files.clone());
        Source::Files(files).into()
    }

    /// Gives the sources from the `first` on to a DataFrame, unless one inside it has them.
    pub fn claim(&self, first: usize, frame: Option<i64>) {
        for (files, frame) in self.0[first..].iter().zip(frame.into_iter().cycle()) {
            files.frame.get_or_init(|| frame);
        }
    }
}

#[derive(Clone)]
pub struct Join {
    pub left: Plan,
    pub right: Plan,
    pub kind: JoinKind,
    pub condition: JoinCondition,
    /// Whether the right side may use the left side's columns.
    pub lateral: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    Semi,
    Anti,
}

#[derive(Clone)]
pub enum JoinCondition {
    None,
    On(Expr),
    Using(Vec<String>),
    Natural,
}

#[derive(Clone)]
pub struct SetOperation {
    pub left: Plan,
    pub right: Plan,
    pub operator: SetOperator,
    pub all: bool,
    pub pairing: Pairing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SetOperator {
    Union,
    Intersect,
    Except,
}

/// How the columns of a set operation's sides are paired.
#[derive(Clone, Copy)]
pub enum Pairing {
    ByPosition,
    ByName { allow_missing: bool },
}

#[derive(Clone)]
pub enum GroupKeys {
    All,
    Listed(Vec<Expr>),
    Sets(GroupingSets),
}

#[derive(Clone)]
pub enum SortKeys {
    All(Direction),
    Listed(Vec<(Expr, Direction)>),
}

#[derive(Clone, Copy)]
pub struct Direction {
    pub ascending: bool,
    pub nulls_first: bool,
}

impl Direction {
    /// Unless told otherwise, Spark sorts null as the smallest value.
    pub fn new(ascending: bool, nulls_first: Option<bool>) -> Self {
        Self { ascending, nulls_first: nulls_first.unwrap_or(ascending) }
    }
}

pub enum Statement {
    Query(Plan),
    Explain(Plan),
    ExplainInsert(Vec<ddl::Insert>),
    Command(Command),
    Inquiry(ddl::Inquiry),
    Definition(ddl::Definition),
    Procedure(procedure::Procedure),
}

/// A statement that acts on the session, and so runs at once.
pub enum Command {
    CreateView { name: Vec<String>, plan: Plan, replace: bool },
    Cache { name: Vec<String>, plan: Option<Plan>, lazy: bool },
    Uncache { name: Vec<String>, if_exists: bool },
    ClearCache,
    ShowSettings,
    ShowSetting(String),
    Set { key: String, value: String },
    Reset(Option<String>),
}
