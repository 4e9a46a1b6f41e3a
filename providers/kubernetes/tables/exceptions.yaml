# What the API's definitions and hashicorp/kubernetes' schema do not say. docs/generating.md has the format.

types:
  - why: The cluster's own components write these.
    unmanaged: [APIGroup, ComponentStatus, ControllerRevision, CSINode, CSIStorageCapacity, Event, IPAddress, Node,
      PodCertificateRequest, ResourceSlice, VolumeAttachment]
  - why: These are not one object each.
    hand_written: [all_namespaces, annotations, config_map_v1_data, env, labels, manifest, node_taint, nodes, resource,
      resources, secret_v1_data, server_version]
  - why: The name does not spell the kind.
    kind:
      default_service_account_v1: v1/ServiceAccount
      token_request_v1: authentication.k8s.io/v1/TokenRequest
  - why: The successor is not the same name with _v1.
    successor:
      daemonset: daemon_set_v1
      horizontal_pod_autoscaler: horizontal_pod_autoscaler_v2
      horizontal_pod_autoscaler_v2beta2: horizontal_pod_autoscaler_v2
  - why: Kubernetes removed their API version, and its successor takes the same arguments.
    was:
      certificate_signing_request: certificates.k8s.io/v1beta1
      cron_job: batch/v1beta1
      csi_driver: storage.k8s.io/v1beta1
      horizontal_pod_autoscaler_v2beta2: autoscaling/v2beta2
  - why: Kubernetes removed their API version, and its successor differs. An empty selector now selects every pod.
    was:
      ingress: extensions/v1beta1
      pod_disruption_budget: policy/v1beta1
    read_only: [ingress, pod_disruption_budget]
  - why: hashicorp/kubernetes waits this long. Every other kind gets 20 minutes.
    timeout: {CertificateSigningRequest: 5m, CronJob: 1m, DaemonSet: 10m, Deployment: 10m, Job: 1m, Namespace: 5m,
      PersistentVolume: 5m, PersistentVolumeClaim: 5m, Pod: 5m, ReplicationController: 10m, ResourceQuota: 1m,
      Secret: 1m, Service: 10m, StatefulSet: 10m}

fields:
  # Which fields there are
  - why: The server sets these, or a subresource does.
    skip: [root *.status, PersistentVolumeClaim.status, CertificateSigningRequestSpec.extra, CertificateSigningRequestSpec.groups,
      CertificateSigningRequestSpec.uid, CertificateSigningRequestSpec.username, PodSpec.ephemeralContainers,
      Endpoint.deprecatedTopology, PersistentVolumeClaim.apiVersion, PersistentVolumeClaim.kind]
  - why: Metadata and status keep the parts that hashicorp/kubernetes has. Controllers write most of the rest.
    skip: [ObjectMeta.*, "*Status.*", "*LoadBalancerIngress.*"]
  - why: Every object can have a generated name.
    add: [root ObjectMeta.generateName]
  - why: Other arguments stand for these.
    skip: [PodSpec.serviceAccount, Secret.stringData, ingress IngressBackend.*]
  - why: The server restores a removed serviceAccountName from its old alias.
    mirror: {PodSpec.serviceAccountName: serviceAccount}
  - why: No rule gives these names.
    name:
      AzureDiskVolumeSource.diskURI: data_disk_uri
      CustomResourceValidation.openAPIV3Schema: open_api_v3_schema
      DaemonSetSpec.updateStrategy: strategy
      Glusterfs*VolumeSource.endpoints: endpoints_name
      ingress IngressSpec.defaultBackend: backend
      RBD*VolumeSource.image: rbd_image
      RBD*VolumeSource.monitors: ceph_monitors
      RBD*VolumeSource.pool: rbd_pool
      RBD*VolumeSource.user: rados_user
      StorageClass.provisioner: storage_provisioner
  - why: hashicorp/kubernetes has a level here that the API lacks.
    level: [PersistentVolumeSpec.persistent_volume_source, LabelSelector.label_selector]
  - why: These inherited attributes are kept elsewhere in the object.
    json:
      CertificateSigningRequest.certificate: status.certificate
      horizontal_pod_autoscaler HorizontalPodAutoscalerSpec.target_cpu_utilization_percentage: targetCPUUtilizationPercentage
      ingress IngressBackend.service_name: service.name
      Secret.binary_data: data
      TokenRequest.token: status.token
      data Pod.status: status.phase
  - why: These steer the provider.
    local: ["*.wait_for_*", "*.wait_until_bound", Pod.target_state, CertificateSigningRequest.auto_approve, Secret.*_wo,
      Secret.*_wo_revision]
  - why: hashicorp/kubernetes accepts these, though the API has no such field.
    local: [AzureFileVolumeSource.secret_namespace, HorizontalPodAutoscalerSpec.target_cpu_utilization_percentage,
      LocalObjectReference.namespace, ServiceAccount.default_secret_name, Volume.local, ingress IngressBackend.service_port]
  - why: The API does not require these, so an imported object may lack them.
    optional: [EndpointPort.appProtocol, EndpointSlice.endpoints, EndpointSlice.ports, "*RoleBinding.subjects", Role.rules,
      ValidatingAdmissionPolicySpec.auditAnnotations, ValidatingAdmissionPolicySpec.failurePolicy, Validation.message]
  - why: These were optional before 1.37, and the tables only ever add.
    optional: [FlowSchema.spec, LimitedPriorityLevelConfiguration.limitResponse, PriorityLevelConfiguration.spec,
      ReplicaSet.spec]
  - why: The API refuses an object without these, which hashicorp/kubernetes left optional.
    required_by_api: [Container.image, DaemonSetSpec.selector, DeploymentSpec.selector, HTTPGetAction.port, PodTemplateSpec.spec,
      Volume.name]

  # How values are spelt
  - why: hashicorp/kubernetes spells these in its own way.
    value_type: {"*VolumeSource.defaultMode": octal, DownwardAPIVolumeFile.mode: octal, KeyToPath.mode: octal,
      ConfigMap.binaryData: bytes, Secret.binary_data: bytes, CertificateSigningRequest.certificate: base64}
  - why: hashicorp/kubernetes orders these sets by another hash than the rest.
    set_hash: {PodSecurityContext.supplementalGroups: "{};", ScopedResourceSelectorRequirement.values: "{};",
      ServiceAccount.imagePullSecrets: "name:{};", ServiceAccount.secrets: "name:{};", ServiceSpec.externalIPs: "{};",
      ServiceSpec.loadBalancerSourceRanges: "{};", TopologySelectorLabelRequirement.values: "{};",
      TopologySpreadConstraint.matchLabelKeys: "{};"}
  - why: hashicorp/kubernetes takes several projections in one sources block.
    flatten: [ProjectedVolumeSource.sources]
  - why: The server cannot tell these zeros from unset, and leaves them out.
    omit_zero: ["*Spec.minReadySeconds", "*PersistentVolumeSource.readOnly", AWSElasticBlockStoreVolumeSource.*,
      AzureFileVolumeSource.readOnly, CephFSVolumeSource.readOnly, CinderVolumeSource.readOnly, Container.stdin,
      Container.stdinOnce, Container.tty, ContainerPort.hostPort, CustomResourceColumnDefinition.priority,
      CustomResourceDefinitionSpec.preserveUnknownFields, CustomResourceDefinitionVersion.deprecated,
      APIServiceSpec.insecureSkipTLSVerify, DeploymentSpec.paused, DeviceSubRequest.count, ExactDeviceRequest.count,
      FCVolumeSource.readOnly, FlexVolumeSource.readOnly, FlowSchemaSpec.matchingPrecedence,
      GCEPersistentDiskVolumeSource.*, GlusterfsVolumeSource.readOnly, ISCSI*VolumeSource.chapAuth*,
      ISCSIVolumeSource.readOnly, NFSVolumeSource.readOnly, PersistentVolumeClaimVolumeSource.readOnly, PodSpec.hostIPC,
      PodSpec.hostNetwork, PodSpec.hostPID, PortworxVolumeSource.readOnly, PriorityClass.globalDefault,
      Probe.*Threshold, Probe.initialDelaySeconds, Probe.periodSeconds, Probe.timeoutSeconds, QueuingConfiguration.*,
      QuobyteVolumeSource.readOnly, RBDVolumeSource.readOnly, ResourcePolicyRule.clusterScope,
      ScaleIO*VolumeSource.sslEnabled, ScaleIOVolumeSource.readOnly, ServiceBackendPort.number, ServicePort.nodePort,
      ServiceSpec.healthCheckNodePort, ServiceSpec.publishNotReadyAddresses, StorageOSVolumeSource.readOnly,
      VolumeMount.readOnly]
  - why: hashicorp/kubernetes takes these zeros as unset, and modules rely on it.
    omit_zero: ["*Spec.activeDeadlineSeconds", CertificateSigningRequestSpec.expirationSeconds, ClientIPConfig.timeoutSeconds,
      CronJobSpec.startingDeadlineSeconds, HorizontalPodAutoscalerSpec.minReplicas,
      HorizontalPodAutoscalerSpec.target_cpu_utilization_percentage, JobSpec.completions, MetricTarget.averageUtilization,
      NetworkPolicyPort.endPort, Secret.immutable, TokenRequestSpec.expirationSeconds, TopologySpreadConstraint.minDomains]
  - why: The server drops it for any other affinity, and modules set it regardless.
    only_if: {ServiceSpec.sessionAffinityConfig: [session_affinity, ClientIP]}
  - why: hashicorp/kubernetes sends these only where the API allows them, and modules set them regardless.
    only_if:
      "*Strategy.rollingUpdate": [type, RollingUpdate]
      JobSpec.backoffLimitPerIndex: [completion_mode, Indexed]
      JobSpec.maxFailedIndexes: [completion_mode, Indexed]
      MetricTarget.averageUtilization: [type, Utilization]
      MetricTarget.averageValue: [type, AverageValue]
      MetricTarget.value: [type, Value]
      SeccompProfile.localhostProfile: [type, Localhost]
      ServiceSpec.allocateLoadBalancerNodePorts: [type, LoadBalancer]

  # Defaults
  - why: hashicorp/kubernetes gives these, and the server would choose the same.
    default:
      "*PodAutoscalerSpec.minReplicas": 1
      "*RuleWithOperations.scope": "*"
      "*VolumeSource.defaultMode": "0644"
      "*Webhook.failurePolicy": Fail
      "*Webhook.matchPolicy": Equivalent
      "*Webhook.timeoutSeconds": 10
      "*Port.protocol": TCP
      "*Strategy.type": RollingUpdate
      Container.terminationMessagePath: /dev/termination-log
      CronJobSpec.concurrencyPolicy: Allow
      CronJobSpec.failedJobsHistoryLimit: 1
      CronJobSpec.successfulJobsHistoryLimit: 3
      DaemonSetSpec.revisionHistoryLimit: 10
      DeploymentSpec.progressDeadlineSeconds: 600
      DeploymentSpec.revisionHistoryLimit: 10
      HTTPGetAction.scheme: HTTP
      ISCSI*VolumeSource.iscsiInterface: default
      JobSpec.backoffLimit: 6
      JobSpec.completions: 1
      JobSpec.parallelism: 1
      MutatingWebhook.reinvocationPolicy: Never
      ObjectFieldSelector.apiVersion: v1
      PersistentVolumeSpec.persistentVolumeReclaimPolicy: Retain
      PersistentVolumeSpec.volumeMode: Filesystem
      PodFailurePolicyOnPodConditionsPattern.status: "True"
      PodSpec.dnsPolicy: ClusterFirst
      PodSpec.restartPolicy: Always
      PodSpec.terminationGracePeriodSeconds: 30
      PriorityClass.preemptionPolicy: PreemptLowerPriority
      Probe.failureThreshold: 3
      Probe.periodSeconds: 10
      Probe.successThreshold: 1
      Probe.timeoutSeconds: 1
      RBD*VolumeSource.pool: rbd
      RBD*VolumeSource.user: admin
      ReplicationControllerSpec.replicas: 1
      RollingUpdateDaemonSet.maxSurge: "0"
      RollingUpdateDaemonSet.maxUnavailable: "1"
      RollingUpdateDeployment.*: 25%
      RollingUpdateStatefulSetStrategy.partition: 0
      Secret.type: Opaque
      ServiceAccountTokenProjection.expirationSeconds: 3600
      ServiceReference.port: 443
      ServiceSpec.allocateLoadBalancerNodePorts: true
      ServiceSpec.sessionAffinity: None
      ServiceSpec.type: ClusterIP
      StatefulSetPersistentVolumeClaimRetentionPolicy.*: Retain
      StatefulSetSpec.revisionHistoryLimit: 10
      StorageClass.reclaimPolicy: Delete
      StorageClass.volumeBindingMode: Immediate
  - why: hashicorp/kubernetes sends these unasked. They change nothing that runs, or the API demands a value.
    default:
      "*.automountServiceAccountToken": true
      AzureDiskVolumeSource.fsType: ""
      CSIVolumeSource.fsType: ""
      default_service_account* ObjectMeta.name: default
      HTTPIngressPath.pathType: ImplementationSpecific
      JobSpec PodSpec.restartPolicy: Never
      PersistentVolumeSpec.claimRef ObjectReference.namespace: default
      PodDNSConfigOption.value: ""
      PodSpec.enableServiceLinks: true
      ResourceFieldSelector.divisor: "1"
      root ObjectMeta.namespace: default
      SecurityContext.allowPrivilegeEscalation: true
      StatefulSetSpec.volumeClaimTemplates ObjectMeta.namespace: default
      StorageClass.allowVolumeExpansion: true
      Toleration.operator: Equal
      TopologySpreadConstraint.maxSkew: 1
      TopologySpreadConstraint.whenUnsatisfiable: DoNotSchedule
      VolumeMount.mountPropagation: None
  - why: hashicorp/kubernetes sends these unasked too, and they do harm. A new object gets what kubectl would give it.
    former_default:
      EndpointSlice ObjectReference.namespace: default
      HPAScalingRules.stabilizationWindowSeconds: 0
      JobSpec.backoffLimitPerIndex: 0
      JobSpec.maxFailedIndexes: 0
      SeccompProfile.type: Unconfined
      Subject.namespace: default
  - why: The server gives these defaults only then. A work queue would get one pod, and retries by index would end at six.
    default_unless: {JobSpec.completions: parallelism, JobSpec.backoffLimit: backoff_limit_per_index}
  - why: hashicorp/kubernetes plans this type strictly, and would show a default in state as a change.
    default: {validating_admission_policy_v1 *.namespace: null, validating_admission_policy_v1 *.scope: null}
    server_default: {validating_admission_policy_v1 *.scope: "*"}
  - why: hashicorp/kubernetes waits and approves unless told otherwise.
    default: {"*.wait_for_*": true, Namespace.wait_for_default_service_account: false, ingress* Ingress.wait_for_load_balancer: null,
      "*.wait_until_bound": true, CertificateSigningRequest.auto_approve: true}
  - why: The server fills these in.
    server_default:
      AzureDiskVolumeSource.fsType: ext4
      Container.terminationMessagePolicy: File
      CSIDriverSpec.fsGroupPolicy: ReadWriteOnceWithFSType
      CSIDriverSpec.attachRequired: true
      CSIDriverSpec.preventPodSchedulingIfMissing: false
      CSIDriverSpec.requiresRepublish: false
      CSIDriverSpec.seLinuxMount: false
      CSIDriverSpec.storageCapacity: false
      CSIDriverSpec.volumeLifecycleModes: [Persistent]
      CustomResourceConversion.strategy: None
      DeviceToleration.operator: Equal
      "*AdmissionPolicySpec.failurePolicy": Fail
      "*PriorityLevelConfiguration.lendablePercent": 0
      "*Request.allocationMode": ExactCount
      "*Request.count": 1
      ExemptPriorityLevelConfiguration.nominalConcurrencyShares: 0
      FlowSchemaSpec.matchingPrecedence: 1000
      HTTPGetAction.path: /
      JobSpec.backoffLimit: 2147483647
      JobSpec.completionMode: NonIndexed
      JobSpec.suspend: false
      LimitedPriorityLevelConfiguration.nominalConcurrencyShares: 30
      MatchResources.matchPolicy: Equivalent
      NamespaceSpec.finalizers: [kubernetes]
      PersistentVolumeClaimSpec.volumeMode: Filesystem
      PodSpec.schedulerName: default-scheduler
      QueuingConfiguration.handSize: 8
      QueuingConfiguration.queueLengthLimit: 50
      QueuingConfiguration.queues: 64
      ResourceFieldSelector.divisor: "0"
      RollingUpdateStatefulSetStrategy.maxUnavailable: "1"
      ScaleIO*VolumeSource.fsType: xfs
      ScaleIO*VolumeSource.storageMode: ThinProvisioned
      ServiceSpec.internalTrafficPolicy: Cluster
      StatefulSetSpec.podManagementPolicy: OrderedReady
  - why: The server makes these blocks, empty or with defaults.
    made: [root *.spec, "*.metadata", "*.namespaceSelector", "*.objectSelector", CustomResourceDefinitionSpec.conversion,
      Endpoint.conditions, LimitResponse.queuing, PodSpec.securityContext,
      PriorityLevelConfigurationSpec.exempt, ResourceClaimSpec.devices, StatefulSetSpec.updateStrategy,
      StatefulSetUpdateStrategy.rollingUpdate]
  - why: Here an empty selector is not the server's, and selects everything.
    server_default: {NetworkPolicyPeer.namespaceSelector: null, PodAffinityTerm.namespaceSelector: null}
  - why: The server's choice varies. The schema cannot say so of a block, so those of hashicorp/kubernetes are here too.
    computed: [ClusterRole.rules, Container.resources, CustomResourceDefinitionNames.listKind,
      CustomResourceDefinitionNames.singular, DaemonSetSpec.updateStrategy, DaemonSetUpdateStrategy.rollingUpdate,
      DeploymentSpec.strategy, DeploymentStrategy.rollingUpdate, DeviceTaint.timeAdded,
      HorizontalPodAutoscalerBehavior.*,
      HorizontalPodAutoscalerSpec.behavior, HorizontalPodAutoscalerSpec.metrics, ImageVolumeSource.pullPolicy,
      JobSpec.podReplacementPolicy, JobSpec.selector, LimitRangeItem.default, PersistentVolumeClaimSpec.dataSource*,
      PersistentVolumeSpec.claimRef, PersistentVolumeSpec.claimRef ObjectReference.apiVersion,
      PersistentVolumeSpec.claimRef ObjectReference.kind, PersistentVolumeSpec.claimRef ObjectReference.resourceVersion,
      PersistentVolumeSpec.claimRef ObjectReference.uid, PersistentVolumeSpec.nodeAffinity, Pod PodSpec.overhead,
      Pod PodSpec.preemptionPolicy, Pod PodSpec.priority, PodSpec.imagePullSecrets, PodSpec.readinessGates,
      ReplicaSetSpec.replicas, ReplicationController root ObjectMeta.labels, ReplicationController PodSpec.hostAliases,
      ReplicationController PodSpec.securityContext, ServiceSpec.sessionAffinityConfig, SessionAffinityConfig.clientIP,
      StatefulSetSpec.persistentVolumeClaimRetentionPolicy, TokenRequest.spec]

  # Planning
  - why: Losing these would rescale a workload, move an address or replace the object.
    keep_on_removal: [DeploymentSpec.replicas, ReplicaSetSpec.replicas, StatefulSetSpec.replicas, root ObjectMeta.name,
      root ObjectMeta.generateName, PersistentVolumeClaim PersistentVolumeClaimSpec.storageClassName,
      PersistentVolumeClaimSpec.volumeName, PersistentVolumeSpec.claimRef, Pod PodSpec.nodeName, ServicePort.nodePort,
      ServiceSpec.clusterIP*, ServiceSpec.healthCheckNodePort, ServiceSpec.ipFamilies]
  - why: The server chooses these again when a sibling changes.
    follows:
      "*Strategy.rollingUpdate": [type]
      JobSpec.backoffLimitPerIndex: [completion_mode]
      JobSpec.maxFailedIndexes: [completion_mode]
      JobSpec.podReplacementPolicy: [pod_failure_policy]
      LimitRangeItem.default: [max]
      LimitRangeItem.defaultRequest: [max, min]
      PersistentVolumeSpec.claimRef ObjectReference.resourceVersion: [name, namespace]
      PersistentVolumeSpec.claimRef ObjectReference.uid: [name, namespace]
      ServicePort.targetPort: [port]
      ServiceSpec.clusterIP: [type]
      ServiceSpec.clusterIPs: [type, ip_family_policy]
      ServiceSpec.*TrafficPolicy: [type]
      ServiceSpec.healthCheckNodePort: [type, external_traffic_policy]
      ServiceSpec.ipFamilies: [type, ip_family_policy]
      ServiceSpec.ipFamilyPolicy: [type]
      ServiceSpec.ports: [type]
      ServiceSpec.sessionAffinityConfig: [session_affinity]
      Subject.apiGroup: [kind]
  - why: The server keeps a node port by the port's name, and admission adds tolerations that are not drift.
    keys: {ServiceSpec.ports: [name], PodSpec.tolerations: [key, operator, value, effect]}
  - why: A renamed port is the same port, and keeps its node port.
    other_keys: {ServiceSpec.ports: [port, protocol]}
  - why: A named port that someone renumbered is one changed port.
    other_keys: {Container.ports: [name]}
  - why: This is no address, but what makes a Service headless.
    keep_except: {ServiceSpec.clusterIP: None}
  - why: A label added to a selector changes what it selects.
    whole: [LabelSelector.matchLabels]
  - why: These make another object, or ask for another credential.
    replaces: [root ObjectMeta.name, root ObjectMeta.generateName, root ObjectMeta.namespace, CertificateSigningRequest.spec,
      TokenRequest.spec]

  # Validation
  - why: The server holds these to a format.
    check:
      root ObjectMeta.name: path_segment
      root ObjectMeta.namespace: dns_label
      ObjectMeta.annotations: annotations
      ObjectMeta.labels: labels
      LabelSelector.matchLabels: labels
      ConfigMap.*_data: data_keys
      ConfigMap.data: data_keys
      Secret.data: data_keys
      Container.name: dns_label
      Volume.name: dns_label
      ContainerPort.*Port: port
      ContainerPort.name: port_name
      GRPCAction.port: port
      HTTPGetAction.port: port_or_name
      TCPSocketAction.port: port_or_name
      NetworkPolicyPort.*ort: port_or_name
      ServiceBackendPort.number: port
      ServicePort.name: dns_label
      ServicePort.*ort: port
      ServicePort.targetPort: port_or_name
      "*Port.protocol": protocol
  - why: These kinds are stricter about their names.
    check:
      ConfigMap root ObjectMeta.name: dns_subdomain
      "*Job root ObjectMeta.name": dns_subdomain
      "*Set root ObjectMeta.name": dns_subdomain
      Deployment root ObjectMeta.name: dns_subdomain
      Ingress root ObjectMeta.name: dns_subdomain
      Namespace root ObjectMeta.name: dns_label
      NetworkPolicy root ObjectMeta.name: dns_subdomain
      PersistentVolume* root ObjectMeta.name: dns_subdomain
      Pod root ObjectMeta.name: dns_subdomain
      Secret root ObjectMeta.name: dns_subdomain
      Service root ObjectMeta.name: dns_label
      ServiceAccount root ObjectMeta.name: dns_subdomain
  - why: These enumerations are closed. Those that Kubernetes may add to are left to the dry run.
    check:
      "*Webhook.failurePolicy": one_of Fail Ignore
      "*Webhook.matchPolicy": one_of Equivalent Exact
      Container.imagePullPolicy: one_of Always IfNotPresent Never
      Container.terminationMessagePolicy: one_of FallbackToLogsOnError File
      CronJobSpec.concurrencyPolicy: one_of Allow Forbid Replace
      CustomResourceDefinitionSpec.scope: one_of Cluster Namespaced
      DeploymentStrategy.type: one_of Recreate RollingUpdate
      HTTPGetAction.scheme: one_of HTTP HTTPS
      HTTPIngressPath.pathType: one_of Exact ImplementationSpecific Prefix
      JobSpec.completionMode: one_of Indexed NonIndexed
      LabelSelectorRequirement.operator: one_of DoesNotExist Exists In NotIn
      NetworkPolicySpec.policyTypes: one_of Egress Ingress
      PersistentVolume*Spec.volumeMode: one_of Block Filesystem
      PersistentVolumeSpec.persistentVolumeReclaimPolicy: one_of Delete Recycle Retain
      PodSpec.dnsPolicy: one_of ClusterFirst ClusterFirstWithHostNet Default None
      PodSpec.restartPolicy: one_of Always Never OnFailure
      SeccompProfile.type: one_of Localhost RuntimeDefault Unconfined
      ServiceSpec.*TrafficPolicy: one_of Cluster Local
      ServiceSpec.sessionAffinity: one_of ClientIP None
      ServiceSpec.type: one_of ClusterIP ExternalName LoadBalancer NodePort
      StatefulSetSpec.podManagementPolicy: one_of OrderedReady Parallel
      StorageClass.reclaimPolicy: one_of Delete Retain
      StorageClass.volumeBindingMode: one_of Immediate WaitForFirstConsumer
      Toleration.effect: one_of NoExecute NoSchedule PreferNoSchedule
      TopologySpreadConstraint.whenUnsatisfiable: one_of DoNotSchedule ScheduleAnyway
      VolumeMount.mountPropagation: one_of Bidirectional HostToContainer None
