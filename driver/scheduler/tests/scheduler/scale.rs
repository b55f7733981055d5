//! Sizes at which recursion would overflow the stack, and quadratic work would not end.

#[path = "../../examples/scale/bench.rs"]
mod bench;

use bench::Bench;
use ferro_scheduler::{ExecutorId, Size};

use crate::cluster::{Cluster, shuffle};

#[test]
fn scenario_02_a_deep_lineage_of_diamonds_is_listed_run_recovered_and_dropped() {
    const DEPTH: u64 = 5_000;
    let run = || {
        let mut tip = shuffle(0, 1, &[]);
        for level in 0..DEPTH {
            let sides = [1, 2].map(|side| shuffle(3 * level + side, 1, &[&tip]));
            tip = shuffle(3 * level + 3, 1, &[&sides[0], &sides[1]]);
        }
        let mut cluster = Cluster::new(&[]);
        for executor in 0..2 {
            cluster.add(executor, 1);
            cluster.submit(executor.into(), 1, &[&tip]);
            assert_eq!(cluster.finish_all().len() as u64, 3 * DEPTH + 2);
            cluster.lose(ExecutorId(executor), false);
        }
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(run).unwrap().join().unwrap();
}

#[test]
fn a_thousand_executors_get_through_a_huge_stage() {
    let mut bench = Bench::new(&[], 1000);
    assert_eq!(bench.run_stage(100_000, Vec::new()), 100_000);
    assert!(bench.scheduler.is_empty());
}

#[test]
fn a_dense_shuffle_adds_up_its_sizes() {
    let sizes = Bench::new(&[], 10).run_dense_shuffle(1001);
    assert_eq!(sizes, vec![Size { bytes: 1001 * 100, rows: 1001 }; 1001]);
}
