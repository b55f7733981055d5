"""`fs.s3a.*`: where the settings can be given, and what they do."""

import subprocess
from contextlib import contextmanager

import pytest
from pyspark.errors import PySparkException

from metrics.tools import Machine
from s3 import PREFIX, serve_s3
from storage.mocks import EMPTY_FOLDER, mock_server

WRONG = {"secret.key": "wrong"}


def configure(spark, settings, prefix=PREFIX):
    for key, value in settings.items():
        spark.conf.set(prefix + key, value)


def read(reader, path):
    return [row.value for row in reader.text(path).collect()]


@pytest.fixture
def file(s3, bucket):
    s3.put(f"{bucket}/file", b"line")
    return f"s3a://{bucket}/file"


@contextmanager
def mocked(spark, answer, **settings):
    with mock_server(answer) as port:
        configure(
            spark, {"endpoint": f"http://127.0.0.1:{port}", **{k.replace("_", "."): v for k, v in settings.items()}}
        )
        yield lambda: spark.read.text("s3a://bucket/folder").inputFiles()


def test_the_more_particular_setting_wins_on_driver_and_executors(spark, s3, bucket, file):
    configure(spark, WRONG)
    with pytest.raises(PySparkException, match=f"{file}.*403 Forbidden: SignatureDoesNotMatch"):
        read(spark.read, file)
    assert read(spark.read.option("fs.s3a.secret.key", s3.secret_key), file) == ["line"]
    configure(spark, {"secret.key": s3.secret_key}, "fs.s3a.")
    assert read(spark.read, file) == ["line"]
    configure(spark, WRONG, f"{PREFIX}bucket.other.")
    assert read(spark.read, file) == ["line"]
    configure(spark, WRONG, f"{PREFIX}bucket.{bucket}.")
    with pytest.raises(PySparkException, match="SignatureDoesNotMatch"):
        read(spark.read, file)


@pytest.mark.parametrize(("algorithm", "header"), [("AES256", "AES256"), ("SSE-KMS", "aws:kms")])
def test_the_server_encrypts_what_is_written(spark, s3, bucket, algorithm, header):
    configure(spark, {"encryption.algorithm": algorithm, "encryption.key": "test-key"})
    spark.sql("SELECT 'line'").write.text(f"s3a://{bucket}/out")
    assert read(spark.read, f"s3a://{bucket}/out") == ["line"]
    found = [s3.head(f"{bucket}/out/{name}")["x-amz-server-side-encryption"] for name in s3.files(f"{bucket}/out")]
    assert found == [header] * 2


def test_a_missing_bucket_is_named(spark):
    with pytest.raises(PySparkException, match=r"s3a://no-such-bucket/x.*NoSuchBucket"):
        read(spark.read, "s3a://no-such-bucket/x")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"endpoint": "ftp://127.0.0.1"}, "endpoint should be a host"),
        ({"secret.key": ""}, r"Only one of .*access.key and .*secret.key is set"),
        ({"aws.credentials.provider": "a.AssumedRoleCredentialProvider"}, "does not support.*AssumedRole"),
        ({"encryption.algorithm": "ROT13"}, "should be AES256"),
        ({"server-side-encryption-algorithm": "SSE-C"}, "SSE-C needs"),
        ({"encryption.algorithm": "CSE-KMS"}, "does not support client-side encryption"),
        ({"acl.default": "PublicRead"}, "does not support the setting fs.s3a.acl.default"),
        ({"path.style.access": "yes"}, "path.style.access.*true or false"),
    ],
)
def test_a_setting_that_cannot_be_used_is_named(spark, file, settings, message):
    configure(spark, settings, "fs.s3a.")
    with pytest.raises(PySparkException, match=message):
        read(spark.read, file)


def test_a_busy_server_is_asked_again_up_to_the_limit(spark):
    answers = [(503, {}, "<Error><Code>SlowDown</Code></Error>")] * 3
    with mocked(spark, lambda _: answers.pop() if answers else (200, {}, EMPTY_FOLDER), retry_limit=3) as files:
        assert (files(), answers) == ([], [])
    with (
        mocked(spark, lambda _: (500, {}, ""), retry_limit=2) as files,
        pytest.raises(PySparkException, match=r"s3a://bucket/folder.*after 2 retries.*500"),
    ):
        files()


@pytest.mark.parametrize(
    "fault",
    [(400, {}, "<Error><Code>RequestTimeout</Code></Error>"), (200, {"Content-Length": "999"}, EMPTY_FOLDER[:30])],
    ids=["timeout", "cut short"],
)
def test_a_listing_is_asked_for_again_after_a_passing_fault(spark, fault):
    answers = [fault]
    with mocked(spark, lambda _: answers.pop() if answers else (200, {}, EMPTY_FOLDER)) as files:
        assert (files(), answers) == ([], [])


def test_a_server_may_list_tags_without_their_quotes(spark):
    listing = EMPTY_FOLDER.replace("folder/", "folder/file").replace("<Size>0", "<ETag>tag</ETag><Size>4")
    headers = {"ETag": '"tag"', "Content-Range": "bytes 0-3/4", "Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}
    with mocked(spark, lambda request: (200, {}, listing) if "?" in request.path else (206, headers, "line")):
        assert read(spark.read, "s3a://bucket/folder") == ["line"]


def test_a_silent_server_is_given_up_on(spark):
    with (
        mocked(spark, lambda _: None, retry_limit=0, connection_timeout="50ms") as files,
        pytest.raises(PySparkException, match=r"s3a://bucket/folder.*timed out"),
    ):
        files()


def test_a_bucket_in_another_region_says_which(spark):
    with (
        mocked(spark, lambda _: (301, {"x-amz-bucket-region": "eu-west-3"}, "")) as files,
        pytest.raises(PySparkException, match=f"The bucket is in eu-west-3: set {PREFIX}endpoint.region"),
    ):
        files()


@pytest.mark.parametrize(
    ("settings", "url", "region"),
    [
        ({}, "http://bucket.localhost:{}/?", "us-east-1"),
        ({"path.style.access": "true", "endpoint.region": "eu-north-1"}, "http://localhost:{}/bucket?", "eu-north-1"),
    ],
)
def test_the_url_and_the_region_follow_the_settings(spark, settings, url, region):
    """The mock is the proxy too, so it sees whole URLs, and no name is looked up."""
    seen = []
    with mock_server(lambda request: seen.append(request) or (200, {}, EMPTY_FOLDER)) as port:
        proxy = {"proxy.host": "127.0.0.1", "proxy.port": port, "requester.pays.enabled": "true"}
        configure(spark, {"endpoint": f"localhost:{port}", "connection.ssl.enabled": "false", **proxy, **settings})
        assert spark.read.text("s3://bucket/folder").inputFiles() == []
    assert seen[0].path.startswith(url.format(port))
    assert f"/{region}/s3/" in seen[0].headers["Authorization"]
    assert seen[0].headers["x-amz-request-payer"] == "requester"


def test_https_needs_a_certificate_that_is_trusted(submit, tmp_path):
    machine = Machine.loopback()
    (certificates := tmp_path / "certificates").mkdir()
    request = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=s3 -keyout private.key -out public.crt"
    )
    extensions = ["-addext", f"subjectAltName=IP:{machine.address}", "-addext", "basicConstraints=CA:FALSE"]
    subprocess.run(["openssl", *request.split(), *extensions], cwd=certificates, check=True, capture_output=True)
    with serve_s3(tmp_path, machine, f"--certs-dir={certificates}") as s3:
        bare = f"--conf={PREFIX}endpoint={s3.endpoint.removeprefix('https://')}"
        flags = [*s3.flags, bare, f"--conf={PREFIX}retry.limit=0", "s3a://no-such-bucket/job.sql"]
        assert "invalid peer certificate" in submit(*flags).stderr
        assert "Path does not exist" in submit(*flags, SSL_CERT_FILE=str(certificates / "public.crt")).stderr
