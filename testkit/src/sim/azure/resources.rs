//! The Resource Manager's own listing of resources. Only clusters are in it.

use serde_json::json;

use super::AzureSim;
use super::call::Input;
use super::clusters::listed;
use super::errors::{Failure, Outcome};
use super::paging::page;
use super::state::AKS;
use crate::sim::Reply;
use crate::sim::common::DateFormat;

pub(super) fn list(sim: &mut AzureSim, input: &Input<'_>) -> Outcome<Reply> {
    let sim: &AzureSim = sim;
    let kind = format!("{AKS}/managedClusters");
    if let Some(filter) = input.request.param("$filter")
        && !filter.eq_ignore_ascii_case(&format!("resourceType eq '{kind}'"))
    {
        let message = format!("The filter '{filter}' is not simulated.");
        return Err(Failure::arm(400, "InvalidFilterInQueryString", message));
    }
    let expand = input.request.param("$expand").unwrap_or_default();
    let has_dates = expand.split(',').any(|field| field == "createdTime");
    page(
        sim,
        input,
        listed(sim, input),
        sim.switches.uneven_pages,
        |cluster| {
            let mut resource = json!({
                "id": cluster.id().replace("/resourcegroups/", "/resourceGroups/"),
                "name": cluster.name,
                "type": kind,
                "location": cluster.location,
            });
            if has_dates {
                let date = sim.calendar.date(cluster.exists_since);
                resource["createdTime"] = DateFormat::RFC_3339.write(date).into();
            }
            resource
        },
    )
}
