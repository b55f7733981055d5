//! The listener bus, and what it feeds: the status API, the web UI and the event log.
