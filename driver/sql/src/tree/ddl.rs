//! Statements about databases, tables and views.

use ferro_functions::StructField;

use super::{Command, Expr, Plan, Source, Statement};
use crate::write::SaveMode;

/// The parts of a name, as written.
pub type Name = Vec<String>;
pub type Properties = Vec<(String, String)>;
/// `PARTITION (a = 1, b)`.
pub type PartitionSpec = Vec<(String, Option<Expr>)>;

pub enum Definition {
    CreateDatabase {
        name: Name,
        if_not_exists: bool,
        clauses: Clauses,
    },
    AlterDatabase(Name, Alteration),
    DropDatabase {
        name: Name,
        if_exists: bool,
        cascade: bool,
    },
    Use(Name),
    UseCatalog(String),
    CreateTable(Box<NewTable>),
    CreateView(Box<NewView>),
    Alter(Noun, Name, Alteration),
    Drop {
        noun: Noun,
        name: Name,
        if_exists: bool,
    },
    Partitions(Name, PartitionChange),
    Truncate(Name, Option<PartitionSpec>),
    RefreshTable(Name),
    RefreshPath(String),
    Analyze(Name, Analysis),
    AnalyzeAll {
        database: Option<Name>,
        scan: bool,
    },
    Insert(Vec<Insert>),
    /// What only other kinds of table can do.
    Refused(Name, Refusal),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Noun {
    Table,
    View,
}

#[derive(Clone, Copy)]
pub enum Refusal {
    /// `UPDATE` or `MERGE`.
    Rewrite(&'static str),
    Operation(&'static str),
    /// A write of `writeTo`'s, or `REPLACE WHERE`.
    WriteV2,
    Load,
    Serde,
}

/// What may follow the name in `CREATE`, in any order.
#[derive(Clone, Default)]
pub struct Clauses {
    pub format: Option<String>,
    pub options: Properties,
    pub location: Option<String>,
    pub comment: Option<String>,
    pub properties: Properties,
    pub partitioned_by: Vec<String>,
    pub buckets: Option<Buckets>,
    pub clustered_by: Vec<String>,
}

#[derive(Clone, PartialEq)]
pub struct Buckets {
    pub count: u64,
    pub columns: Vec<String>,
    pub sorted_by: Vec<String>,
}

pub struct NewTable {
    pub name: Name,
    /// What to do if there is one already.
    pub mode: SaveMode,
    pub contents: TableContents,
    pub clauses: Clauses,
}

pub enum TableContents {
    /// With none, the files tell. Comments, defaults and lengths are in the columns' metadata.
    Columns(Vec<StructField>),
    Query(Plan),
    Like(Name),
}

pub struct NewView {
    pub name: Name,
    pub mode: SaveMode,
    /// Each with its comment.
    pub columns: Option<Vec<(String, Option<String>)>>,
    pub query: ViewQuery,
    pub schema_mode: SchemaMode,
    pub clauses: Clauses,
}

pub struct ViewQuery {
    pub plan: Plan,
    pub text: String,
}

/// How a view follows changes in what it reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SchemaMode {
    Binding,
    /// It casts to the types that it had.
    Compensation,
    TypeEvolution,
    Evolution,
}

pub enum Alteration {
    Rename(Name),
    SetProperties(Properties),
    UnsetProperties(Vec<String>),
    Comment(Option<String>),
    SetLocation(String),
    SetOptions(Properties),
    ClusterBy(Vec<String>),
    AddColumns(Vec<StructField>),
    ChangeColumns(Vec<(String, ColumnChange)>),
    Query(ViewQuery),
    SchemaMode(SchemaMode),
}

pub enum ColumnChange {
    /// Its type, and perhaps a comment.
    Redefine(StructField),
    Comment(String),
    Default(Option<String>),
}

pub enum PartitionChange {
    Add { partitions: Vec<(PartitionSpec, Option<String>)>, if_not_exists: bool },
    Drop { partitions: Vec<PartitionSpec>, if_exists: bool },
    Rename(PartitionSpec, PartitionSpec),
    SetLocation(PartitionSpec, String),
    Repair { add: bool, drop: bool },
}

pub enum Analysis {
    Size {
        partitions: Option<PartitionSpec>,
        scan: bool,
    },
    /// With no names, all.
    Columns(Vec<String>),
}

pub enum Insert {
    Table(TableInsert),
    Directory { plan: Plan, path: String, format: String, options: Properties },
}

pub struct TableInsert {
    pub name: Name,
    pub plan: Plan,
    pub overwrite: bool,
    pub partition: PartitionSpec,
    pub if_not_exists: bool,
    pub matching: Matching,
    pub options: Properties,
}

/// How a query's columns are paired with a table's.
pub enum Matching {
    ByPosition,
    Listed(Vec<String>),
    ByName,
}

/// `DESCRIBE` and `SHOW`. A string is a pattern of names.
pub enum Inquiry {
    Query(Plan),
    Table { name: Name, partition: Option<PartitionSpec>, extended: bool },
    Column { table: Name, column: Name, extended: bool },
    Database { name: Name, extended: bool },
    Columns(Name),
    Tables { noun: Noun, database: Option<Name>, pattern: Option<String> },
    TableDetails { database: Option<Name>, pattern: Option<String>, partition: Option<PartitionSpec> },
    Partitions(Name, Option<PartitionSpec>),
    Properties(Name, Option<String>),
    CreateStatement(Name),
    Databases(Option<String>),
    CurrentDatabase,
    Catalogs(Option<String>),
    Functions { built_in: bool, registered: bool, pattern: Option<String> },
}

impl Statement {
    /// Lets its queries read these DataFrames by name. A permanent view may not.
    pub fn let_read(&mut self, tables: &[(String, Plan)]) {
        let plans = match self {
            Self::Query(plan) | Self::Explain(plan) | Self::Inquiry(Inquiry::Query(plan)) => vec![plan],
            Self::Command(Command::CreateView { plan, .. } | Command::Cache { plan: Some(plan), .. }) => vec![plan],
            Self::Definition(Definition::Insert(inserts)) | Self::ExplainInsert(inserts) => {
                inserts.iter_mut().map(Insert::plan_mut).collect()
            }
            Self::Definition(Definition::CreateTable(table)) => match &mut table.contents {
                TableContents::Query(plan) => vec![plan],
                _ => Vec::new(),
            },
            _ => Vec::new(),
        };
        for plan in plans {
            *plan = Source::With { tables: tables.to_vec(), body: Box::new(plan.clone()) }.into();
        }
    }
}

impl Insert {
    fn plan_mut(&mut self) -> &mut Plan {
        let (Self::Table(TableInsert { plan, .. }) | Self::Directory { plan, .. }) = self;
        plan
    }
}
