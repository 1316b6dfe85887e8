specs: [openapi/*.json]
closedEnums: true
types:
  hostedClusters:
    provisioner: {kind: simulator}
    timeout: 1h
    rules:
      - rule: >-
          cel.bind(ranges, resource.properties.?networking.orValue({}), ranges.all(a, ranges.all(b, a == b ||
            !cidr(ranges[a]).masked().containsCIDR(cidr(ranges[b]).masked()))))
        message: The pod, service and machine CIDRs must not overlap.
        target: properties.networking
      - rule: >-
          cel.bind(names, resource.properties.?platform.?aws.?serviceEndpoints.orValue([]).map(e, e.name.lowerAscii()),
            names.distinct().size() == names.size())
        message: Give each service at most one endpoint.
        target: properties.platform.aws.serviceEndpoints
      - rule: >-
          !sets.intersects(resource.properties.?addOns.?enabled.orValue([]), resource.properties.?addOns.?disabled.orValue([]))
        message: An add-on cannot be both enabled and disabled.
        target: properties.addOns

  hostedClusters/nodePools:
    provisioner: {kind: simulator}
    timeout: 1h
    rules:
      - rule: "!has(resource.properties.count) || !has(resource.properties.autoscaling)"
        message: Give count or autoscaling, not both. To switch in a PATCH, set the other to null.
        target: properties.count
      - rule: "!has(resource.properties.autoscaling) || resource.properties.autoscaling.min <= resource.properties.autoscaling.max"
        message: The minimum must not be above the maximum.
        target: properties.autoscaling.min
