"""The statements on which Ferro knowingly differs from Spark still get the answer that was chosen for them."""

import json
from pathlib import Path

from conformance.answers import answer


def test_known_differences_keep_their_answers(spark):
    cases = [json.loads(line) for line in Path(__file__).with_name("differences.jsonl").read_text("utf-8").splitlines()]
    assert {case["sql"]: answer(spark, case["sql"])[0] for case in cases} == {
        case["sql"]: case["ferro"] for case in cases
    }
