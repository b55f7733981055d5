//! Measures the scheduler alone, with 1,000 executors: launches a second, and the memory of a large shuffle.

mod bench;

use std::time::Instant;

use bench::Bench;
use ferro_scheduler::{Preference, ShuffleId};

const EXECUTORS: u32 = 1000;
const SHUFFLE_SIZE: u32 = 20_000;
const EVERY_POLICY: &[(&str, &str)] = &[
    ("spark.scheduler.mode", "FAIR"),
    ("spark.speculation", "true"),
    ("spark.excludeOnFailure.enabled", "true"),
    ("spark.dynamicAllocation.enabled", "true"),
];

fn main() -> std::io::Result<()> {
    let mut bench = Bench::new(&[], EXECUTORS);
    assert_eq!(bench.run_dense_shuffle(SHUFFLE_SIZE).len(), SHUFFLE_SIZE as usize);
    bench.run_stage(SHUFFLE_SIZE, Vec::new());
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or_default().trim();
    println!("a dense {SHUFFLE_SIZE} x {SHUFFLE_SIZE} shuffle, written and read: the process peaks at {peak}");

    for (name, settings, is_cached) in [("default", &[][..], false), ("every policy, cached input", EVERY_POLICY, true)]
    {
        for tasks in [100_000, 300_000, 1_000_000] {
            let best = (0..5).map(|_| launches_a_second(settings, tasks, is_cached)).fold(0.0, f64::max);
            println!("{name}, {tasks} tasks: {best:.0} launches a second, {:.2} µs each", 1e6 / best);
        }
    }
    Ok(())
}

fn launches_a_second(settings: &[(&str, &str)], tasks: u32, is_cached: bool) -> f64 {
    let (mut bench, mut preferences) = (Bench::new(settings, EXECUTORS), Vec::new());
    if is_cached {
        bench.run_dense_shuffle(EXECUTORS);
        preferences.extend((0..tasks).map(|task| Preference::Cached { shuffle: ShuffleId(0), map: task % EXECUTORS }));
    }
    let started = Instant::now();
    f64::from(bench.run_stage(tasks, preferences)) / started.elapsed().as_secs_f64()
}
