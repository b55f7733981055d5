//! Serves shuffle blocks to peers that hold the application's token.

use std::sync::Arc;

use ferro_engine::ipc::Compression;
use ferro_protocol::shuffles_server::{Shuffles, ShufflesServer};
use ferro_protocol::{Chunk, FetchRequest, Token, transport};
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use tonic::{Request, Response, Status};

use super::Store;

pub async fn serve(listener: std::net::TcpListener, store: Arc<Store>, token: Token) -> anyhow::Result<()> {
    let service = ShufflesServer::with_interceptor(Service(store), token.require());
    let incoming = transport::incoming(listener.try_into()?);
    Ok(transport::server().serve_with_incoming(service, incoming).await?)
}

struct Service(Arc<Store>);

#[tonic::async_trait]
impl Shuffles for Service {
    type FetchStream = BoxStream<'static, Result<Chunk, Status>>;

    async fn fetch(&self, request: Request<FetchRequest>) -> Result<Response<Self::FetchStream>, Status> {
        let FetchRequest { shuffle, tasks, first_partition, end_partition, compress } = request.into_inner();
        let (store, compression) = (self.0.clone(), if compress { Compression::Lz4 } else { Compression::None });
        let chunks_of = move |task: u64| {
            let pieces = store.pieces(shuffle, task, &(first_partition..end_partition));
            let pieces = pieces.ok_or_else(|| Status::not_found(format!("the output of task {task} is gone")))?;
            Ok::<_, Status>(stream::iter(pieces).map(move |piece| {
                let batch = piece.into_bytes(compression).map_err(|error| Status::data_loss(error.to_string()))?;
                Ok(Chunk { task, batch })
            }))
        };
        Ok(Response::new(stream::iter(tasks).map(chunks_of).try_flatten().boxed()))
    }
}
