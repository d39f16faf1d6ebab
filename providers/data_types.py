"""The types of pulumi-gcp that hold data, which `data` stands for in `steady:gate`."""

_LOSSES = {
    "The disk or its copy would be lost, with all that is on it.": """compute/disk:Disk
        compute/regionDisk:RegionDisk compute/snapshot:Snapshot compute/image:Image
        compute/machineImage:MachineImage""",
    "The machine's own disks would be lost.": """compute/instanceFromTemplate:InstanceFromTemplate
        compute/instanceFromMachineImage:InstanceFromMachineImage workbench/instance:Instance""",
    "The database would be lost, with all its data.": """sql/databaseInstance:DatabaseInstance
        sql/database:Database alloydb/cluster:Cluster alloydb/backup:Backup spanner/instance:Instance
        spanner/database:Database bigtable/instance:Instance bigtable/table:Table firestore/database:Database
        bigquery/dataset:Dataset bigquery/table:Table dataproc/metastoreService:MetastoreService""",
    "Its objects, files or backups would be lost.": """storage/bucket:Bucket filestore/instance:Instance
        filestore/backup:Backup netapp/volume:Volume parallelstore/instance:Instance lustre/instance:Instance
        backupdisasterrecovery/backupVault:BackupVault""",
    "The data in its memory would be lost.": """redis/instance:Instance redis/cluster:Cluster
        memorystore/instance:Instance memcache/instance:Instance""",
    "Undelivered messages or tasks would be lost.": """pubsub/subscription:Subscription pubsub/topic:Topic
        managedkafka/cluster:Cluster managedkafka/topic:Topic cloudtasks/queue:Queue""",
    "The key would be lost, and with it all that it encrypted or signed.": """kms/cryptoKey:CryptoKey
        kms/cryptoKeyVersion:CryptoKeyVersion certificateauthority/authority:Authority""",
    "The secret's values would be lost.": """secretmanager/secret:Secret
        secretmanager/regionalSecret:RegionalSecret secretmanager/secretVersion:SecretVersion
        secretmanager/regionalSecretVersion:RegionalSecretVersion""",
    "Its images, code, run history or logs would be lost.": """artifactregistry/repository:Repository
        sourcerepo/repository:Repository securesourcemanager/repository:Repository
        composer/environment:Environment logging/projectBucketConfig:ProjectBucketConfig""",
    "An address or name servers that others rely on would be lost.": """compute/address:Address
        compute/globalAddress:GlobalAddress dns/managedZone:ManagedZone""",
    "The identity would be lost, with its grants.": """serviceaccount/account:Account
        iam/workloadIdentityPool:WorkloadIdentityPool iam/workforcePool:WorkforcePool""",
    "Everything in the project would be lost, and its ID for good.": "organizations/project:Project",
}

#: What deleting or replacing each loses.
LOSSES = {f"gcp:{name}": loss for loss, names in _LOSSES.items() for name in names.split()}
#: A secret's versions are replaced at every rotation, so they are reported and not gated.
GATED = frozenset(token for token in LOSSES if not token.endswith("SecretVersion"))
