"""Settings and scripts as editors on any system save them: the clean file's result, or a message with the cause."""

import subprocess

import pytest

SAVED_AS = {
    "clean": str.encode,
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "blanks": lambda text: text.replace("\n", " \t\n  \n").encode(),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
}
FILES = {
    "spark-defaults.conf": """spark.scheduler.mode FAIR
# Réglages
my.name = Café
""",
    "metrics.properties": """*.sink.csv.class=org.apache.spark.metrics.sink.CsvSink
*.sink.csv.directory=métriques
""",
    "core-site.xml": """<?xml version="1.0"?>
<?xml-stylesheet type="text/xsl" href="configuration.xsl"?>
<!DOCTYPE configuration>
<configuration>
  <property><name>team</name><value>déjà</value></property>
  <property>
    <name> fs.s3a.user.agent.prefix </name>
    <value>
      ${team}-${env.STAGE}<!-- or prod -->-${env.UNSET:-x}
    </value>
  </property>
</configuration>
""",
    "fairscheduler.xml": """<?xml version="1.0"?>
<allocations>
  <pool name="préféré"><weight>heavy</weight></pool>
</allocations>
""",
    "job.sql": """SELECT 'thé; vert'; -- Résumé; fin
SET my.name;
SET spark.metrics.conf.*.sink.csv.directory;
SET spark.hadoop.fs.s3a.user.agent.prefix;
SET spark.hadoop.team
""",
}


@pytest.fixture
def run(submit):
    def run(save, *flags, **others):
        for name, text in FILES.items():
            (submit.folder / name).write_bytes(others.get(name, save)(text))
        (submit.folder / "métriques").mkdir(exist_ok=True)
        pools = "--conf=spark.scheduler.allocation.file=fairscheduler.xml"
        return submit(pools, *flags, "job.sql", SPARK_CONF_DIR=str(submit.folder), STAGE="test")

    return run


@pytest.mark.parametrize("saved_as", SAVED_AS)
def test_each_file_gives_the_clean_ones_result(run, saved_as):
    done = run(SAVED_AS[saved_as])
    values = [line.split("\t")[-1] for line in done.stdout.splitlines()]
    assert values == ["thé; vert", "Café", "métriques", "déjà-test-x", "<undefined>"], done.stderr
    assert "Pool préféré: weight is 'heavy'" in done.stderr


@pytest.mark.parametrize(("name", "line"), list(zip(FILES, [3, 2, 5, 3, 1], strict=True)))
def test_a_file_in_a_windows_code_page_is_refused_by_line(run, name, line):
    done = run(str.encode, **{name: lambda text: text.encode("cp1252")})
    assert done.returncode == 1 and f"{name}: line {line} is not UTF-8" in done.stderr


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        ("", "The XML is malformed"),
        ("<configuration><property></configuration>", "The XML is malformed"),
        ("<allocations/>", "its top element is not <configuration>"),
        (
            "<configuration xmlns:xi='urn:x'><xi:include href='a.xml'/></configuration>",
            "Ferro does not support <xi:include>",
        ),
        ("<configuration><property name='fs.s3a.retry.limit' value='many'/></configuration>", "The value 'many'"),
        (" " * (2 << 20), "it is larger than 1 MiB"),
    ],
    ids=range(6),
)
def test_a_core_site_that_cannot_be_used_says_why(run, xml, cause):
    done = run(str.encode, **{"core-site.xml": lambda _: xml.encode()})
    assert done.returncode == 1 and f"core-site.xml: {cause}" in done.stderr


def test_core_site_is_found_in_hadoops_folder_and_lies_below_other_settings(submit):
    properties = (f"<property name='fs.s3a.{name}' value='site'/>" for name in ("a", "b"))
    site = submit.write(f"<configuration>{''.join(properties)}</configuration>", "hadoop/core-site.xml")
    script = submit.write("SET spark.hadoop.fs.s3a.a; SET spark.hadoop.fs.s3a.b", "job.sql")
    lines = submit.output("--conf=spark.hadoop.fs.s3a.b=flag", script, HADOOP_CONF_DIR=str(site.parent))
    assert [line.split("\t")[1] for line in lines] == ["site", "flag"]


def test_a_piped_script_is_decoded_like_a_file(ferro):
    done = subprocess.run([ferro, "sql"], input="SELECT 'é';\r\n".encode("utf-16"), capture_output=True, check=True)
    assert done.stdout.decode() == "é\n"
