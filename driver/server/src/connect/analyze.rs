//! `AnalyzePlan`: answers questions about a plan without running it.

use ferro_functions::{Result, SparkError, StructField};
use ferro_sql::proto::analyze_plan_request::Analyze;
use ferro_sql::proto::analyze_plan_response::{self as response, Result as Answer};
use ferro_sql::proto::relation::RelType;
use ferro_sql::proto::{Plan, Relation, plan};
use ferro_sql::{Output, Query, types};
use ferro_status::SPARK_VERSION;

use super::error::required;
use crate::Session;

pub(super) async fn answer(session: &Session, question: Option<Analyze>) -> Result<Answer> {
    Ok(match required(question, "question")? {
        Analyze::Schema(asked) => Answer::Schema(response::Schema {
            schema: Some(types::schema_to_proto(&columns(session, asked.plan).await?)),
        }),
        Analyze::TreeString(asked) => {
            let tree_string = types::tree_string(&columns(session, asked.plan).await?, asked.level);
            Answer::TreeString(response::TreeString { tree_string })
        }
        Analyze::Explain(asked) => {
            let query = query(session, asked.plan).await?;
            Answer::Explain(response::Explain { explain_string: session.explain(query).await? })
        }
        Analyze::InputFiles(asked) => {
            Answer::InputFiles(response::InputFiles { files: query(session, asked.plan).await?.input_files()? })
        }
        Analyze::SameSemantics(asked) => {
            let (one, other) = (query(session, asked.target_plan).await?, query(session, asked.other_plan).await?);
            Answer::SameSemantics(response::SameSemantics { result: one.fingerprint()? == other.fingerprint()? })
        }
        Analyze::SemanticHash(asked) => Answer::SemanticHash(response::SemanticHash {
            result: query(session, asked.plan).await?.fingerprint()? as i32,
        }),
        Analyze::IsLocal(asked) => {
            let is_local = matches!(relation(asked.plan)?.rel_type, Some(RelType::LocalRelation(_)));
            Answer::IsLocal(response::IsLocal { is_local })
        }
        Analyze::IsStreaming(asked) => {
            // A streaming plan does not resolve.
            columns(session, asked.plan).await?;
            Answer::IsStreaming(response::IsStreaming { is_streaming: false })
        }
        Analyze::SparkVersion(_) => Answer::SparkVersion(response::SparkVersion { version: SPARK_VERSION.into() }),
        Analyze::DdlParse(asked) => Answer::DdlParse(response::DdlParse {
            parsed: Some(types::to_proto(&types::parse_ddl(&asked.ddl_string)?)),
        }),
        Analyze::Persist(asked) => {
            session.sql.persist(&required(asked.relation, "relation")?, asked.storage_level).await?;
            Answer::Persist(response::Persist {})
        }
        Analyze::Unpersist(asked) => {
            session.sql.unpersist(&required(asked.relation, "relation")?).await?;
            Answer::Unpersist(response::Unpersist {})
        }
        Analyze::GetStorageLevel(asked) => {
            let storage_level = Some(session.sql.storage_level(&required(asked.relation, "relation")?).await?);
            Answer::GetStorageLevel(response::GetStorageLevel { storage_level })
        }
        Analyze::JsonToDdl(asked) => {
            let fields = types::parse_schema(&asked.json_string)?;
            let ddl = |field: &StructField| {
                let constraint = if field.nullable { "" } else { " NOT NULL" };
                format!("`{}` {}{constraint}", field.name.replace('`', "``"), field.data_type.sql())
            };
            Answer::JsonToDdl(response::JsonToDdl { ddl_string: fields.iter().map(ddl).collect::<Vec<_>>().join(",") })
        }
    })
}

async fn query(session: &Session, plan: Option<Plan>) -> Result<Query> {
    let (Output::Rows(query) | Output::Show { query, .. } | Output::Explain { query }) =
        session.sql.resolve(&relation(plan)?).await?;
    Ok(query)
}

async fn columns(session: &Session, plan: Option<Plan>) -> Result<Vec<StructField>> {
    Ok(session.sql.resolve(&relation(plan)?).await?.columns())
}

fn relation(plan: Option<Plan>) -> Result<Relation> {
    match required(plan.and_then(|plan| plan.op_type), "plan")? {
        plan::OpType::Root(relation) => Ok(relation),
        _ => Err(SparkError::unsupported("analyzing a command or a compressed plan")),
    }
}
