//! The memory and CPU time of this process. In Spark's names, Ferro's process stands where the JVM does.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::time::{ClockId, clock_gettime};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::{Registry, Unit};

const MEMORY_SOURCE: &str = "ExecutorMetrics";
/// Finding descendants reads every process on the machine, so it is done as seldom as Spark does it.
const TREE_LIFETIME: Duration = Duration::from_secs(10);

/// The bytes of this process that are in memory.
pub fn resident_memory() -> u64 {
    Memory::own().resident
}

pub(crate) fn declare_cpu(registry: &Registry) {
    let metric = registry.source("JVMCPU").metric("jvmCpuTime", "CPU time that the process has used.");
    metric.unit(Unit::Nanoseconds).series("process cpu").monotonic().gauge_with(|| {
        let time = clock_gettime(ClockId::ProcessCPUTime);
        time.tv_sec as f64 * 1e9 + time.tv_nsec as f64
    });
}

pub(crate) fn declare_own_memory(registry: &Registry) {
    let bytes = |name, series, help| registry.source(MEMORY_SOURCE).metric(name, help).series(series).unit(Unit::Bytes);
    bytes("ProcessTreeJVMRSSMemory", "process resident memory", "Resident memory of the process.")
        .gauge_with(|| resident_memory() as f64);
    bytes("ProcessTreeJVMVMemory", "process virtual memory", "Virtual memory of the process.")
        .gauge_with(|| Memory::own().mapped as f64);
}

pub(crate) fn declare_descendants_memory(registry: &Registry) {
    let latest: Arc<Mutex<Option<Descendants>>> = Arc::default();
    let declare = |name, series, help, pick: fn(&Descendants) -> u64| {
        let latest = latest.clone();
        registry.source(MEMORY_SOURCE).metric(name, help).series(series).unit(Unit::Bytes).gauge_with(move || {
            let mut latest = latest.lock();
            latest.take_if(|tree| tree.measured.elapsed() >= TREE_LIFETIME);
            pick(latest.get_or_insert_with(Descendants::measure)) as f64
        });
    };
    declare("ProcessTreePythonRSSMemory", "python resident memory", "Resident memory of Python processes.", |tree| {
        tree.python.resident
    });
    declare("ProcessTreePythonVMemory", "python virtual memory", "Virtual memory of Python processes.", |tree| {
        tree.python.mapped
    });
    declare("ProcessTreeOtherRSSMemory", "other resident memory", "Resident memory of other subprocesses.", |tree| {
        tree.other.resident
    });
    declare("ProcessTreeOtherVMemory", "other virtual memory", "Virtual memory of other subprocesses.", |tree| {
        tree.other.mapped
    });
}

#[derive(Default)]
struct Memory {
    resident: u64,
    mapped: u64,
}

impl Memory {
    fn own() -> Self {
        let mut memory = Self::default();
        inspect(ProcessesToUpdate::Some(&[own_pid()])).processes().values().for_each(|process| memory.add(process));
        memory
    }

    fn add(&mut self, process: &sysinfo::Process) {
        self.resident += process.memory();
        self.mapped += process.virtual_memory();
    }
}

struct Descendants {
    measured: Instant,
    python: Memory,
    other: Memory,
}

impl Descendants {
    fn measure() -> Self {
        let system = inspect(ProcessesToUpdate::All);
        let mut children: HashMap<Option<Pid>, Vec<&sysinfo::Process>> = HashMap::new();
        for process in system.processes().values() {
            children.entry(process.parent()).or_default().push(process);
        }
        let mut tree = Self { measured: Instant::now(), python: Memory::default(), other: Memory::default() };
        let mut parents = vec![own_pid()];
        while let Some(parent) = parents.pop() {
            for child in children.remove(&Some(parent)).unwrap_or_default() {
                let is_python = child.name().to_string_lossy().to_lowercase().contains("python");
                if is_python { &mut tree.python } else { &mut tree.other }.add(child);
                parents.push(child.pid());
            }
        }
        tree
    }
}

fn own_pid() -> Pid {
    Pid::from_u32(std::process::id())
}

/// A new `System` each time, because one that is kept holds a file open for every process.
fn inspect(processes: ProcessesToUpdate<'_>) -> System {
    let mut system = System::new();
    system.refresh_processes_specifics(processes, true, ProcessRefreshKind::nothing().without_tasks().with_memory());
    system
}
