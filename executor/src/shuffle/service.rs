//! Serves shuffle blocks to peers that hold the application's token.

use std::sync::Arc;

use ferro_engine::ipc::Compression;
use ferro_protocol::shuffles_server::{Shuffles, ShufflesServer};
use ferro_protocol::{Chunk, FetchRequest, HandOverRequest, StoredRun, Token, transport};
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use tonic::{Request, Response, Status};

use super::{Piece, Store};

pub async fn serve(listener: std::net::TcpListener, store: Arc<Store>, token: Token) -> anyhow::Result<()> {
    let service = ShufflesServer::with_interceptor(Service(store), token.require());
    let incoming = transport::incoming(listener.try_into()?);
    Ok(transport::server().serve_with_incoming(service, incoming).await?)
}

struct Service(Arc<Store>);

#[tonic::async_trait]
impl Shuffles for Service {
    type FetchStream = BoxStream<'static, Result<Chunk, Status>>;

    type HandOverStream = BoxStream<'static, Result<StoredRun, Status>>;

    async fn fetch(&self, request: Request<FetchRequest>) -> Result<Response<Self::FetchStream>, Status> {
        let FetchRequest { shuffle, tasks, first_partition, end_partition, compress } = request.into_inner();
        let (store, compression) = (self.0.clone(), if compress { Compression::Lz4 } else { Compression::None });
        let chunks_of = move |task: u64| {
            let pieces = store.pieces(shuffle, task, &(first_partition..end_partition)).ok_or_else(|| gone(task))?;
            Ok::<_, Status>(
                stream::iter(pieces)
                    .map(move |piece| Ok(Chunk { task, size: piece.size(), batch: encoded(piece, compression)? })),
            )
        };
        Ok(Response::new(stream::iter(tasks).map(chunks_of).try_flatten().boxed()))
    }

    async fn hand_over(&self, request: Request<HandOverRequest>) -> Result<Response<Self::HandOverStream>, Status> {
        let (HandOverRequest { shuffle, tasks }, store) = (request.into_inner(), self.0.clone());
        let runs_of = move |task: u64| {
            let runs = store.runs(shuffle, task).ok_or_else(|| gone(task))?;
            Ok::<_, Status>(stream::iter(runs).map(move |run| {
                let (partitions, pieces): (_, Vec<_>) = run.into_iter().unzip();
                let sizes = pieces.iter().map(Piece::size).collect();
                let blocks = pieces.into_iter().map(|piece| encoded(piece, Compression::Lz4));
                Ok(StoredRun { task, partitions, sizes, blocks: blocks.collect::<Result<_, _>>()? })
            }))
        };
        Ok(Response::new(stream::iter(tasks).map(runs_of).try_flatten().boxed()))
    }
}

fn encoded(piece: Piece, compression: Compression) -> Result<bytes::Bytes, Status> {
    piece.into_bytes(compression).map_err(|error| Status::data_loss(error.to_string()))
}

fn gone(task: u64) -> Status {
    Status::not_found(format!("the output of task {task} is gone"))
}
