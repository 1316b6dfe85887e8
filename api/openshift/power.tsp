namespace Armature.OpenShift;

/** Whether a cluster has nodes. Its control plane runs either way. */
model PowerState {
  /** The state to be in, unless the subscription is suspended. */
  desired?: DesiredPowerState = DesiredPowerState.Running;

  /** How long resuming may take. */
  transitionToRunningTimeout?: duration;

  /** How long hibernating may take. */
  transitionToHibernatingTimeout?: duration;

  /** The state that the cluster is in. */
  @visibility(Lifecycle.Read)
  current?: CurrentPowerState;
}

/** A state that a cluster can be asked for. */
union DesiredPowerState {
  string,

  /** Each node pool has the nodes that it asks for. */
  Running: "Running",

  /** Each node pool is scaled to zero, which destroys its nodes. */
  Hibernating: "Hibernating",
}

/** A state that a cluster can be in. */
union CurrentPowerState {
  string,
  DesiredPowerState,

  /** On its way to Hibernating. */
  Stopping: "Stopping",

  /** On its way to Running. */
  Resuming: "Resuming",
}
