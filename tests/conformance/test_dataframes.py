"""Each DataFrame program prints what it printed on Spark."""

import pytest
from pyspark.errors import UnsupportedOperationException
from pyspark.sql import functions as F

from conformance import transcripts

CASES = {
    f"{program.stem}.{name}": (case, transcripts.recorded(program)[name])
    for program in transcripts.PROGRAMS
    for name, case in transcripts.cases(program).items()
}

REFUSED = {"year-month intervals in Python functions": lambda df: df.select(F.udf(str)(F.make_ym_interval("id")))}


@pytest.mark.parametrize("name", CASES)
def test_program_prints_what_it_did_on_spark(spark, name):
    case, expected = CASES[name]
    assert transcripts.printed(case, spark) == expected


@pytest.mark.parametrize("feature", REFUSED)
def test_missing_feature_is_refused_by_name(spark, feature):
    with pytest.raises(UnsupportedOperationException, match=feature):
        REFUSED[feature](spark.range(1)).collect()
