apiVersion: anykube/v1
kind: Cluster
name: stored
owner: platform
provider: alicloud
location: cn-hangzhou
version: "1.33"
tags:
  env: demo
options:
  vpcId: vpc-example
  vswitchIds: [vsw-example]
  podCidr: 172.20.0.0/16
  serviceCidr: 172.21.0.0/20
  natGateway: true
  publicEndpoint: true
nodePools:
  - name: web
    machineType: ecs.g7.xlarge
    count: 2
    options:
      systemDisk: {category: cloud_essd, sizeGib: 120}
  - name: batch
    machineType: [ecs.c7.xlarge, ecs.g7.xlarge]
    autoscale: {min: 0, max: 5}
    labels:
      tier: batch
    taints:
      - {key: batch, value: "true", effect: NoSchedule}
    options:
      systemDisk: {category: cloud_essd, sizeGib: 120}
addons:
  - name: nginx-ingress-controller
    config:
      IngressSlbNetworkType: intranet
