//! How the driver schedules and retries tasks.

use crate::setting::settings;

settings! {}
