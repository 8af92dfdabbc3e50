//! The token buckets that Resource Manager and AKS document.

use std::time::Duration;

use anykube_http::{Bucket, Method};

const SECOND: Duration = Duration::from_secs(1);

const MANAGER_READS: Bucket = Bucket::new(250, Duration::from_millis(40));
/// Deletes have another of the same size.
const MANAGER_WRITES: Bucket = Bucket::new(200, Duration::from_millis(100));

const SUBSCRIPTION_LISTINGS: Bucket = Bucket::new(500, SECOND);
const GROUP_LISTINGS: Bucket = Bucket::new(60, SECOND);
const READS_OF_A_CLUSTER: Bucket = Bucket::new(60, SECOND);
const PUTS_OF_A_RESOURCE: Bucket = Bucket::new(20, Duration::from_mins(1));
const JOB_READS: Bucket = Bucket::new(200, Duration::from_millis(500));
const OTHER_CALLS: Bucket = Bucket::new(60, SECOND);

/// The buckets that a call counts against, with their names, the narrowest last. `segments` follow
/// the subscription, in lower case.
pub(super) fn of(
    method: &Method,
    segments: &[&str],
    region: Option<&str>,
) -> Vec<(String, Bucket)> {
    let (name, bucket) = match method.as_str() {
        "GET" => ("reads", MANAGER_READS),
        "DELETE" => ("deletes", MANAGER_WRITES),
        _ => ("writes", MANAGER_WRITES),
    };
    let mut buckets = vec![(name.to_owned(), bucket)];
    buckets.extend(of_aks(method, segments, region));
    buckets
}

/// Whether the call reads an operation's status.
pub(super) fn is_job(segments: &[&str]) -> bool {
    matches!(segments, ["providers", _, "locations", _, "operations", _])
}

fn of_aks(method: &Method, segments: &[&str], region: Option<&str>) -> Option<(String, Bucket)> {
    let (group, in_group) = match segments {
        ["resourcegroups", group, rest @ ..] => (Some(*group), rest),
        _ => (None, segments),
    };
    let ["providers", "microsoft.containerservice", path @ ..] = in_group else {
        return None;
    };
    let its_own = || format!("{method} {}", segments.join("/"));
    // AKS counts each region apart.
    let region = match path {
        ["locations", region, ..] => (*region).to_owned(),
        _ => region.unwrap_or_default().to_lowercase(),
    };
    Some(match (method.as_str(), path) {
        ("GET", ["managedclusters"]) if group.is_some() => (its_own(), GROUP_LISTINGS),
        ("GET", ["managedclusters"]) => (its_own(), SUBSCRIPTION_LISTINGS),
        ("GET", ["managedclusters", _]) => (its_own(), READS_OF_A_CLUSTER),
        ("PUT", ["managedclusters", _] | ["managedclusters", _, "agentpools", _]) => {
            (its_own(), PUTS_OF_A_RESOURCE)
        }
        _ if is_job(segments) => (format!("jobs in {region}"), JOB_READS),
        _ => (format!("other calls in {region}"), OTHER_CALLS),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const AKS: &str = "providers/microsoft.containerservice";

    fn names(method: Method, path: &str) -> Vec<String> {
        let segments: Vec<&str> = path.split('/').collect();
        let buckets = of(&method, &segments, Some("EastUS"));
        buckets.into_iter().map(|(name, _)| name).collect()
    }

    #[test]
    fn a_resource_has_its_own_buckets_and_the_other_calls_share_their_regions() {
        let cluster = format!("resourcegroups/g/{AKS}/managedclusters/a");
        let pool = format!("{cluster}/agentpools/web");
        let other = "other calls in eastus";
        for (method, path, expected) in [
            (Method::GET, &cluster, ["reads", &format!("GET {cluster}")]),
            (Method::PUT, &cluster, ["writes", &format!("PUT {cluster}")]),
            (Method::PUT, &pool, ["writes", &format!("PUT {pool}")]),
            (Method::GET, &pool, ["reads", other]),
            (Method::PATCH, &cluster, ["writes", other]),
            (Method::DELETE, &cluster, ["deletes", other]),
        ] {
            assert_eq!(names(method, path), expected);
        }
        let job = format!("{AKS}/locations/westus2/operations/1");
        assert_eq!(names(Method::GET, &job), ["reads", "jobs in westus2"]);
        assert_eq!(names(Method::GET, "locations"), ["reads"]);
    }
}
