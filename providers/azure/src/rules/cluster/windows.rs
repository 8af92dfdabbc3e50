//! The faults in maintenance windows.

use anykube_core::{Fault, Timestamp};

use crate::options::fields::WINDOWS;
use crate::{ClusterOptions, MaintenanceWindow};

pub(super) fn faults(options: &ClusterOptions) -> Vec<Fault> {
    let windows = [
        &options.maintenance_window,
        &options.auto_upgrade_window,
        &options.node_os_upgrade_window,
    ];
    let mut faults = Vec::new();
    for (option, window) in WINDOWS.into_iter().zip(windows) {
        if let Some(message) = window.as_ref().and_then(defect) {
            faults.push(Fault::new(format!("options.{option}"), message));
        }
    }
    if let Some(window) = &options.maintenance_window
        && defect(window).is_none()
        && window.interval_weeks != Some(1)
    {
        let message = "this window is weekly: give `intervalWeeks: 1` and `dayOfWeek`";
        faults.push(Fault::new("options.maintenanceWindow", message));
    }
    faults
}

fn defect(window: &MaintenanceWindow) -> Option<&'static str> {
    if !has_one_schedule(window) {
        return Some(
            "give `intervalDays`; or `intervalWeeks` and `dayOfWeek`; or `intervalMonths` with \
             either `dayOfMonth`, or `weekIndex` and `dayOfWeek`",
        );
    }
    if !window.start_time.as_deref().is_some_and(is_time) {
        return Some("this needs a `startTime` such as \"02:00\"");
    }
    if !window
        .duration_hours
        .is_some_and(|hours| (4..=24).contains(&hours))
    {
        return Some("this needs `durationHours`, from 4 to 24");
    }
    if let Some(offset) = &window.utc_offset
        && !offset.strip_prefix(['+', '-']).is_some_and(is_time)
    {
        return Some("write `utcOffset` like \"+01:00\"");
    }
    for span in window.not_allowed_dates.iter().flatten() {
        let ends = date(span.start.as_deref()).zip(date(span.end.as_deref()));
        if ends.is_none_or(|(start, end)| start > end) {
            return Some("each of `notAllowedDates` needs a `start` and an `end`, like 2026-12-23");
        }
    }
    None
}

fn has_one_schedule(window: &MaintenanceWindow) -> bool {
    let intervals = (
        window.interval_days,
        window.interval_weeks,
        window.interval_months,
    );
    let day = (window.day_of_week, window.week_index, window.day_of_month);
    matches!(
        (intervals, day),
        ((Some(1..), None, None), (None, None, None))
            | ((None, Some(1..), None), (Some(_), None, None))
            | (
                (None, None, Some(1..)),
                (None, None, Some(1..=31)) | (Some(_), Some(_), None)
            )
    )
}

fn is_time(text: &str) -> bool {
    text.len() == 5
        && format!("2000-01-01T{text}:00Z")
            .parse::<Timestamp>()
            .is_ok()
}

fn date(text: Option<&str>) -> Option<Timestamp> {
    let day = text.filter(|text| text.len() == 10)?;
    format!("{day}T00:00:00Z").parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Weekday;

    #[test]
    fn only_the_default_window_has_to_come_every_week() {
        let night = || {
            MaintenanceWindow::default()
                .start_time("02:00")
                .duration_hours(4_u32)
        };
        let weekly = |weeks: u32| night().interval_weeks(weeks).day_of_week(Weekday::Sunday);
        for (window, refusals) in [
            (weekly(1), 0),
            (weekly(2), 1),
            (night().interval_days(1_u32), 1),
        ] {
            let options = ClusterOptions::default()
                .maintenance_window(window.clone())
                .auto_upgrade_window(window);
            assert_eq!(faults(&options).len(), refusals);
        }
    }
}
