//! The executors: how to reach each, and what it has been sent.

use std::collections::{BTreeMap, HashMap, HashSet};

use bytes::Bytes;

use ferro_conf::Conf;
use ferro_conf::settings::application::{EXECUTOR_CORES, memory_budget};
use ferro_conf::settings::scheduling::TASK_CPUS;
use ferro_protocol::to_executor::Message;
use ferro_protocol::{Register, SharedFile, Stop, ToExecutor, WarmPython, Welcome};
use ferro_scheduler::{ExecutorId, Placement, ShuffleId};
use ferro_status::{ExecutorGauges, ExecutorInfo};
use itertools::Itertools;
use tokio::sync::mpsc::UnboundedSender;

pub(super) struct Roster {
    welcome: Welcome,
    pub cores: u32,
    slots_each: usize,
    memory_each: u64,
    live: HashMap<ExecutorId, Member>,
    /// An id is good for one registration, so reports under it always come from the same process.
    used: HashSet<ExecutorId>,
    /// As the resource manager last told.
    placements: HashMap<ExecutorId, Placement>,

    /// The files that every executor has, by name.
    shared: BTreeMap<String, Bytes>,
    warm_python: bool,
    pub stopping: bool,
}

struct Member {
    outgoing: UnboundedSender<ToExecutor>,
    address: String,
    /// As the executor itself says.
    node: String,
    /// The revision that it has of each stage attempt.
    stages: HashMap<u64, u32>,
    usage: ExecutorGauges,
    shuffles: HashSet<ShuffleId>,
}

impl Roster {
    pub fn new(conf: &Conf) -> Self {
        Self {
            welcome: Welcome { settings: conf.iter().map(|(key, value)| (key.into(), value.into())).collect() },
            cores: conf.get(&EXECUTOR_CORES).get(),
            slots_each: (conf.get(&EXECUTOR_CORES).get() / conf.get(&TASK_CPUS).get()) as usize,
            memory_each: memory_budget(conf),
            live: HashMap::new(),
            used: HashSet::new(),
            placements: HashMap::new(),

            shared: BTreeMap::new(),
            warm_python: false,
            stopping: false,
        }
    }

    /// Once there are at least this many executors.
    pub fn slots(&self, executors: u32) -> usize {
        self.live.len().max(executors as usize) * self.slots_each
    }

    pub fn live_slots(&self) -> usize {
        self.slots(0)
    }

    pub fn memory_budget(&self) -> u64 {
        self.memory_each.saturating_mul(self.live.len() as u64)
    }

    /// Over all executors.
    pub fn usage(&self, part: fn(&ExecutorGauges) -> u64) -> u64 {
        self.live.values().map(|member| part(&member.usage)).fold(0, u64::saturating_add)
    }

    pub fn measure(&mut self, executor: ExecutorId, usage: ExecutorGauges) {
        self.live.entry(executor).and_modify(|member| member.usage = usage);
    }

    /// Unless the executor is turned away.
    pub fn admit(&mut self, register: Register, outgoing: UnboundedSender<ToExecutor>) -> Option<ExecutorInfo> {
        let executor = ExecutorId(register.executor);
        let member = Member {
            outgoing,
            address: if register.address.is_empty() { format!("{}:0", register.node) } else { register.address },
            node: register.node,
            stages: HashMap::new(),
            usage: ExecutorGauges::default(),
            shuffles: HashSet::new(),
        };
        if self.stopping {
            member.send(Message::Stop(Stop {}));
            return None;
        }
        if !self.used.insert(executor) {
            tracing::warn!("a second executor with the id {executor} was turned away");
            return None;
        }
        tracing::info!("executor {executor} has registered");
        member.send(Message::Welcome(self.welcome.clone()));
        for (name, contents) in &self.shared {
            member.send(Message::Share(SharedFile { name: name.clone(), contents: contents.clone() }));
        }
        if self.warm_python {
            member.send(Message::WarmPython(WarmPython {}));
        }
        let address = member.address.clone();
        self.live.insert(executor, member);
        Some(ExecutorInfo {
            id: executor,
            address,
            cores: self.cores,
            memory: self.memory_each,
            placement: self.placement(executor),
        })
    }

    /// For every executor, present and future.
    pub fn reconfigure<'a>(&mut self, settings: impl Iterator<Item = (&'a str, &'a str)>) {
        self.welcome.settings.extend(settings.map(|(key, value)| (key.into(), value.into())));
        self.send_where(|_| true, &Message::Reconfigure(self.welcome.clone()));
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
    pub fn remove(&mut self, executor: ExecutorId) -> bool {
        self.live.remove(&executor).is_some()
    }

    pub fn stop(&mut self) {
        self.stopping = true;

        self.send_where(|_| true, &Message::Stop(Stop {}));
    }

    pub fn share(&mut self, name: String, contents: Bytes) -> ferro_functions::Result<()> {
        super::shared::check_name(&name, &self.shared)?;
        self.shared.insert(name.clone(), contents.clone());
        self.send_where(|_| true, &Message::Share(SharedFile { name, contents }));
        Ok(())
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

    /// The way to an executor, for a message that is not ready yet.
    pub fn mailbox(&self, executor: ExecutorId) -> Option<UnboundedSender<ToExecutor>> {
        self.live.get(&executor).map(|member| member.outgoing.clone())
    }

    /// Notes that the executor runs this revision of a stage attempt. Says whether it is the first time.
    pub fn introduce(&mut self, executor: ExecutorId, stage: u64, revision: u32) -> bool {
        self.live.get_mut(&executor).is_some_and(|member| member.stages.insert(stage, revision) != Some(revision))
    }

    pub fn note_holder(&mut self, executor: ExecutorId, shuffle: ShuffleId) {
        self.live.entry(executor).and_modify(|member| member.shuffles.extend([shuffle]));
    }

    pub fn forget_stage(&mut self, stage: u64) {
        self.send_where(|member| member.stages.remove(&stage).is_some(), &Message::ForgetStage(stage));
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
