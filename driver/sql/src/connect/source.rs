//! Relations that have no input.

use arrow::datatypes::{Field, Schema};
use arrow::ipc::reader::StreamReader;
use bytes::Bytes;
use ferro_engine::{ipc, source, wire};
use ferro_functions::{Result, SparkError, SparkType, StructField};
use itertools::Itertools;
use proto::parse::ParseFormat;
use proto::read::ReadType;
use spark_connect_proto as proto;

use super::literal::literal;
use super::{Conversion, required};
use crate::error::{invalid_plan, refuse};
use crate::text::{Parameters, table_name};
use crate::tree::{Expr, Plan, Purpose, Source, Statement};
use crate::types::{from_proto, parse_schema};

impl<'a> Conversion<'a> {
    pub(super) fn read(&mut self, read: &proto::Read) -> Result<Plan> {
        refuse([(read.is_streaming, "streaming")])?;
        match required(&read.read_type, "what to read")? {
            ReadType::NamedTable(table) => {
                refuse([(!table.options.is_empty(), "options on a table")])?;
                Ok(self.lowering().table(table_name(&table.unparsed_identifier)?, None))
            }
            ReadType::DataSource(proto::read::DataSource {
                format,
                schema,
                options,
                paths,
                predicates,
                source_name,
            }) => {
                refuse([(!predicates.is_empty(), "JDBC predicates"), (source_name.is_some(), "named sources")])?;
                let format = format.as_deref().filter(|format| !format.is_empty()).unwrap_or("parquet");
                let schema = schema.as_deref().filter(|schema| !schema.is_empty()).map(parse_schema).transpose()?;
                Ok(self.files.add(format, paths.clone(), schema, options.clone()))
            }
        }
    }

    pub(super) fn parse(&mut self, parse: &'a proto::Parse) -> Result<Plan> {
        let format = match parse.format() {
            ParseFormat::Csv => "csv",
            ParseFormat::Json => "json",
            _ => return Err(SparkError::unsupported("the data source `xml`")),
        };
        let schema = match parse.schema.as_ref().map(from_proto).transpose()? {
            Some(SparkType::Struct(columns)) => Some(columns),
            Some(_) => return Err(invalid_plan("a schema is not a struct")),
            None => None,
        };
        let options = parse.options.iter().map(|(name, value)| (name.to_lowercase(), value.clone())).collect();
        let read = source::Read { format: format.to_owned(), schema, options, ..source::Read::default() };
        let texts = self.input(&parse.input)?;
        Ok(Source::Parsed(self.discover(texts, Purpose::Parse), read.into()).into())
    }

    #[expect(deprecated, reason = "older clients send parameters as literals")]
    pub fn statement(&mut self, sql: &'a proto::Sql) -> Result<Statement> {
        let mut parameters = Parameters { positional: self.exprs(&sql.pos_arguments)?, ..Parameters::default() };
        for (name, value) in &sql.named_arguments {
            parameters.named.insert(name.clone(), self.expr(value)?);
        }
        for (name, value) in &sql.args {
            parameters.named.insert(name.clone(), literal(value)?);
        }
        parameters.positional.extend(sql.pos_args.iter().map(literal).collect::<Result<Vec<_>>>()?);
        self.lower(&sql.query, parameters)
    }

    pub(super) fn checkpointed_rows(&self, id: &str) -> Result<Plan> {
        let rows = self.known.checkpoints.get(id).cloned();
        rows.map(Plan::from).ok_or_else(|| invalid_plan(format_args!("the session has no relation {id}")))
    }

    pub(super) fn extension(&self, type_url: &str, value: &[u8]) -> Result<Plan> {
        let unknown = || SparkError::unsupported(format_args!("the relation {type_url}"));
        let (provider, columns) = self.known.extensions.as_ref().ok_or_else(unknown)?(type_url, value)?;
        Ok(Source::Local { provider, columns }.into())
    }
}

pub fn range(range: &proto::Range) -> Plan {
    let args = [range.start(), range.end, range.step].into_iter().chain(range.num_partitions.map(i64::from));
    Source::Function { name: "range".to_owned(), args: args.map(Expr::long).collect(), names: None }.into()
}

/// Rows in Arrow streams. Without a schema, the first stream's applies.
pub fn local_rows(streams: &[Bytes], schema: Option<&str>) -> Result<Plan> {
    let unreadable =
        |error: &dyn std::fmt::Display| invalid_plan(format_args!("its Arrow data is unreadable: {error}"));
    let columns: Vec<_> = match (schema, streams.first()) {
        (Some(schema), _) => parse_schema(schema)?,
        (None, Some(first)) => {
            let first = StreamReader::try_new(&first[..], None).map_err(|error| unreadable(&error))?;
            first.schema().fields().iter().map(|field| StructField::from_arrow(field)).try_collect()?
        }
        (None, None) => return Err(invalid_plan("a local relation has neither data nor a schema")),
    };
    let mut batches = Vec::new();
    for stream in streams {
        for batch in ipc::decode(stream.clone()).map_err(|error| unreadable(&error))? {
            batches.push(wire::from_client(&batch, &columns)?);
        }
    }
    let field =
        |(index, column): (usize, &StructField)| Field::new(format!("c{index}"), column.data_type.to_arrow(), true);
    let schema = match batches.first() {
        Some(batch) => batch.schema(),
        None => Schema::new(columns.iter().enumerate().map(field).collect_vec()).into(),
    };
    Ok(Source::Local { provider: source::local(schema, batches), columns }.into())
}
