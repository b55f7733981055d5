//! The executors: how to reach each, what it has been sent, and how many are wanted.

use std::collections::{BTreeMap, HashMap, HashSet};

use bytes::Bytes;

use ferro_conf::Conf;
use ferro_conf::settings::application::{EXECUTOR_CORES, EXECUTOR_INSTANCES};
use ferro_protocol::to_executor::Message;
use ferro_protocol::{Demand, Register, SharedFile, Stop, ToExecutor, WarmPython, Welcome};
use ferro_scheduler::{ExecutorId, Placement, ShuffleId};
use itertools::Itertools;
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::watch;

pub(super) struct Roster {
    welcome: Welcome,
    pub cores: u32,
    live: HashMap<ExecutorId, Member>,
    /// An id is good for one registration, so reports under it always come from the same process.
    used: HashSet<ExecutorId>,
    /// As the resource manager last told.
    placements: HashMap<ExecutorId, Placement>,
    pub demand: watch::Sender<Demand>,
    /// The files that every executor has, by name.
    shared: BTreeMap<String, Bytes>,
    warm_python: bool,
    stopping: bool,
}

struct Member {
    outgoing: UnboundedSender<ToExecutor>,
    address: String,
    /// As the executor itself says.
    node: String,
    stages: HashSet<u64>,
    shuffles: HashSet<ShuffleId>,
}

impl Roster {
    pub fn new(conf: &Conf) -> Self {
        Self {
            welcome: Welcome { settings: conf.iter().map(|(key, value)| (key.into(), value.into())).collect() },
            cores: conf.get(&EXECUTOR_CORES).get(),
            live: HashMap::new(),
            used: HashSet::new(),
            placements: HashMap::new(),
            demand: watch::Sender::new(Demand { executors: conf.get(&EXECUTOR_INSTANCES), remove: Vec::new() }),
            shared: BTreeMap::new(),
            warm_python: false,
            stopping: false,
        }
    }

    pub fn slots(&self) -> usize {
        self.live.len().max(self.demand.borrow().executors as usize) * self.cores as usize
    }

    /// Says whether the executor is taken on.
    pub fn admit(&mut self, register: Register, outgoing: UnboundedSender<ToExecutor>) -> bool {
        let executor = ExecutorId(register.executor);
        let member = Member {
            outgoing,
            address: register.address,
            node: register.node,
            stages: HashSet::new(),
            shuffles: HashSet::new(),
        };
        if self.stopping {
            member.send(Message::Stop(Stop {}));
            return false;
        }
        if !self.used.insert(executor) {
            tracing::warn!("a second executor with the id {executor} was turned away");
            return false;
        }
        tracing::info!("executor {executor} has registered");
        member.send(Message::Welcome(self.welcome.clone()));
        for (name, contents) in &self.shared {
            member.send(Message::Share(SharedFile { name: name.clone(), contents: contents.clone() }));
        }
        if self.warm_python {
            member.send(Message::WarmPython(WarmPython {}));
        }
        self.live.insert(executor, member);
        true
    }

    pub fn executors(&self) -> Vec<ExecutorId> {
        self.live.keys().copied().sorted().collect()
    }

    pub fn placement(&self, executor: ExecutorId) -> Placement {
        let node = self.live.get(&executor).map(|member| member.node.clone()).unwrap_or_default();
        self.placements.get(&executor).cloned().unwrap_or(Placement { node, ..Placement::default() })
    }

    /// Returns the executors whose place is news.
    pub fn place(&mut self, placements: Vec<ferro_protocol::Placement>) -> Vec<ExecutorId> {
        let (before, mut placed) = (std::mem::take(&mut self.placements), Vec::new());
        for ferro_protocol::Placement { executor, node, rack, zone } in placements {
            let (executor, placement) = (ExecutorId(executor), Placement { node, rack, zone });
            if before.get(&executor) != Some(&placement) {
                let Placement { node, rack, zone } = &placement;
                tracing::info!("executor {executor} is on node={node} rack={rack} zone={zone}");
                placed.push(executor);
            }
            self.placements.insert(executor, placement);
        }
        placed
    }

    /// Closes the executor's stream. Says whether this is news.
    pub fn remove(&mut self, executor: ExecutorId, reason: &str) -> bool {
        let was_live = self.live.remove(&executor).is_some();
        if was_live && !self.stopping {
            tracing::warn!("lost executor {executor}: {reason}");
        }
        was_live
    }

    /// For an executor that may still be running: the resource manager ends it and starts another.
    pub fn give_up_on(&mut self, executor: ExecutorId, reason: &str) {
        self.remove(executor, reason);
        self.demand.send_modify(|demand| demand.remove.push(executor.0));
    }

    pub fn stop(&mut self) {
        self.stopping = true;
        self.demand.send_modify(|demand| demand.executors = 0);
        self.send_where(|_| true, &Message::Stop(Stop {}));
    }

    pub fn share(&mut self, name: String, contents: Bytes) {
        self.shared.insert(name.clone(), contents.clone());
        self.send_where(|_| true, &Message::Share(SharedFile { name, contents }));
    }

    pub fn unshare(&mut self, name: &str) {
        // Only the names of what was shared have been checked.
        if !name.is_empty() && self.shared.extract_if(.., |shared, _| is_within(shared, name)).count() > 0 {
            self.send_where(|_| true, &Message::Unshare(name.to_owned()));
        }
    }

    pub fn warm_python(&mut self) {
        self.warm_python = true;
        self.send_where(|_| true, &Message::WarmPython(WarmPython {}));
    }

    pub fn address(&self, executor: ExecutorId) -> Option<&str> {
        self.live.get(&executor).map(|member| member.address.as_str())
    }

    pub fn send(&self, executor: ExecutorId, message: Message) {
        if let Some(member) = self.live.get(&executor) {
            member.send(message);
        }
    }

    /// Notes that the executor runs this stage attempt, which writes `shuffle`. Says whether it is the first time.
    pub fn introduce(&mut self, executor: ExecutorId, stage: u64, shuffle: Option<ShuffleId>) -> bool {
        self.live.get_mut(&executor).is_some_and(|member| {
            member.shuffles.extend(shuffle);
            member.stages.insert(stage)
        })
    }

    pub fn forget_stage(&mut self, stage: u64) {
        self.send_where(|member| member.stages.remove(&stage), &Message::ForgetStage(stage));
    }

    pub fn forget_shuffle(&mut self, shuffle: ShuffleId) {
        self.send_where(|member| member.shuffles.remove(&shuffle), &Message::ForgetShuffle(shuffle.0));
    }

    fn send_where(&mut self, concerns: impl Fn(&mut Member) -> bool, message: &Message) {
        for member in self.live.values_mut() {
            if concerns(member) {
                member.send(message.clone());
            }
        }
    }
}

fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl Member {
    /// If the executor has gone, the end of its own stream says so.
    fn send(&self, message: Message) {
        let _ = self.outgoing.send(ToExecutor { message: Some(message) });
    }
}
