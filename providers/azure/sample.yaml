# An Azure AKS cluster with a System pool, an autoscaled User pool and an add-on.
#
# Before you apply it:
#   - Run `az login`, or set AZURE_TENANT_ID, AZURE_CLIENT_ID, AZURE_CLIENT_SECRET and AZURE_SUBSCRIPTION_ID.
#   - Create the resource group, with `az group create`, and name it below. anykube never creates or deletes one.
#   - Pick a version from `anykube get versions --provider azure --location eastus`.
apiVersion: anykube/v1
kind: Cluster
name: demo-azure
owner: platform # stored as a tag; anykube changes only what carries it
provider: azure
location: eastus
version: "1.35" # the newest patch
tags:
  env: demo
options:
  resourceGroup: sim-group
nodePools:
  - name: web # at most 12 lower-case letters and digits
    machineType: Standard_D2s_v5
    count: 2
    options: {mode: System} # a cluster always keeps one System pool
  - name: batch
    machineType: Standard_D4s_v5
    autoscale: {min: 1, max: 3}
    labels: {tier: batch}
    taints:
      - {key: batch, value: "true", effect: NoSchedule}
addons:
  - name: keda
