use std::io::read_to_string;
use std::net::{TcpListener, UdpSocket};
use std::time::Duration;

use ferro_metrics::Reading;

use crate::{assert_has_lines, conf, demo, driver};

/// The lines, without the first or the last field, which is the time.
fn timeless(text: &str, cut: impl Fn(&str) -> Option<&str>) -> String {
    text.lines().map(|line| format!("{}\n", cut(line).unwrap())).collect()
}

#[test]
fn csv_has_one_header_and_a_row_for_each_report() {
    let (folder, registry) = (tempfile::tempdir().unwrap(), demo());
    let directory = folder.path().join("new");
    let lines = format!(
        "*.sink.csv.class=@CsvSink\n*.sink.csv.unit=DAYS\n*.sink.csv.directory={}\nspark.metrics.namespace=../up",
        directory.display()
    );
    let system = driver(&lines, &registry);
    // The sink is the same, so it is not stopped.
    system.reconfigure(&conf(&format!("{lines}\nspark.app.name=new"))).unwrap();
    system.stop();
    system.stop();
    registry.source("demo").metric("bytesRead", "Read.").counter().inc();
    drop(driver(&lines, &registry));

    let file = |metric| std::fs::read_to_string(directory.join(format!("...up.driver.demo.{metric}.csv"))).unwrap();
    let rows = |metric| timeless(&file(metric), |line| Some(line.split_once(',')?.1));
    assert_eq!(rows("bytesRead"), "count\n7\n8\n");
    assert_eq!(rows("pool.a b.size"), "value\n-3\n-3\n");
    let header = "count,max,mean,min,stddev,p50,p75,p95,p98,p99,p999,mean_rate,m1_rate,m5_rate,m15_rate";
    assert!(rows("waitTime").starts_with(&format!("{header},rate_unit,duration_unit\n2,4,2.5,1,1.5,1,4,4,4,4,4,")));
}

#[test]
fn graphite_gets_the_selected_metrics_every_period() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let lines = format!(
        "*.sink.g.class=@GraphiteSink\n*.sink.g.host=127.0.0.1\n*.sink.g.port={}\n*.sink.g.period=1
        *.sink.g.prefix=spark\n*.sink.g.regex=demo\\.[bpw]",
        server.local_addr().unwrap().port()
    );
    let _system = driver(&lines, &demo());
    for stream in server.incoming().take(2) {
        let text = timeless(&read_to_string(stream.unwrap()).unwrap(), |line| Some(line.rsplit_once(' ')?.0));
        let text = text.replace("spark.app-1.driver.demo.", "");
        assert_has_lines(&text, &["bytesRead.count 7", "pool.a-b.size -3", "waitTime.count 2", "waitTime.mean 2.5"]);
        assert_eq!(text.lines().count(), 17);
    }
}

#[test]
fn statsd_gets_a_datagram_for_each_number() {
    let server = UdpSocket::bind("127.0.0.1:0").unwrap();
    server.set_read_timeout(Some(Duration::from_mins(1))).unwrap();
    let port = server.local_addr().unwrap().port();
    driver(&format!("*.sink.s.class=@StatsdSink\n*.sink.s.port={port}\n*.sink.s.regex=demo.[bpr]"), &demo()).stop();
    let receive = |_| {
        let mut bytes = [0; 200];
        let length = server.recv(&mut bytes).unwrap();
        String::from_utf8_lossy(&bytes[..length]).replace("app-1.driver.demo.", "")
    };
    let received: Vec<_> = (0..4).map(receive).collect();
    assert_eq!(received, ["bytesRead:7|c", "pool.a-b.size:-3|g", "rows.count:1|g", "rows.max:40|ms"]);
}

#[test]
fn a_sink_that_hangs_holds_up_neither_another_nor_the_end() {
    let folder = tempfile::tempdir().unwrap();
    let (stuck, free) = (folder.path().join("stuck"), folder.path().join("free"));
    std::fs::create_dir(&stuck).unwrap();
    // Opening a pipe that nobody reads never returns.
    let pipe = stuck.join("app-1.driver.demo.rows.csv");
    assert!(std::process::Command::new("mkfifo").arg(pipe).status().unwrap().success());
    let mut conf = conf(&format!(
        "*.sink.a.class=@CsvSink\n*.sink.a.directory={}\n*.sink.b.class=@CsvSink\n*.sink.b.directory={}",
        stuck.display(),
        free.display()
    ));
    conf.set("spark.ferro.metrics.stopTimeout", "10ms").unwrap();
    let system = driver("", &demo());
    system.reconfigure(&conf).unwrap();
    system.stop();
    while !free.join("app-1.driver.demo.waitTime.csv").exists() {
        std::thread::sleep(Duration::from_millis(10));
    }
    assert!(!stuck.join("app-1.driver.demo.waitTime.csv").exists());
}

#[test]
fn every_record_for_a_silent_broker_is_counted_as_dropped() {
    let broker = TcpListener::bind("127.0.0.1:0").unwrap();
    let lines = format!(
        "*.sink.k.class=@KafkaSink\n*.sink.k.kafka-brokers={}\n*.sink.k.unit=days
        *.sink.k.producer.queue.buffering.max.messages=5\n*.sink.k.producer.message.timeout.ms=100
        spark.metrics.executorMetricsSource.enabled=false",
        broker.local_addr().unwrap()
    );
    let registry = demo();
    driver(&lines, &registry).stop();
    let count = |name| registry.samples().into_iter().find(|sample| sample.name == name).unwrap().reading;
    assert_eq!(count("KafkaSink.k.sentRecords"), Reading::Counter(0));
    // A report is 28 numbers of the demo's, the CPU time and these two. The first one may also be the last.
    assert!(matches!(count("KafkaSink.k.droppedRecords"), Reading::Counter(31 | 62)));
}
