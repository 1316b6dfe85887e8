using Azure.ResourceManager;
using TypeSpec.Http;
using TypeSpec.Rest;

namespace Armature.OpenShift;

/** A cluster's configuration, kept for reuse. It provisions nothing. */
model ClusterTemplate is TrackedResource<ClusterTemplateProperties, false> {
  /** The template's name. */
  @key("clusterTemplateName")
  @segment("clusterTemplates")
  @path
  @pattern(NamePattern)
  name: string;

  ...Guarded;
}

@armResourceOperations
interface ClusterTemplates {
  /** Get a template. */
  get is ArmResourceRead<ClusterTemplate>;

  /** Create or replace a template. A PUT can change any field. */
  createOrUpdate is ArmResourceCreateOrReplaceAsync<ClusterTemplate>;

  /** Change some fields of a template. */
  update is ArmResourcePatchAsync<
    ClusterTemplate,
    ClusterTemplateProperties,
    LroHeaders = PollingHeaders<ClusterTemplate>
  >;

  /** Delete a template that no pool uses. */
  delete is ArmResourceDeleteWithoutOkAsync<
    ClusterTemplate,
    LroHeaders = PollingHeaders<void>
  >;

  /** List the templates in a resource group. */
  listByResourceGroup is ArmResourceListByParent<ClusterTemplate>;

  /** List the templates in a subscription. */
  listBySubscription is ArmListBySubscription<ClusterTemplate>;
}

/** Any of a cluster's fields. */
model ClusterTemplateProperties {
  ...ClusterConfiguration;
  ...Provisioned;

  /** Rises with each change to the configuration. */
  @visibility(Lifecycle.Read)
  templateVersion?: int64;
}

/** The ID of a template in the same subscription. */
scalar TemplateId
  extends Azure.Core.armResourceIdentifier<[
    {
      type: "Armature.OpenShift/clusterTemplates";
    }
  ]>;

/** A template as it was when a cluster was made from it. */
model TemplateCopy {
  /** The template's ID. */
  id?: string;

  /** Its version at the time. */
  version?: int64;

  /** Its fields at the time. A pool's member has them as its own instead. */
  configuration?: ClusterConfiguration;
}
