//! Gathers what is known of an application: from the caches, and from the API server where they may be behind.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Instant;

use k8s_openapi::api::core::v1::{ConfigMap, Event, Node, Pod};
use k8s_openapi::jiff::Timestamp;
use kube::api::ListParams;
use kube::runtime::reflector::ObjectRef;
use kube::{Api, ResourceExt};

use super::applications::Applications;
use super::link::DriverLink;
use super::{Operator, nodes};
use crate::Application;
use crate::application::owns;
use crate::reconcile::{NodeFacts, Observed, SET_UP_TIME, expected_config_map, expected_pods, node_of, stalled_pod};
use crate::submission::{Identity, defaults};

impl Applications {
    pub(super) async fn observe(&self, application: &Arc<Application>) -> kube::Result<Observed> {
        let Operator { client, config, .. } = &*self.operator;
        let namespace = &application.namespace().unwrap_or_default();
        let mut pods = self.caches.pods.state_filter(|pod| owns(&application.metadata, &pod.metadata));

        // The cache may still hold the namesake of an earlier submission.
        let serial = application.status.as_ref().map_or(0, |status| status.submission_serial);
        let identity = Identity::new(application, serial);
        let cached: HashSet<_> =
            pods.iter().filter(|pod| identity.made(&pod.metadata)).map(|pod| pod.name_any()).collect();
        for name in expected_pods(config, application).into_iter().filter(|name| !cached.contains(name)) {
            pods.retain(|pod| pod.metadata.name.as_ref() != Some(&name));
            pods.extend(Api::<Pod>::namespaced(client.clone(), namespace).get_opt(&name).await?.map(Arc::new));
        }

        let config_map = match expected_config_map(application) {
            Some(name) => Api::<ConfigMap>::namespaced(client.clone(), namespace).get_opt(name).await?,
            None => None,
        };
        let spark_defaults =
            config_map.map(|it| it.data.unwrap_or_default().remove(defaults::FILE).unwrap_or_default());
        let nodes = self.nodes(application, &pods).await?;
        let pod_warning = self.pod_warning(application, &pods).await?;
        let attachments = self.caches.attachments_of(&application.metadata);
        let (demand, refusal) = self.remember(application, |memory| {
            (memory.link.as_ref().and_then(DriverLink::demand), memory.refusal.clone())
        });
        Ok(Observed {
            application: application.clone(),
            pods,
            attachments,
            spark_defaults,
            pod_warning,
            nodes,
            demand,
            refusal,
        })
    }

    /// A pod's node that the cache lacks may be new, so the API server is asked.
    async fn nodes(&self, application: &Application, pods: &[Arc<Pod>]) -> kube::Result<BTreeMap<String, NodeFacts>> {
        let Operator { client, config, nodes: cache, .. } = &*self.operator;
        let exits = application.status.iter().flat_map(|status| &status.executor_history.recent_exits);
        let mut names = BTreeMap::from_iter(exits.filter_map(|exit| Some((exit.node.as_deref()?, false))));
        names.extend(pods.iter().filter_map(|pod| Some((node_of(pod)?, true))));
        let mut facts = BTreeMap::new();
        for (name, has_pod) in names {
            let node = match cache.get(&ObjectRef::new(name)) {
                None if has_pod => Api::<Node>::all(client.clone()).get_opt(name).await?.map(Arc::new),
                cached => cached,
            };
            facts.extend(node.map(|node| (name.to_owned(), nodes::facts(config, &node))));
        }
        Ok(facts)
    }

    /// Listing events is costly for the API server, so an answer is kept for a while.
    async fn pod_warning(
        &self,
        application: &Application,
        pods: &[Arc<Pod>],
    ) -> kube::Result<Option<(String, String)>> {
        let Some(uid) = stalled_pod(pods, Timestamp::now()).and_then(Pod::uid) else { return Ok(None) };
        let known = self.remember(application, |memory| memory.pod_warning.clone());
        if let Some((_, warning)) = known.filter(|(asked, _)| asked.elapsed() < SET_UP_TIME) {
            return Ok(warning);
        }
        let api = Api::<Event>::namespaced(self.operator.client.clone(), &application.namespace().unwrap_or_default());
        let events = api.list(&ListParams::default().fields(&format!("involvedObject.uid={uid},type=Warning"))).await?;
        let from_kubelet = events.into_iter().filter(|event| event.reason.as_deref() != Some("FailedScheduling"));
        let latest = from_kubelet.max_by_key(|event| event.last_timestamp.clone());
        let warning = latest.and_then(|event| Some((uid, format!("{}: {}", event.reason?, event.message?))));
        self.remember(application, |memory| memory.pod_warning = Some((Instant::now(), warning.clone())));
        Ok(warning)
    }
}
