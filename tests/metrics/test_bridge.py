"""`ferro metrics-bridge`, with a real broker."""

import json
import signal
import subprocess
import time
from pathlib import Path

import pytest

from metrics.jobs import BRIDGE_PORT, Bridge, fetch
from metrics.kafka import PASSWORD
from metrics.prometheus import complaints
from metrics.tools import Machine
from metrics.wire import produce


def counter(application, count):
    labels = {"application_id": application, "executor_id": "1"}
    series = {"name": "ferro_rows", "help": "Rows.", "labels": labels, "value": {"counter": count}}
    payload = {"name": f"{application}.1.rows", "timestamp": int(time.time()), "value": count}
    return json.dumps(payload).encode(), {b"type": b"counter", b"series": json.dumps(series).encode()}


def test_bad_records_are_counted_and_harm_nothing(kafka, ferro, tmp_path):
    payload, headers = counter("bad", 1)
    bad = [
        (None, {}),
        (b"\xff\x00", {}),
        (b"[" * 5000, {}),
        (b" " * 20_000 + payload, headers),
        (b'{"name": "a.1.b", "timestamp": 1, "value": "text"}', {}),
        (b'{"name": "a.1.b", "timestamp": -1, "value": 1e999}', {}),
        (payload, {b"series": headers[b"series"].replace(b"ferro_rows", b"ferro_rows 1\\nup")}),
        (payload, {b"\xff": None} | headers),
    ]
    # The topic does not exist yet.
    bridge = Bridge.start(ferro, tmp_path, f"--kafka-brokers={kafka.address}", "--topic=hostile")
    with bridge.daemon:
        produce(kafka.address, "hostile", [*bad, counter('odd "name"\n\\', 2), counter("good", 3)])
        page = bridge.wait_for('ferro_rows_total{application_id="good",executor_id="1"} 3')
        assert f'ferro_bridge_refused_records_total{{reason="malformed"}} {len(bad)}' in page
        assert r'application_id="odd \"name\"\n\\"' in page and '"bad"' not in page
        assert complaints(page) == []
        assert bridge.daemon.stop(signal.SIGTERM) == 0
    assert bridge.daemon.output().count("Refused record") == 1


def test_a_finished_application_expires_and_a_running_one_stays(kafka, ferro, tmp_path):
    bridge = Bridge.start(ferro, tmp_path, f"--kafka-brokers={kafka.address}", "--topic=expiry", "--expire-after=3s")

    def shown_after_reports_of(*applications):
        produce(kafka.address, "expiry", [counter(application, 1) for application in applications])
        page = fetch(bridge.address)
        return all((f'"{name}"' in page) == (name in applications) for name in ("finished", "running"))

    with bridge.daemon:
        bridge.daemon.wait_for("both", lambda: shown_after_reports_of("finished", "running"))
        bridge.daemon.wait_for("one to expire", lambda: shown_after_reports_of("running"))


def test_a_bridge_over_tls_and_sasl_reads_earlier_records_up_to_its_budget(kafka, ferro, tmp_path):
    produce(kafka.address, "many", [counter(f"app-{number}", 1) for number in range(100)])

    def start(password):
        options = kafka.secure_client() | {"sasl.password": password}
        (tmp_path / "consumer.properties").write_text("".join(f"{key}={value}\n" for key, value in options.items()))
        arguments = ["--topic=many", "--max-size=20k", "--consumer-config=consumer.properties"]
        return Bridge.start(ferro, tmp_path, f"--kafka-brokers={kafka.secure_address}", *arguments)

    right, wrong = start(PASSWORD), start("not-the-real-one")
    with right.daemon, wrong.daemon:
        page = right.wait_for("ferro_bridge_records_total 100")
        served = page.count("ferro_rows_total{")
        assert 10 < served < 30 and f'{{reason="full"}} {100 - served}' in page
        wrong.daemon.wait_for("a warning", lambda: "Cannot read the topic" in wrong.daemon.output())
        assert "ferro_bridge_connected 0" in fetch(wrong.address)
    assert "Invalid username or password" in wrong.daemon.output()
    assert PASSWORD not in right.daemon.output() and "not-the-real-one" not in wrong.daemon.output()


def test_a_bridge_that_may_not_read_says_so(kafka, ferro, tmp_path):
    produce(kafka.address, "sealed", [counter("hidden", 1)])
    kafka.allow_only_writing("sealed")
    bridge = Bridge.start(ferro, tmp_path, f"--kafka-brokers={kafka.address}", "--topic=sealed")
    with bridge.daemon:
        bridge.daemon.wait_for("a warning", lambda: "authorization failed" in bridge.daemon.output())
        assert "ferro_bridge_connected 0" in fetch(bridge.address)


def test_a_misspelt_consumer_option_stops_the_bridge(ferro, tmp_path):
    (tmp_path / "c.properties").write_text("sasl.pasword=hunter2")
    command = [ferro, "metrics-bridge", "--kafka-brokers=", "--consumer-config", tmp_path / "c.properties"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 1 and "sasl.pasword" in done.stderr and "hunter2" not in done.stderr


def test_a_client_with_no_certificates_of_its_own_looks_for_the_systems(ferro, tmp_path, monkeypatch):
    for variable in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("FERRO_LOG", "debug")
    (tmp_path / "c.properties").write_text("security.protocol=SSL\ndebug=security")
    bridge = Bridge.start(ferro, tmp_path, "--kafka-brokers=", "--consumer-config=c.properties")
    with bridge.daemon:
        bridge.daemon.wait_for("a search", lambda: "default CA certificate location" in bridge.daemon.output())


@pytest.mark.skipif(not Path("/proc/net/if_inet6").exists(), reason="this machine has no IPv6")
def test_every_address_means_both_families(ferro, tmp_path):
    port = BRIDGE_PORT + 100
    machine = Machine.loopback()
    command = [str(ferro), "metrics-bridge", f"--listen=0.0.0.0:{port}", "--kafka-brokers="]
    with machine.start(command, tmp_path / "bridge.log") as bridge:
        bridge.wait_for("the bridge to listen", lambda: machine.listens(port))
        assert all("ferro_bridge_connected 0" in fetch(f"{host}:{port}") for host in ("127.0.0.1", "[::1]"))
