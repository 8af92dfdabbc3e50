apiVersion: anykube/v1
kind: Cluster
name: stored
owner: platform
provider: tanzu
location: supervisor-1/team-a
version: "1.33"
tags:
  env: demo
options:
  clusterClass: builtin-generic-v3.3.0
  controlPlane:
    replicas: 1
  variables:
    vmClass: best-effort-medium
    storageClass: vsan-default
nodePools:
  - name: web
    machineType: best-effort-large
    count: 2
  - name: batch
    machineType: best-effort-xlarge
    autoscale: {min: 1, max: 5}
    labels:
      tier: batch
    taints:
      - {key: batch, value: "true", effect: NoSchedule}
addons:
  - name: cert-manager
    config: {replicas: 2}
    options:
      package: cert-manager.tanzu.vmware.com
      namespace: default
