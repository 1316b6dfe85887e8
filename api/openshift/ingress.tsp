using Azure.ResourceManager;
using TypeSpec.Http;
using TypeSpec.Rest;

namespace Armature.OpenShift;

/** A domain of the customer's that leads to a cluster's applications. */
@parentResource(HostedCluster)
model Ingress is ProxyResource<IngressProperties> {
  /** The ingress's name. */
  @key("ingressName")
  @segment("ingresses")
  @path
  @pattern(NamePattern)
  name: string;

  ...Guarded;
}

@armResourceOperations
interface Ingresses {
  /** Get an ingress. */
  get is ArmResourceRead<Ingress>;

  /** Create or replace an ingress. */
  createOrUpdate is ArmResourceCreateOrReplaceAsync<Ingress>;

  /** Delete an ingress, with its DNS records and load balancer. */
  delete is ArmResourceDeleteWithoutOkAsync<
    Ingress,
    LroHeaders = PollingHeaders<void>
  >;

  /** List a cluster's ingresses. */
  listByParent is ArmResourceListByParent<Ingress>;
}

/** What is wanted of an ingress, and where it stands. */
model IngressProperties {
  /** The domain that the applications' names lie under, such as apps.example.com. */
  @visibility(Lifecycle.Create, Lifecycle.Read)
  @maxLength(253)
  @pattern("^([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\\.)+[a-z]([a-z0-9-]{0,61}[a-z0-9])?$")
  domain: string;

  /** Where it can be reached from. */
  exposure?: Exposure = Exposure.Private;

  ...ResourceStatus;
}

/** Where an ingress can be reached from. */
union Exposure {
  string,

  /** The cluster's own network. */
  Private: "Private",

  /** The internet. */
  Public: "Public",
}
