use ferro_metrics::Registry;
use ferro_status::{Event, JobInfo, Status, TaskFailure};

use crate::event_log::events;
use crate::rig::{Rig, conf, error, job, stage};

const SETTINGS: &[(&str, &str)] = &[
    ("spark.hadoop.fs.s3a.secret.key", "hunter2"),
    ("spark.hadoop.fs.s3a.access.key", "hunter2"),
    ("spark.hadoop.fs.azure.account.key.x", "hunter2"),
    ("spark.executorEnv.OPENAI_API_KEY", "hunter2"),
    ("spark.driver.extraJavaOptions", "-Dmy.PassWord=hunter2"),
    ("kafka.sasl.jaas.config", "Module required pw=\"hunter2\";"),
    ("spark.metrics.conf.*.sink.kafka.producer.ssl.key.pem", "hunter2"),
    ("spark.ferro.metrics.properties", "hunter2"),
    ("my.database", "postgres://ann:hunter2@db.example/x"),
    ("my.blob", "https://blob.example/x?sv=1&sig=hunter2"),
    ("my.pin", "hunter2"),
    ("spark.redaction.regex", "(?i)pin$"),
    ("spark.redaction.string.regex", "card-[a-z0-9]+"),
];

const TEXT: &str = "OPTIONS (password 'hunter2', 'fs.s3a.access.key' 'hunter2', fs.s3a.encryption.key='hunter2', \
    'secret.key' = \"a hunter2\", \
    url 'jdbc:x://ann:p@hunter2@db?pwd=hunter2&a=1') card-hunter2\nSET my.token = hunter2";

#[test]
fn no_secret_reaches_a_page_the_api_or_the_event_log() {
    let folder = tempfile::tempdir().unwrap();
    let log = [("spark.eventLog.enabled", "true"), ("spark.eventLog.dir", folder.path().to_str().unwrap())];
    let rig = Rig::new(&[SETTINGS, &log].concat());
    rig.run_query(TEXT);
    rig.start_job(JobInfo { description: Some(TEXT.to_owned()), ..job(2, &[&stage(2, 1, &[])], &[]) });
    rig.submit(2, 0, 1);
    rig.run(rig.task(2, 0, 0), 1, error(TEXT));
    rig.run(rig.task(2, 0, 0), 1, Some(TaskFailure::Killed { reason: TEXT.to_owned() }));
    rig.complete(2, 0, Some(TEXT));
    rig.end_job(2, Some(TEXT));
    rig.status.stop();

    let pages =
        ["settings", "jobs", "jobs/2", "stages/2", "sql", "sql/7"].map(|path| rig.json(&format!("/ui/data/{path}")));
    let api = ["/environment", "/jobs", "/stages/2", "/stages/2/0/taskList", "/sql"].map(|path| rig.api(path));
    for text in pages.into_iter().chain(api).chain([events(folder.path()).into()]).map(|value| value.to_string()) {
        assert!(!text.contains("hunter2") && text.contains("*********(redacted)"), "{text}");
    }
    assert!(rig.api("/environment").to_string().contains("postgres://ann:*********(redacted)@db.example/x"));
}

#[test]
fn ordinary_text_is_left_alone() {
    let rig = Rig::new(&[]);
    let text = "SELECT token, sign(a) FROM 'https://data.example:80/a@b' WHERE tokens = 5 -- unexpected token 'FROM'";
    rig.status.post(Event::QueryStarted { query: 0, text: text.to_owned(), plan: String::new() });
    assert_eq!(rig.api("/sql/0")["description"], text);
}

#[test]
fn a_pattern_that_cannot_be_used_is_refused() {
    let bad = conf(&[("spark.redaction.regex", "(?<!a)b")]);
    let error = Status::start(&bad, &Registry::default()).err().unwrap().to_string();
    assert!(error.contains("spark.redaction.regex") && error.contains("look-behind"), "{error}");
    assert!(Rig::new(&[]).status.configure(&bad).is_err());
}
