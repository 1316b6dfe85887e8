specs: [openapi/*.json]
closedEnums: true
types:
  hostedClusters:
    provisioner: {kind: simulator}
    timeout: 1h
  hostedClusters/nodePools:
    provisioner: {kind: simulator}
    timeout: 1h
