//! What `--help` says below the flags.

use crate::flags::Refused;

pub const EXAMPLES: &str = "\
Examples:
  ferro submit --master 'local[4]' app.py arg1 arg2
  ferro submit --master k8s:// --deploy-mode cluster --num-executors 4 app.py
  ferro sql -e 'SELECT 1'

In Python or a notebook:
  import ferro_spark; spark = ferro_spark.session()";

const SOURCES: &str = "\
Of two values for a setting, the later in this list wins:
  MASTER, DEPLOY_MODE, SPARK_DRIVER_MEMORY, SPARK_EXECUTOR_MEMORY and SPARK_EXECUTOR_CORES; core-site.xml;
  spark-defaults.conf; --properties-file; --extra-properties-file; --conf; a flag of its own

Environment:
  SPARK_CONF_DIR, or else SPARK_HOME/conf  Has spark-defaults.conf, metrics.properties and core-site.xml
  HADOOP_CONF_DIR                          Has core-site.xml, if that folder does not
  PYSPARK_PYTHON                           The Python with PySpark; by default the one that installed Ferro, or python3
  PYSPARK_DRIVER_PYTHON                    The Python for the program, if that is another
  SPARK_LOCAL_DIRS                         Where scratch files go
  SPARK_CONNECT_AUTHENTICATE_TOKEN         The token that clients need; by default a random one
  FERRO_LOG                                How much is logged: error, warn, info or debug

Exit code:
  The program's own; 1 for an error; 2 for a wrong flag; 130 after Ctrl-C and 143 after SIGTERM, but 0 for a server";

/// For the commands that start an application.
pub fn of_applications() -> String {
    format!("Flags of spark-submit that are refused:\n{}\n{SOURCES}", Refused::help())
}
