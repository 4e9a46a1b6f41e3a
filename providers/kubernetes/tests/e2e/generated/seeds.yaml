# What the generator needs besides the server's OpenAPI documents. `NAME` stands for the object's own name.

# A small valid object of each kind. `guard` is put back after every mutation, so that the object affects nobody.
# No pod can be made in the namespace `workloads`. `limits` keeps quotas and limit ranges away from the rest.
kinds:
  - {seed: {apiVersion: v1, kind: ConfigMap, data: {a: a}}}
  - {seed: {apiVersion: v1, kind: Endpoints, subsets: [{addresses: [{ip: 192.0.2.1}], ports: [{name: a, port: 1}]}]}}
  - {seed: {apiVersion: v1, kind: LimitRange, spec: {limits: [{type: Container, max: {cpu: "2"}}]}}, namespace: limits}
  - {seed: {apiVersion: v1, kind: Namespace}}
  - seed: {apiVersion: v1, kind: PersistentVolume, spec: {accessModes: [ReadWriteOnce], capacity: {storage: "1"}, csi: {}}}
    guard: {spec: {storageClassName: generated-volumes}}
  - seed: {apiVersion: v1, kind: PersistentVolumeClaim, spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: "1"}}}}
    guard: {spec: {selector: {matchLabels: {generated.test/volume: none}}}}
  - seed: {apiVersion: v1, kind: Pod, spec: {containers: &containers [{name: a, image: "a:1"}]}}
    guard: {spec: &nowhere {nodeSelector: {generated.test/node: none}}}
    namespace: pods
  - {seed: {apiVersion: v1, kind: PodTemplate, template: &template {metadata: {labels: &app {app: NAME}}, spec: {containers: *containers}}}}
  - {seed: {apiVersion: v1, kind: ReplicationController, spec: {replicas: 0, selector: *app, template: *template}}}
  - {seed: {apiVersion: v1, kind: ResourceQuota, spec: {hard: {pods: "1"}}}, namespace: limits}
  - {seed: {apiVersion: v1, kind: Secret, data: {a: YQ==}}}
  - {seed: {apiVersion: v1, kind: Service, spec: {ports: &ports [{name: a, port: 1}], selector: *app}}}
  - {seed: {apiVersion: v1, kind: ServiceAccount}}
  - {seed: {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, webhooks: [{}]}}
  - {seed: {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, webhooks: [{}]}}
  - seed:
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingAdmissionPolicy
      spec: {matchConstraints: {resourceRules: [&rule {apiGroups: [a.test], apiVersions: [v1], operations: [CREATE], resources: [a]}]}, validations: [{}]}
  - {seed: {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, spec: {policyName: a, validationActions: [Audit]}}}
  - seed:
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: things.NAME.test}
      spec: {group: NAME.test, names: {kind: Thing, plural: things}, scope: Namespaced, versions: [&version {name: v1, served: true, storage: true, schema: {openAPIV3Schema: &schema {type: object, properties: {a: {type: string}, b: {type: string}}}}}]}
  - {seed: {apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.NAME.test}, spec: {group: NAME.test, version: v1}}}
  - seed: {apiVersion: apps/v1, kind: DaemonSet, spec: {selector: &selector {matchLabels: *app}, template: *template}}
    guard: {spec: {template: {spec: *nowhere}}}
  - {seed: {apiVersion: apps/v1, kind: Deployment, spec: &replicated {replicas: 0, selector: *selector, template: *template}}}
  - {seed: {apiVersion: apps/v1, kind: ReplicaSet, spec: *replicated}}
  - {seed: {apiVersion: apps/v1, kind: StatefulSet, spec: {replicas: 0, selector: *selector, serviceName: a, template: *template}}}
  - {seed: {apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, spec: &scaled {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}}}
  - {seed: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, spec: *scaled}}
  - {seed: {apiVersion: batch/v1, kind: CronJob, spec: {jobTemplate: {spec: &job {suspend: true, template: {spec: {containers: *containers, restartPolicy: Never}}}}}}}
  - {seed: {apiVersion: batch/v1, kind: Job, spec: *job}}
  - {seed: {apiVersion: certificates.k8s.io/v1, kind: CertificateSigningRequest, spec: {usages: [client auth]}}}
  - {seed: {apiVersion: coordination.k8s.io/v1, kind: Lease, spec: {holderIdentity: a}}}
  - {seed: {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, endpoints: [{}], ports: *ports}}
  - {seed: {apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: FlowSchema, spec: {}}}
  - {seed: {apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: PriorityLevelConfiguration, spec: {type: Limited, limited: {nominalConcurrencyShares: 1, limitResponse: {type: Reject}}}}}
  - {seed: {apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {defaultBackend: &backend {service: {name: a, port: {number: 1}}}}}}
  - {seed: {apiVersion: networking.k8s.io/v1, kind: IngressClass, spec: {controller: a.test/a}}}
  - {seed: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {podSelector: {}, policyTypes: [Ingress]}}}
  - {seed: {apiVersion: networking.k8s.io/v1, kind: ServiceCIDR, spec: {cidrs: ["fd00:a::/120"]}}}
  - {seed: {apiVersion: node.k8s.io/v1, kind: RuntimeClass}}
  - {seed: {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {minAvailable: 1, selector: *selector}}}
  - {seed: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, rules: [&grant {apiGroups: [a.test], resources: [a], verbs: [get]}]}}
  - {seed: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, subjects: [{kind: User, name: a}]}}
  - {seed: {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, rules: [*grant]}}
  - {seed: {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, subjects: [{kind: User, name: a}]}}
  - {seed: {apiVersion: resource.k8s.io/v1, kind: DeviceClass}}
  - {seed: {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, spec: &devices {devices: {requests: [{name: a, exactly: {}}]}}}}
  - {seed: {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, spec: {spec: *devices}}}
  - {seed: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass}}
  - {seed: {apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: {attachRequired: true}}}
  - {seed: {apiVersion: storage.k8s.io/v1, kind: StorageClass}}
  - {seed: {apiVersion: storage.k8s.io/v1, kind: VolumeAttributesClass, parameters: {a: a}}}
  - {seed: {apiVersion: GROUP/v1, kind: Widget, spec: {zone: a}}}
  - {seed: {apiVersion: GROUP/v2, kind: Widget, spec: {zone: a}}}

# The custom resource's spec, in both of its versions.
widget:
  type: object
  properties:
    zone: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
    size: {type: integer, default: 1}
    enabled: {type: boolean}
    share: {x-kubernetes-int-or-string: true}
    args: {type: array, items: {type: string}}
    tags: {type: array, items: {type: string}, x-kubernetes-list-type: set}
    settings: {type: object, additionalProperties: {type: string}}
    match: {type: object, additionalProperties: {type: string}, x-kubernetes-map-type: atomic}
    backup: {type: object, properties: {keep: {type: integer, default: 2}, target: {type: string}}}
    rules: {type: array, items: {type: object, properties: {action: {type: string, default: a}, host: {type: string}}}}
    listeners:
      type: array
      x-kubernetes-list-type: map
      x-kubernetes-list-map-keys: [port, scheme]
      items: {type: object, required: [port], properties: {port: {type: integer}, scheme: {type: string, default: a}, note: {type: string}}}

# Fields that are never written, with all below them. A field goes by its type, or by its kind and path.
skipped:
  The server or a subresource sets these:
    - PodSpec.ephemeralContainers
    - CertificateSigningRequestSpec.extra
    - CertificateSigningRequestSpec.groups
    - CertificateSigningRequestSpec.uid
    - CertificateSigningRequestSpec.username
    - NamespaceSpec.finalizers
    - PersistentVolumeClaim.apiVersion
    - PersistentVolumeClaim.kind
  These are part of the name:
    - APIServiceSpec.group
    - APIServiceSpec.version
    - CustomResourceDefinitionSpec.group
    - CustomResourceDefinitionNames.plural
  These would affect the cluster's other users:
    - APIServiceSpec.caBundle
    - APIServiceSpec.insecureSkipTLSVerify
    - APIServiceSpec.service
    - PriorityClass.globalDefault
    - Pod/spec/nodeName
    - StatefulSet/spec/volumeClaimTemplates/spec/volumeName

# Valid values of a type, for fields that need or exclude each other. Required fields are filled in.
examples:
  AppArmorProfile: &profiles [{type: RuntimeDefault}, {type: Localhost, localhostProfile: a}]
  ClusterRole: [{rules: [*grant]}, {aggregationRule: {clusterRoleSelectors: [*selector]}}]
  Container: [{image: "a:1"}]
  CustomResourceConversion: [{strategy: None}, {strategy: Webhook, webhook: {clientConfig: {service: {}}}}]
  CustomResourceDefinitionVersion: [*version, {<<: *version, deprecated: true, deprecationWarning: a}]
  DaemonSetUpdateStrategy: [{type: OnDelete}, {type: RollingUpdate, rollingUpdate: {maxUnavailable: 1}}]
  DeploymentStrategy: [{type: Recreate}, {type: RollingUpdate, rollingUpdate: {}}]
  DeviceClaimConfiguration: &opaque [{opaque: {}}]
  DeviceClassConfiguration: *opaque
  DeviceConstraint: [{matchAttribute: a.test/a}]
  DeviceRequest: [{name: a, exactly: {}}, {name: a, firstAvailable: [{}]}]
  DeviceSelector: [{cel: {}}]
  DownwardAPIVolumeFile: [{fieldRef: {}}, {resourceFieldRef: {containerName: a}}]
  EndpointSubset: [{addresses: [{}], ports: *ports}]
  EnvFromSource: [{configMapRef: {name: a}}, {secretRef: {name: a}}]
  EnvVar: [{value: a}, {valueFrom: {fieldRef: {}}}]
  EnvVarSource: [{configMapKeyRef: {name: a}}, {fieldRef: {}}, {resourceFieldRef: {}}, {secretKeyRef: {name: a}}]
  ExecAction: [{command: [a]}]
  FCVolumeSource: [{lun: 1, targetWWNs: [a]}, {wwids: [a]}]
  FlockerVolumeSource: [{datasetName: a}, {datasetUUID: a}]
  HTTPIngressPath: [{path: /a, pathType: Prefix, backend: *backend}]
  HPAScalingRules: [{policies: [{}]}]
  ISCSIPersistentVolumeSource: &chap [{secretRef: {name: a}}]
  ISCSIVolumeSource: *chap
  ImageVolumeSource: [{reference: "a:1"}]
  IngressBackend: [*backend, {resource: {}}]
  IngressClassParametersReference: [{scope: Cluster}, {scope: Namespace, namespace: a}]
  IngressServiceBackend: [{port: {number: 1}}]
  JobSpec:
    - {}
    - {completionMode: Indexed, completions: 2, parallelism: 2}
    - {completionMode: Indexed, completions: 2, backoffLimitPerIndex: 1, maxFailedIndexes: 1}
    - {completionMode: Indexed, completions: 2, successPolicy: {}}
    - {manualSelector: true, selector: *selector, template: {metadata: {labels: *app}, spec: {containers: *containers, restartPolicy: Never}}}
  LabelSelector: [{}, *selector, {matchExpressions: [{key: app, operator: Exists}]}]
  LabelSelectorRequirement: &requirements [{operator: In, values: [a]}, {operator: Exists}]
  LifecycleHandler: [{exec: {command: [a]}}, {httpGet: {}}, {sleep: {}}, {tcpSocket: {}}]
  LimitResponse: [{type: Reject}, {type: Queue, queuing: {handSize: 1}}]
  MetricSpec:
    - {type: ContainerResource, containerResource: {}}
    - {type: External, external: {target: &average {type: AverageValue, averageValue: "1"}}}
    - {type: Object, object: {target: {type: Value, value: "1"}}}
    - {type: Pods, pods: {target: *average}}
    - {type: Resource, resource: {}}
  MetricTarget: [*average, {type: Utilization, averageUtilization: 1}]
  NamedRuleWithOperations: [*rule]
  NetworkPolicyPeer: [{ipBlock: {}}, {namespaceSelector: {}, podSelector: *selector}]
  NetworkPolicyPort: [{port: 1}]
  NodeSelectorRequirement: *requirements
  NodeSelectorTerm: [{matchExpressions: [{operator: Exists}]}, {matchFields: [{key: metadata.name, operator: In, values: [a]}]}]
  ObjectReference: [{name: a}]
  ParamKind: [{apiVersion: a.test/v1, kind: Thing}]
  ParamRef: [{name: a, parameterNotFoundAction: Allow}, {selector: {}, parameterNotFoundAction: Allow}]
  PersistentVolumeClaimSpec: [*claim]
  PersistentVolumeSpec:
    [{awsElasticBlockStore: {}}, {azureDisk: {}}, {azureFile: {}}, {cephfs: {}}, {cinder: {}}, {csi: {}}, {fc: {wwids: [a]}},
     {flexVolume: {}}, {flocker: {datasetName: a}}, {gcePersistentDisk: {}}, {glusterfs: {}}, {hostPath: {}}, {iscsi: {}},
     {local: {}, nodeAffinity: {required: {}}}, {nfs: {}}, {photonPersistentDisk: {}}, {portworxVolume: {}},
     {quobyte: {}}, {rbd: {}}, {scaleIO: {volumeName: a}}, {storageos: {volumeName: a}}, {vsphereVolume: {}}]
  PodAffinityTerm: [{labelSelector: *selector}]
  PodDNSConfigOption: [{name: a}]
  PodDisruptionBudgetSpec: [{minAvailable: 1}, {maxUnavailable: 1}]
  PodFailurePolicyRule: [{action: Ignore, onExitCodes: {}}, {action: Count, onPodConditions: [{}]}]
  PodResourceClaim: [{resourceClaimName: a}, {resourceClaimTemplateName: a}]
  PodSpec:
    - {containers: [{name: a, image: "a:1", volumeMounts: [{name: a, readOnly: true}]}], volumes: [{name: a, emptyDir: {}}, {name: b, emptyDir: {}}]}
    - {containers: [{name: a, image: "a:1", volumeDevices: [{name: a}]}], volumes: [{name: a, persistentVolumeClaim: {}}, {name: b, persistentVolumeClaim: {}}]}
    - {containers: [{name: a, image: "a:1", resources: {claims: [{name: a}]}}], resourceClaims: [{name: a, resourceClaimName: a}]}
    - {containers: [{name: a, image: "a:1", securityContext: {procMount: Default}}], hostUsers: false}
    - {initContainers: [{name: c, image: "a:1", restartPolicy: Always}]}
  PolicyRule: [*grant, {nonResourceURLs: [/a], verbs: [get]}]
  PolicyRulesWithSubjects: [{resourceRules: [{clusterScope: true, namespaces: [a]}]}, {nonResourceRules: [{}]}]
  Probe: [{exec: {command: [a]}}, {grpc: {}}, {httpGet: {}}, {tcpSocket: {}}]
  ResourcePolicyRule: [{clusterScope: true, namespaces: [a]}]
  RollingUpdateDaemonSet: [{maxUnavailable: 1}, {maxSurge: 1, maxUnavailable: 0}]
  RuleWithOperations: [*rule]
  ScopedResourceSelectorRequirement: [{scopeName: PriorityClass, operator: In, values: [a]}, {scopeName: Terminating, operator: Exists}]
  SeccompProfile: *profiles
  SecretReference: [{name: a, namespace: a}]
  ServiceBackendPort: [{name: a}, {number: 1}]
  ServiceSpec:
    - {type: ClusterIP}
    - {clusterIP: None}
    - {clusterIP: 10.96.0.201, clusterIPs: [10.96.0.201]}
    - {type: NodePort, externalTrafficPolicy: Local, ports: [{name: a, port: 1, nodePort: 30071}]}
    - {type: LoadBalancer, allocateLoadBalancerNodePorts: true, loadBalancerClass: a.test/a, loadBalancerSourceRanges: [192.0.2.0/24]}
    - {type: LoadBalancer, externalTrafficPolicy: Local, healthCheckNodePort: 30073}
    - {type: ExternalName, externalName: a.test}
    - {sessionAffinity: ClientIP, sessionAffinityConfig: {clientIP: {timeoutSeconds: 1}}}
  StatefulSetUpdateStrategy: [{type: OnDelete}, {type: RollingUpdate, rollingUpdate: {partition: 1}}]
  SuccessPolicyRule: [{succeededCount: 1}]
  Toleration: [{key: a, operator: Exists}, {key: a, operator: Equal, value: a}, {key: b, operator: Exists, effect: NoExecute, tolerationSeconds: 1}]
  TopologySpreadConstraint: [{labelSelector: *selector, whenUnsatisfiable: DoNotSchedule}]
  Volume:
    [{awsElasticBlockStore: {}}, {azureDisk: {}}, {azureFile: {}}, {cephfs: {}}, {cinder: {}}, {configMap: {name: a}}, {csi: {}},
     {downwardAPI: {}}, {emptyDir: {}}, {ephemeral: {volumeClaimTemplate: {}}}, {fc: {wwids: [a]}}, {flexVolume: {}},
     {flocker: {datasetName: a}}, {gcePersistentDisk: {}}, {gitRepo: {}}, {glusterfs: {}}, {hostPath: {}},
     {emptyDir: {medium: Memory}}, {iscsi: {}}, {nfs: {}}, {persistentVolumeClaim: {}}, {photonPersistentDisk: {}},
     {portworxVolume: {}}, {projected: {sources: [{secret: {name: a}}]}}, {quobyte: {}}, {rbd: {}},
     {scaleIO: {volumeName: a}}, {secret: {secretName: a}}, {storageos: {volumeName: a}}, {vsphereVolume: {}}]
  VolumeNodeAffinity: [{required: {}}]
  VolumeProjection: [{configMap: {name: a}}, {downwardAPI: {items: [{fieldRef: {}}]}}, {secret: {name: a}}, {serviceAccountToken: {}}]
  WebhookClientConfig: [{service: {}}, {url: "https://127.0.0.1:1/a"}]
  core.v1.PersistentVolumeClaim: [{metadata: {name: a}, spec: *claim}]
  flowcontrol.v1.Subject: [{kind: Group, group: {}}, {kind: ServiceAccount, serviceAccount: {}}, {kind: User, user: {}}]
  rbac.v1.Subject: [{kind: Group}, {kind: User, apiGroup: rbac.authorization.k8s.io}, {kind: ServiceAccount, namespace: a}]
  Lifecycle: [{preStop: {sleep: {}}}]
  LocalObjectReference: [{name: a}]
  StorageOSPersistentVolumeSource: [{volumeName: a, secretRef: {name: a, namespace: a}}]
  TopologySelectorTerm: [{matchLabelExpressions: [{}]}]

# Values of a field, or of a list's items, where "a", "b", 1 and 2 will not do. A field goes by its name, with or without its type.
values:
  acquireTime: &times ["2030-01-01T00:00:00.000000Z", "2031-01-01T00:00:00.000000Z"]
  addresses: [192.0.2.1, 192.0.2.2]
  admissionReviewVersions: &reviews [v1, v1beta1]
  allocationMode: [All, ExactCount]
  apiGroups: [a.test, b.test]
  binaryData: [{c: /w==}, {c: /g==, d: /w==}]
  caBundle: [CERTIFICATE_A, CERTIFICATE_B]
  capacity: &storage [{storage: "1"}, {storage: "2"}, {storage: 2000m}]
  cidr: [192.0.2.0/24, 192.0.0.0/16]
  cidrs: ["fd00:a::/120", "fd00:b::/120"]
  clusterIP: [None, 10.96.0.201, 10.96.0.202]
  clusterIPs: [10.96.0.201, 10.96.0.202]
  controller: &paths [a.test/a, a.test/b]
  conversionReviewVersions: *reviews
  default: &cpu [{cpu: "1"}, {cpu: 1500m}, {cpu: "1", memory: 1Gi}]
  defaultMode: &modes [256, 420]
  defaultRequest: *cpu
  diskURI: ["https://a.test/a", "https://a.test/b"]
  divisor: ["1", 1m]
  except: [192.0.2.0/26, 192.0.2.64/26]
  expirationSeconds: [3600, 7200]
  expression: ["true", "false"]
  externalIPs: &addresses [192.0.2.1, 192.0.2.2]
  fsGroupPolicy: [File, None, ReadWriteOnceWithFSType]
  gmsaCredentialSpec: ["{}", a]
  hard: [{pods: "1"}, {pods: "2", cpu: 1000m}]
  healthCheckNodePort: [30073, 30074]
  hostIP: *addresses
  image: ["a:1", "a:2", a]
  initiatorName: &iqns ["iqn.2001-04.test.a:a", "iqn.2001-04.test.a:b"]
  ip: *addresses
  iqn: *iqns
  jsonPath: [.a, .b]
  labelSelectorPath: [.status.a, .status.b]
  labels: [{app: NAME, a: a}, {app: NAME, a: b, b: b}]
  limits: *cpu
  listKind: [ThingList, Things]
  loadBalancerClass: *paths
  loadBalancerIP: *addresses
  loadBalancerSourceRanges: [192.0.2.0/25, 192.0.2.128/25]
  managedBy: *paths
  matchAttribute: *paths
  matchingPrecedence: [9001, 9002]
  max: [{cpu: "2"}, {cpu: "3", memory: 1Gi}]
  maxLimitRequestRatio: [{cpu: "2"}, {cpu: "1"}]
  medium: [Memory, ""]
  messageExpression: &texts ["'a'", "'b'"]
  min: [{cpu: 1m}, {cpu: "0.5"}]
  mode: *modes
  mountPath: &absolute [/generated/a, /generated/b]
  nameservers: *addresses
  nodeAllocatableUpdatePeriodSeconds: [10, 20]
  nodePort: [30071, 30072]
  nodeSelector: [{generated.test/node: none, a: a}, {generated.test/node: none, a: b, b: b}]
  nonResourceURLs: *absolute
  openAPIV3Schema: [*schema, {type: object, properties: {a: {type: string, default: a}, b: {type: string, nullable: false}}}]
  overhead: *cpu
  parameterNotFoundAction: [Allow, Deny]
  persistentVolumeReclaimPolicy: [Delete, Retain]
  podFixed: *cpu
  progressDeadlineSeconds: [600, 700]
  reason: [Forbidden, Invalid]
  recursiveReadOnly: [Disabled, IfPossible]
  reference: ["a:1", a]
  registry: ["a.test:1", "b.test:1"]
  reinvocationPolicy: [IfNeeded, Never]
  renewTime: *times
  schedule: ["0 0 30 2 *", "0 0 31 2 *"]
  scope: [Cluster, Namespaced]
  seLinuxChangePolicy: [Recursive, MountOption]
  selectPolicy: [Max, Min]
  signerName: *paths
  specReplicasPath: [.spec.a, .spec.b]
  statusReplicasPath: [.status.a, .status.b]
  storageClassName: [generated-a, generated-b]
  succeededIndexes: ["0", "0-1"]
  timeZone: [Etc/UTC, Europe/Paris]
  trafficDistribution: [PreferClose, PreferSameNode]
  ttlSecondsAfterFinished: [600, 700]
  activeDeadlineSeconds: [600, 700]
  url: ["https://127.0.0.1:1/a", "https://127.0.0.1:1/b"]
  valueExpression: *texts
  volumeLifecycleModes: [Ephemeral, Persistent]
  whenDeleted: &retention [Delete, Retain]
  whenScaled: *retention
  CertificateSigningRequestSpec.request: [REQUEST_A, REQUEST_B]
  Container.name: [c, d]
  Container.restartPolicy: [Always]
  ContainerResourceMetricSource.name: [cpu, memory]
  ContainerResizePolicy.resourceName: [cpu, memory]
  ContainerResizePolicy.restartPolicy: [NotRequired, RestartContainer]
  CrossVersionObjectReference.apiVersion: [apps/v1, a.test/v1]
  CustomResourceColumnDefinition.format: [byte, date]
  CustomResourceColumnDefinition.type: [date, string]
  CustomResourceConversion.strategy: [None, Webhook]
  CustomResourceDefinitionNames.kind: [Thing, Item]
  CustomResourceDefinitionSpec.versions: [*version, {<<: *version, name: v2, storage: false}]
  CustomResourceDefinitionVersion.name: [v1]
  FlowDistinguisherMethod.type: [ByNamespace, ByUser]
  HPAScalingPolicy.type: [Percent, Pods]
  HTTPIngressPath.path: *absolute
  HostPathVolumeSource.path: *absolute
  IngressClassParametersReference.scope: [Cluster, Namespace]
  LabelSelector.matchLabels: [{app: NAME}, {app: NAME, a: a}]
  LabelSelectorRequirement.operator: &operators [DoesNotExist, Exists, In, NotIn]
  LimitRangeItem.type: [Container, Pod]
  LimitResponse.type: [Queue, Reject]
  MetricSpec.type: [Resource]
  MetricTarget.type: [AverageValue, Utilization, Value]
  MutatingWebhook.name: &webhooks [a.generated.test, b.generated.test]
  NFSVolumeSource.path: *absolute
  ObjectFieldSelector.apiVersion: [v1]
  ObjectFieldSelector.fieldPath: [metadata.name, metadata.namespace]
  OpaqueDeviceConfiguration.parameters: [{a: 1}, {b: [a]}]
  ParamKind.apiVersion: [a.test/v1, b.test/v1]
  PodFailurePolicyOnPodConditionsPattern.status: ["True", "False"]
  PodOS.name: [linux, windows]
  PolicyRule.verbs: &verbs [get, list]
  NonResourcePolicyRule.verbs: *verbs
  ResourcePolicyRule.verbs: *verbs
  ResourceFieldSelector.resource: [limits.cpu, requests.cpu]
  ResourceRequirements.requests: [{cpu: 1m}, {cpu: "0.5", memory: 1Mi}]
  RoleRef.apiGroup: [rbac.authorization.k8s.io]
  RoleRef.kind: [ClusterRole, Role]
  Secret.data: [{a: Yg==}, {a: YQ==, b: Yg==}]
  Secret.type: [Opaque, a.test/a]
  ServiceReference.path: *absolute
  Subject.apiGroup: [rbac.authorization.k8s.io]
  Subject.kind: [Group, User]
  TypedLocalObjectReference.kind: &sources [PersistentVolumeClaim, Thing]
  TypedObjectReference.kind: *sources
  ValidatingWebhook.name: *webhooks
  VolumeResourceRequirements.limits: *storage
  VolumeResourceRequirements.requests: *storage
  sideEffects: [None, NoneOnDryRun]
