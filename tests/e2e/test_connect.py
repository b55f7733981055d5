"""The stock client, in a pod of its own, uses a SparkConnect."""

import base64

from e2e.pods import start_pod
from waiting import wait_until

CLIENT = """
import os, socket
os.environ["GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"] = "/mounted/ca.crt"
from pyspark.sql import SparkSession
from pyspark.sql.connect.client import SparkConnectClient
from pyspark.sql.functions import udf

base, token = "sc://shared-server:15002/;use_ssl=true;token=", open("/mounted/token").read()
first, second = (SparkSession.builder.remote(base + token).create() for _ in range(2))
first.range(5).createTempView("mine")
print(first.table("mine").select(udf(lambda _: socket.gethostname())("id")).distinct().first()[0])
print(second.catalog.tableExists("mine"))
try:
    SparkConnectClient(base + "wrong", retry_policy={"max_retries": 0}).get_configs("spark.app.name")
except Exception as error:
    print("Invalid authentication token" in str(error))
os._exit(0)  # as a client that vanishes, leaving its sessions
"""
EXPIRY = {
    "spark.connect.session.manager.defaultSessionTimeout": "10s",
    "spark.connect.session.manager.maintenanceInterval": "1s",
}


def test_clients_need_the_token_are_kept_apart_and_expire(namespace):
    spec = {"sparkConf": EXPIRY, "server": {"memory": "512m"}, "executor": {"memory": "512m", "instances": 1}}
    namespace.create("SparkConnect", "shared", "sparkoperator.k8s.io/v1alpha1", spec=spec)
    start_pod(namespace, "client", ["sleep", "600"], {"secret": {"secretName": "shared-credentials"}})
    namespace.kubectl("wait", "sparkconn/shared", "--for=condition=ServerPodReady", "--timeout=180s")

    output = namespace.kubectl("exec", "--stdin", "client", "--", "python", "-", stdin=CLIENT)
    assert output.split() == ["shared-exec-1", "False", "True"]
    wait_until(
        lambda: namespace.kubectl("logs", "shared-server").count("has expired") == 2, what="both sessions to expire"
    )
    token = namespace.kubectl("get", "secret/shared-credentials", "--output=jsonpath={.data.token}")
    assert base64.b64decode(token).decode() not in namespace.kubectl("logs", "shared-server")
