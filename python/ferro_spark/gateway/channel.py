"""Makes calls to the program's own driver cheap. A client of any other server stays as it is."""

import os
from typing import Any

from pyspark.sql.connect.client import DefaultChannelBuilder, SparkConnectClient


class OwnChannel(DefaultChannelBuilder):
    """Sends the token as a plain header, on loopback. As gRPC's credentials, it would cost each call a thread."""

    def __init__(self, url: str, options: list[tuple[str, Any]] | None) -> None:
        super().__init__(url, [*(options or []), ("grpc.enable_http_proxy", 0)])
        self.set("authorization", f"Bearer {super().token}")

    @property
    def token(self) -> None:
        return None


def connect(client: SparkConnectClient, connection: Any, *arguments: Any, **options: Any) -> None:
    """SparkConnectClient.__init__"""
    if connection == os.environ["SPARK_REMOTE"]:
        connection = OwnChannel(connection, options.get("channel_options"))
    stock_connect(client, connection, *arguments, **options)
    # Only a port-forward can break and come back.
    if isinstance(connection, OwnChannel) and not os.environ.get("FERRO_FORWARDED"):
        client.disable_reattachable_execute()
        client.set_retry_policies([])


stock_connect = SparkConnectClient.__init__
