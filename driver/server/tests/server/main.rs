//! The driver's port for executors and the operator.
#![allow(clippy::unwrap_used)]

use std::time::Duration;

use ferro_conf::Conf;
use ferro_protocol::cluster_client::ClusterClient;
use ferro_protocol::executors_client::ExecutorsClient;
use ferro_protocol::{ClusterState, Demand, ExecutorExit, FromExecutor, Register, ToExecutor, Token};
use ferro_protocol::{from_executor, to_executor, transport};
use ferro_server::{Deployment, Driver};
use futures::{StreamExt, stream};
use tonic::transport::Channel;
use tonic::{Code, Status, Streaming};

struct Port {
    driver: Driver,
    channel: Channel,
    token: Token,
}

impl Port {
    async fn open(heartbeat: &str) -> Self {
        let settings = [("spark.executor.instances", "2"), ("spark.executor.heartbeatInterval", heartbeat)];
        let (driver, token) =
            (Driver::start(Conf::from_pairs(settings).unwrap(), Deployment::Kubernetes).unwrap(), Token::generate());
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let endpoint = transport::endpoint(&listener.local_addr().unwrap().to_string(), Duration::from_secs(30));
        tokio::spawn(driver.clone().serve_cluster(listener, token.clone()));
        Self { driver, channel: endpoint.unwrap().connect_lazy(), token }
    }

    /// An executor that registers and then says nothing.
    async fn register(&self, token: &Token, executor: u32) -> Result<Streaming<ToExecutor>, Status> {
        let message = Some(from_executor::Message::Register(Register { executor, ..Register::default() }));
        let messages = stream::iter([FromExecutor { message }]).chain(stream::pending());
        Ok(ExecutorsClient::with_interceptor(self.channel.clone(), token.send()).attach(messages).await?.into_inner())
    }

    async fn welcomed(&self, executor: u32) -> Streaming<ToExecutor> {
        let mut messages = self.register(&self.token, executor).await.unwrap();
        let first = messages.message().await.unwrap().unwrap().message;
        assert!(matches!(first, Some(to_executor::Message::Welcome(_))), "{first:?}");
        messages
    }

    async fn manage(&self, token: &Token, state: ClusterState) -> Result<Streaming<Demand>, Status> {
        let mut client = ClusterClient::with_interceptor(self.channel.clone(), token.send());
        Ok(client.manage(stream::iter([state])).await?.into_inner())
    }
}

async fn next_demand(demands: &mut Streaming<Demand>) -> (u32, Vec<u32>) {
    demands.message().await.unwrap().map(|demand| (demand.executors, demand.remove)).unwrap()
}

#[tokio::test]
async fn both_services_need_the_token() {
    let (port, guess) = (Port::open("10s").await, Token::generate());
    assert_eq!(port.register(&guess, 1).await.unwrap_err().code(), Code::Unauthenticated);
    assert_eq!(port.manage(&guess, ClusterState::default()).await.unwrap_err().code(), Code::Unauthenticated);
    let without = ClusterClient::new(port.channel.clone()).manage(stream::empty()).await;
    assert_eq!(without.unwrap_err().code(), Code::Unauthenticated);
}

#[tokio::test]
async fn an_executor_that_the_operator_reports_dead_is_dropped_and_its_id_is_spent() {
    let port = Port::open("10s").await;
    let mut executor = port.welcomed(1).await;
    let exits = vec![ExecutorExit { executor: 1, reason: "OOMKilled".into(), caused_by_application: true }];
    port.manage(&port.token, ClusterState { exits, ..ClusterState::default() }).await.unwrap();
    assert_eq!(executor.message().await.unwrap(), None);
    assert_eq!(port.register(&port.token, 1).await.unwrap().message().await.unwrap(), None);
}

#[tokio::test]
async fn the_operator_is_asked_to_remove_a_silent_executor_and_at_the_end_all() {
    let port = Port::open("400ms").await;
    let mut demand = port.manage(&port.token, ClusterState::default()).await.unwrap();
    assert_eq!(next_demand(&mut demand).await, (2, vec![]));
    let _silent = port.welcomed(5).await;
    assert_eq!(next_demand(&mut demand).await, (2, vec![5]));
    port.driver.stop().await;
    assert_eq!(next_demand(&mut demand).await, (0, vec![5]));
    let late = port.register(&port.token, 6).await.unwrap().message().await.unwrap().unwrap();
    assert!(matches!(late.message, Some(to_executor::Message::Stop(_))));
}
