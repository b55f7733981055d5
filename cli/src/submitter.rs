//! Client mode's line between the command that submitted an application and the driver's pod.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use ferro_conf::Conf;
use ferro_conf::settings::connect::PORT;
use ferro_conf::settings::submit::{SUBMITTER_PORT, SUBMITTER_TIMEOUT};
use ferro_protocol::{SendToken, Token, transport};
use ferro_server::{Clients, Session};
use futures::{StreamExt, TryStreamExt, stream};
use tokio::net::TcpListener;
use tokio::runtime::Handle;
use tokio::sync::{Notify, mpsc};
use tokio_stream::wrappers::ReceiverStream;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::Channel;
use tonic::{Request, Response, Status};

use crate::application::Application;
use crate::script::{Lines, Sql};
use crate::{Ending, entrance};
use generated::submitter_client::SubmitterClient;
use generated::submitter_server::{Submitter, SubmitterServer};
use generated::{Answer, Nothing, Statement};

mod generated {
    tonic::include_proto!("ferro.submitter");
}

/// Starts the `mainApplicationFile` of an application whose program runs where it was submitted.
pub const SCHEME: &str = "submitter://";

/// The driver's side. It ends only when the heartbeats do: a command that ends well deletes its application.
pub async fn serve(application: &Application, conf: &Conf) -> Result<impl Future<Output = Result<Ending>> + use<>> {
    let (token, port) = (entrance::given_token()?, conf.get(&SUBMITTER_PORT));
    application.serve_clients(Clients::OneProgram, entrance::for_program(conf.get(&PORT), token.clone())?)?;
    let listener = TcpListener::bind(entrance::loopback(port)).await;
    let listener = listener.with_context(|| format!("cannot listen on port {port}"))?;

    let (heartbeat, timeout) = (Arc::new(Notify::new()), conf.get(&SUBMITTER_TIMEOUT).0);
    let session = Arc::new(application.driver.session(Clients::OneProgram));
    let service = Service { heartbeat: heartbeat.clone(), session, queries: application.runtimes.queries.clone() };
    let service = SubmitterServer::new(service).max_decoding_message_size(transport::MAX_MESSAGE_BYTES);
    let service = InterceptedService::new(service, token.require());
    tokio::spawn(transport::server().serve_with_incoming(service, transport::incoming(listener)));
    Ok(async move {
        while tokio::time::timeout(timeout, heartbeat.notified()).await.is_ok() {}
        bail!(
            "the command that submitted the application has been silent for {timeout:?} ({})",
            SUBMITTER_TIMEOUT.key()
        )
    })
}

struct Service {
    heartbeat: Arc<Notify>,
    session: Arc<Session>,
    queries: Handle,
}

#[tonic::async_trait]
impl Submitter for Service {
    type RunSqlStream = ReceiverStream<Result<Answer, Status>>;

    async fn heartbeat(&self, _: Request<Nothing>) -> Result<Response<Nothing>, Status> {
        self.heartbeat.notify_one();
        Ok(Response::new(Nothing {}))
    }

    async fn run_sql(&self, request: Request<Statement>) -> Result<Response<Self::RunSqlStream>, Status> {
        let ((sender, answers), session) = (mpsc::channel(1), self.session.clone());
        let Statement { text, as_table } = request.into_inner();
        self.queries.spawn(async move {
            let mut lines =
                stream::once(session.lines(&text, as_table)).try_flatten().take_until(sender.closed()).boxed();
            while let Some(lines) = lines.next().await {
                let failed = |error| Answer { lines: String::new(), error: Some(format!("{error:#}")) };
                let answer = lines.map_or_else(failed, |lines| Answer { lines, error: None });
                // One that nobody takes ends the stream of lines.
                let _ = sender.send(Ok(answer)).await;
            }
        });
        Ok(Response::new(ReceiverStream::new(answers)))
    }
}

/// The command's side.
#[derive(Clone)]
pub struct Line {
    client: SubmitterClient<InterceptedService<Channel, SendToken>>,
    timeout: Duration,
}

impl Line {
    /// It connects when it is first used, and again whenever the connection has broken.
    pub fn new(address: &str, token: &Token, conf: &Conf) -> Result<Self> {
        let timeout = conf.get(&SUBMITTER_TIMEOUT).0;
        let channel = transport::endpoint(address, timeout / 3)?.connect_lazy();
        let client = SubmitterClient::with_interceptor(channel, token.send());
        Ok(Self { client: client.max_decoding_message_size(transport::MAX_MESSAGE_BYTES), timeout })
    }

    /// Tries for as long as the driver would wait.
    pub async fn reach(&self) -> Result<()> {
        let mut client = self.client.clone();
        let tries = async {
            while client.heartbeat(Nothing {}).await.is_err() {
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
        };
        let silent = |_| anyhow!("the driver has not answered for {:?}", self.timeout);
        tokio::time::timeout(self.timeout, tries).await.map_err(silent)
    }

    /// Ends only when the driver is out of reach.
    pub async fn keep_alive(&self) -> Result<Ending> {
        loop {
            tokio::time::sleep(self.timeout / 10).await;
            self.reach().await?;
        }
    }
}

impl Sql for Line {
    async fn lines(&self, statement: &str, as_table: bool) -> Result<Lines> {
        let lost = |status: Status| anyhow!("the connection to the driver has broken: {}", status.message());
        let answers =
            self.client.clone().run_sql(Statement { text: statement.to_owned(), as_table }).await.map_err(lost)?;
        let lines = move |answer: Result<Answer, Status>| match answer.map_err(lost)? {
            Answer { error: Some(error), .. } => Err(anyhow!(error)),
            Answer { lines, .. } => Ok(lines),
        };
        Ok(answers.into_inner().map(lines).boxed())
    }
}
