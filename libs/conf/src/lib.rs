//! Every spark.* setting, typed and documented once.
