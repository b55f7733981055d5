//! Settings that the operator reads when it builds pods.

use crate::setting::settings;

settings! {}
