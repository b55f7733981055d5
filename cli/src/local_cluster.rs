//! The resource manager of `local-cluster`: keeps executor processes running on this machine.

use std::collections::HashSet;
use std::net::SocketAddr;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ferro_protocol::{ClusterState, ExecutorExit, TOKEN_VARIABLE, Token};
use ferro_server::Driver;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::process::{Child, Command};
use tokio_util::sync::CancellationToken;

use crate::signals::terminate;

/// How many executors may die, for each one that there is room for, before the application fails.
const DEATHS_PER_EXECUTOR: u32 = 10;
/// How long an executor has at the application's end, to remove its scratch files.
const LAST_GRACE: Duration = Duration::from_secs(2);

pub struct LocalCluster {
    pub driver: Driver,
    pub address: SocketAddr,
    pub token: Token,
    /// The most executors at a time.
    pub capacity: u32,
    /// How long an executor has to hand over its work.
    pub grace: Duration,
    /// How long it may take over its last report of metrics.
    pub last_report: Duration,
    pub ended: CancellationToken,
}

impl LocalCluster {
    /// Returns once the application has ended and every executor has gone.
    pub async fn supervise(self) -> Result<()> {
        let mut demand = self.driver.demand();
        let (mut processes, mut running, mut started, mut deaths) = (FuturesUnordered::new(), HashSet::new(), 0, 0);
        loop {
            let wanted = demand.borrow_and_update().clone();
            let staying = running.iter().filter(|id| !wanted.remove.contains(id)).count() as u32;
            for _ in staying..wanted.executors.min(self.capacity) {
                started += 1;
                running.insert(started);
                processes.push(self.watch_over(started, self.spawn(started)?));
            }
            tokio::select! {
                () = self.ended.cancelled() => break,
                changed = demand.changed() => changed?,
                Some(ended) = processes.next() => {
                    let (executor, status) = ended?;
                    let (reason, caused_by_application) = (format!("its process ended ({status})"), !status.success());
                    running.remove(&executor);
                    deaths += u32::from(caused_by_application);
                    ensure!(deaths < self.capacity.saturating_mul(DEATHS_PER_EXECUTOR), "too many executors have died; of the last, {reason}");
                    let exits = vec![ExecutorExit { executor, reason, caused_by_application }];
                    self.driver.observe(ClusterState { exits, ..ClusterState::default() });
                }
            }
        }
        processes.count().await;
        Ok(())
    }

    fn spawn(&self, id: u32) -> Result<Child> {
        Command::new(std::env::current_exe()?)
            .args(["executor", "--driver", &self.address.to_string()])
            .args(["--host", &self.address.ip().to_string(), "--id", &id.to_string()])
            .env(TOKEN_VARIABLE, self.token.expose())
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            // Ctrl-C is for the program, which may want to go on.
            .process_group(0)
            .kill_on_drop(true)
            .spawn()
            .context("cannot start an executor")
    }

    async fn watch_over(&self, id: u32, mut child: Child) -> Result<(u32, ExitStatus)> {
        let mut demand = self.driver.demand();
        let until_unwanted = async {
            tokio::select! {
                status = child.wait() => return status,
                _ = async { demand.wait_for(|demand| demand.remove.contains(&id)).await.map(drop) } => {}
            }
            terminate(&mut child, self.grace).await
        };
        let status = match self.ended.run_until_cancelled(until_unwanted).await {
            Some(status) => status,
            None => terminate(&mut child, self.last_report + LAST_GRACE).await,
        };
        Ok((id, status?))
    }
}
