//! When AKS may work on a cluster.

use anykube_core::provider::options;

use super::words::{WeekIndex, Weekday};

options! {
    /// A maintenance window. It needs `startTime`, `durationHours` and one of the three intervals.
    MaintenanceWindow {
        /// It recurs after so many days.
        interval_days: u32,
        /// It recurs after so many weeks, on `dayOfWeek`.
        interval_weeks: u32,
        /// It recurs after so many months, on `dayOfMonth` or on the `weekIndex` `dayOfWeek`.
        interval_months: u32,
        /// Its day of the week.
        day_of_week: Weekday,
        /// Which such day of the month is meant.
        week_index: WeekIndex,
        /// Its day of the month.
        day_of_month: u32,
        /// When it opens, as `HH:MM`.
        start_time: String,
        /// How long it is open, from 4 to 24 hours.
        duration_hours: u32,
        /// The time zone, such as `+01:00`. Unset, a new window is in UTC.
        utc_offset: String,
        /// Exactly the periods in which it stays shut.
        not_allowed_dates: Vec<DateSpan>,
    }

    /// A period of whole days.
    DateSpan {
        /// Its first day, such as `2026-12-23`.
        start: String,
        /// Its last day.
        end: String,
    }
}
