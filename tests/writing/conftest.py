import pytest
from pyarrow.fs import LocalFileSystem

from serving import serve
from writing.proxy import proxy_to
from writing.targets import Target

ENDPOINT = "spark.hadoop.fs.s3a.endpoint"


@pytest.fixture(scope="package")
def proxy(s3):
    with proxy_to(s3.settings[ENDPOINT]) as proxy:
        yield proxy


@pytest.fixture(scope="package")
def settings(s3, proxy):
    return s3.settings | {ENDPOINT: proxy.url, "spark.hadoop.fs.s3a.multipart.size": "5m"}


@pytest.fixture(scope="module")
def server(ferro, settings):
    with serve(ferro, "local-cluster[2,1,512]", settings) as server:
        yield server


@pytest.fixture
def spark(server):
    return server.spark


@pytest.fixture
def on_s3(s3, proxy):
    proxy.open_uploads.clear()
    proxy.actions.clear()
    yield Target(s3.fs, f"{s3.bucket()}/out", proxy)
    proxy.refuses = lambda action, target: False
    proxy.loses_answer = lambda action: False
    proxy.fails_keys = lambda: False


@pytest.fixture
def on_disk(tmp_path):
    return Target(LocalFileSystem(), f"{tmp_path}/new/out")


@pytest.fixture(params=["on_disk", "on_s3"])
def target(request):
    return request.getfixturevalue(request.param)
