//! Reads every partition of the topic into the store.
//!
//! It joins no group and commits no offset. Each partition is read from the time at which its records would expire, so
//! a bridge that restarts, or a second one, serves the same series.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use ferro_conf::properties::read_file;
use parking_lot::Mutex;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode};
use rdkafka::message::{BorrowedMessage, Headers};
use rdkafka::{ClientConfig, ClientContext, Message, Offset, TopicPartitionList};

use super::{Options, Record, Refusal, Store};
use crate::kafka::{SERIES_HEADER, TYPE_HEADER, discreet, set_defaults};
use crate::report::epoch_seconds;
use crate::{Counter, Family, Gauge, MetricsError, Registry};

const DEFAULTS: &[(&[&str], &str)] = &[
    (&["client.id"], "ferro-metrics-bridge"),
    // The client insists on a group's name, even to read without one.
    (&["group.id"], "ferro-metrics-bridge"),
    (&["enable.auto.commit"], "false"),
    (&["auto.offset.reset"], "earliest"),
    (&["queued.max.messages.kbytes"], "8192"),
    (&["fetch.queue.backoff.ms"], "10"),
    (&["reconnect.backoff.max.ms"], "1000"),
];
const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
/// How often it looks for the topic, and for new partitions.
const LOOK_INTERVAL: Duration = Duration::from_secs(2);

/// Keeps the client's latest complaint, which says more than the failure of a request does.
#[derive(Default)]
struct Complaints(Mutex<Option<String>>);

impl ClientContext for Complaints {
    fn log(&self, _level: RDKafkaLogLevel, facility: &str, message: &str) {
        tracing::debug!("{facility} {message}");
    }

    fn error(&self, error: KafkaError, reason: &str) {
        if error.rdkafka_error_code() != Some(RDKafkaErrorCode::AllBrokersDown) {
            *self.0.lock() = Some(reason.to_owned());
        }
    }
}

impl ConsumerContext for Complaints {}

pub(super) struct Reader {
    consumer: BaseConsumer<Complaints>,
    topic: String,
    lifetime: Duration,
    assigned: BTreeSet<i32>,
    /// A broker may describe a topic that it will not serve, and the client says so only once.
    denial: Option<KafkaError>,
    store: Arc<Mutex<Store>>,
    connected: Gauge,
    read: Counter,
    refused: Family<Counter>,
}

impl Reader {
    pub fn new(options: &Options, store: Arc<Mutex<Store>>, registry: &Registry) -> Result<Self, MetricsError> {
        let given = options.consumer_config.as_deref().map(read_file).transpose()?;
        let mut config: ClientConfig = given.into_iter().flatten().collect();
        set_defaults(config.set("bootstrap.servers", &options.kafka_brokers), DEFAULTS);
        let consumer = config.create_with_context(Complaints::default());
        let source = registry.source("bridge");
        let refused = source.metric("refusedRecords.{reason}", "Records that were not used.").counters();
        Refusal::ALL.iter().for_each(|refusal| drop(refused.with(&[refusal.name()])));
        Ok(Self {
            consumer: consumer.map_err(|error| MetricsError::Bridge(discreet(error)))?,
            topic: options.topic.clone(),
            lifetime: options.expire_after,
            assigned: BTreeSet::new(),
            denial: None,
            store,
            connected: source.metric("connected", "1 while a broker answers for the topic.").gauge(),
            read: source.metric("records", "Records that were read.").counter(),
            refused,
        })
    }

    pub fn run(mut self) {
        let mut was_connected = None;
        loop {
            let looked = self.assign_new_partitions().and(self.denial.clone().map_or(Ok(()), Err));
            self.connected.set(looked.is_ok().into());
            self.read_for(LOOK_INTERVAL);
            let complaint = self.consumer.context().0.lock().take();
            if was_connected.replace(looked.is_ok()) != Some(looked.is_ok()) {
                match looked.map_err(|error| complaint.unwrap_or_else(|| error.to_string())) {
                    Ok(()) => tracing::info!("Reading the topic {}", self.topic),
                    Err(cause) => tracing::warn!("Cannot read the topic {}, and will keep trying: {cause}", self.topic),
                }
            }
        }
    }

    fn assign_new_partitions(&mut self) -> KafkaResult<()> {
        let metadata = self.consumer.fetch_metadata(Some(&self.topic), REQUEST_TIMEOUT)?;
        let since = Offset::Offset((epoch_seconds().saturating_sub(self.lifetime.as_secs()) * 1000) as i64);
        let mut new = TopicPartitionList::new();
        for topic in metadata.topics() {
            if let Some(error) = topic.error() {
                return Err(KafkaError::MetadataFetch(error.into()));
            }
            for partition in topic.partitions().iter().filter(|partition| !self.assigned.contains(&partition.id())) {
                new.add_partition_offset(&self.topic, partition.id(), since)?;
            }
        }
        if new.count() == 0 {
            return Ok(());
        }
        // The ends are asked for first, so that a record that arrives between the two questions is not missed.
        let mut ends = new.clone();
        ends.set_all_offsets(Offset::End)?;
        let ends = self.consumer.offsets_for_times(ends, REQUEST_TIMEOUT)?;
        let starts = self.consumer.offsets_for_times(new, REQUEST_TIMEOUT)?;
        for (mut start, end) in starts.elements().into_iter().zip(ends.elements()) {
            start.error().and(end.error())?;
            if start.offset() == Offset::End {
                start.set_offset(end.offset())?;
            }
        }
        self.consumer.incremental_assign(&starts)?;
        self.assigned.extend(starts.elements().iter().map(|start| start.partition()));
        Ok(())
    }

    fn read_for(&mut self, time: Duration) {
        let began = Instant::now();
        while let Some(left) = time.checked_sub(began.elapsed()) {
            let message = match self.consumer.poll(left) {
                Some(Ok(message)) => message,
                Some(Err(error)) if error.rdkafka_error_code() == Some(RDKafkaErrorCode::TopicAuthorizationFailed) => {
                    self.denial = Some(error);
                    continue;
                }
                // Other errors have reached `Complaints`, and the client recovers by itself.
                _ => continue,
            };
            self.denial = None;
            let taken = parts(&message).and_then(|record| self.store.lock().take(record, epoch_seconds()));
            if let Err(refusal) = taken {
                let refused = self.refused.with(&[refusal.name()]);
                if refused.get() == 0 {
                    let (reason, partition, offset) = (refusal.name(), message.partition(), message.offset());
                    tracing::warn!(
                        "Refused record {offset} of partition {partition} ({reason}); more are only counted"
                    );
                }
                refused.inc();
            }
            self.read.inc();
        }
    }
}

fn parts<'a>(message: &'a BorrowedMessage<'_>) -> Result<Record<'a>, Refusal> {
    let header = |key| message.headers()?.iter().take(16).find(|header| header.key == key)?.value;
    let payload = message.payload().unwrap_or_default();
    // The client panics on a header whose key is not UTF-8, and has no other way to read headers.
    let record = || Record { payload, typed: header(TYPE_HEADER).is_some(), series: header(SERIES_HEADER) };
    catch_unwind(AssertUnwindSafe(record)).map_err(|_| Refusal::Malformed)
}
