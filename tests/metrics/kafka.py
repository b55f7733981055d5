"""A real Kafka broker, and Kafka's own console consumer reading all its topics."""

import json
import signal
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from metrics.tools import Daemon, Machine, kafka_command

PLAIN_PORT, SECURE_PORT, CONTROLLER_PORT = 19092, 19093, 19094
USER, PASSWORD = "ferro", "correct-horse-battery"
SINK = "spark.metrics.conf.*.sink.kafka"
# At exit, wait for the last report as long as a busy machine may need.
PATIENT = {"spark.ferro.metrics.stopTimeout": "60s"}
SEPARATOR = "\x1f"


@dataclass(frozen=True)
class Record:
    headers: dict[str, str]
    key: str
    payload: dict[str, Any]


class Kafka:
    def __init__(self, machine: Machine, folder: Path) -> None:
        self.machine, self.folder = machine, folder
        self.address, self.secure_address = f"{machine.address}:{PLAIN_PORT}", f"{machine.address}:{SECURE_PORT}"
        self.certificate, self.properties = folder / "certificate.pem", folder / "server.properties"
        self.daemons: list[Daemon] = []

    def sink(self) -> dict[str, str]:
        """The settings of a sink that writes here."""
        return {
            f"{SINK}.class": "org.apache.spark.metrics.sink.MyKafkaSink",
            f"{SINK}.kafka-brokers": self.address,
        } | PATIENT

    def secure_client(self) -> dict[str, str]:
        """The options of a client of `secure_address`, but for its password."""
        tls = {"security.protocol": "SASL_SSL", "ssl.ca.location": str(self.certificate)}
        return tls | {"sasl.mechanism": "PLAIN", "sasl.username": USER}

    def __enter__(self) -> "Kafka":
        self.configure()
        storage = kafka_command("kafka.tools.StorageTool")
        self.machine.run(*storage, "format", "--cluster-id=ferro-tests-0123456789", f"--config={self.properties}")
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        while self.daemons:
            self.daemons.pop().stop()

    def configure(self) -> None:
        host, key = self.machine.address, self.folder / "key.pem"
        request = f"req -x509 -newkey rsa:2048 -nodes -subj /CN=kafka -addext subjectAltName=IP:{host}".split()
        self.machine.run("openssl", *request, "-keyout", str(key), "-out", str(self.certificate))
        key.write_text(key.read_text() + self.certificate.read_text())
        login = f'org.apache.kafka.common.security.plain.PlainLoginModule required user_{USER}="{PASSWORD}";'
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{host}:{CONTROLLER_PORT}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"PLAINTEXT://{self.address},SASL_SSL://{self.secure_address},"
            f"CONTROLLER://{host}:{CONTROLLER_PORT}",
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT",
            "sasl.enabled.mechanisms": "PLAIN",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": login,
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": key,
            "log.dirs": self.folder / "data",
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "allow.everyone.if.no.acl.found": "true",
            "num.partitions": 3,
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "log.cleaner.dedupe.buffer.size": 4 << 20,
            "broker.heartbeat.interval.ms": 500,
            "broker.session.timeout.ms": 60_000,
        }
        self.properties.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))

    def start(self) -> None:
        broker = self.machine.start([*kafka_command("kafka.Kafka"), str(self.properties)], self.folder / "broker.log")
        self.daemons.append(broker)
        broker.wait_for("Kafka to listen", lambda: self.machine.listens(PLAIN_PORT))
        printing = ["print.key=true", "print.headers=true", f"headers.separator={SEPARATOR}"]
        consumer = [
            *kafka_command("org.apache.kafka.tools.consumer.ConsoleConsumer"),
            *("--bootstrap-server", self.address, "--from-beginning", "--include", "[a-z].*-topic"),
            *("--consumer-property", "metadata.max.age.ms=300", "--consumer-property", "heartbeat.interval.ms=300"),
            *(word for option in printing for word in ("--property", option)),
        ]
        self.daemons.append(self.machine.start(consumer, self.folder / "consumer.log"))

    def stop(self) -> None:
        self.daemons.pop().stop()
        self.daemons.pop().stop(signal.SIGTERM)

    def allow_only_writing(self, topic: str) -> None:
        rule = ["--add", "--allow-principal=User:ANONYMOUS", "--operation=Write", f"--topic={topic}"]
        self.machine.run(
            *kafka_command("org.apache.kafka.tools.AclCommand"), f"--bootstrap-server={self.address}", *rule
        )

    def records(self, application: str) -> list[Record]:
        """What the consumer has printed so far of an application's records, from topics named `*-topic`."""
        records = []
        for line in self.daemons[-1].output().split("\n")[:-1]:
            if line.startswith(f"application_id:{application}{SEPARATOR}"):
                headers, key, payload = line.split("\t")
                pairs = (header.split(":", 1) for header in headers.split(SEPARATOR))
                records.append(Record(dict(pairs), key, json.loads(payload)))
        return records

    def latest(self, application: str) -> dict[str, Any]:
        """The last value under each key."""
        return {record.key: record.payload["value"] for record in self.records(application)}
