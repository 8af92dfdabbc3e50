apiVersion: anykube/v1
kind: Cluster
name: stored
owner: platform
provider: digitalocean
location: nyc1
version: "1.33"
tags:
  env: demo
nodePools:
  - name: web
    machineType: s-2vcpu-4gb
    count: 2
  - name: batch
    machineType: c-2
    autoscale: {min: 1, max: 3}
    labels: {tier: batch}
    taints:
      - {key: batch, value: "true", effect: NoSchedule}
addons:
  - name: routing-agent
options:
  surgeUpgrade: true
  maintenancePolicy: {day: sunday, startTime: "03:00"}
