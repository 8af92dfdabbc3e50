apiVersion: anykube/v1
kind: Cluster
name: stored
owner: platform
provider: azure
location: eastus
version: "1.33"
tags:
  env: demo
options:
  resourceGroup: sim-group
nodePools:
  - name: web
    machineType: Standard_D2s_v5
    count: 2
  - name: batch
    machineType: Standard_D4s_v5
    autoscale: {min: 1, max: 3}
    labels: {tier: batch}
    taints:
      - {key: batch, value: "true", effect: NoSchedule}
addons:
  - name: azurepolicy
