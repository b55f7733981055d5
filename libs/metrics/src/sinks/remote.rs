//! What Graphite and StatsD share: a server that takes a line of text for each number.

use std::io::{self, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream, ToSocketAddrs, UdpSocket};
use std::time::Duration;

use regex::Regex;

use crate::config::Options;
use crate::report::Report;
use crate::{MetricsError, Sample};

const TIMEOUT: Duration = Duration::from_secs(5);

pub(super) struct Remote {
    host: String,
    port: u16,
    prefix: Option<String>,
    filter: Option<Regex>,
}

impl Remote {
    /// Takes the last of a sink's options.
    pub fn new(options: &mut Options, default: Option<(&str, u16)>) -> Result<Self, MetricsError> {
        let host = options.get("host")?.or(default.map(|(host, _)| host.to_owned()));
        let port = options.get("port")?.or(default.map(|(_, port)| port));
        let prefix = options.get("prefix")?;
        let filter = options.parsed("regex", |text| Regex::new(text).map_err(|error| format!("a regex: {error}")))?;
        options.finish()?;
        Ok(Self { host: options.required("host", host)?, port: options.required("port", port)?, prefix, filter })
    }

    pub fn selected<'a>(&self, report: &'a Report) -> impl Iterator<Item = &'a Sample> {
        report.samples.iter().filter(|sample| self.filter.as_ref().is_none_or(|filter| filter.is_match(&sample.name)))
    }

    /// The name with the prefix, and without the characters that separate the parts of a line.
    pub fn path(&self, name: &str) -> String {
        let path = self.prefix.as_ref().map_or_else(|| name.to_owned(), |prefix| format!("{prefix}.{name}"));
        path.replace(|c: char| c.is_whitespace() || matches!(c, ':' | '|' | ';'), "-")
    }

    pub fn send_stream(&self, lines: &[String]) -> io::Result<()> {
        self.at_any_address(|address| {
            let mut stream = TcpStream::connect_timeout(&address, TIMEOUT)?;
            stream.set_write_timeout(Some(TIMEOUT))?;
            stream.write_all(lines.concat().as_bytes())
        })
    }

    pub fn send_datagrams(&self, lines: &[String]) -> io::Result<()> {
        self.at_any_address(|address| {
            let any: IpAddr =
                if address.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
            let socket = UdpSocket::bind((any, 0))?;
            socket.connect(address)?;
            lines.iter().try_for_each(|line| socket.send(line.as_bytes()).map(drop))
        })
    }

    /// Resolves the host for each report, since a server may move.
    fn at_any_address(&self, send: impl Fn(SocketAddr) -> io::Result<()>) -> io::Result<()> {
        let outcome = (self.host.as_str(), self.port).to_socket_addrs().and_then(|addresses| {
            let mut outcome = Err(io::ErrorKind::NotFound.into());
            for address in addresses {
                outcome = outcome.or_else(|_| send(address));
            }
            outcome
        });
        outcome.map_err(|error| io::Error::new(error.kind(), format!("{}:{}: {error}", self.host, self.port)))
    }
}
