use ferro_conf::Conf;
use ferro_metrics::{MetricsSystem, Process, Registry, load_properties};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::{SINKS, conf, demo, get};

const KAFKA: &str = "*.sink.k.class=@KafkaSink\n*.sink.k.kafka-brokers=127.0.0.1:1";

fn with_file(text: &[u8], lines: &str) -> Result<Conf, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let mut conf = conf(&format!("{lines}\nspark.metrics.conf={}", file.path().display()));
    load_properties(&mut conf).map(|()| conf).map_err(|error| error.to_string())
}

#[test]
fn a_mistake_is_named() {
    let kafka = |line| format!("{KAFKA}\n{line}");
    for (lines, expected) in [
        ("*.sink.c.class=@ConsolSink", "no sink \"org.apache.spark.metrics.sink.ConsolSink\""),
        (
            "executor.sink.c.class=ConsoleSink",
            "\"executor.sink.c.class\" is invalid: Ferro has no sink \"ConsoleSink\"",
        ),
        ("*.sink.c.class=@GangliaSink", "GangliaSink"),
        ("*.sink.c.clas=@ConsoleSink\n*.sink.c.a=1", "\"*.sink.c.clas\" is invalid: the sink has no class"),
        ("executor.sink.c.class=@ConsoleSink\ndriver.sink.c.clas=@ConsoleSink", "\"driver.sink.c.clas\""),
        ("*.sink.c.class=@ConsoleSink\n*.sink.c.perod=5", "\"*.sink.c.perod\" is invalid: the sink has no such option"),
        ("*.sink.c.class=@ConsoleSink\n*.sink.c.period=1.5", "'1.5' should be a whole number"),
        ("*.sink.c.class=@ConsoleSink\n*.sink.c.unit=second", "'second' should be a unit of time"),
        ("*.sink.c.class=@CsvSink\n*.sink.c.unit=MILLISECONDS", "10ms is under this sink's minimum of 1s"),
        ("*.sink.g.class=@GraphiteSink\n*.sink.g.port=1", "\"*.sink.g.host\" is invalid: the sink needs it"),
        ("*.sink.g.class=@GraphiteSink\n*.sink.g.protocol=http", "'http' should be tcp or udp"),
        ("*.sink.s.class=@StatsdSink\n*.sink.s.regex=(", "'(' should be a regex"),
        ("*.sink.servlet.path=/jobs", "'/jobs' should be a plain path"),
        ("*.sink.servlet.path=/metrics/{x}", "should be a plain path"),
        ("*.sink.servlet.sample=true", "keep no samples"),
        ("*.sink.p.class=@PrometheusServlet\n*.sink.p.path=/metrics/json/", "another servlet is at /metrics/json"),
        ("drivr.sink.c.class=@ConsoleSink", "the instance \"drivr\""),
        ("*.snik.c.class=@ConsoleSink", "\"*.snik.c.class\""),
        ("*.source.mine.class=com.example.Mine", "cannot load the source \"com.example.Mine\""),
        ("*.sink.k.class=@MyKafkaSink", "\"*.sink.k.kafka-brokers\" is invalid: the sink needs it"),
        ("*.sink.k.class=@KafkaSink\n*.sink.k.kafka-broker=a:1", "\"*.sink.k.kafka-broker\" is invalid"),
        (&kafka("*.sink.k.topic=a b"), "'a b' should be a topic's name"),
        (&kafka("*.sink.k.topic=a\n*.sink.k.metrics=b"), "it is 'a', but the option metrics says 'b'"),
        (&kafka("*.sink.k.period=0"), "under this sink's minimum"),
        (&kafka("*.sink.k.producer.linger.mss=1"), "No such configuration property: \"linger.mss\""),
        ("spark.metrics.conf=/no/such/file", "Cannot read /no/such/file: No such file"),
        ("spark.metrics.conf=/dev/zero", "larger than 1 MiB"),
    ] {
        let error = load_properties(&mut conf(lines)).expect_err(lines).to_string();
        assert!(error.contains(expected), "{lines}\ngave: {error}");
    }
}

#[test]
fn no_error_quotes_a_producer_option() {
    for option in ["sasl.pasword", "sasl.jaas.config", "security.protocol", "acks", "ssl.truststore.password"] {
        let error = with_file(b"", &format!("{KAFKA}\n*.sink.k.producer.{option}=hunter2")).unwrap_err();
        assert!(error.contains(option) && !error.contains("hunter2"), "{error}");
    }
    let broken_over_lines = b"*.sink.k.producer.ssl.key.pem=-----BEGIN\nhunter2==\n-----END PRIVATE KEY-----";
    let error = with_file(broken_over_lines, KAFKA).unwrap_err();
    assert!(error.contains("line 2 is not key=value") && !error.contains("hunter2"), "{error}");
}

#[test]
fn what_only_a_jvm_or_a_daemon_has_is_passed_over() {
    let lines = "*.sink.jmx.class=@JmxSink
        driver.source.jvm.class=org.apache.spark.metrics.source.JvmSource
        master.sink.ganglia.class=@GangliaSink
        *.sink.ganglia.period=5
        applications.sink.servlet.path=/metrics/applications/json";
    with_file(b"", lines).unwrap();
}

#[test]
fn a_setting_beats_the_text_which_beats_the_last_line_of_the_file() {
    let file = format!("*.sink.c.class={SINKS}CsvSink\n*.sink.c.period=1\n*.sink.c.unit=days\n*.sink.c.unit=hours\n");
    let file = format!("{file}*.sink.c.directory=file");
    let text = "spark.ferro.metrics.properties=*.sink.c.period=2";
    let value = |lines, option| {
        let conf = with_file(file.as_bytes(), lines).unwrap();
        assert_eq!(conf.explicit("spark.ferro.metrics.properties"), None);
        conf.explicit(&format!("spark.metrics.conf.*.sink.c.{option}")).unwrap().to_owned()
    };
    assert_eq!([value("", "period"), value("", "unit"), value(text, "period")], ["1", "hours", "2"]);
    assert_eq!(value(&format!("{text}\n*.sink.c.period=3"), "period"), "3");
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let text =
        format!("# é\n! c\n spark.metrics.conf.*.sink.c.class : {SINKS}\\\n   CsvSink \n*.sink.c.directory /tmp/é\n");
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.clone().into_bytes(), format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(), utf16] {
        let conf = with_file(&bytes, "").unwrap();
        assert_eq!(conf.explicit("spark.metrics.conf.*.sink.c.class"), Some(&*format!("{SINKS}CsvSink")));
        assert_eq!(conf.explicit("spark.metrics.conf.*.sink.c.directory"), Some("/tmp/é"));
    }
}

#[tokio::test]
async fn an_instance_key_in_the_file_beats_a_default_in_the_settings() {
    let conf = with_file(b"driver.sink.servlet.path=/metrics/mine", "*.sink.servlet.path=/metrics/all").unwrap();
    for (process, expected) in [(Process::driver("a"), [200, 404]), (Process::executor("a", "1"), [404, 200])] {
        let system = MetricsSystem::start(&conf, process, &demo()).unwrap();
        let found = [get(system.router(), "/metrics/mine").await.0, get(system.router(), "/metrics/all").await.0];
        assert_eq!(found, expected);
    }
}

#[test]
fn a_sink_that_cannot_start_stops_the_process() {
    let kafka = format!("{KAFKA}\n*.sink.k.producer.security.protocol=ssl\n*.sink.k.producer.ssl.ca.location=/no/ca");
    for (lines, expected) in
        [("*.sink.k.class=@CsvSink\n*.sink.k.directory=/dev/null/x", "/dev/null/x"), (&kafka, "ssl.ca")]
    {
        let error =
            MetricsSystem::start(&conf(lines), Process::driver("a"), &Registry::default()).unwrap_err().to_string();
        assert!(error.starts_with("The metrics sink \"k\" cannot start") && error.contains(expected), "{error}");
    }
}

#[test]
fn any_text_is_read_or_refused_with_a_reason() {
    let class = format!("*.sink.a.class={SINKS}ConsoleSink\n");
    let pieces =
        [&class, "*.sink.a.", "period", "unit=days", "=", "4294967295", ".", "\n", "\\", "\\u12", "é", "${", "}"];
    let mut random = StdRng::seed_from_u64(1);
    let mut accepted = 0;
    for _ in 0..2000 {
        let text: String = (0..random.random_range(1..8)).map(|_| *pieces.choose(&mut random).unwrap()).collect();
        match load_properties(&mut Conf::from_pairs([("spark.ferro.metrics.properties", &text)]).unwrap()) {
            Ok(()) => accepted += 1,
            Err(error) => {
                assert!(["line", "The metrics setting \""].iter().any(|it| error.to_string().contains(it)), "{error}")
            }
        }
    }
    assert!((20..1980).contains(&accepted), "{accepted}");
}
