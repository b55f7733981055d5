//! How queries are cut into stages and tasks.

use crate::setting::settings;

settings! {}
