//! The Spark Connect endpoint.

mod analyze;
mod artifacts;
mod client;
pub(crate) mod codec;
mod config;
mod error;
mod execute;
mod observed;
mod outbox;
mod progress;
mod responses;
mod sessions;

use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use ferro_conf::Conf;
use ferro_functions::SparkError;
use ferro_protocol::{Token, transport};
use ferro_sql::proto::*;
use futures::stream::BoxStream;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Identity, ServerTlsConfig};
use tonic::{Request, Response, Status, Streaming};

use crate::{Clients, Driver};
use error::{status, status_for};
use generated::spark_connect_service_server::{SparkConnectService, SparkConnectServiceServer};
use sessions::Sessions;

mod generated {
    include!(concat!(env!("OUT_DIR"), "/spark.connect.SparkConnectService.rs"));
}

/// Spark's own limit on a request.
const MAX_REQUEST_BYTES: usize = 128 << 20;
const CLIENT_PATIENCE: Duration = Duration::from_secs(120);

/// Where clients come in, and what they must show.
pub struct Entrance {
    pub listener: TcpListener,
    pub token: Token,
    pub tls: Option<Identity>,
}

type Reply<T> = Result<Response<T>, Status>;
type Responses = BoxStream<'static, Result<ExecutePlanResponse, Status>>;

pub(crate) fn serve(
    driver: Driver,
    conf: Arc<Conf>,
    clients: Clients,
    Entrance { listener, token, tls }: Entrance,
) -> anyhow::Result<impl Future<Output = anyhow::Result<()>>> {
    // The query of a client whose machine has vanished would otherwise keep its session for ever.
    let pings = (clients == Clients::Many).then_some(CLIENT_PATIENCE);
    let mut server = transport::server().http2_keepalive_interval(pings).http2_keepalive_timeout(pings);
    if let Some(identity) = tls {
        server = server.tls_config(ServerTlsConfig::new().identity(identity).timeout(CLIENT_PATIENCE))?;
    }
    listener.set_nonblocking(true)?;
    let sessions = Arc::new(Sessions::new(driver, clients, &conf));
    let service = SparkConnectServiceServer::from_arc(sessions.clone()).max_decoding_message_size(MAX_REQUEST_BYTES);
    let service = InterceptedService::new(service, token.require());
    Ok(async move {
        tokio::select! {
            served = server.serve_with_incoming(service, transport::incoming(listener.try_into()?)) => Ok(served?),
            () = sessions.expire_idle(&conf) => Ok(()),
        }
    })
}

/// The client whose session a request names.
macro_rules! client_of {
    ($sessions:expr, $request:ident) => {{
        let observed = $request.client_observed_server_side_session_id.as_deref();
        $sessions.get($request.user_context.as_ref(), &$request.session_id, observed)
    }};
}
use client_of;

/// Answers `request` from the session that it names. Every response starts with the same two ids.
macro_rules! respond {
    ($sessions:expr, $request:ident, |$client:ident| $response:ident { $($field:ident: $value:expr),* }) => {{
        let $request = $request.into_inner();
        let $client = client_of!($sessions, $request)?;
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
        Ok(Response::new(execute::start(client_of!(self, request)?, request)?))
    }

    async fn reattach_execute(&self, request: Request<ReattachExecuteRequest>) -> Reply<Responses> {
        let request = request.into_inner();
        let outbox = client_of!(self, request)?.outbox(&request.operation_id)?;
        Ok(Response::new(outbox.attach(request.last_response_id.as_deref())?))
    }

    /// Clients release in the background, so this may come after the operation or its session has gone.
    async fn release_execute(&self, request: Request<ReleaseExecuteRequest>) -> Reply<ReleaseExecuteResponse> {
        let ReleaseExecuteRequest { session_id, user_context, operation_id, release, .. } = request.into_inner();
        let until = match &release {
            Some(release_execute_request::Release::ReleaseUntil(until)) => Some(until.response_id.as_str()),
            _ => None,
        };
        let client = self.existing(user_context.as_ref(), &session_id);
        client.and_then(|client| client.outbox(&operation_id).ok()).inspect(|outbox| outbox.release(until));
        Ok(Response::new(ReleaseExecuteResponse { session_id, operation_id: Some(operation_id), ..Default::default() }))
    }

    async fn interrupt(&self, request: Request<InterruptRequest>) -> Reply<InterruptResponse> {
        respond!(self, request, |client| InterruptResponse {
            interrupted_ids: client.interrupt(request.interrupt.as_ref())
        })
    }

    async fn analyze_plan(&self, request: Request<AnalyzePlanRequest>) -> Reply<AnalyzePlanResponse> {
        respond!(self, request, |client| AnalyzePlanResponse {
            result: Some(
                error::unless_panic(analyze::answer(&client.session, request.analyze))
                    .await
                    .map_err(|error| status_for(&client, error))?
            )
        })
    }

    async fn config(&self, request: Request<ConfigRequest>) -> Reply<ConfigResponse> {
        respond!(self, request, |client| ConfigResponse {
            pairs: config::apply(&client.session, request.operation).map_err(|error| status_for(&client, error))?,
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
        let request = request.into_inner();
        let client = client_of!(self, request)?;
        let errors: Vec<_> = client.error(&request.error_id).into_iter().map(error::details).collect();
        let (session_id, server_side_session_id) = (client.id.clone(), client.server_side_id.clone());
        let root_error_idx = errors.first().map(|_| 0);
        Ok(Response::new(FetchErrorDetailsResponse { session_id, server_side_session_id, root_error_idx, errors }))
    }

    async fn clone_session(&self, _: Request<CloneSessionRequest>) -> Reply<CloneSessionResponse> {
        Err(status(SparkError::unsupported("cloning a session")))
    }

    async fn get_status(&self, _: Request<GetStatusRequest>) -> Reply<GetStatusResponse> {
        Err(status(SparkError::unsupported("asking for the status of operations")))
    }
}
