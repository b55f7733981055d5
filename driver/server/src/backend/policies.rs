//! Makes the scheduler that the settings ask for.

use ferro_conf::properties::read_bytes;
use ferro_conf::settings::scheduling::{ALLOCATION_FILE, DYNAMIC_ALLOCATION, MODE};
use ferro_conf::{Conf, Pool, SchedulingMode};
use ferro_functions::{ErrorKind, Result, SparkError};
use ferro_scheduler::Scheduler;

use super::{Payload, TaskResult};
use crate::Deployment;

/// With the pools of its allocation file.
pub(super) fn scheduler(conf: &Conf, deployment: Deployment) -> Result<(Scheduler<Payload, TaskResult>, Vec<Pool>)> {
    let mut conf = conf.clone();
    if deployment == Deployment::Local {
        conf.unset(DYNAMIC_ALLOCATION.key());
    }
    Scheduler::<Payload, TaskResult>::check(&conf).map_err(invalid)?;
    let pools = match conf.get(&ALLOCATION_FILE).filter(|_| conf.get(&MODE) == SchedulingMode::Fair) {
        Some(path) => read_pools(&path).map_err(|cause| invalid(format!("Cannot use the pools in {path}: {cause}")))?,
        None => Vec::new(),
    };
    Ok((Scheduler::new(&conf, pools.clone()), pools))
}

pub(super) fn invalid(cause: impl ToString) -> SparkError {
    SparkError::new(ErrorKind::IllegalArgument, "INVALID_CONF_VALUE", cause.to_string())
}

fn read_pools(path: &str) -> Result<Vec<Pool>, String> {
    let bytes = read_bytes(path.strip_prefix("file:").unwrap_or(path).as_ref()).map_err(|error| error.cause)?;
    let xml = ferro_conf::text::decode(&bytes).map_err(|error| error.to_string())?;
    let (pools, warnings) = Pool::parse_all(&xml)?;
    warnings.iter().for_each(|warning| tracing::warn!("{path}: {warning}"));
    Ok(pools)
}
