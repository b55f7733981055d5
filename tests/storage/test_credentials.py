"""Where credentials come from, and where they must not go.

Each case has an endpoint and static keys. To try another source, it names that one provider, and mocks it.
"""

import json
import re
import subprocess

import pytest

from s3 import PREFIX
from storage.mocks import mock_server

SDK = "software.amazon.awssdk.auth.credentials."
HADOOP = "org.apache.hadoop.fs.s3a."
IN_SETTINGS = [f"--conf={PREFIX}{key}" for key in ("access.key=from-settings", "secret.key=x", "session.token=token")]


@pytest.fixture
def signer(submit):
    """Whose key signs a request, and with which session token."""

    def run(providers, **variables):
        seen = []
        with mock_server(lambda request: seen.append(request.headers) or (200, {}, "")) as port:
            flags = [f"--conf={PREFIX}endpoint=http://127.0.0.1:{port}", *IN_SETTINGS]
            done = submit(*flags, f"--conf={PREFIX}aws.credentials.provider={providers}", "s3://b/job.sql", **variables)
        assert seen, done.stderr
        key = re.search("Credential=([^/]*)", seen[0].get("Authorization", ""))
        return key and key[1], seen[0]["x-amz-security-token"]

    return run


def test_the_first_provider_that_has_keys_gives_them(signer):
    variables = {"AWS_ACCESS_KEY_ID": "from-variables", "AWS_SECRET_ACCESS_KEY": "x"}
    both = f"{SDK}EnvironmentVariableCredentialsProvider, {HADOOP}TemporaryAWSCredentialsProvider"
    assert signer("", **variables) == signer(both) == ("from-settings", "token")
    assert signer(both, **variables) == ("from-variables", None)
    assert signer("com.amazonaws.auth.DefaultAWSCredentialsProviderChain", **variables) == ("from-variables", None)
    assert signer(f"{HADOOP}AnonymousAWSCredentialsProvider") == (None, None)


def test_a_profile_gives_its_keys(signer, submit):
    sections = (
        f"[{name}]\r\naws_access_key_id = {name}-key\r\naws_secret_access_key=x=\r\n" for name in ("default", "work")
    )
    submit.write("\ufeff" + "".join(sections) + "aws_session_token=t==", ".aws/credentials")
    provider, home = f"{SDK}ProfileCredentialsProvider", str(submit.folder)
    assert signer(provider, HOME=home) == ("default-key", None)
    assert signer(provider, HOME=home, AWS_PROFILE="work") == ("work-key", "t==")


def test_a_pods_identity_gives_its_keys(signer, submit):
    keys = {"AccessKeyId": "from-pod", "SecretAccessKey": "x", "Token": "t", "Expiration": "2999-01-01T00:00:00Z"}
    with mock_server(
        lambda request: (200 if request.headers["Authorization"] == "pod" else 403, {}, json.dumps(keys))
    ) as port:
        variables = {
            "AWS_CONTAINER_CREDENTIALS_FULL_URI": f"http://127.0.0.1:{port}/credentials",
            "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": str(submit.write("pod", "token")),
        }
        assert signer(f"{SDK}ContainerCredentialsProvider", **variables) == ("from-pod", "t")


def test_providers_that_have_nothing_are_an_error(submit, s3):
    provider = f"--conf={PREFIX}aws.credentials.provider={SDK}WebIdentityTokenFileCredentialsProvider"
    assert "None of the providers" in submit(*s3.flags, provider, "s3://b/job.sql").stderr


SHOWS_EVERYTHING = """
    import json, sys, urllib.request
    from pyspark.sql import SparkSession

    good, echoing, settings = sys.argv[1], sys.argv[2], json.load(open("settings.json"))
    spark = SparkSession.builder.getOrCreate()
    frame = spark.read.options(**settings["options"]).text(good)
    frame.explain(True)
    frame.show()
    for key, value in settings["secrets"].items():
        spark.sql(f"SET {key}={value}").show(truncate=False)
        spark.sql(f"SET {key}").show(truncate=False)
    spark.sql("SET").show(999, truncate=False)
    for path in [echoing, "s3a://" + ":".join(settings["options"].values()) + "@bucket/x"]:
        try:
            spark.read.text(path).show()
        except Exception as error:
            print(error)
    ui = spark.sparkContext.uiWebUrl
    api = f"{ui}/api/v1/applications/{spark.sparkContext.applicationId}"
    for url in [*(f"{api}/{page}" for page in ["environment", "jobs", "stages", "sql"]), f"{ui}/ui/data/settings"]:
        print(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).read().decode())
    spark.read.text(echoing).show()
"""


def test_no_credential_is_ever_shown(submit, s3, bucket):
    s3.put(f"{bucket}/file", b"a line")
    secrets = {"session.token": "SESSIONS3CRET", "encryption.key": "CUSTOMERS3CRET"}
    secrets = {f"fs.s3a.bucket.echoing.{key}": value for key, value in secrets.items()}
    options = {"fs.s3a.access.key": s3.access_key, "fs.s3a.secret.key": s3.secret_key}
    submit.write(json.dumps({"secrets": secrets, "options": options}), "settings.json")
    (events := submit.folder / "events").mkdir()
    log = {"enabled": "true", "dir": events, "compress": "false", "rolling.enabled": "false"}

    def echo(request):
        """As Amazon's S3 does."""
        assert request.headers["x-amz-security-token"] == "SESSIONS3CRET"
        details = (
            f"<AWSAccessKeyId>{s3.access_key}</AWSAccessKeyId><CanonicalRequest>{request.headers}</CanonicalRequest>"
        )
        return 403, {}, f"<Error><Code>SignatureDoesNotMatch</Code><Message>Check your key.</Message>{details}</Error>"

    with mock_server(echo) as port:
        flags = [*s3.flags, f"--conf={PREFIX}bucket.echoing.endpoint=http://127.0.0.1:{port}", "--conf=spark.ui.port=0"]
        flags += [f"--conf=spark.eventLog.{key}={value}" for key, value in log.items()]
        program = [submit.write(SHOWS_EVERYTHING), f"s3a://{bucket}/file", "s3a://echoing/file"]
        done = submit("--verbose", "--master=local-cluster[1,1,1024]", *flags, *program, FERRO_LOG="debug")
    assert "a line" in done.stdout and "Keys belong in" in done.stdout and '"sparkProperties"' in done.stdout
    assert "SignatureDoesNotMatch: Check your key." in done.stderr
    for text in [done.stdout, done.stderr, next(events.iterdir()).read_text()]:
        assert "*********(redacted)" in text
        for secret in [s3.access_key, s3.secret_key, "S3CRET"]:
            assert not [line for line in text.splitlines() if secret in line]


@pytest.mark.parametrize(
    ("program", "shown"),
    [("s3a://KEY:S3CRET@bucket/app.py", "Keys belong in"), ("fs.s3a.secret.key=S3CRET", "secret.key=*********")],
)
def test_no_credential_is_in_the_message_that_becomes_an_applications_status(ferro, s3, tmp_path, program, shown):
    command = [ferro, "driver", *s3.flags, "--termination-log=message", program]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, check=False).returncode == 1
    message = (tmp_path / "message").read_text()
    assert shown in message and "S3CRET" not in message
