//! A port on this machine's loopback address that leads to a pod's, through the API server.

use std::net::SocketAddr;

use anyhow::{Result, anyhow};
use k8s_openapi::api::core::v1::Pod;
use kube::Api;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use super::plainly;
use crate::entrance::loopback;

pub struct Forward {
    pub address: SocketAddr,
    /// Why the latest connection could not be made.
    trouble: watch::Receiver<Option<Trouble>>,
    _accepting: AbortOnDropHandle<()>,
}

#[derive(Clone)]
struct Trouble {
    cause: String,
    may_pass: bool,
}

impl Forward {
    pub async fn open(pods: &Api<Pod>, pod: &str, port: u16) -> Result<Self> {
        let (listener, (report, trouble)) = (TcpListener::bind(loopback(0)).await?, watch::channel(None));
        let (address, pods, pod) = (listener.local_addr()?, pods.clone(), pod.to_owned());
        let accepting = tokio::spawn(async move {
            while let Ok((near, _)) = listener.accept().await {
                tokio::spawn(carry(near, pods.clone(), pod.clone(), port, report.clone()));
            }
        });
        Ok(Self { address, trouble, _accepting: AbortOnDropHandle::new(accepting) })
    }

    /// Waits for `work`, which uses this port. If that fails, or cannot succeed, the error says why.
    pub async fn explain<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let mut trouble = self.trouble.clone();
        let error = tokio::select! {
            done = work => match done {
                Ok(value) => return Ok(value),
                Err(error) => error,
            },
            _ = trouble.wait_for(|trouble| trouble.as_ref().is_some_and(|it| !it.may_pass)) => anyhow!("cannot reach the driver"),
        };
        Err(match self.trouble.borrow().clone() {
            Some(trouble) => anyhow!(trouble.cause).context(error),
            None => error,
        })
    }
}

async fn carry(mut near: TcpStream, pods: Api<Pod>, pod: String, port: u16, report: watch::Sender<Option<Trouble>>) {
    let trouble = match pods.portforward(&pod, &[port]).await {
        Ok(mut tunnel) => {
            report.send_replace(None);
            let Some((mut far, complaint)) = tunnel.take_stream(port).zip(tunnel.take_error(port)) else { return };
            // Either side may hang up as it likes.
            let copying =
                async { near.set_nodelay(true).and(tokio::io::copy_bidirectional(&mut near, &mut far).await) };
            let complaint = tokio::select! {
                biased;
                Some(complaint) = complaint => Some(complaint),
                _ = copying => None,
            };
            tunnel.abort();
            let Some(complaint) = complaint else { return };
            Trouble { cause: complaint, may_pass: true }
        }
        Err(error) => {
            let may_pass = !matches!(&error, kube::Error::Api(status) if status.is_forbidden());
            Trouble { cause: plainly(error).to_string(), may_pass }
        }
    };
    report.send_replace(Some(trouble));
}
