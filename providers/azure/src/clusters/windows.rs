//! Maintenance windows, which are resources of their own under a cluster.

use anykube_core::provider::json::merge;
use anykube_core::{ClusterRef, Options, Result, Timestamp};
use anykube_http::Method;
use serde_json::{Value, json};

use crate::client::Client;
use crate::convert::cluster::typed;
use crate::names::{is_same, region};
use crate::options::fields::{WINDOW_NAMES, WINDOWS, remove, set, word_in};
use crate::wire::MaintenanceConfiguration;
use crate::{WeekIndex, Weekday};

/// The fields that an option and the API's window have in the same place.
const TIMES: [&str; 4] = ["startTime", "durationHours", "utcOffset", "notAllowedDates"];
/// The fields that the API keeps under the kind of schedule.
const SCHEDULE: [&str; 6] = [
    "intervalDays",
    "intervalWeeks",
    "intervalMonths",
    "dayOfWeek",
    "weekIndex",
    "dayOfMonth",
];
/// The kinds of schedule, each with a field that only it has.
const KINDS: [(&str, &str); 4] = [
    ("daily", "intervalDays"),
    ("weekly", "intervalWeeks"),
    ("absoluteMonthly", "dayOfMonth"),
    ("relativeMonthly", "weekIndex"),
];

impl Client {
    /// A cluster's windows as the API words them, in the order of [`WINDOWS`]. Null is none.
    async fn read_windows(&self, cluster: &ClusterRef) -> Result<[Value; 3]> {
        let mut segments = self.locate(cluster)?.segments();
        segments.push("maintenanceConfigurations");
        let operation = "maintenance_configurations_list_by_managed_cluster";
        let first = self.request(operation, Method::GET, &segments);
        let id = |it: &MaintenanceConfiguration| it.name.clone();
        let listed = self.pages(region(cluster), first, id).await?;
        Ok(WINDOW_NAMES.map(|name| {
            let found = listed.iter().find(|it| is_same(&it.name, name));
            found.map_or(Value::Null, |it| it.properties["maintenanceWindow"].clone())
        }))
    }

    /// A cluster's windows as options.
    pub(super) async fn windows(&self, cluster: &ClusterRef) -> Result<Options> {
        let mut options = json!({});
        for (option, window) in WINDOWS.into_iter().zip(self.read_windows(cluster).await?) {
            if window.is_object() {
                options[option] = as_option(&window);
            }
        }
        Ok(typed(options))
    }

    /// Writes the window with this index in [`WINDOWS`]. AKS has done so when it answers.
    pub(super) async fn put_window(
        &self,
        cluster: &ClusterRef,
        index: usize,
        wanted: &Value,
    ) -> Result<()> {
        let present = self.read_windows(cluster).await?;
        let window = rewritten(&present[index], wanted, &Timestamp::now().to_string());
        let mut segments = self.locate(cluster)?.segments();
        segments.extend(["maintenanceConfigurations", WINDOW_NAMES[index]]);
        let request = self
            .request(
                "maintenance_configurations_create_or_update",
                Method::PUT,
                &segments,
            )
            .json(&json!({"properties": {"maintenanceWindow": window}}));
        self.write(region(cluster), request).await?;
        Ok(())
    }
}

/// The `keys` that `source` has, with their values.
fn pick(source: &Value, keys: &[&str]) -> Value {
    let mut picked = json!({});
    for key in keys {
        set(&mut picked, key, source[key].clone());
    }
    picked
}

fn as_option(window: &Value) -> Value {
    let mut option = pick(window, &TIMES);
    for (kind, _) in KINDS {
        merge(&mut option, &pick(&window["schedule"][kind], &SCHEDULE));
    }
    for (key, words) in [
        ("dayOfWeek", Weekday::WORDS),
        ("weekIndex", WeekIndex::WORDS),
    ] {
        let word = word_in(words, &option[key]);
        set(&mut option, key, word);
    }
    option
}

/// The write replaces the whole window, so what the option leaves out is sent back.
fn rewritten(present: &Value, wanted: &Value, now: &str) -> Value {
    let mut window = present.clone();
    remove(&mut window, "schedule");
    // AKS fills this in, and takes no day that has passed.
    if present["startDate"].as_str().is_some_and(|day| day < now) {
        remove(&mut window, "startDate");
    }
    merge(&mut window, &pick(wanted, &TIMES));
    if let Some((kind, _)) = KINDS.iter().find(|(_, own)| !wanted[own].is_null()) {
        set(
            &mut window,
            &format!("schedule.{kind}"),
            pick(wanted, &SCHEDULE),
        );
    }
    window
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_schedule_displaces_the_old_and_keeps_the_rest() {
        let present = json!({
            "schedule": {"daily": {"intervalDays": 1}},
            "startTime": "01:00",
            "durationHours": 4,
            "utcOffset": "+01:00",
            "startDate": "2026-01-01",
        });
        let mut wanted = json!({
            "intervalMonths": 1,
            "weekIndex": "Last",
            "dayOfWeek": "Sunday",
            "startTime": "02:00",
            "durationHours": 6,
        });

        let window = rewritten(&present, &wanted, "2026-06-01T00:00:00Z");

        assert_eq!(window["schedule"]["relativeMonthly"]["weekIndex"], "Last");
        assert_eq!(window["startDate"], Value::Null);
        wanted["utcOffset"] = "+01:00".into();
        assert_eq!(as_option(&window), wanted);
    }

    #[test]
    fn a_day_reads_in_any_letter_case() {
        let window = json!({"schedule": {"weekly": {"dayOfWeek": "sunday"}}});
        assert_eq!(as_option(&window), json!({"dayOfWeek": "Sunday"}));
    }
}
