use anykube_core::NodePoolSpec;

use super::*;
use crate::options::pool::PoolMode;

fn spot_pool() -> Pool {
    let fields = json!({
        "name": "web",
        "eTag": "1",
        "count": 7,
        "enableAutoScaling": true,
        "minCount": 1,
        "maxCount": 9,
        "currentOrchestratorVersion": "1.33.6",
        "nodeImageVersion": "AKSUbuntu-2204gen2containerd-202601.13.0",
        "scaleSetPriority": "Spot",
        "scaleSetEvictionPolicy": "Delete",
        "nodeLabels": {SPOT_LABEL.0: "spot", "tier": "web"},
        "nodeTaints": [SPOT_TAINT, "a=b:NoSchedule"],
        "securityProfile": {"enableVTPM": true},
        "creationData": {"sourceResourceId": "snapshot"},
    });
    Pool::try_from(fields).unwrap()
}

#[test]
fn an_update_keeps_the_count_the_version_and_what_spot_added() {
    let update = NodePoolUpdate::default()
        .labels(Tags::new())
        .taints(Vec::new());
    let body = updated(&spot_pool(), &update).unwrap();
    assert_eq!(body["count"], 7);
    assert_eq!(body["orchestratorVersion"], "1.33.6");
    assert_eq!(body["nodeLabels"], json!({SPOT_LABEL.0: "spot"}));
    assert_eq!(body["nodeTaints"], json!([SPOT_TAINT]));
    assert_eq!(body.get("nodeImageVersion"), None);
}

#[test]
fn a_successor_inherits_only_what_its_spec_cannot_say() {
    let spec = NodePoolSpec::new("we1234", "Standard_D4s_v5").count(2);
    let request = CreateNodePool::new(spec, "team");
    let expected = json!({
        "type": "VirtualMachineScaleSets",
        "mode": "User",
        "osType": "Linux",
        "vmSize": "Standard_D4s_v5",
        "orchestratorVersion": "1.34.1",
        "enableAutoScaling": false,
        "count": 2,
        "nodeLabels": {},
        "nodeTaints": [],
        "tags": {"anykube-owner": "team"},
        "securityProfile": {"enableVTPM": true},
    });
    assert_eq!(
        created(&request, "1.34.1", Some(&spot_pool())).unwrap(),
        expected
    );
}

#[test]
fn a_successor_keeps_the_system_role_unless_it_is_told_otherwise() {
    let old = Pool::try_from(json!({"name": "web", "mode": "System"})).unwrap();
    let spec = NodePoolSpec::new("we1234", "Standard_D4s_v5").count(2);
    let demoted = spec
        .clone()
        .options(PoolOptions::default().mode(PoolMode::User));
    for (spec, mode) in [(spec, "System"), (demoted, "User")] {
        let body = created(&CreateNodePool::new(spec, "team"), "", Some(&old)).unwrap();
        assert_eq!(body["mode"], mode);
    }
}
