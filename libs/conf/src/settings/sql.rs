//! What SQL means in a session, and what the client asks the server for.

use crate::rules::{CALENDAR_POLICIES, one_of};
use crate::setting::settings;

settings! {
    /// Whether overflow, division by zero and a failed cast are errors. When off they wrap around or give null.
    ANSI_ENABLED: bool = "spark.sql.ansi.enabled", "true";
    /// The session's time zone. The default is the driver's.
    SESSION_TIME_ZONE: Option<String> = "spark.sql.session.timeZone", "";
    /// What a repeated key does to a new map: `EXCEPTION` fails, and `LAST_WIN` keeps its last value.
    MAP_KEY_DEDUP_POLICY: String = "spark.sql.mapKeyDedupPolicy", "EXCEPTION", one_of(&["EXCEPTION", "LAST_WIN"]);
    /// What `TIMESTAMP` means. Queries refuse any other value.
    TIMESTAMP_TYPE: String = "spark.sql.timestampType", "TIMESTAMP_LTZ";
    /// Whether the names of columns and fields are case-sensitive.
    CASE_SENSITIVE: bool = "spark.sql.caseSensitive", "false";
    /// `LEGACY` makes functions read and write dates by the patterns of Spark 2. `CORRECTED` and `EXCEPTION` mean today's.
    TIME_PARSER_POLICY: String = "spark.sql.legacy.timeParserPolicy", "CORRECTED", one_of(CALENDAR_POLICIES);
    /// Whether decimal arithmetic gives up digits of the fraction, where it would otherwise need over 38.
    ALLOW_PRECISION_LOSS: bool = "spark.sql.decimalOperations.allowPrecisionLoss", "true";
    /// Whether `GROUP BY` sees the aliases of the select list.
    GROUP_BY_ALIASES: bool = "spark.sql.groupByAliases", "true";
    /// Whether a number in `GROUP BY` is a position in the select list.
    GROUP_BY_ORDINAL: bool = "spark.sql.groupByOrdinal", "true";
    /// Whether a number in `ORDER BY` is a position in the select list.
    ORDER_BY_ORDINAL: bool = "spark.sql.orderByOrdinal", "true";
    /// Whether `HAVING` without `GROUP BY` filters rows, instead of making one group of them.
    HAVING_AS_WHERE: bool = "spark.sql.legacy.parser.havingWithoutGroupByAsWhere", "false";
    /// Whether double quotes enclose a name instead of a string, in ANSI mode.
    DOUBLE_QUOTED_IDENTIFIERS: bool = "spark.sql.ansi.doubleQuotedIdentifiers", "false";
    /// Whether a backslash in a string stands for itself.
    ESCAPED_STRING_LITERALS: bool = "spark.sql.parser.escapedStringLiterals", "false";
    /// Whether a name in backticks in a select list is a regular expression for columns.
    QUOTED_REGEX_COLUMN_NAMES: bool = "spark.sql.parser.quotedRegexColumnNames", "false";
    /// Whether `${name}` in SQL text stands for the value of that setting.
    SUBSTITUTE_VARIABLES: bool = "spark.sql.variable.substitute", "true";
    /// Client: the size above which it compresses a plan. Ferro reads no compressed plans, so leave it at -1, off.
    PLAN_COMPRESSION_THRESHOLD: i64 = "spark.connect.session.planCompression.threshold", "-1";
    /// Client: how it compresses a plan. Leave it at `NONE`.
    PLAN_COMPRESSION_ALGORITHM: String = "spark.connect.session.planCompression.defaultAlgorithm", "NONE";
    /// Client: whether it asks for the server's stack trace with an error. Ferro has none to give.
    SERVER_STACKTRACE: bool = "spark.sql.connect.serverStacktrace.enabled", "false";
    /// Client: whether it prints the server's stack trace with an error.
    JVM_STACKTRACE: bool = "spark.sql.pyspark.jvmStacktrace.enabled", "false";
    /// The most rows in an Arrow batch that the client makes, or that a Python function is given.
    ARROW_MAX_RECORDS_PER_BATCH: i64 = "spark.sql.execution.arrow.maxRecordsPerBatch", "10000";
    /// Client: whether it converts to and from pandas through Arrow.
    ARROW_PYSPARK: bool = "spark.sql.execution.arrow.pyspark.enabled", "true";
    /// Client: whether it falls back to rows when Arrow cannot convert a value.
    ARROW_FALLBACK: bool = "spark.sql.execution.arrow.pyspark.fallback.enabled", "true";
    /// Client: whether `toPandas` frees Arrow data as it converts it.
    ARROW_SELF_DESTRUCT: bool = "spark.sql.execution.arrow.pyspark.selfDestruct.enabled", "false";
    /// Client: whether it uses Arrow strings and binaries with 64-bit offsets.
    ARROW_LARGE_VAR_TYPES: bool = "spark.sql.execution.arrow.useLargeVarTypes", "false";
    /// Whether a pandas value that does not fit its Arrow type is an error.
    PANDAS_SAFE_CONVERSION: bool = "spark.sql.execution.pandas.convertToArrowArraySafely", "true";
    /// Client: whether a dict in a pandas column is a map, not a struct.
    PANDAS_DICT_AS_MAP: bool = "spark.sql.execution.pandas.inferPandasDictAsMap", "false";
    /// Client: what `toPandas` makes of a struct: `legacy`, `row` or `dict`.
    PANDAS_STRUCT_HANDLING: String = "spark.sql.execution.pandas.structHandlingMode", "legacy", one_of(&["legacy", "row", "dict"]);
    /// Whether the columns that a grouped Python function returns are matched by name, not by position.
    PYTHON_COLUMNS_BY_NAME: bool = "spark.sql.legacy.execution.pandas.groupedMap.assignColumnsByName", "true";
    /// Whether a binary value is `bytes` in Python, not `bytearray`.
    BINARY_AS_BYTES: bool = "spark.sql.execution.pyspark.binaryAsBytes", "true";
    /// Client: whether a Python UDF exchanges Arrow unless it says otherwise.
    PYTHON_UDF_ARROW: bool = "spark.sql.execution.pythonUDF.arrow.enabled", "true";
    /// Client: whether a Python table function exchanges Arrow unless it says otherwise.
    PYTHON_UDTF_ARROW: bool = "spark.sql.execution.pythonUDTF.arrow.enabled", "true";
    /// Client: whether `createDataFrame` takes a nested dict for a struct, not a map.
    INFER_DICT_AS_STRUCT: bool = "spark.sql.pyspark.inferNestedDictAsStruct.enabled", "false";
    /// Client: whether `createDataFrame` infers an array's type from its first element alone.
    INFER_ARRAY_FROM_FIRST: bool = "spark.sql.pyspark.legacy.inferArrayTypeFromFirstElement.enabled", "false";
    /// Client: whether `createDataFrame` infers a map's type from its first pair alone.
    INFER_MAP_FROM_FIRST: bool = "spark.sql.pyspark.legacy.inferMapTypeFromFirstPair.enabled", "false";
    /// Client: whether a notebook shows a DataFrame's rows, not only its schema.
    EAGER_EVAL: bool = "spark.sql.repl.eagerEval.enabled", "false";
    /// Client: how many rows a notebook shows.
    EAGER_EVAL_ROWS: u32 = "spark.sql.repl.eagerEval.maxNumRows", "20";
    /// Client: how many characters of a cell a notebook shows.
    EAGER_EVAL_TRUNCATE: u32 = "spark.sql.repl.eagerEval.truncate", "20";
    /// Client: the bytes from which `createDataFrame` uploads its rows once, instead of with every query.
    LOCAL_RELATION_CACHE_THRESHOLD: usize = "spark.sql.session.localRelationCacheThreshold", "1048576";
    /// Client: the most bytes that one `createDataFrame` may upload.
    LOCAL_RELATION_SIZE_LIMIT: usize = "spark.sql.session.localRelationSizeLimit", "3221225472";
    /// Client: the most rows in an uploaded chunk.
    LOCAL_RELATION_CHUNK_ROWS: usize = "spark.sql.session.localRelationChunkSizeRows", "10000";
    /// Client: the most bytes in an uploaded chunk.
    LOCAL_RELATION_CHUNK_BYTES: usize = "spark.sql.session.localRelationChunkSizeBytes", "16777216";
    /// Client: the most bytes of chunks that it uploads in one call.
    LOCAL_RELATION_BATCH_BYTES: usize = "spark.sql.session.localRelationBatchOfChunksSizeBytes", "1073741824";
}
