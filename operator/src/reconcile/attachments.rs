//! Keeps the services, ingresses and disruption budget of a live driver.

use ferro_crds::DriverInfo;

use super::{Draft, Outcome};
use crate::application::owns;
use crate::objects::{self, Ui};
use crate::submission::Submission;
use crate::submission::identity::revision;
use crate::{Deletion, Kind, Object, Write};

/// Plans the creation of the driver's own service. Returns the writes that create the rest, which nothing waits for.
pub fn maintain(draft: &mut Draft, submission: &Submission) -> Result<Vec<Write>, Outcome> {
    let owned = draft.observed.attachments.iter().filter(|object| owns(&draft.application.metadata, &object.metadata));
    let wanted = objects::attachments(submission);
    let (current, stale): (Vec<_>, Vec<_>) = owned.partition(|object| wanted.iter().any(|it| is_same(it, object)));
    for object in stale.into_iter().filter(|object| object.metadata.deletion_timestamp.is_none()) {
        draft.write(Write::Delete(Deletion::of(object.kind, &object.metadata)));
    }
    describe_ui(&mut draft.status.driver_info, submission, &current);

    let missing = Vec::from_iter(wanted.into_iter().filter(|it| !current.iter().any(|object| is_same(it, object))));
    let refusal = draft.refusal().filter(|refusal| missing.iter().any(|it| refusal.is_of(it.kind, it.name())));
    if !draft.may_create(refusal)? {
        return Ok(Vec::new());
    }
    let (own, extras): (Vec<_>, Vec<_>) =
        missing.into_iter().partition(|it| it.name() == submission.identity.service());
    let create = |object: Object| Write::Create(object.into());
    draft.plan.writes.extend(own.into_iter().map(create));
    Ok(extras.into_iter().map(create).collect())
}

fn is_same(one: &Object, other: &Object) -> bool {
    (one.kind, one.name(), revision(&one.metadata)) == (other.kind, other.name(), revision(&other.metadata))
}

fn describe_ui(info: &mut DriverInfo, submission: &Submission, current: &[&Object]) {
    let find = |kind, name: &str| current.iter().find(|object| object.kind == kind && object.name() == name);
    let Some(ui) = Ui::of(submission) else { return };
    if let Some(service) = find(Kind::Service, &ui.service) {
        let ip = service.body["spec"]["clusterIP"].as_str().and_then(|ip| ip.parse().ok());
        let address = ip.zip(u16::try_from(ui.port).ok()).map(|(ip, port)| std::net::SocketAddr::new(ip, port));
        (info.web_ui_service_name, info.web_ui_port) = (Some(ui.service), Some(ui.port));
        info.web_ui_address = address.map(|address| address.to_string());
    }
    if let Some((name, url)) = ui.ingress.filter(|(name, _)| find(Kind::Ingress, name).is_some()) {
        (info.web_ui_ingress_name, info.web_ui_ingress_address) = (Some(name), Some(url.to_string()));
    }
}
