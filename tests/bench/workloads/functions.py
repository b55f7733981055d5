"""Each family of functions on 10 million generated rows: functions.py [FAMILY]...

`baseline` only makes the columns and hashes them, which every other step also does for those that it uses.
"""

import sys
from functools import partial

from pyspark.sql import Row, SparkSession
from timing import step

ROWS = 10_000_000
COLUMNS = [
    "id",
    "int(id % 1000) AS n",
    "id % 100003 / 7 AS x",
    "cast(id % 100003 AS DECIMAL(10, 0)) * 0.01 AS d",
    "concat('Order ', id % 100003, ' of user_', id % 997, '@example.org') AS s",
    "timestamp_seconds(1600000000 + id * 13) AS t",
    "array(id % 7, id % 5, id % 3) AS a",
]
SCALARS = {
    "baseline": ["n", "x", "s", "t", "a"],
    "conditional": ["CASE WHEN n < 10 THEN 1 WHEN n < 500 THEN n END", "coalesce(nullif(n, 3), 0)", "greatest(n, x)"],
    "predicate": ["s LIKE ANY ('%12%', '%_7@%')", "n IN (1, 5, 9)", "x BETWEEN 10 AND 900", "contains(s, 'r_1')"],
    "cast": ["int(string(n))", "cast(x AS DECIMAL(12, 2))", "string(x)", "timestamp(string(t))"],
    "string": ["upper(s)", "substring(s, 7, 5)", "replace(s, 'user', 'u')", "lpad(s, 45, '*')", "initcap(s)"],
    "format": ["format_string('%05d %s', n, s)", "format_number(x, 2)", "to_char(n, '9,990')"],
    "regex": ["s RLIKE '_[0-9]{2}@'", "regexp_extract(s, '([0-9]+)@')", "regexp_replace(s, '[0-9](?= )', '#')"],
    "datetime": ["year(t)", "date_trunc('month', t)", "add_months(t, n)", "from_utc_timestamp(t, 'America/Chicago')"],
    "date-pattern": ["to_timestamp(date_format(t, 'dd MMM yyyy HH:mm'), 'dd MMM yyyy HH:mm')"],
    "math": ["round(x, 2)", "sqrt(x)", "floor(ln(x + 1))", "floor(pow(x, 0.3))", "pmod(id, 13)", "conv(n, 10, 16)"],
    "random": ["rand(1)", "floor(randn(2))", "uuid(3)"],
    "bitwise": ["id & 255 | n", "shiftleft(id, 3)", "bit_count(id)"],
    "hash": ["hash(id, s, a)", "xxhash64(id, s, a)"],
    "url": ["parse_url(concat('https://example.org/p?q=', n), 'QUERY', 'q')", "url_decode(url_encode(s))"],
    "crypto": ["md5(s)", "sha2(s, 256)", "crc32(s)", "base64(aes_encrypt(s, '0123456789abcdef', 'ECB'))"],
    "collection": ["sort_array(a)", "array_distinct(a)", "array_contains(a, 2)", "map_values(map(1, n, 2, id))"],
    "higher-order": ["transform(a, v -> v + n)", "filter(a, v -> v > 1)", "aggregate(a, 0L, (sum, v) -> sum + v)"],
    "json": ["from_json(to_json(struct(n, s)), 'n INT, s STRING')", "get_json_object(to_json(struct(n)), '$.n')"],
    "csv": ["from_csv(to_csv(struct(n, s)), 'n INT, s STRING')"],
    "decimal": ["d * d + 1", "d / 7", "round(d, 1)"],
    "interval": ["t + make_dt_interval(0, n)", "t - TIMESTAMP'2020-01-01'", "t + make_interval(0, n % 12, 0, n)"],
    "variant": ["variant_get(parse_json(concat('{\"n\": ', n, '}')), '$.n', 'int')"],
    "xml": ["from_xml(concat('<r><n>', n, '</n></r>'), 'n INT')"],
    "vector": ["vector_inner_product(array(float(n), 2F), array(3F, float(n)))", "vector_norm(array(float(n), 0F))"],
    "generator": ["explode(a)"],
    "window": [
        "rank() OVER (PARTITION BY n ORDER BY id)",
        "sum(id) OVER (PARTITION BY n ORDER BY id ROWS 9 PRECEDING)",
    ],
}
#: Of 1,000 groups. An answer that depends on the order of the rows is compared with a bound.
AGGREGATES = {
    "aggregate": ["sum(id)", "max(s)", "round(stddev(x), 3)", "approx_count_distinct(id)", "size(collect_set(id % 7))"],
    "percentile": ["median(x)", "percentile_approx(x, 0.5) > 5000", "size(histogram_numeric(x, 10))"],
    "sketch": [
        "hll_sketch_estimate(hll_sketch_agg(id)) > 9000",
        "theta_sketch_estimate(theta_sketch_agg(id))",
        "kll_sketch_get_n_double(kll_sketch_agg_double(x))",
        "approx_top_k(id % 7, 1)[0].count",
    ],
}

spark = SparkSession.builder.appName("functions").config("spark.sql.session.timeZone", "UTC").getOrCreate()
rows = spark.range(0, ROWS, 1, 4).selectExpr(*COLUMNS)


def run(family: str) -> list[Row]:
    """Every value goes into the answer, so none can be skipped."""
    if family in AGGREGATES:
        rows.createOrReplaceTempView("source")
        values = spark.sql(f"SELECT {', '.join(AGGREGATES[family])} FROM source GROUP BY n")
    else:
        values = rows.selectExpr(*SCALARS[family])
    names = [f"c{index}" for index in range(len(values.columns))]
    return values.toDF(*names).selectExpr(*(f"sum(hash({name}))" for name in names)).collect()


for name in sys.argv[1:] or [*SCALARS, *AGGREGATES]:
    step(name, partial(run, name))
