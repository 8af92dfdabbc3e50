apiVersion: anykube/v1
kind: Cluster
name: stored
owner: platform
provider: cloudstack
location: zone1
version: "1.33"
nodePools:
  - name: workers
    machineType: cks-small
    autoscale: {min: 2, max: 5}
options:
  description: A sample cluster
  controlNodes: 1
