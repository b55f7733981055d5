//! `AddArtifacts` and `ArtifactStatus`, by which a client uploads files, modules and the rows of a large
//! `createDataFrame`.

use std::collections::HashMap;

use bytes::BytesMut;
use ferro_functions::SparkError;
use ferro_sql::Session;
use ferro_sql::limits::FILE_BYTES;
use ferro_sql::proto::add_artifacts_request::{ArtifactChunk, Payload};
use ferro_sql::proto::add_artifacts_response::ArtifactSummary;
use ferro_sql::proto::artifact_statuses_response::ArtifactStatus;
use ferro_sql::proto::{AddArtifactsRequest, AddArtifactsResponse};
use tonic::{Status, Streaming};

use super::error::{required, status};
use super::sessions::Sessions;

const CACHE_PREFIX: &str = "cache/";

struct Upload {
    name: String,
    data: BytesMut,
    intact: bool,
}

impl Upload {
    fn new(name: String, first: Option<ArtifactChunk>) -> Result<Self, Status> {
        if ![CACHE_PREFIX, "files/", "pyfiles/"].iter().any(|prefix| name.starts_with(prefix)) {
            return Err(status(SparkError::unsupported(format!(
                "adding jars and archives to a session, such as {name}"
            ))));
        }
        let mut upload = Self { name, data: BytesMut::new(), intact: true };
        upload.append(&first.unwrap_or_default())?;
        Ok(upload)
    }

    fn append(&mut self, chunk: &ArtifactChunk) -> Result<(), Status> {
        FILE_BYTES.check(self.data.len() + chunk.data.len()).map_err(status)?;
        self.intact &= i64::from(crc32fast::hash(&chunk.data)) == chunk.crc;
        self.data.extend_from_slice(&chunk.data);
        Ok(())
    }
}

pub(super) async fn add(
    sessions: &Sessions,
    mut requests: Streaming<AddArtifactsRequest>,
) -> Result<AddArtifactsResponse, Status> {
    let (mut client, mut uploads) = (None, Vec::new());
    while let Some(request) = requests.message().await? {
        client = Some(super::client_of!(sessions, request)?);
        match required(request.payload, "payload").map_err(status)? {
            Payload::Batch(batch) => {
                for artifact in batch.artifacts {
                    uploads.push(Upload::new(artifact.name, artifact.data)?);
                }
            }
            Payload::BeginChunk(begin) => {
                FILE_BYTES.check(begin.total_bytes as usize).map_err(status)?;
                uploads.push(Upload::new(begin.name, begin.initial_chunk)?);
            }
            Payload::Chunk(chunk) => {
                required(uploads.last_mut(), "artifact for its chunk").map_err(status)?.append(&chunk)?
            }
        }
    }
    let Some(client) = client else { return Ok(AddArtifactsResponse::default()) };
    let keep = |Upload { name, data, intact }| {
        match name.strip_prefix(CACHE_PREFIX) {
            _ if !intact => {}
            Some(hash) => client.session.sql.put_cached(hash.to_owned(), &data).map_err(status)?,
            None => client.session.share(&name, data.freeze()).map_err(status)?,
        }
        Ok(ArtifactSummary { name, is_crc_successful: intact })
    };
    let artifacts = uploads.into_iter().map(keep).collect::<Result<_, Status>>()?;
    Ok(AddArtifactsResponse {
        session_id: client.id.clone(),
        server_side_session_id: client.server_side_id.clone(),
        artifacts,
    })
}

pub(super) fn statuses(session: &Session, names: Vec<String>) -> HashMap<String, ArtifactStatus> {
    let status = |name: String| {
        let exists = name.strip_prefix(CACHE_PREFIX).is_some_and(|hash| session.has_cached(hash));
        (name, ArtifactStatus { exists })
    };
    names.into_iter().map(status).collect()
}
