# The values in the reference's examples, by keyword and type. `${...}` is an expression.
#
# A generated type gets its `metadata` and its required arguments without an entry here, and a deprecated name takes
# its successor's entry. A hand-written type without an entry has no example.

shared:
  - &labels {app: web}
  - &selector {match_labels: *labels}
  - &container {name: web, image: "nginx:1.27"}
  - &pods {metadata: {labels: *labels}, spec: {container: *container}}
  - &job {backoff_limit: 2, template: {spec: {restart_policy: Never, container: {name: report, image: "busybox:1.37", command: [date]}}}}
  - &web {name: web, namespace: shop}
  - &deployment {api_version: apps/v1, kind: Deployment}
  - &deployments {api_groups: [apps], api_versions: [v1], operations: [CREATE, UPDATE], resources: [deployments]}
  - &webhook
    name: policy.example.com
    admission_review_versions: [v1]
    side_effects: None
    client_config: {service: {name: policy, namespace: shop}}
    rule: *deployments
  - &read_pods {api_groups: [""], resources: [pods], verbs: [get, list]}
  - &account {kind: ServiceAccount, name: web, namespace: shop}
  - &devices {devices: {request: {name: gpu, exactly: {device_class_name: gpu.example.com}}}}
  - &signing_request {request: '${file("request.pem")}', signer_name: kubernetes.io/kube-apiserver-client, usages: [client auth]}

provider: {config_path: ~/.kube/config, config_context: production}

resource:
  kubernetes_annotations: {<<: *deployment, metadata: *web, annotations: {example.com/owner: checkout}}
  kubernetes_api_service_v1:
    metadata: {name: v1beta1.metrics.k8s.io}
    spec: {group: metrics.k8s.io, version: v1beta1, group_priority_minimum: 100, version_priority: 100, service: {name: metrics-server, namespace: kube-system}}
  kubernetes_backend_config_v1: {spec: {timeout_sec: 60, health_check: {type: HTTP, request_path: /healthz}}}
  kubernetes_bundle: {<<: *web, path: install.yaml}
  kubernetes_certificate_signing_request_v1: {spec: *signing_request}
  kubernetes_cluster_role_binding_v1: {role_ref: {api_group: rbac.authorization.k8s.io, kind: ClusterRole, name: view}, subject: *account}
  kubernetes_cluster_role_v1: {rule: *read_pods}
  kubernetes_cluster_trust_bundle_v1: {spec: {trust_bundle: '${file("ca.pem")}'}}
  kubernetes_config_map_v1: {data: {LOG_LEVEL: info}}
  kubernetes_config_map_v1_data: {metadata: *web, data: {LOG_LEVEL: debug}}
  kubernetes_cron_job_run: {cron_job: report, namespace: shop, triggers: {release: "1.4"}}
  kubernetes_cron_job_v1: {spec: {schedule: 0 3 * * *, job_template: {spec: *job}}}
  kubernetes_csi_driver_v1: {metadata: {name: disk.example.com}, spec: {attach_required: true, volume_lifecycle_modes: [Persistent]}}
  kubernetes_custom_resource_definition_v1:
    metadata: {name: widgets.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Widget, plural: widgets}
      version: {name: v1, served: true, storage: true, schema: {open_api_v3_schema: '${jsonencode({ type = "object" })}'}}
  kubernetes_daemon_set_v1: {spec: {selector: *selector, template: *pods}}
  kubernetes_default_service_account_v1: {metadata: {name: default, namespace: shop}, image_pull_secret: {name: registry}}
  kubernetes_deployment_v1: {spec: {replicas: 2, selector: *selector, template: *pods}}
  kubernetes_device_class_v1: {metadata: {name: gpu.example.com}, spec: {selector: {cel: {expression: "device.driver == 'gpu.example.com'"}}}}
  kubernetes_device_taint_rule_v1: {spec: {device_selector: {driver: gpu.example.com}, taint: {key: example.com/unhealthy, effect: NoSchedule}}}
  kubernetes_endpoint_slice_v1: {address_type: IPv4, endpoint: {addresses: [10.0.0.7]}, port: {name: http, port: 80, app_protocol: http}}
  kubernetes_endpoints_v1: {subset: {address: {ip: 10.0.0.7}, port: {port: 80}}}
  kubernetes_env: {<<: *deployment, metadata: *web, container: web, env: {name: LOG_LEVEL, value: debug}}
  kubernetes_flow_schema_v1:
    spec:
      priority_level_configuration: {name: workload-low}
      rule:
        subject: {kind: ServiceAccount, service_account: *web}
        resource_rule: {<<: *read_pods, namespaces: [shop]}
  kubernetes_frontend_config_v1beta1: {spec: {redirect_to_https: {enabled: true}}}
  kubernetes_horizontal_pod_autoscaler_v1: {spec: {max_replicas: 10, target_cpu_utilization_percentage: 70, scale_target_ref: {<<: *deployment, name: web}}}
  kubernetes_horizontal_pod_autoscaler_v2:
    spec:
      max_replicas: 10
      scale_target_ref: {<<: *deployment, name: web}
      metric: {type: Resource, resource: {name: cpu, target: {type: Utilization, average_utilization: 70}}}
  kubernetes_ingress: {spec: {backend: {service_name: web, service_port: 80}}}
  kubernetes_ingress_class_v1: {metadata: {name: public}, spec: {controller: example.com/ingress}}
  kubernetes_ingress_v1:
    spec: {rule: {host: shop.example.com, http: {path: {path: /, path_type: Prefix, backend: {service: {name: web, port: {number: 80}}}}}}}
  kubernetes_job_v1: {metadata: {name: report, namespace: shop}, spec: *job, timeouts: {create: 10m}}
  kubernetes_labels: {api_version: v1, kind: Namespace, metadata: {name: shop}, labels: {team: checkout}}
  kubernetes_lease_v1: {spec: {holder_identity: web-0, lease_duration_seconds: 30}}
  kubernetes_limit_range_v1: {spec: {limit: {type: Container, default: {memory: 256Mi}}}}
  kubernetes_managed_certificate_v1: {spec: {domains: [shop.example.com]}}
  kubernetes_manifest: {manifest: {apiVersion: v1, kind: ConfigMap, metadata: *web, data: {LOG_LEVEL: info}}}
  kubernetes_mutating_admission_policy_binding_v1: {spec: {policy_name: web}}
  kubernetes_mutating_admission_policy_v1:
    spec:
      reinvocation_policy: Never
      match_constraints: {resource_rule: *deployments}
      mutation: {patch_type: ApplyConfiguration, apply_configuration: {expression: "Object{spec: Object.spec{revisionHistoryLimit: 3}}"}}
  kubernetes_mutating_webhook_configuration_v1: {webhook: *webhook}
  kubernetes_namespace_v1: {metadata: {name: shop, labels: {team: checkout}}}
  kubernetes_network_policy_v1:
    spec: {policy_types: [Ingress], pod_selector: *selector, ingress: {from: {pod_selector: {match_labels: {app: gateway}}}}}
  kubernetes_node_taint: {metadata: {name: worker-1}, taint: {key: dedicated, value: batch, effect: NoSchedule}}
  kubernetes_patch: {manifest: {apiVersion: apps/v1, kind: Deployment, metadata: {name: coredns, namespace: kube-system}, spec: {replicas: 3}}}
  kubernetes_persistent_volume_claim_v1: {spec: {access_modes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}}
  kubernetes_persistent_volume_v1:
    spec: {access_modes: [ReadWriteMany], capacity: {storage: 100Gi}, persistent_volume_source: {nfs: {server: files.example.com, path: /shop}}}
  kubernetes_pod_disruption_budget_v1: {spec: {max_unavailable: 1, selector: *selector}}
  kubernetes_pod_template_v1: {template: *pods}
  kubernetes_pod_v1: {spec: {container: *container}}
  kubernetes_priority_class_v1: {value: 1000}
  kubernetes_priority_level_configuration_v1: {spec: {type: Limited, limited: {nominal_concurrency_shares: 10, limit_response: {type: Reject}}}}
  kubernetes_replica_set_v1: {spec: {replicas: 2, selector: *selector, template: *pods}}
  kubernetes_replication_controller_v1: {spec: {replicas: 2, selector: *labels, template: *pods}}
  kubernetes_resource_claim_template_v1: {spec: {spec: *devices}}
  kubernetes_resource_claim_v1: {spec: *devices}
  kubernetes_resource_quota_v1: {spec: {hard: {pods: 20, requests.memory: 16Gi}}}
  kubernetes_role_binding_v1: {role_ref: {api_group: rbac.authorization.k8s.io, kind: Role, name: web}, subject: *account}
  kubernetes_role_v1: {rule: *read_pods}
  kubernetes_runtime_class_v1: {metadata: {name: gvisor}, handler: runsc}
  kubernetes_secret_v1: {data: {password: change-me}}
  kubernetes_secret_v1_data: {metadata: *web, data: {password: change-me}}
  kubernetes_service_cidr_v1: {spec: {cidrs: [10.96.16.0/20]}}
  kubernetes_service_v1: {spec: {selector: *labels, port: {port: 80, target_port: 8080}}}
  kubernetes_stateful_set_v1: {spec: {service_name: web, replicas: 2, selector: *selector, template: *pods}}
  kubernetes_storage_class_v1: {metadata: {name: fast}, storage_provisioner: disk.example.com, allow_volume_expansion: true}
  kubernetes_storage_version_migration_v1: {spec: {resource: {group: example.com, resource: widgets}}}
  kubernetes_token_request_v1: {spec: {expiration_seconds: 3600}}
  kubernetes_validating_admission_policy_binding_v1: {spec: {policy_name: web, validation_actions: [Deny]}}
  kubernetes_validating_admission_policy_v1:
    metadata: {name: web}
    spec:
      failure_policy: Fail
      audit_annotations: []
      match_constraints: {resource_rules: [*deployments]}
      validations: [{expression: object.spec.replicas <= 10, message: At most 10 replicas.}]
  kubernetes_validating_webhook_configuration_v1: {webhook: *webhook}
  kubernetes_volume_attributes_class_v1: {metadata: {name: fast}, driver_name: disk.example.com, parameters: {iops: "3000"}}

data:
  kubernetes_all_namespaces: {}
  kubernetes_nodes: {metadata: {labels: {kubernetes.io/os: linux}}}
  kubernetes_resource: {<<: *deployment, metadata: *web}
  kubernetes_resources: {<<: *deployment, namespace: shop, label_selector: app=web}
  kubernetes_server_version: {}

ephemeral:
  kubernetes_certificate_signing_request_v1: {metadata: {name: web}, spec: *signing_request}
  kubernetes_secret_v1: {metadata: *web}
  kubernetes_token_request_v1: {metadata: *web, spec: {expiration_seconds: 600}}

# A list of a generated type needs no entry.
list:
  kubernetes_manifest: {api_version: cert-manager.io/v1, kind: Certificate, namespace: shop}

action:
  kubernetes_restart: {<<: *web, kind: Deployment}
  kubernetes_run_cron_job: {cron_job: report, namespace: shop}

# The arguments.
function:
  manifest_decode: file("web.yaml")
  manifest_decode_multi: file("web.yaml")
  manifest_encode: '{ apiVersion = "v1", kind = "Namespace", metadata = { name = "shop" } }'

# A generated type needs no entry.
import:
  kubernetes_annotations: false
  kubernetes_bundle: {form: "[NAMESPACE/]NAME", id: shop/web}
  kubernetes_config_map_v1_data: false
  kubernetes_cron_job_run: false
  kubernetes_env: &object
    form: apiVersion=API_VERSION,kind=KIND,[namespace=NAMESPACE,]name=NAME
    id: apiVersion=apps/v1,kind=Deployment,namespace=shop,name=web
  kubernetes_labels: false
  kubernetes_manifest: {<<: *object, id: "apiVersion=v1,kind=ConfigMap,namespace=shop,name=web"}
  kubernetes_node_taint: false
  kubernetes_patch: false
  kubernetes_secret_v1_data: false
  kubernetes_token_request_v1: false
