//! The order in which stages are offered free slots: by pool, then within the pool. FIFO is the case of one pool.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Unbounded};
use std::sync::Arc;

use ferro_conf::{Pool, SchedulingMode};

use crate::{JobId, PoolGauge, StageId};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PoolId(usize);

/// A pool's place. The ratios are the bits of floats that are not negative, which sort as the floats do.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Standing {
    /// At most 1, so that all pools that have their minimum tie here.
    of_min_share: u64,
    per_weight: u64,
    name: Arc<str>,
    pool: PoolId,
}

/// A stage's place in its pool.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// Left at 0 in a FIFO pool.
    running: u32,
    job: JobId,
    stage: StageId,
}

/// A place in the whole order.
pub(crate) struct Turn(Standing, Rank);

impl Turn {
    pub fn stage(&self) -> StageId {
        self.1.stage
    }

    pub fn pool(&self) -> PoolId {
        self.0.pool
    }
}

struct PoolState {
    settings: Pool,
    running: u32,
    standing: Standing,
    stages: BTreeSet<Rank>,
}

/// The stages that have tasks to launch.
pub(crate) struct Queue {
    mode: SchedulingMode,
    pools: Vec<PoolState>,
    by_name: BTreeMap<String, PoolId>,
    /// The pools that have such a stage.
    order: BTreeSet<Standing>,
    ranks: BTreeMap<StageId, (PoolId, Rank)>,
}

impl Queue {
    pub fn new(mode: SchedulingMode, pools: Vec<Pool>) -> Self {
        let (by_name, order, ranks) = Default::default();
        let mut queue = Self { mode, pools: Vec::new(), by_name, order, ranks };
        if mode == SchedulingMode::Fifo || pools.is_empty() {
            queue.add_pool(Pool { mode, ..Pool::named(Pool::DEFAULT_NAME) });
        } else {
            pools.into_iter().for_each(|pool| _ = queue.add_pool(pool));
        }
        queue
    }

    /// The pool for a job that names this one, and whether it had to be created.
    pub fn pool(&mut self, name: Option<&str>) -> (PoolId, bool) {
        let name = name.filter(|_| self.mode == SchedulingMode::Fair).unwrap_or(Pool::DEFAULT_NAME);
        match self.by_name.get(name) {
            Some(pool) => (*pool, false),
            None => (self.add_pool(Pool::named(name)), true),
        }
    }

    pub fn name(&self, pool: PoolId) -> String {
        self.pools[pool.0].settings.name.clone()
    }

    pub fn gauges(&self) -> Vec<PoolGauge> {
        self.pools
            .iter()
            .map(|state| PoolGauge { pool: state.settings.clone(), running_tasks: state.running })
            .collect()
    }

    pub fn has_backlog(&self) -> bool {
        !self.order.is_empty()
    }

    fn add_pool(&mut self, settings: Pool) -> PoolId {
        let pool = PoolId(self.pools.len());
        let standing = Standing { of_min_share: 0, per_weight: 0, name: settings.name.as_str().into(), pool };
        self.by_name.insert(settings.name.clone(), pool);
        self.pools.push(PoolState { settings, running: 0, standing, stages: BTreeSet::new() });
        self.count_running(pool, 0);
        pool
    }

    /// The pool runs `change` more tasks than before.
    pub fn count_running(&mut self, pool: PoolId, change: i32) {
        let PoolState { settings, running, standing, .. } = &mut self.pools[pool.0];
        *running = running.saturating_add_signed(change);
        if self.mode == SchedulingMode::Fifo {
            return;
        }
        let was_queued = self.order.remove(standing);
        let tasks = f64::from(*running);
        let of_min_share = if *running < settings.min_share { tasks / f64::from(settings.min_share) } else { 1.0 };
        standing.of_min_share = of_min_share.to_bits();
        standing.per_weight = (tasks / f64::from(settings.weight.get())).to_bits();
        self.order.extend(was_queued.then(|| standing.clone()));
    }

    /// Adds the stage, or moves it. `job` is the oldest that needs it.
    pub fn place(&mut self, stage: StageId, pool: PoolId, job: JobId, running: u32) {
        let is_fair = self.pools[pool.0].settings.mode == SchedulingMode::Fair;
        let rank = Rank { running: if is_fair { running } else { 0 }, job, stage };
        if self.ranks.get(&stage) != Some(&(pool, rank)) {
            self.remove(stage);
            self.ranks.insert(stage, (pool, rank));
            let state = &mut self.pools[pool.0];
            state.stages.insert(rank);
            self.order.insert(state.standing.clone());
        }
    }

    pub fn remove(&mut self, stage: StageId) {
        let Some((pool, rank)) = self.ranks.remove(&stage) else { return };
        let state = &mut self.pools[pool.0];
        state.stages.remove(&rank);
        if state.stages.is_empty() {
            self.order.remove(&state.standing);
        }
    }

    /// The first stage behind the one that `declined` the free slots, or the very first. A launch only ever moves a
    /// stage or a pool back, so none is passed over.
    pub fn next(&self, declined: Option<&Turn>) -> Option<Turn> {
        let mut pools =
            declined.map_or_else(|| self.order.range::<Standing, _>(..), |turn| self.order.range(&turn.0..));
        pools.find_map(|standing| {
            let start = declined.filter(|turn| turn.0 == *standing).map_or(Unbounded, |turn| Excluded(turn.1));
            let rank = self.pools[standing.pool.0].stages.range((start, Unbounded)).next()?;
            Some(Turn(standing.clone(), *rank))
        })
    }

    pub fn is_empty(&self) -> bool {
        self.order.is_empty() && self.pools.iter().all(|pool| pool.running == 0)
    }
}
