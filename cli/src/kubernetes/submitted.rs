//! An application that this command has created.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use ferro_crds::{SparkApplication, SparkApplicationStatus, State};
use futures::StreamExt;
use k8s_openapi::api::core::v1::{Pod, Secret};
use kube::api::{DeleteParams, PostParams};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client, ResourceExt};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use super::parcel::Parcel;
use super::plainly;

const REQUEST_PATIENCE: Duration = Duration::from_secs(30);
/// An operator that runs answers within a moment.
pub const OPERATOR_PATIENCE: Duration = Duration::from_secs(15);
const CONFLICT_PAUSE: Duration = Duration::from_millis(200);

/// The latest status, or why there will be no more.
type News = Result<SparkApplicationStatus, String>;

pub struct Submitted {
    pub name: String,
    pub namespace: String,
    pub pods: Api<Pod>,
    applications: Api<SparkApplication>,
    news: watch::Receiver<News>,
    _watching: AbortOnDropHandle<()>,
}

impl Submitted {
    /// The Secret comes second, since it names its owner. The driver's pod waits for it.
    pub async fn create(client: Client, application: &SparkApplication, parcel: Parcel) -> Result<Self> {
        let (name, namespace) = (application.name_any(), client.default_namespace().to_owned());
        let (applications, options) = (Api::default_namespaced(client.clone()), PostParams::default());
        let created = promptly(applications.create(&options, application)).await;
        let created =
            created.with_context(|| format!("cannot create a SparkApplication in the namespace {namespace}"))?;

        let (sender, news) = watch::channel(Ok(SparkApplicationStatus::default()));
        let _watching = AbortOnDropHandle::new(tokio::spawn(follow(applications.clone(), name.clone(), sender)));
        let pods = Api::default_namespaced(client.clone());
        let submitted = Self { name, namespace, pods, applications, news, _watching };
        if let Some(secret) = parcel.into_secret(&created)
            && let Err(error) = promptly(create_secret(Api::default_namespaced(client), &secret)).await
        {
            submitted.delete().await;
            return Err(error.context("cannot create the Secret that goes with the application"));
        }
        Ok(submitted)
    }

    /// What `--kill` and `--status` take.
    pub fn id(&self) -> String {
        format!("{}:{}", self.namespace, self.name)
    }

    /// The first status for which `holds` does.
    pub async fn until(&self, holds: impl Fn(State) -> bool) -> Result<SparkApplicationStatus> {
        let mut news = self.news.clone();
        let is_enough = |news: &News| news.as_ref().map_or(true, |status| holds(status.application_state.state));
        news.wait_for(is_enough).await?.clone().map_err(|why| anyhow!(why))
    }

    /// Waits until the driver has started, or never will.
    pub async fn started(&self) -> Result<SparkApplicationStatus> {
        if tokio::time::timeout(OPERATOR_PATIENCE, self.until(|state| state != State::New)).await.is_err() {
            eprintln!("ferro: waiting for an operator that looks after the namespace {}", self.namespace);
        }
        self.until(|state| state.is_terminal() || state == State::Running).await
    }

    pub async fn delete(&self) {
        if let Err(error) = promptly(self.applications.delete(&self.name, &DeleteParams::background())).await
            && self.news.borrow().is_ok()
        {
            eprintln!("ferro: cannot delete the SparkApplication {}: {error:#}", self.id());
        }
    }
}

/// Why an application that has ended did so.
pub fn cause(status: SparkApplicationStatus) -> String {
    status.application_state.error_message.unwrap_or_else(|| "its driver has ended".to_owned())
}

async fn promptly<T>(request: impl Future<Output = kube::Result<T>>) -> Result<T> {
    match tokio::time::timeout(REQUEST_PATIENCE, request).await.context("the API server does not answer")? {
        // For a missing object or namespace, there would be details.
        Err(kube::Error::Api(status))
            if status.code == 404 && status.details.as_ref().is_none_or(|it| it.name.is_empty()) =>
        {
            Err(anyhow!("the cluster does not know that kind of resource; install Ferro's chart"))
        }
        answer => answer.map_err(plainly),
    }
}

/// Also tells the user what the application is waiting for. It outlasts an API server's restart.
async fn follow(applications: Api<SparkApplication>, name: String, sender: watch::Sender<News>) {
    let (mut versions, mut told) = (watcher::watch_object(applications, &name).default_backoff().boxed(), None);
    while let Some(version) = versions.next().await {
        let (news, notice) = match version {
            Ok(Some(application)) => {
                let status = application.status.unwrap_or_default();
                let state = &status.application_state;
                let notice = state.error_message.clone().filter(|_| state.state.is_active());
                (Some(Ok(status)), notice)
            }
            // A time to live may have deleted it.
            Ok(None) if sender.borrow().as_ref().is_ok_and(|last| last.application_state.state.is_terminal()) => return,
            Ok(None) => (Some(Err(format!("the SparkApplication {name} has been deleted"))), None),
            Err(
                watcher::Error::InitialListFailed(kube::Error::Api(status))
                | watcher::Error::WatchStartFailed(kube::Error::Api(status)),
            ) if status.is_forbidden() => {
                (Some(Err(format!("cannot follow the application: {}", status.message))), None)
            }
            Err(error) => {
                (None, Some(format!("cannot follow the application for now: {}", anyhow!(error).root_cause())))
            }
        };
        if let Some(notice) = notice.filter(|notice| told.as_ref() != Some(notice)) {
            eprintln!("ferro: {}", told.insert(notice));
        }
        news.map(|news| sender.send_replace(news));
    }
}

/// A quota's bookkeeping can collide with that of another create.
async fn create_secret(secrets: Api<Secret>, secret: &Secret) -> kube::Result<Secret> {
    loop {
        match secrets.create(&PostParams::default(), secret).await {
            Err(kube::Error::Api(status)) if status.is_conflict() => tokio::time::sleep(CONFLICT_PAUSE).await,
            answer => return answer,
        }
    }
}
