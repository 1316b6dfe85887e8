specs: [openapi.json]
types:
  sites:
    provisioner: {kind: adapters, required: [dns, network]}
    timeout: 10m
