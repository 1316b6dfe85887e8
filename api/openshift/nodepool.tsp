using Azure.ResourceManager;
using TypeSpec.Http;
using TypeSpec.OpenAPI;
using TypeSpec.Rest;

namespace Armature.OpenShift;

/** A set of identical worker nodes in a cluster. */
@parentResource(HostedCluster)
model NodePool is ProxyResource<NodePoolProperties> {
  /** The node pool's name: up to 63 letters, digits and inner hyphens. */
  @key("nodePoolName")
  @segment("nodePools")
  @path
  @pattern(NamePattern)
  name: string;

  ...Guarded;
}

@armResourceOperations
interface NodePools {
  /** Get a node pool. */
  get is ArmResourceRead<NodePool>;

  /** Create or replace a node pool. */
  createOrUpdate is ArmResourceCreateOrReplaceAsync<NodePool>;

  /** Change some fields of a node pool. */
  update is ArmResourcePatchAsync<
    NodePool,
    NodePoolProperties,
    LroHeaders = PollingHeaders<NodePool>
  >;

  /** Delete a node pool and its nodes. */
  delete is ArmResourceDeleteWithoutOkAsync<
    NodePool,
    LroHeaders = PollingHeaders<void>
  >;

  /** List a cluster's node pools. */
  listByParent is ArmResourceListByParent<NodePool>;
}

/** What is wanted of a node pool, and where it stands. */
model NodePoolProperties {
  // No default, which would collide with autoscaling.
  /** A fixed number of nodes; give this or autoscaling. */
  @minValue(0)
  count?: int32;

  /** Bounds for a number of nodes that follows the load; give this or count. */
  autoscaling?: NodePoolAutoscaling;

  /** The release that the nodes run; the cluster's if left out. */
  releaseImage?: ReleaseImage;

  /** The nodes' processor family, which the instance type must match. */
  @visibility(Lifecycle.Create, Lifecycle.Read)
  architecture?: Architecture = Architecture.Amd64;

  /** The nodes' settings for their cloud. */
  platform?: NodePoolPlatform;

  /** MachineConfig, KubeletConfig and similar manifests for every node, as one YAML stream. */
  @minLength(1)
  @maxLength(262144)
  machineConfig?: string;

  /** How a new release or configuration reaches the nodes. */
  @extension("default", #{})
  upgrade?: NodePoolUpgrade;

  /** Whether an unhealthy node is replaced automatically. */
  autoRepair?: boolean = false;

  ...NodePoolStatus;
}

/** The bounds within which the autoscaler sizes a node pool. */
model NodePoolAutoscaling {
  /** The fewest nodes to keep. */
  @minValue(0)
  min: int32;

  /** The most nodes to run; at least min. */
  @minValue(1)
  max: int32;
}

/** A processor family. */
union Architecture {
  string,

  /** 64-bit x86. */
  Amd64: "amd64",

  /** 64-bit Arm. */
  Arm64: "arm64",
}

/** A node pool's settings for its cloud. */
model NodePoolPlatform {
  /** EC2 settings; each one left out comes from the cluster's nodePoolDefaults. */
  aws?: AwsInstances;
}

/** How a node pool takes a change. */
model NodePoolUpgrade {
  /** Whether nodes are replaced or changed where they stand. */
  @visibility(Lifecycle.Create, Lifecycle.Read)
  type?: UpgradeType = UpgradeType.Rolling;

  /** How many extra nodes a rolling upgrade may run at once; unused in place. */
  @minValue(1)
  maxSurge?: int32 = 1;
}

/** A way to upgrade nodes. */
union UpgradeType {
  string,

  /** Start new nodes, then remove the old ones. */
  Rolling: "Rolling",

  /** Update and restart the existing nodes. */
  InPlace: "InPlace",
}
