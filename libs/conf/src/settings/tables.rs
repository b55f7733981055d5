//! The session catalog.

use crate::rules::one_of;
use crate::setting::settings;

settings! {
    /// The folder of the `default` database, and the parent of other databases' folders. It may be on any store.
    WAREHOUSE_DIR: String = "spark.sql.warehouse.dir", "spark-warehouse";
    /// How an `INSERT` converts values: `ANSI` refuses unreasonable casts and overflow, and `LEGACY` allows any cast.
    STORE_ASSIGNMENT_POLICY: String = "spark.sql.storeAssignmentPolicy", "ANSI", one_of(&["ANSI", "LEGACY", "STRICT"]);
    /// Whether `CREATE TABLE ... LOCATION ... AS SELECT` may replace what a folder holds.
    ALLOW_OCCUPIED_LOCATION: bool = "spark.sql.legacy.allowNonEmptyLocationInCTAS", "false";
}
