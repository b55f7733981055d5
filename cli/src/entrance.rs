//! The port on which Spark Connect is served, with its token and TLS.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};

use anyhow::{Context, Result, bail, ensure};
use ferro_conf::Conf;
use ferro_conf::settings::connect::{ADDRESS, CERTIFICATE_FILE, KEY_FILE, PORT};
use ferro_protocol::transport::every_interface;
use ferro_protocol::{CONNECT_TOKEN_VARIABLE, Token};
use ferro_server::Entrance;
use tonic::transport::Identity;

/// For one program, whose client is on this machine or comes through a port-forward.
pub fn for_program(port: u16, token: Token) -> Result<Entrance> {
    Ok(Entrance { listener: listen(loopback(port))?, token, tls: None })
}

/// For any client. The port runs its clients' code, so other machines reach it only with TLS.
pub fn for_server(conf: &Conf, in_pod: bool, token: Token) -> Result<Entrance> {
    let port = conf.get(&PORT);
    let address = match conf.get(&ADDRESS) {
        Some(address) => (address, port).into(),
        None if in_pod => (every_interface(), port).into(),
        None => loopback(port),
    };
    let read = |path: String| std::fs::read(&path).with_context(|| format!("cannot read {path}"));
    let both = format!("{} and {}", CERTIFICATE_FILE.key(), KEY_FILE.key());
    let tls = match (conf.get(&CERTIFICATE_FILE), conf.get(&KEY_FILE)) {
        (Some(certificate), Some(key)) => Some(Identity::from_pem(read(certificate)?, read(key)?)),
        (None, None) => None,
        _ => bail!("TLS needs both {both}"),
    };
    let is_private = address.ip().is_loopback();
    ensure!(is_private || tls.is_some(), "a server that other machines can reach needs TLS: set {both}");
    Ok(Entrance { listener: listen(address)?, token, tls })
}

/// The user's, or else a new one.
pub fn any_token() -> Result<Token> {
    if std::env::var_os(CONNECT_TOKEN_VARIABLE).is_some() { given_token() } else { Ok(Token::generate()) }
}

pub fn given_token() -> Result<Token> {
    let token = || anyhow::Ok(std::env::var(CONNECT_TOKEN_VARIABLE)?.trim_end_matches(['\r', '\n']).parse()?);
    token().with_context(|| format!("cannot use {CONNECT_TOKEN_VARIABLE}"))
}

/// What a client needs, the token included.
pub fn url(address: SocketAddr, token: &Token, has_tls: bool) -> String {
    let host = match address.ip() {
        // The stock client sends a token without TLS only to this name.
        ip if ip == Ipv4Addr::LOCALHOST || ip == Ipv6Addr::LOCALHOST => "localhost".to_owned(),
        ip if ip.is_unspecified() => sysinfo::System::host_name().unwrap_or_else(|| "localhost".to_owned()),
        IpAddr::V4(ip) => ip.to_string(),
        IpAddr::V6(ip) => format!("[{ip}]"),
    };
    let secret: String = url::form_urlencoded::byte_serialize(token.expose().as_bytes()).collect();
    format!("sc://{host}:{}/;{}token={secret}", address.port(), if has_tls { "use_ssl=true;" } else { "" })
}

pub fn url_of(entrance: &Entrance) -> Result<String> {
    Ok(url(entrance.listener.local_addr()?, &entrance.token, entrance.tls.is_some()))
}

pub fn loopback(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}

fn listen(address: SocketAddr) -> Result<TcpListener> {
    TcpListener::bind(address).with_context(|| format!("cannot listen on port {}", address.port()))
}
