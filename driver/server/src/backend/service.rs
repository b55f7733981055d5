//! The driver's port for executors and the operator. Every call needs the application's token.

use ferro_protocol::cluster_server::{Cluster, ClusterServer};
use ferro_protocol::executors_server::{Executors, ExecutorsServer};
use ferro_protocol::transport::{self, MAX_MESSAGE_BYTES};
use ferro_protocol::{ClusterState, Demand, FromExecutor, ToExecutor, Token};
use futures::stream::BoxStream;
use futures::{Stream, StreamExt, future};
use tokio::net::TcpListener;
use tokio_stream::wrappers::WatchStream;
use tonic::service::interceptor::InterceptedService;
use tonic::{Request, Response, Status, Streaming};

use super::Backend;

type Replies<T> = BoxStream<'static, Result<T, Status>>;

pub(crate) async fn serve(backend: Backend, listener: TcpListener, token: Token) -> anyhow::Result<()> {
    let executors = ExecutorsServer::new(backend.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES);
    let router = transport::server()
        .add_service(InterceptedService::new(executors, token.require()))
        .add_service(ClusterServer::with_interceptor(backend, token.require()));
    Ok(router.serve_with_incoming(transport::incoming(listener)).await?)
}

#[tonic::async_trait]
impl Executors for Backend {
    type AttachStream = Replies<ToExecutor>;

    async fn attach(&self, request: Request<Streaming<FromExecutor>>) -> Result<Response<Self::AttachStream>, Status> {
        Ok(Response::new(Backend::attach(self, until_broken(request)).map(Ok).boxed()))
    }
}

#[tonic::async_trait]
impl Cluster for Backend {
    type ManageStream = Replies<Demand>;

    async fn manage(&self, request: Request<Streaming<ClusterState>>) -> Result<Response<Self::ManageStream>, Status> {
        let backend = self.clone();
        tokio::spawn(until_broken(request).for_each(move |state| {
            backend.observe(state);
            future::ready(())
        }));
        Ok(Response::new(WatchStream::new(self.demand()).map(Ok).boxed()))
    }
}

fn until_broken<T>(request: Request<Streaming<T>>) -> impl Stream<Item = T> {
    tokio_stream::StreamExt::map_while(request.into_inner(), Result::ok)
}
