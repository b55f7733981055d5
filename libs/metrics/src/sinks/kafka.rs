//! `KafkaSink`: a record for each number. Sending only fills a bounded buffer, so no broker can slow a report.

use std::io;
use std::time::{Duration, Instant};

use rdkafka::ClientConfig;
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{BaseProducer, BaseRecord, Producer, PurgeConfig};

use super::Sink;
use crate::config::Options;
use crate::kafka::{
    DEFAULT_TOPIC, Deliveries, Payload, SERIES_HEADER, TYPE_HEADER, discreet, set_defaults, topic_name,
};
use crate::report::Report;
use crate::series::Series;
use crate::{MetricsError, Registry};

const DEFAULTS: &[(&[&str], &str)] = &[
    (&["client.id"], "ferro"),
    (&["compression.type", "compression.codec"], "lz4"),
    // A key goes to the partition that the Java client would choose.
    (&["partitioner"], "murmur2_random"),
    // So that a retry cannot put an older value after a newer one.
    (&["max.in.flight.requests.per.connection", "max.in.flight"], "1"),
    (&["queue.buffering.max.messages"], "10000"),
    (&["delivery.timeout.ms", "message.timeout.ms"], "30000"),
    (&["reconnect.backoff.max.ms"], "1000"),
];

/// How long the last report waits when every broker has failed: time enough for one that is back to show it.
const LAST_CHANCE: Duration = Duration::from_millis(100);
/// The part of the time to stop that is kept for closing the producer.
const CLOSING: Duration = Duration::from_millis(100);

pub(super) struct Kafka {
    name: String,
    config: ClientConfig,
    topic: String,
    producer: Option<BaseProducer<Deliveries>>,
}

impl Kafka {
    pub fn new(options: &mut Options) -> Result<Self, MetricsError> {
        let brokers: Option<String> = options.get("kafka-brokers")?;
        let topic = match (options.parsed("metrics", topic_name)?, options.parsed("topic", topic_name)?) {
            (Some(one), Some(other)) if one != other => {
                return Err(options.invalid("topic", format!("it is '{other}', but the option metrics says '{one}'")));
            }
            (one, other) => one.or(other).unwrap_or_else(|| DEFAULT_TOPIC.to_owned()),
        };
        let mut config = ClientConfig::new();
        for (key, option, value) in options.matching("producer.*") {
            let checked = ClientConfig::new().set(&option, &value).create_native_config();
            checked.map_err(|error| MetricsError::setting(&key, discreet(error).to_string()))?;
            config.set(option, value);
        }
        options.finish()?;
        config.set("bootstrap.servers", options.required("kafka-brokers", brokers)?);
        set_defaults(&mut config, DEFAULTS);
        Ok(Self { name: options.name.clone(), config, topic, producer: None })
    }
}

impl Sink for Kafka {
    fn start(&mut self, registry: &Registry) -> io::Result<()> {
        let deliveries = Deliveries::new(&self.name, &self.topic, registry);
        let producer: BaseProducer<_> = self.config.create_with_context(deliveries).map_err(discreet)?;
        self.producer = Some(producer);
        Ok(())
    }

    /// It connects, and finds or creates the topic, while the job runs, so a short job's last report leaves at once.
    fn reports_at_start(&self) -> bool {
        true
    }

    fn report(&mut self, report: &Report) -> io::Result<()> {
        let Some(producer) = &self.producer else { return Ok(()) };
        hear_news(producer);
        for sample in &report.samples {
            let mut series = Some(serde_json::to_string(&Series::of(sample, &report.labels))?);
            for (name, value) in sample.flattened() {
                let series = series.take();
                let labels = report.labels.iter().map(|(label, value)| (label.as_str(), value.as_str()));
                let headers = labels
                    .chain([(TYPE_HEADER, sample.reading.kind())])
                    .chain(series.as_deref().map(|series| (SERIES_HEADER, series)))
                    .fold(OwnedHeaders::new(), |all, (key, value)| all.insert(Header { key, value: Some(value) }));
                let payload = Payload { name, timestamp: report.epoch_seconds, value };
                let json = serde_json::to_string(&payload)?;
                let record = BaseRecord::to(&self.topic).key(&payload.name).payload(&json).headers(headers);
                if let Err((error, _)) = producer.send(record) {
                    producer.context().count_drop(&error);
                }
            }
        }
        Ok(())
    }

    fn stop(&mut self, deadline: Instant) {
        let Some(producer) = self.producer.take() else { return };
        let began = Instant::now();
        let patience = deadline.saturating_duration_since(began).saturating_sub(CLOSING);
        let is_worth_waiting =
            || began.elapsed() < if producer.context().unreachable() { patience.min(LAST_CHANCE) } else { patience };
        // The producer's own `flush` looks only every 100 ms.
        while producer.in_flight_count() > 0 && is_worth_waiting() {
            producer.flush(Duration::ZERO).ok();
            std::thread::sleep(Duration::from_millis(1));
            hear_news(&producer);
        }
        producer.purge(PurgeConfig::default().queue().inflight());
        hear_news(&producer);
    }
}

/// Hands every waiting delivery report and error to the producer's context. Delivered records leave the buffer then.
fn hear_news(producer: &BaseProducer<Deliveries>) {
    loop {
        let before = producer.in_flight_count();
        producer.poll(Duration::ZERO);
        if producer.in_flight_count() >= before {
            return;
        }
    }
}
