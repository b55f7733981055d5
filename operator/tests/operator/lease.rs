//! Who may lead.

use std::time::{Duration, Instant};

use ferro_operator::runtime::lease::{Candidate, DURATION};
use k8s_openapi::api::coordination::v1::LeaseSpec;
use k8s_openapi::jiff::Timestamp;

#[test]
fn a_standby_takes_a_lease_only_when_it_is_released_or_has_stood_still() {
    let (mut leader, mut standby, start) = (Candidate::new("a"), Candidate::new("b"), Instant::now());
    // The leader's clock is decades behind, which must not matter.
    let claim = |candidate: &mut Candidate, lease: &LeaseSpec, seconds: u64| {
        let passed = Duration::from_secs(seconds);
        candidate.claim(lease.clone(), start + passed, Timestamp::UNIX_EPOCH + passed)
    };
    let mut lease = LeaseSpec::default();
    for second in 0..100 {
        lease = claim(&mut leader, &lease, second).unwrap();
        assert_eq!(claim(&mut standby, &lease, second), None);
    }
    assert_eq!(claim(&mut standby, &lease, 98 + DURATION.as_secs()), None);
    lease = claim(&mut standby, &lease, 99 + DURATION.as_secs()).unwrap();
    assert_eq!((lease.holder_identity.as_deref(), lease.lease_transitions), (Some("b"), Some(1)));

    assert_eq!(claim(&mut leader, &lease, 200), None);
    assert!(claim(&mut leader, &LeaseSpec { holder_identity: None, ..lease }, 200).is_some());
}
