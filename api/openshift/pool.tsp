using Azure.ResourceManager;
using TypeSpec.Http;
using TypeSpec.Rest;

namespace Armature.OpenShift;

/** Clusters that are made ahead of need, and handed out to claims. */
model ClusterPool is TrackedResource<ClusterPoolProperties, false> {
  /** The pool's name. */
  @key("clusterPoolName")
  @segment("clusterPools")
  @path
  @pattern(NamePattern)
  name: string;

  ...Guarded;
}

@armResourceOperations
interface ClusterPools {
  /** Get a pool. */
  get is ArmResourceRead<ClusterPool>;

  /** Create or replace a pool. It fills afterwards. */
  createOrUpdate is ArmResourceCreateOrReplaceAsync<ClusterPool>;

  /** Change some fields of a pool. */
  update is ArmResourcePatchAsync<
    ClusterPool,
    ClusterPoolProperties,
    LroHeaders = PollingHeaders<ClusterPool>
  >;

  /** Delete a pool that has no claims, and its members. */
  delete is ArmResourceDeleteWithoutOkAsync<
    ClusterPool,
    LroHeaders = PollingHeaders<void>
  >;

  /** List the pools in a resource group. */
  listByResourceGroup is ArmResourceListByParent<ClusterPool>;

  /** List the pools in a subscription. */
  listBySubscription is ArmListBySubscription<ClusterPool>;
}

/** How many clusters to keep, and of what kind. */
model ClusterPoolProperties {
  /** The template that members are made from. */
  @visibility(Lifecycle.Create, Lifecycle.Read)
  templateId: TemplateId;

  /** The number of unclaimed members to keep. */
  @minValue(0)
  @maxValue(1000)
  size: int32;

  /** How many of those, oldest first, to keep running; the rest hibernate. */
  @minValue(0)
  runningCount?: int32 = 0;

  /** The most members at once, claimed ones included. */
  @minValue(0)
  @maxValue(1000)
  maxSize?: int32 = 1000;

  /** The most members to make or delete at once; no limit if left out. */
  @minValue(1)
  maxConcurrent?: int32;

  /** The lifetime of a claim that gives none. */
  defaultClaimLifetime?: duration;

  /** The longest lifetime that a claim can have. */
  maxClaimLifetime?: duration;

  ...Provisioned;
}

/** A cluster of a pool, with one node pool of two nodes. */
@parentResource(ClusterPool)
model PoolMember is ProxyResource<PoolMemberProperties> {
  /** The member's name, which the pool chooses. */
  @key("memberName")
  @segment("members")
  @path
  @pattern(NamePattern)
  name: string;
}

@armResourceOperations
interface PoolMembers {
  /** Get a member. */
  get is ArmResourceRead<PoolMember>;

  /** List a pool's members. */
  listByParent is ArmResourceListByParent<PoolMember>;
}

/** A member's configuration, and where it stands. */
model PoolMemberProperties {
  ...ClusterConfiguration;
  ...ClusterStatus;

  /** The claim that holds the member. */
  @visibility(Lifecycle.Read)
  claimId?: string;
}

/** The sole use of one of a pool's members. */
@parentResource(ClusterPool)
model PoolClaim is ProxyResource<PoolClaimProperties> {
  /** The claim's name. */
  @key("claimName")
  @segment("claims")
  @path
  @pattern(NamePattern)
  name: string;
}

@armResourceOperations
interface PoolClaims {
  /** Get a claim. */
  get is ArmResourceRead<PoolClaim>;

  /** Claim a member. The operation ends when a running one is assigned. */
  createOrUpdate is ArmResourceCreateOrReplaceAsync<PoolClaim>;

  /** Delete a claim, which destroys its member. */
  delete is ArmResourceDeleteWithoutOkAsync<
    PoolClaim,
    LroHeaders = PollingHeaders<void>
  >;

  /** List a pool's claims. */
  listByParent is ArmResourceListByParent<PoolClaim>;

  /** Get an administrator's credentials for the claim's member. */
  listAdminCredentials is ArmResourceActionSync<
    PoolClaim,
    void,
    AdminCredentials
  >;
}

/** How long a claim lasts, and what it holds. */
model PoolClaimProperties {
  /** How long to keep the member, from its assignment; the pool's default if left out. */
  @visibility(Lifecycle.Create, Lifecycle.Read)
  lifetime?: duration;

  /** The member that was assigned. */
  @visibility(Lifecycle.Read)
  memberId?: string;

  /** When the claim and its member will be deleted. */
  @visibility(Lifecycle.Read)
  expiresAt?: utcDateTime;

  ...Provisioned;
}
