# Generated from pulumi-gcp 10.2.0 by `python -m tools.signatures`, which explains the design. Do not edit.
# ruff: noqa: E501
# fmt: off

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Concatenate, ParamSpec, overload

from pulumi import Input, ResourceOptions
from pulumi_gcp import compute, container, dataproc

_P = ParamSpec("_P")

def _like(wrapped: Callable[_P, object]) -> Callable[[object], Callable[Concatenate[Any, _P], None]]: ...

class ComputeInstanceSignature(compute.Instance):
    resource: compute.Instance
    # Only pulumi-gcp's own class can look up an existing resource.
    get: ClassVar[None]  # type: ignore[assignment]

    @overload
    def __init__(
        self,
        resource_name: str,
        opts: ResourceOptions | None = None,
        *,
        allow_replace: bool | Sequence[str] = False,
        advanced_machine_features: Input[compute.InstanceAdvancedMachineFeaturesArgs | compute.InstanceAdvancedMachineFeaturesArgsDict | compute.outputs.InstanceAdvancedMachineFeatures | None] = None,
        allow_stopping_for_update: Input[bool | None] = None,
        attached_disks: Input[Sequence[Input[compute.InstanceAttachedDiskArgs | compute.InstanceAttachedDiskArgsDict | compute.outputs.InstanceAttachedDisk]] | None] = None,
        boot_disk: Input[compute.InstanceBootDiskArgs | compute.InstanceBootDiskArgsDict | compute.outputs.InstanceBootDisk | None] = None,
        can_ip_forward: Input[bool | None] = None,
        confidential_instance_config: Input[compute.InstanceConfidentialInstanceConfigArgs | compute.InstanceConfidentialInstanceConfigArgsDict | compute.outputs.InstanceConfidentialInstanceConfig | None] = None,
        deletion_policy: Input[str | None] = None,
        deletion_protection: Input[bool | None] = None,
        description: Input[str | None] = None,
        desired_status: Input[str | None] = None,
        enable_display: Input[bool | None] = None,
        erase_windows_vss_signature: Input[bool | None] = None,
        guest_accelerators: Input[Sequence[Input[compute.InstanceGuestAcceleratorArgs | compute.InstanceGuestAcceleratorArgsDict | compute.outputs.InstanceGuestAccelerator]] | None] = None,
        hostname: Input[str | None] = None,
        instance_encryption_key: Input[compute.InstanceInstanceEncryptionKeyArgs | compute.InstanceInstanceEncryptionKeyArgsDict | compute.outputs.InstanceInstanceEncryptionKey | None] = None,
        key_revocation_action_type: Input[str | None] = None,
        labels: Input[Mapping[str, Input[str]] | None] = None,
        machine_type: Input[str | None] = None,
        metadata: Input[Mapping[str, Input[str]] | None] = None,
        metadata_startup_script: Input[str | None] = None,
        min_cpu_platform: Input[str | None] = None,
        name: Input[str | None] = None,
        network_interfaces: Input[Sequence[Input[compute.InstanceNetworkInterfaceArgs | compute.InstanceNetworkInterfaceArgsDict | compute.outputs.InstanceNetworkInterface]] | None] = None,
        network_performance_config: Input[compute.InstanceNetworkPerformanceConfigArgs | compute.InstanceNetworkPerformanceConfigArgsDict | compute.outputs.InstanceNetworkPerformanceConfig | None] = None,
        params: Input[compute.InstanceParamsArgs | compute.InstanceParamsArgsDict | compute.outputs.InstanceParams | None] = None,
        partner_metadata: Input[Mapping[str, Input[str]] | None] = None,
        project: Input[str | None] = None,
        reservation_affinity: Input[compute.InstanceReservationAffinityArgs | compute.InstanceReservationAffinityArgsDict | compute.outputs.InstanceReservationAffinity | None] = None,
        resource_policies: Input[str | None] = None,
        scheduling: Input[compute.InstanceSchedulingArgs | compute.InstanceSchedulingArgsDict | compute.outputs.InstanceScheduling | None] = None,
        scratch_disks: Input[Sequence[Input[compute.InstanceScratchDiskArgs | compute.InstanceScratchDiskArgsDict | compute.outputs.InstanceScratchDisk]] | None] = None,
        service_account: Input[compute.InstanceServiceAccountArgs | compute.InstanceServiceAccountArgsDict | compute.outputs.InstanceServiceAccount | None] = None,
        shielded_instance_config: Input[compute.InstanceShieldedInstanceConfigArgs | compute.InstanceShieldedInstanceConfigArgsDict | compute.outputs.InstanceShieldedInstanceConfig | None] = None,
        tags: Input[Sequence[Input[str]] | None] = None,
        workload_identity_config: Input[compute.InstanceWorkloadIdentityConfigArgs | compute.InstanceWorkloadIdentityConfigArgsDict | compute.outputs.InstanceWorkloadIdentityConfig | None] = None,
        zone: Input[str | None] = None,
    ) -> None: ...
    @overload
    def __init__(
        self,
        resource_name: str,
        args: compute.InstanceArgs,
        opts: ResourceOptions | None = None,
        *,
        allow_replace: bool | Sequence[str] = False,
    ) -> None: ...
    @overload
    @_like(compute.Instance)
    def __init__(self) -> None: ...

class DataprocClusterSignature(dataproc.Cluster):
    resource: dataproc.Cluster
    # Only pulumi-gcp's own class can look up an existing resource.
    get: ClassVar[None]  # type: ignore[assignment]

    @overload
    def __init__(
        self,
        resource_name: str,
        opts: ResourceOptions | None = None,
        *,
        allow_replace: bool | Sequence[str] = False,
        rollover: bool | None = None,
        cluster_config: Input[dataproc.ClusterClusterConfigArgs | dataproc.ClusterClusterConfigArgsDict | dataproc.outputs.ClusterClusterConfig | None] = None,
        deletion_policy: Input[str | None] = None,
        graceful_decommission_timeout: Input[str | None] = None,
        labels: Input[Mapping[str, Input[str]] | None] = None,
        name: Input[str | None] = None,
        project: Input[str | None] = None,
        region: Input[str | None] = None,
        virtual_cluster_config: Input[dataproc.ClusterVirtualClusterConfigArgs | dataproc.ClusterVirtualClusterConfigArgsDict | dataproc.outputs.ClusterVirtualClusterConfig | None] = None,
    ) -> None: ...
    @overload
    def __init__(
        self,
        resource_name: str,
        args: dataproc.ClusterArgs,
        opts: ResourceOptions | None = None,
        *,
        allow_replace: bool | Sequence[str] = False,
        rollover: bool | None = None,
    ) -> None: ...
    @overload
    @_like(dataproc.Cluster)
    def __init__(self) -> None: ...

class GkeClusterSignature(container.Cluster):
    resource: container.Cluster
    # Only pulumi-gcp's own class can look up an existing resource.
    get: ClassVar[None]  # type: ignore[assignment]

    @overload
    def __init__(
        self,
        resource_name: str,
        opts: ResourceOptions | None = None,
        *,
        allow_replace: bool | Sequence[str] = False,
        rollover: bool | None = None,
        node_ipv4_cidr_block: Input[str | None] = None,
        addons_config: Input[container.ClusterAddonsConfigArgs | container.ClusterAddonsConfigArgsDict | container.outputs.ClusterAddonsConfig | None] = None,
        allow_net_admin: Input[bool | None] = None,
        anonymous_authentication_config: Input[container.ClusterAnonymousAuthenticationConfigArgs | container.ClusterAnonymousAuthenticationConfigArgsDict | container.outputs.ClusterAnonymousAuthenticationConfig | None] = None,
        authenticator_groups_config: Input[container.ClusterAuthenticatorGroupsConfigArgs | container.ClusterAuthenticatorGroupsConfigArgsDict | container.outputs.ClusterAuthenticatorGroupsConfig | None] = None,
        autopilot_cluster_policy_config: Input[container.ClusterAutopilotClusterPolicyConfigArgs | container.ClusterAutopilotClusterPolicyConfigArgsDict | container.outputs.ClusterAutopilotClusterPolicyConfig | None] = None,
        autopilot_privileged_admissions: Input[Sequence[Input[str]] | None] = None,
        binary_authorization: Input[container.ClusterBinaryAuthorizationArgs | container.ClusterBinaryAuthorizationArgsDict | container.outputs.ClusterBinaryAuthorization | None] = None,
        cluster_autoscaling: Input[container.ClusterClusterAutoscalingArgs | container.ClusterClusterAutoscalingArgsDict | container.outputs.ClusterClusterAutoscaling | None] = None,
        cluster_ipv4_cidr: Input[str | None] = None,
        cluster_telemetry: Input[container.ClusterClusterTelemetryArgs | container.ClusterClusterTelemetryArgsDict | container.outputs.ClusterClusterTelemetry | None] = None,
        confidential_nodes: Input[container.ClusterConfidentialNodesArgs | container.ClusterConfidentialNodesArgsDict | container.outputs.ClusterConfidentialNodes | None] = None,
        control_plane_endpoints_config: Input[container.ClusterControlPlaneEndpointsConfigArgs | container.ClusterControlPlaneEndpointsConfigArgsDict | container.outputs.ClusterControlPlaneEndpointsConfig | None] = None,
        cost_management_config: Input[container.ClusterCostManagementConfigArgs | container.ClusterCostManagementConfigArgsDict | container.outputs.ClusterCostManagementConfig | None] = None,
        database_encryption: Input[container.ClusterDatabaseEncryptionArgs | container.ClusterDatabaseEncryptionArgsDict | container.outputs.ClusterDatabaseEncryption | None] = None,
        datapath_provider: Input[str | None] = None,
        dataplane_optimization_mode: Input[str | None] = None,
        default_max_pods_per_node: Input[int | None] = None,
        default_snat_status: Input[container.ClusterDefaultSnatStatusArgs | container.ClusterDefaultSnatStatusArgsDict | container.outputs.ClusterDefaultSnatStatus | None] = None,
        deletion_policy: Input[str | None] = None,
        deletion_protection: Input[bool | None] = None,
        description: Input[str | None] = None,
        desired_emulated_version: Input[str | None] = None,
        disable_l4_lb_firewall_reconciliation: Input[bool | None] = None,
        dns_config: Input[container.ClusterDnsConfigArgs | container.ClusterDnsConfigArgsDict | container.outputs.ClusterDnsConfig | None] = None,
        enable_autopilot: Input[bool | None] = None,
        enable_cilium_clusterwide_network_policy: Input[bool | None] = None,
        enable_fqdn_network_policy: Input[bool | None] = None,
        enable_intranode_visibility: Input[bool | None] = None,
        enable_k8s_beta_apis: Input[container.ClusterEnableK8sBetaApisArgs | container.ClusterEnableK8sBetaApisArgsDict | container.outputs.ClusterEnableK8sBetaApis | None] = None,
        enable_kubernetes_alpha: Input[bool | None] = None,
        enable_l4_ilb_subsetting: Input[bool | None] = None,
        enable_legacy_abac: Input[bool | None] = None,
        enable_multi_networking: Input[bool | None] = None,
        enable_shielded_nodes: Input[bool | None] = None,
        enable_tpu: Input[bool | None] = None,
        enterprise_config: Input[container.ClusterEnterpriseConfigArgs | container.ClusterEnterpriseConfigArgsDict | container.outputs.ClusterEnterpriseConfig | None] = None,
        fleet: Input[container.ClusterFleetArgs | container.ClusterFleetArgsDict | container.outputs.ClusterFleet | None] = None,
        gateway_api_config: Input[container.ClusterGatewayApiConfigArgs | container.ClusterGatewayApiConfigArgsDict | container.outputs.ClusterGatewayApiConfig | None] = None,
        gke_auto_upgrade_config: Input[container.ClusterGkeAutoUpgradeConfigArgs | container.ClusterGkeAutoUpgradeConfigArgsDict | container.outputs.ClusterGkeAutoUpgradeConfig | None] = None,
        identity_service_config: Input[container.ClusterIdentityServiceConfigArgs | container.ClusterIdentityServiceConfigArgsDict | container.outputs.ClusterIdentityServiceConfig | None] = None,
        ignore_node_count_changes: Input[bool | None] = None,
        in_transit_encryption_config: Input[str | None] = None,
        initial_node_count: Input[int | None] = None,
        ip_allocation_policy: Input[container.ClusterIpAllocationPolicyArgs | container.ClusterIpAllocationPolicyArgsDict | container.outputs.ClusterIpAllocationPolicy | None] = None,
        location: Input[str | None] = None,
        logging_config: Input[container.ClusterLoggingConfigArgs | container.ClusterLoggingConfigArgsDict | container.outputs.ClusterLoggingConfig | None] = None,
        logging_service: Input[str | None] = None,
        maintenance_policy: Input[container.ClusterMaintenancePolicyArgs | container.ClusterMaintenancePolicyArgsDict | container.outputs.ClusterMaintenancePolicy | None] = None,
        managed_machine_learning_diagnostics_config: Input[container.ClusterManagedMachineLearningDiagnosticsConfigArgs | container.ClusterManagedMachineLearningDiagnosticsConfigArgsDict | container.outputs.ClusterManagedMachineLearningDiagnosticsConfig | None] = None,
        managed_opentelemetry_config: Input[container.ClusterManagedOpentelemetryConfigArgs | container.ClusterManagedOpentelemetryConfigArgsDict | container.outputs.ClusterManagedOpentelemetryConfig | None] = None,
        master_auth: Input[container.ClusterMasterAuthArgs | container.ClusterMasterAuthArgsDict | container.outputs.ClusterMasterAuth | None] = None,
        master_authorized_networks_config: Input[container.ClusterMasterAuthorizedNetworksConfigArgs | container.ClusterMasterAuthorizedNetworksConfigArgsDict | container.outputs.ClusterMasterAuthorizedNetworksConfig | None] = None,
        mesh_certificates: Input[container.ClusterMeshCertificatesArgs | container.ClusterMeshCertificatesArgsDict | container.outputs.ClusterMeshCertificates | None] = None,
        min_master_version: Input[str | None] = None,
        monitoring_config: Input[container.ClusterMonitoringConfigArgs | container.ClusterMonitoringConfigArgsDict | container.outputs.ClusterMonitoringConfig | None] = None,
        monitoring_service: Input[str | None] = None,
        name: Input[str | None] = None,
        network: Input[str | None] = None,
        network_performance_config: Input[container.ClusterNetworkPerformanceConfigArgs | container.ClusterNetworkPerformanceConfigArgsDict | container.outputs.ClusterNetworkPerformanceConfig | None] = None,
        network_policy: Input[container.ClusterNetworkPolicyArgs | container.ClusterNetworkPolicyArgsDict | container.outputs.ClusterNetworkPolicy | None] = None,
        networking_mode: Input[str | None] = None,
        node_config: Input[container.ClusterNodeConfigArgs | container.ClusterNodeConfigArgsDict | container.outputs.ClusterNodeConfig | None] = None,
        node_creation_config: Input[container.ClusterNodeCreationConfigArgs | container.ClusterNodeCreationConfigArgsDict | container.outputs.ClusterNodeCreationConfig | None] = None,
        node_locations: Input[Sequence[Input[str]] | None] = None,
        node_pool_auto_config: Input[container.ClusterNodePoolAutoConfigArgs | container.ClusterNodePoolAutoConfigArgsDict | container.outputs.ClusterNodePoolAutoConfig | None] = None,
        node_pool_defaults: Input[container.ClusterNodePoolDefaultsArgs | container.ClusterNodePoolDefaultsArgsDict | container.outputs.ClusterNodePoolDefaults | None] = None,
        node_pools: Input[Sequence[Input[container.ClusterNodePoolArgs | container.ClusterNodePoolArgsDict | container.outputs.ClusterNodePool]] | None] = None,
        node_version: Input[str | None] = None,
        notification_config: Input[container.ClusterNotificationConfigArgs | container.ClusterNotificationConfigArgsDict | container.outputs.ClusterNotificationConfig | None] = None,
        pod_autoscaling: Input[container.ClusterPodAutoscalingArgs | container.ClusterPodAutoscalingArgsDict | container.outputs.ClusterPodAutoscaling | None] = None,
        pod_security_policy_config: Input[container.ClusterPodSecurityPolicyConfigArgs | container.ClusterPodSecurityPolicyConfigArgsDict | container.outputs.ClusterPodSecurityPolicyConfig | None] = None,
        private_cluster_config: Input[container.ClusterPrivateClusterConfigArgs | container.ClusterPrivateClusterConfigArgsDict | container.outputs.ClusterPrivateClusterConfig | None] = None,
        private_ipv6_google_access: Input[str | None] = None,
        project: Input[str | None] = None,
        protect_config: Input[container.ClusterProtectConfigArgs | container.ClusterProtectConfigArgsDict | container.outputs.ClusterProtectConfig | None] = None,
        rbac_binding_config: Input[container.ClusterRbacBindingConfigArgs | container.ClusterRbacBindingConfigArgsDict | container.outputs.ClusterRbacBindingConfig | None] = None,
        release_channel: Input[container.ClusterReleaseChannelArgs | container.ClusterReleaseChannelArgsDict | container.outputs.ClusterReleaseChannel | None] = None,
        remove_default_node_pool: Input[bool | None] = None,
        resource_labels: Input[Mapping[str, Input[str]] | None] = None,
        resource_usage_export_config: Input[container.ClusterResourceUsageExportConfigArgs | container.ClusterResourceUsageExportConfigArgsDict | container.outputs.ClusterResourceUsageExportConfig | None] = None,
        rollback_safe_upgrade: Input[container.ClusterRollbackSafeUpgradeArgs | container.ClusterRollbackSafeUpgradeArgsDict | container.outputs.ClusterRollbackSafeUpgrade | None] = None,
        secret_manager_config: Input[container.ClusterSecretManagerConfigArgs | container.ClusterSecretManagerConfigArgsDict | container.outputs.ClusterSecretManagerConfig | None] = None,
        secret_sync_config: Input[container.ClusterSecretSyncConfigArgs | container.ClusterSecretSyncConfigArgsDict | container.outputs.ClusterSecretSyncConfig | None] = None,
        security_posture_config: Input[container.ClusterSecurityPostureConfigArgs | container.ClusterSecurityPostureConfigArgsDict | container.outputs.ClusterSecurityPostureConfig | None] = None,
        service_external_ips_config: Input[container.ClusterServiceExternalIpsConfigArgs | container.ClusterServiceExternalIpsConfigArgsDict | container.outputs.ClusterServiceExternalIpsConfig | None] = None,
        skip_node_pool_refresh: Input[bool | None] = None,
        subnetwork: Input[str | None] = None,
        tpu_config: Input[container.ClusterTpuConfigArgs | container.ClusterTpuConfigArgsDict | container.outputs.ClusterTpuConfig | None] = None,
        user_managed_keys_config: Input[container.ClusterUserManagedKeysConfigArgs | container.ClusterUserManagedKeysConfigArgsDict | container.outputs.ClusterUserManagedKeysConfig | None] = None,
        vertical_pod_autoscaling: Input[container.ClusterVerticalPodAutoscalingArgs | container.ClusterVerticalPodAutoscalingArgsDict | container.outputs.ClusterVerticalPodAutoscaling | None] = None,
        workload_alts_config: Input[container.ClusterWorkloadAltsConfigArgs | container.ClusterWorkloadAltsConfigArgsDict | container.outputs.ClusterWorkloadAltsConfig | None] = None,
        workload_identity_config: Input[container.ClusterWorkloadIdentityConfigArgs | container.ClusterWorkloadIdentityConfigArgsDict | container.outputs.ClusterWorkloadIdentityConfig | None] = None,
    ) -> None: ...
    @overload
    def __init__(
        self,
        resource_name: str,
        args: container.ClusterArgs,
        opts: ResourceOptions | None = None,
        *,
        allow_replace: bool | Sequence[str] = False,
        rollover: bool | None = None,
        node_ipv4_cidr_block: Input[str | None] = None,
    ) -> None: ...
    @overload
    @_like(container.Cluster)
    def __init__(self) -> None: ...

class GkeNodePoolSignature(container.NodePool):
    resource: container.NodePool
    # Only pulumi-gcp's own class can look up an existing resource.
    get: ClassVar[None]  # type: ignore[assignment]

    @overload
    def __init__(
        self,
        resource_name: str,
        opts: ResourceOptions | None = None,
        *,
        allow_replace: bool | Sequence[str] = False,
        rollover: bool | None = None,
        autoscaling: Input[container.NodePoolAutoscalingArgs | container.NodePoolAutoscalingArgsDict | container.outputs.NodePoolAutoscaling | None] = None,
        best_effort_provisioning: Input[container.NodePoolBestEffortProvisioningArgs | container.NodePoolBestEffortProvisioningArgsDict | container.outputs.NodePoolBestEffortProvisioning | None] = None,
        cluster: Input[str | None] = None,
        deletion_policy: Input[str | None] = None,
        ignore_node_count_changes: Input[bool | None] = None,
        initial_node_count: Input[int | None] = None,
        location: Input[str | None] = None,
        maintenance_policies: Input[Sequence[Input[container.NodePoolMaintenancePolicyArgs | container.NodePoolMaintenancePolicyArgsDict | container.outputs.NodePoolMaintenancePolicy]] | None] = None,
        management: Input[container.NodePoolManagementArgs | container.NodePoolManagementArgsDict | container.outputs.NodePoolManagement | None] = None,
        max_pods_per_node: Input[int | None] = None,
        name: Input[str | None] = None,
        name_prefix: Input[str | None] = None,
        network_config: Input[container.NodePoolNetworkConfigArgs | container.NodePoolNetworkConfigArgsDict | container.outputs.NodePoolNetworkConfig | None] = None,
        node_config: Input[container.NodePoolNodeConfigArgs | container.NodePoolNodeConfigArgsDict | container.outputs.NodePoolNodeConfig | None] = None,
        node_count: Input[int | None] = None,
        node_drain_configs: Input[Sequence[Input[container.NodePoolNodeDrainConfigArgs | container.NodePoolNodeDrainConfigArgsDict | container.outputs.NodePoolNodeDrainConfig]] | None] = None,
        node_locations: Input[Sequence[Input[str]] | None] = None,
        placement_policy: Input[container.NodePoolPlacementPolicyArgs | container.NodePoolPlacementPolicyArgsDict | container.outputs.NodePoolPlacementPolicy | None] = None,
        project: Input[str | None] = None,
        queued_provisioning: Input[container.NodePoolQueuedProvisioningArgs | container.NodePoolQueuedProvisioningArgsDict | container.outputs.NodePoolQueuedProvisioning | None] = None,
        upgrade_settings: Input[container.NodePoolUpgradeSettingsArgs | container.NodePoolUpgradeSettingsArgsDict | container.outputs.NodePoolUpgradeSettings | None] = None,
        version: Input[str | None] = None,
    ) -> None: ...
    @overload
    def __init__(
        self,
        resource_name: str,
        args: container.NodePoolArgs,
        opts: ResourceOptions | None = None,
        *,
        allow_replace: bool | Sequence[str] = False,
        rollover: bool | None = None,
    ) -> None: ...
    @overload
    @_like(container.NodePool)
    def __init__(self) -> None: ...
