//! How Ferro's processes set up their connections.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use tokio::net::TcpListener;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Endpoint, Error, Server};

/// The most that protobuf allows. Results have a limit of their own, and every peer holds the token.
pub const MAX_MESSAGE_BYTES: usize = i32::MAX as usize;

const STREAM_WINDOW: u32 = 4 << 20;
/// Tasks share a connection, so a stream that is not being read must not be able to use up its window.
const CONNECTION_WINDOW: u32 = i32::MAX as u32;
const FRAME_BYTES: u32 = 1 << 20;

/// For a peer at HOST:PORT. Calls fail once it has been silent for about `patience`.
pub fn endpoint(address: &str, patience: Duration) -> Result<Endpoint, Error> {
    Ok(Endpoint::from_shared(format!("http://{address}"))?
        .connect_timeout(patience)
        .http2_keep_alive_interval(patience / 3)
        .keep_alive_timeout(patience)
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .max_frame_size(FRAME_BYTES))
}

pub fn server() -> Server {
    Server::builder()
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .max_frame_size(FRAME_BYTES)
}

/// IPv6's takes IPv4 too, but not every machine has it.
pub fn every_interface() -> IpAddr {
    std::net::TcpListener::bind((Ipv6Addr::UNSPECIFIED, 0))
        .map_or(Ipv4Addr::UNSPECIFIED.into(), |_| Ipv6Addr::UNSPECIFIED.into())
}

/// `0.0.0.0` stands for every address, since a cluster may have only IPv6.
pub fn in_either_family(address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() { (every_interface(), address.port()).into() } else { address }
}

pub fn incoming(listener: TcpListener) -> TcpIncoming {
    TcpIncoming::from(listener).with_nodelay(Some(true))
}
