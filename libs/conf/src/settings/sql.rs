//! What SQL means in a session, and what the client asks the server for.

use crate::setting::settings;

settings! {
    /// Whether overflow, division by zero and a failed cast are errors. When off they wrap around or give null.
    ANSI_ENABLED: bool = "spark.sql.ansi.enabled", "true";
    /// The session's time zone. The default is the driver's.
    SESSION_TIME_ZONE: Option<String> = "spark.sql.session.timeZone", "";
}
