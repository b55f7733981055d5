import pytest

from metrics.kafka import Kafka
from metrics.tools import Machine


@pytest.fixture(scope="package")
def kafka(tmp_path_factory):
    with Kafka(Machine.loopback(), tmp_path_factory.mktemp("kafka")) as kafka:
        yield kafka
