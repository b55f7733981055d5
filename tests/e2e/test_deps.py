"""A manifest's program and `deps`, from a web server in the cluster and from the driver's pod."""

import base64
import io
import tarfile

from e2e.pods import start_pod
from waiting import wait_until

PROGRAM = """
from pathlib import Path
from pyspark import SparkContext, SparkFiles

def look(_):
    import helper
    return helper.WORD, *(Path(SparkFiles.get(name)).read_text() for name in ["note.txt", "mounted", "tree/a/deep.txt"])

sc = SparkContext()
print(set(sc.range(2, numSlices=2).map(look).collect()), open("note.txt").read(), sc.getConf().get("spark.my.default"))
"""


def archive():
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as tar:
        member = tarfile.TarInfo("a/deep.txt")
        member.size = 4
        tar.addfile(member, io.BytesIO(b"deep"))
    return base64.b64encode(packed.getvalue()).decode()


def test_files_come_from_the_web_and_the_pod_and_other_places_are_refused(namespace):
    texts = {"app.py": PROGRAM, "helper.py": "WORD = 'helper'", "note.txt": "note"}
    namespace.create("ConfigMap", "web", data=texts, binaryData={"data.tar.gz": archive()})
    namespace.create("ConfigMap", "conf", data={"spark-defaults.conf": "spark.my.default read", "mounted": "mounted"})
    server = ["python", "-u", "-m", "http.server", "--directory=/mounted", "8000"]
    start_pod(namespace, "web", server, {"configMap": {"name": "web"}})
    wait_until(lambda: "Serving HTTP" in namespace.kubectl("logs", "web"), what="the web server")
    url = f"http://{namespace.kubectl('get', 'pod/web', '--output=jsonpath={.status.podIP}')}:8000"

    deps = {
        "files": [f"{url}/note.txt", "local:///etc/spark/conf/mounted"],
        "pyFiles": [f"{url}/helper.py"],
        "archives": [f"{url}/data.tar.gz#tree"],
    }
    spec = {"mainApplicationFile": f"{url}/app.py", "sparkConfigMap": "conf"}
    application = namespace.apply("fetching", spec | {"deps": deps})
    refused = namespace.apply("refused", spec | {"deps": {"files": ["hdfs://bucket/note.txt"]}})
    application.wait_for_end("COMPLETED")
    assert "{('helper', 'note', 'mounted', 'deep')} note read" in application.log()
    refused.wait_for_end("FAILED")
    assert "hdfs://" in refused.message()
