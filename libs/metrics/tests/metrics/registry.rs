use ferro_metrics::{Histogram, Reading, Registry};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

fn readings(registry: &Registry) -> Vec<(String, Reading)> {
    registry.samples().into_iter().map(|sample| (sample.name, sample.reading)).collect()
}

#[test]
fn declaring_a_name_again_gives_the_same_handle_or_replaces_the_closure() {
    let registry = Registry::default();
    for round in 1..=2 {
        registry.source("s").metric("count", "Counts.").counter().add(round);
        registry.source("s").metric("level", "A level.").gauge_with(move || round as f64);
    }
    assert_eq!(readings(&registry), [("s.count".into(), Reading::Counter(3)), ("s.level".into(), Reading::Gauge(2.0))]);
}

#[test]
fn label_values_take_their_places_in_the_name_and_can_be_removed() {
    let registry = Registry::default();
    let family = registry.source("s").metric("{a}.to.{b}.size", "Sizes.").gauges();
    family.with(&["{b}", "y"]).set(1);
    family.with(&["gone", "z"]).set(2);
    family.remove(&["gone", "z"]);
    assert_eq!(readings(&registry), [("s.{b}.to.y.size".into(), Reading::Gauge(1.0))]);
}

#[test]
fn a_family_stops_growing_but_its_members_go_on() {
    let registry = Registry::default();
    let family = registry.source("s").metric("{n}", "Counts.").counters();
    (0..1500).chain([0]).for_each(|n| family.with(&[&n.to_string()]).inc());
    let readings = readings(&registry);
    assert_eq!((readings.len(), &readings[0].1), (1000, &Reading::Counter(2)));
}

#[test]
fn no_record_is_lost_between_threads() {
    let histogram = Histogram::default();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (1..=10_000).for_each(|value| histogram.record(value)));
        }
    });
    let summary = histogram.summary();
    assert_eq!((summary.count, summary.sum, summary.min, summary.max), (40_000, 200_020_000, 1, 10_000));
    assert!((summary.standard_deviation() / 2886.75 - 1.0).abs() < 0.02, "{}", summary.standard_deviation());
}

#[test]
fn an_empty_histogram_is_all_zeros() {
    let summary = Histogram::default().summary();
    assert_eq!((summary.count, summary.min, summary.max, summary.quantile(0.5)), (0, 0, 0, 0));
    assert_eq!((summary.mean(), summary.standard_deviation()), (0.0, 0.0));
}

#[test]
fn quantiles_are_within_a_tenth_and_buckets_are_exact() {
    for seed in 0..200 {
        let mut random = StdRng::seed_from_u64(seed);
        let value = |random: &mut StdRng| match random.random_range(0..10) {
            0 => u64::MAX,
            1..4 => 10_u64.pow(random.random_range(0..20)) + random.random_range(0..3) - 1,
            _ => random.random::<u64>() >> random.random_range(0..64),
        };
        let mut values: Vec<u64> = (0..random.random_range(1..60)).map(|_| value(&mut random)).collect();
        let histogram = Histogram::default();
        values.iter().for_each(|&value| histogram.record(value));
        values.sort_unstable();
        let summary = histogram.summary();
        for share in [0.01, 0.5, 0.75, 0.99, 1.0] {
            let (exact, found) = (values[(share * values.len() as f64).ceil() as usize - 1], summary.quantile(share));
            assert!(found >= exact && found - exact <= exact / 10, "seed {seed}: {found} for {exact}");
        }
        for limit in (0..18).flat_map(|exponent| [1, 3, 25].map(|digits| digits * 10_u64.pow(exponent))) {
            assert_eq!(summary.at_most(limit), values.partition_point(|&value| value <= limit) as u64, "seed {seed}");
        }
    }
}
