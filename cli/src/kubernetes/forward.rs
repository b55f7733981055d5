//! A port on this machine's loopback address that leads to a pod's, through the API server.

use std::net::SocketAddr;

use anyhow::{Context, Result, anyhow};
use k8s_openapi::api::core::v1::Pod;
use kube::Api;
use kube::client::UpgradeConnectionError::ProtocolSwitch;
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
enum Trouble {
    Forbidden,
    MayPass(String),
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
        tokio::select! {
            done = work => done.map_err(|error| match self.trouble.borrow().clone() {
                Some(Trouble::MayPass(cause)) => anyhow!(cause).context(error),
                _ => error,
            }),
            Ok(_) = trouble.wait_for(|trouble| matches!(trouble, Some(Trouble::Forbidden))) => {
                Err(anyhow!("client mode needs the rights to get and create pods/portforward")).context("cannot reach the driver")
            }
        }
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
            Trouble::MayPass(complaint)
        }
        Err(kube::Error::UpgradeConnection(ProtocolSwitch(code))) if code.as_u16() == 403 => Trouble::Forbidden,
        Err(error) => Trouble::MayPass(plainly(error).to_string()),
    };
    report.send_replace(Some(trouble));
}
