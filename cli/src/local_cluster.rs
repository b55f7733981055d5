//! The resource manager of `local-cluster`: keeps executor processes running on this machine.

use std::net::SocketAddr;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ferro_protocol::{ClusterState, Demand, ExecutorExit, TOKEN_VARIABLE, Token};
use ferro_server::Driver;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::process::{Child, Command};
use tokio::sync::watch;

use crate::signals::terminate;

/// How many executors may die, for each one wanted, before the application fails.
const DEATHS_PER_EXECUTOR: u32 = 10;
/// How long an executor has to remove its scratch files.
const GRACE: Duration = Duration::from_secs(2);

/// Ends when the driver wants no executors and all have gone.
pub async fn supervise(driver: Driver, address: SocketAddr, token: Token) -> Result<()> {
    let demand = driver.demand();
    let (mut running, mut started) = (FuturesUnordered::new(), 0);
    loop {
        let wanted = demand.borrow().executors;
        while running.len() < wanted as usize {
            started += 1;
            running.push(watch_over(started, spawn(started, address, &token)?, demand.clone()));
        }
        let Some(ended) = running.next().await else { return Ok(()) };
        let (executor, status) = ended?;
        if demand.borrow().executors > 0 {
            let reason = format!("its process ended ({status})");
            ensure!(started <= wanted * DEATHS_PER_EXECUTOR, "too many executors have died; of the last, {reason}");
            let exit = ExecutorExit { executor, reason, caused_by_application: true };
            driver.observe(ClusterState { placements: Vec::new(), exits: vec![exit] });
        }
    }
}

fn spawn(id: u32, driver: SocketAddr, token: &Token) -> Result<Child> {
    Command::new(std::env::current_exe()?)
        .args([
            "executor",
            "--driver",
            &driver.to_string(),
            "--host",
            &driver.ip().to_string(),
            "--id",
            &id.to_string(),
        ])
        .env(TOKEN_VARIABLE, token.expose())
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        // Ctrl-C is for the program, which may want to go on.
        .process_group(0)
        .kill_on_drop(true)
        .spawn()
        .context("cannot start an executor")
}

async fn watch_over(id: u32, mut child: Child, mut demand: watch::Receiver<Demand>) -> Result<(u32, ExitStatus)> {
    let unwanted =
        async { demand.wait_for(|demand| demand.executors == 0 || demand.remove.contains(&id)).await.map(drop) };
    let status = tokio::select! {
        status = child.wait() => status?,
        _ = unwanted => terminate(&mut child, GRACE).await?,
    };
    Ok((id, status))
}
