use serde_json::json;

use crate::rig::{CAPACITY, Rig, columns, job, stage};

#[test]
fn a_full_queue_drops_and_counts_tasks_but_the_job_still_ends() {
    let rig = Rig::new(&[("spark.scheduler.listenerbus.eventqueue.appStatus.capacity", "1")]);
    rig.start_job(job(0, &[&stage(0, 50_001, &[])], &[]));
    rig.submit(0, 0, 50_001);
    rig.api("/jobs");
    rig.status.post(ferro_status::Event::TaskStarted(rig.task(0, 0, 50_000)));
    (0..50_000).for_each(|index| rig.end(rig.task(0, 0, index), 1, None));
    rig.complete(0, 0, None);
    rig.end_job(0, None);

    let dropped = rig.metric(&["dropped", "appStatus"]);
    assert!(dropped > 0);
    assert_eq!(rig.metric(&["events_posted"]), 50_006);
    assert_eq!(rig.metric(&["dropped", "eventLog"]), 0);
    assert_eq!(rig.metric(&["queue_size", "appStatus"]), 0);
    assert_eq!(rig.json("/ui/data/jobs")["app"]["droppedEvents"], dropped);
    assert_eq!(columns(&rig.api("/jobs"), &["status", "numCompletedTasks"]), json!([["SUCCEEDED", 50_000 - dropped]]));
    assert_eq!(columns(&rig.api("/stages"), &["status", "numActiveTasks"]), json!([["COMPLETE", 0]]));
}

#[test]
fn stopping_delivers_what_every_thread_posted_and_nothing_later() {
    let rig = Rig::new(&[]);
    std::thread::scope(|scope| {
        for id in 0..4 {
            let rig = &rig;
            scope.spawn(move || rig.run_job(job(id, &[&stage(id, 1000, &[])], &[])));
        }
    });
    rig.status.stop();
    rig.run_job(job(9, &[&stage(9, 1, &[])], &[]));
    rig.status.stop();
    assert_eq!(rig.metric(&["app_status", "completed_tasks"]), 4000);
    assert_eq!(rig.metric(&["app_status", "succeeded_jobs"]), 4);
    assert_eq!(rig.metric(&["processing_time", "_count", "appStatus"]), 1 + 4 * 2004);
}

#[test]
fn a_capacity_must_be_positive() {
    assert!(ferro_conf::Conf::from_pairs([(CAPACITY, "0")]).unwrap_err().to_string().contains(CAPACITY));
}

#[test]
fn the_app_status_source_can_be_turned_off() {
    let text = Rig::new(&[("spark.metrics.appStatusSource.enabled", "false")]).get("/metrics").1;
    assert!(text.contains("events_posted") && !text.contains("app_status"), "{text}");
}
