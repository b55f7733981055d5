"""RDDs read and save on S3 by the same readers and the same commit as on disk."""

import gzip

from s3 import PREFIX
from submitting import CLUSTER

PROGRAM = """
    import sys
    from pyspark import SparkContext, TaskContext

    def fail_once(row):
        if row == 5 and TaskContext.get().attemptNumber() == 0:
            raise OSError("flaky")
        return row

    root, sc = sys.argv[1], SparkContext()
    sc._jsc.hadoopConfiguration().set("fs.s3a.secret.key", open("secret").read())
    print(sc.textFile(f"{root}/in/{{a,b}}*", 5).collect())
    print(sc.wholeTextFiles(f"{root}/in").map(lambda pair: (pair[0].removeprefix(root), pair[1])).collect())
    print(sc.binaryFiles(f"{root}/in/a").values().collect(), sc.binaryRecords(f"{root}/in/a", 4).collect())
    numbers = sc.range(6, numSlices=2).map(fail_once)
    numbers.filter(lambda n: n > 2).saveAsTextFile(f"{root}/text")
    numbers.saveAsPickleFile(f"{root}/pickles")
    sc.setCheckpointDir(f"{root}/checkpoints")
    numbers.checkpoint()
    print(sc.pickleFile(f"{root}/pickles").collect(), numbers.sum(), numbers.isCheckpointed())
    for rows, name in [(numbers, "text"), (numbers.map(lambda n: 1 / (5 - n)), "failed")]:
        try:
            rows.saveAsTextFile(f"{root}/{name}")
        except Exception as error:
            print(type(error).__name__)
"""


def test_rdds_read_and_save(submit, s3, bucket):
    for name, contents in {
        "a": b"one\r\ntwo",
        "b.gz": gzip.compress(b"three\n"),
        "empty": b"",
        "_hidden": b"x",
    }.items():
        s3.put(f"{bucket}/in/{name}", contents)
    submit.write(s3.secret_key, "secret")
    flags = ["--master", CLUSTER, *s3.flags, f"--conf={PREFIX}secret.key=wrong"]
    assert submit.output(*flags, submit.write(PROGRAM), f"s3a://{bucket}") == [
        "['one', 'two', 'three']",
        r"[('/in/a', 'one\r\ntwo'), ('/in/b.gz', 'three\n'), ('/in/empty', '')]",
        r"[b'one\r\ntwo'] [b'one\r', b'\ntwo']",
        "[0, 1, 2, 3, 4, 5] 15 True",
        "FileExistsError",
        "PythonException",
    ]
    saved = {name: s3.get(f"{bucket}/text/{name}") for name in s3.files(f"{bucket}/text")}
    assert saved == {"_SUCCESS": b"", "part-00000": b"", "part-00001": b"3\n4\n5\n"}
    assert s3.files(f"{bucket}/failed") == []
