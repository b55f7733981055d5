//! Hears from the producer what became of its records.

use std::fmt::Display;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use rdkafka::ClientContext;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::producer::{DeliveryResult, ProducerContext};

use crate::{Counter, Registry};

pub(crate) struct Deliveries {
    sink: String,
    topic: String,
    sent: Counter,
    dropped: Counter,
    /// The latest complaint about a broker, since the last delivery.
    trouble: Mutex<Option<String>>,
    unreachable: AtomicBool,
}

impl Deliveries {
    pub fn new(sink: &str, topic: &str, registry: &Registry) -> Self {
        let counter = |name, help| registry.source("KafkaSink").metric(name, help).counters().with(&[sink]);
        Self {
            sink: sink.to_owned(),
            topic: topic.to_owned(),
            sent: counter("{sink}.sentRecords", "Records that a broker has accepted."),
            dropped: counter("{sink}.droppedRecords", "Records that found the buffer full, timed out or were refused."),
            trouble: Mutex::default(),
            unreachable: AtomicBool::new(false),
        }
    }

    /// Whether every broker has failed since the last delivery.
    pub fn unreachable(&self) -> bool {
        self.unreachable.load(Relaxed)
    }

    pub fn count_drop(&self, cause: &dyn Display) {
        if self.dropped.get() == 0 {
            let (sink, cause) = (&self.sink, self.trouble.lock().clone().unwrap_or_else(|| cause.to_string()));
            tracing::warn!(
                "The metrics sink \"{sink}\" is dropping records, and counts them in KafkaSink.{sink}.droppedRecords: {cause}"
            );
        }
        self.dropped.inc();
    }
}

impl ClientContext for Deliveries {
    /// The client complains at every attempt to reconnect.
    fn log(&self, _level: RDKafkaLogLevel, facility: &str, message: &str) {
        tracing::debug!("{facility} {message}");
    }

    fn error(&self, error: KafkaError, reason: &str) {
        match error.rdkafka_error_code() {
            Some(RDKafkaErrorCode::AllBrokersDown) => self.unreachable.store(true, Relaxed),
            _ => *self.trouble.lock() = Some(reason.to_owned()),
        }
    }
}

impl ProducerContext for Deliveries {
    type DeliveryOpaque = ();

    fn delivery(&self, result: &DeliveryResult<'_>, (): ()) {
        match result {
            Ok(_) => {
                self.sent.inc();
                self.unreachable.store(false, Relaxed);
                *self.trouble.lock() = None;
            }
            // The client is slow to give up on a topic that is missing.
            Err((error, _))
                if matches!(
                    error.rdkafka_error_code(),
                    Some(RDKafkaErrorCode::PurgeQueue | RDKafkaErrorCode::MessageTimedOut)
                ) =>
            {
                self.count_drop(&format_args!("no broker took them in time. Does the topic {} exist?", self.topic));
            }
            Err((error, _)) => self.count_drop(error),
        }
    }
}
