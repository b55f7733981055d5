//! The Spark Connect endpoint.

mod analyze;
mod artifacts;
mod config;
mod error;
mod execute;
mod observed;
mod progress;
mod sessions;

use ferro_functions::{ErrorKind, SparkError};
use ferro_protocol::{Token, transport};
use ferro_sql::proto::*;
use futures::stream::BoxStream;
use tokio::net::TcpListener;
use tonic::service::interceptor::InterceptedService;
use tonic::{Request, Response, Status, Streaming};

use crate::{Clients, Driver};
use error::status;
use generated::spark_connect_service_server::{SparkConnectService, SparkConnectServiceServer};
use sessions::Sessions;

mod generated {
    include!(concat!(env!("OUT_DIR"), "/spark.connect.SparkConnectService.rs"));
}

/// Spark's own limit on a request.
const MAX_REQUEST_BYTES: usize = 128 << 20;

type Reply<T> = Result<Response<T>, Status>;
type Responses = BoxStream<'static, Result<ExecutePlanResponse, Status>>;

pub(crate) async fn serve(driver: Driver, clients: Clients, listener: TcpListener, token: Token) -> anyhow::Result<()> {
    let service =
        SparkConnectServiceServer::new(Sessions::new(driver, clients)).max_decoding_message_size(MAX_REQUEST_BYTES);
    let service = InterceptedService::new(service, token.require());
    Ok(transport::server().serve_with_incoming(service, transport::incoming(listener)).await?)
}

/// Answers `request` from the session that it names. Every response starts with the same two ids.
macro_rules! respond {
    ($sessions:expr, $request:ident, |$client:ident| $response:ident { $($field:ident: $value:expr),* }) => {{
        let $request = $request.into_inner();
        let $client = $sessions.get($request.user_context.as_ref(), &$request.session_id)?;
        let (session_id, server_side_session_id) = ($client.id.clone(), $client.server_side_id.clone());
        Ok(Response::new($response { session_id, server_side_session_id, $($field: $value),* }))
    }};
}

#[tonic::async_trait]
impl SparkConnectService for Sessions {
    type ExecutePlanStream = Responses;
    type ReattachExecuteStream = Responses;

    async fn execute_plan(&self, request: Request<ExecutePlanRequest>) -> Reply<Responses> {
        let request = request.into_inner();
        Ok(Response::new(execute::start(self.get(request.user_context.as_ref(), &request.session_id)?, request)))
    }

    /// An operation ends with its stream. Told so, a client that has received nothing yet sends its plan again.
    async fn reattach_execute(&self, request: Request<ReattachExecuteRequest>) -> Reply<Responses> {
        let message = format!("The operation {} ended when its connection broke.", request.get_ref().operation_id);
        Err(status(SparkError::new(ErrorKind::Spark, "INVALID_HANDLE.OPERATION_NOT_FOUND", message)))
    }

    /// No response is kept once it is sent, so there is nothing to free.
    async fn release_execute(&self, request: Request<ReleaseExecuteRequest>) -> Reply<ReleaseExecuteResponse> {
        let ReleaseExecuteRequest { session_id, operation_id, .. } = request.into_inner();
        Ok(Response::new(ReleaseExecuteResponse { session_id, operation_id: Some(operation_id), ..Default::default() }))
    }

    async fn interrupt(&self, request: Request<InterruptRequest>) -> Reply<InterruptResponse> {
        respond!(self, request, |client| InterruptResponse {
            interrupted_ids: client.interrupt(request.interrupt.as_ref())
        })
    }

    async fn analyze_plan(&self, request: Request<AnalyzePlanRequest>) -> Reply<AnalyzePlanResponse> {
        respond!(self, request, |client| AnalyzePlanResponse {
            result: Some(analyze::answer(&client.session, request.analyze).await.map_err(status)?)
        })
    }

    async fn config(&self, request: Request<ConfigRequest>) -> Reply<ConfigResponse> {
        respond!(self, request, |client| ConfigResponse {
            pairs: config::apply(&client.session, request.operation).map_err(status)?,
            warnings: Vec::new()
        })
    }

    async fn add_artifacts(&self, request: Request<Streaming<AddArtifactsRequest>>) -> Reply<AddArtifactsResponse> {
        artifacts::add(self, request.into_inner()).await.map(Response::new)
    }

    async fn artifact_status(&self, request: Request<ArtifactStatusesRequest>) -> Reply<ArtifactStatusesResponse> {
        respond!(self, request, |client| ArtifactStatusesResponse {
            statuses: artifacts::statuses(&client.session.sql, request.names)
        })
    }

    async fn release_session(&self, request: Request<ReleaseSessionRequest>) -> Reply<ReleaseSessionResponse> {
        let ReleaseSessionRequest { session_id, user_context, .. } = request.into_inner();
        self.release(user_context.as_ref(), &session_id);
        Ok(Response::new(ReleaseSessionResponse { session_id, ..Default::default() }))
    }

    async fn fetch_error_details(
        &self,
        request: Request<FetchErrorDetailsRequest>,
    ) -> Reply<FetchErrorDetailsResponse> {
        respond!(self, request, |client| FetchErrorDetailsResponse {
            root_error_idx: client.error(&request.error_id).map(|_| 0),
            errors: client.error(&request.error_id).into_iter().map(error::details).collect()
        })
    }

    async fn clone_session(&self, _: Request<CloneSessionRequest>) -> Reply<CloneSessionResponse> {
        Err(status(SparkError::unsupported("cloning a session")))
    }

    async fn get_status(&self, _: Request<GetStatusRequest>) -> Reply<GetStatusResponse> {
        Err(status(SparkError::unsupported("asking for the status of operations")))
    }
}
