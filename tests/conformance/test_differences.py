"""The statements on which Ferro knowingly differs from Spark still get the answer that was chosen for them."""

from conformance.answers import answer, configured
from conformance.test_statements import EXPLAINED, cases


def ferro_answer(spark, case):
    with configured(spark, case.get("conf", {})):
        return answer(spark, case["sql"], case.get("before", ()))[0]


def test_known_differences_keep_their_answers(spark):
    known = cases(EXPLAINED)
    assert {case["sql"]: ferro_answer(spark, case) for case in known} == {case["sql"]: case["ferro"] for case in known}
