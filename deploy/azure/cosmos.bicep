@description('The Cosmos DB account\'s name, unique across Azure.')
param accountName string

@description('The object ID of the managed identity that Armature runs as.')
param principalId string

param location string = resourceGroup().location
param databaseName string = 'armature'
param zoneRedundant bool = true

@description('The most request units a second that the container scales to.')
@minValue(1000)
param maxThroughput int = 4000

resource account 'Microsoft.DocumentDB/databaseAccounts@2024-05-15' = {
  name: accountName
  location: location
  kind: 'GlobalDocumentDB'
  properties: {
    databaseAccountOfferType: 'Standard'
    consistencyPolicy: { defaultConsistencyLevel: 'Strong' }
    enableMultipleWriteLocations: false
    locations: [{ locationName: location, failoverPriority: 0, isZoneRedundant: zoneRedundant }]
    disableLocalAuth: true
    minimalTlsVersion: 'Tls12'
    backupPolicy: { type: 'Continuous', continuousModeProperties: { tier: 'Continuous7Days' } }
  }
}

resource database 'Microsoft.DocumentDB/databaseAccounts/sqlDatabases@2024-05-15' = {
  parent: account
  name: databaseName
  properties: { resource: { id: databaseName } }
}

resource container 'Microsoft.DocumentDB/databaseAccounts/sqlDatabases/containers@2024-05-15' = {
  parent: database
  name: 'documents'
  properties: {
    resource: {
      id: 'documents'
      partitionKey: { paths: ['/partition'], kind: 'Hash', version: 2 }
      defaultTtl: -1
      indexingPolicy: loadJsonContent('../../internal/store/cosmos/indexing-policy.json')
    }
    options: { autoscaleSettings: { maxThroughput: maxThroughput } }
  }
}

var dataContributor = '00000000-0000-0000-0000-000000000002'

resource assignment 'Microsoft.DocumentDB/databaseAccounts/sqlRoleAssignments@2024-05-15' = {
  parent: account
  name: guid(database.id, principalId, dataContributor)
  properties: {
    principalId: principalId
    roleDefinitionId: '${account.id}/sqlRoleDefinitions/${dataContributor}'
    // The whole account, as each process reads the account's consistency at start-up.
    scope: account.id
  }
  dependsOn: [container]
}

output store string = 'cosmos:${account.properties.documentEndpoint}${databaseName}'
