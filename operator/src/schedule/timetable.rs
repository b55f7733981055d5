//! When a schedule fires.

use std::time::Duration;

use chrono::DateTime;
use chrono_tz::Tz;
use croner::Cron;
use croner::parser::{CronParser, Seconds, Year};
use ferro_crds::Timing;
use k8s_openapi::jiff::{SignedDuration, Timestamp};

use crate::reconcile::{later, whole_second};

pub enum Timetable {
    Every(Duration),
    Cron(Box<Cron>, Tz),
}

impl Timetable {
    /// The error is for the user.
    pub fn new(timing: &Timing) -> Result<Self, String> {
        let text = timing.schedule.trim();
        let prefixed = text.strip_prefix("CRON_TZ=").or(text.strip_prefix("TZ=")).and_then(|rest| rest.split_once(' '));
        let (zone, text) = prefixed.unwrap_or((timing.time_zone.as_deref().unwrap_or_default(), text));
        let zone = match zone {
            "" | "Local" => Tz::UTC,
            name => name.parse().map_err(|_| format!("'{name}' is not the IANA name of a time zone."))?,
        };

        let invalid = |why: &dyn std::fmt::Display| format!("spec.schedule '{}' is invalid: {why}", timing.schedule);
        if let Some(interval) = text.trim().strip_prefix("@every ") {
            let interval = interval.trim().parse::<SignedDuration>().ok().filter(|interval| interval.as_secs() >= 1);
            let interval = interval.ok_or_else(|| invalid(&"@every takes a second or more, such as 90s or 1h30m"))?;
            return Ok(Self::Every(interval.unsigned_abs()));
        }
        let parser = CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed).sloppy_ranges(true);
        Ok(Self::Cron(parser.build().parse(text.trim()).map_err(|error| invalid(&error))?.into(), zone))
    }

    /// The first tick after `now`. `last` is an earlier tick, with which `@every` keeps step.
    pub fn next(&self, last: Option<Timestamp>, now: Timestamp) -> Result<Timestamp, String> {
        match self {
            Self::Every(interval) => {
                let in_step = last.map(|last| whole_second(later(last, *interval))).filter(|&next| next > now);
                Ok(in_step.unwrap_or_else(|| whole_second(later(now, *interval))))
            }
            Self::Cron(cron, zone) => DateTime::from_timestamp(now.as_second(), 0)
                .and_then(|now| cron.find_next_occurrence(&now.with_timezone(zone), false).ok())
                .and_then(|next| Timestamp::from_second(next.timestamp()).ok())
                .ok_or_else(|| format!("spec.schedule '{cron}' never comes.")),
        }
    }
}
