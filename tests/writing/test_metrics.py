"""A write shows in the UI as a query of the caller's, with its rows and bytes."""

PROGRAM = """
    import glob, json, os, time, urllib.request
    from pyspark.sql import SparkSession

    spark = SparkSession.builder.getOrCreate()
    context = spark.sparkContext
    context.setJobGroup("nightly", "the export")
    spark.range(0, 1000, 1, 3).write.csv("out")

    def api(path):
        url = f"{context.uiWebUrl}/api/v1/applications/{context.applicationId}/{path}"
        return json.load(urllib.request.urlopen(url))

    while [query["status"] for query in api("sql")] != ["COMPLETED"]:
        time.sleep(0.05)
    (stage,), (job,), (query,) = api("stages"), api("jobs"), api("sql?details=true")
    print(stage["outputRecords"], stage["outputBytes"], sum(map(os.path.getsize, glob.glob("out/part-*"))))
    print(job["jobGroup"], "WriteFiles" in [node["nodeName"] for node in query["nodes"]])
"""


def test_output_reaches_the_stages_metrics(submit):
    assert submit.output("--conf=spark.ui.port=0", submit.write(PROGRAM)) == ["1000 3890 3890", "nightly True"]
