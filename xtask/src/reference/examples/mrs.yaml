# The values in the reference's examples. kubernetes.yaml explains the format.

provider: {cloud: flexibleengine, region: eu-west-0}

resource:
  mrs_cluster:
    name: analysis
    version: MRS 3.1.0-LTS.1
    component_list: [Hadoop, Spark2x]
    availability_zone: eu-west-0a
    vpc_id: my-vpc-id
    subnet_id: my-subnet-id
    node_key_pair: ops
    manager_admin_pwd: Change-me-1
    master_nodes: &nodes
      flavor: c6.4xlarge.4.linux.mrs
      node_number: 2
      root_volume_type: SAS
      root_volume_size: 480
      data_volume_type: SAS
      data_volume_size: 600
      data_volume_count: 1
    analysis_core_nodes: {<<: *nodes, node_number: 3}
  mrs_job:
    name: word-count
    cluster_id: my-cluster-id
    type: SparkSubmit
    program_path: obs://my-bucket/wordcount.jar
    program_parameters: {--class: com.example.WordCount}
  mrs_scaling_policy:
    cluster_id: my-cluster-id
    node_group: task_node_analysis_group
    auto_scaling_enable: true
    min_capacity: 0
    max_capacity: 10
    resources_plans: {period_type: daily, start_time: "1:00", end_time: "5:00", min_capacity: 4, max_capacity: 10}

data:
  mrs_cluster: {name: analysis}

import:
  mrs_cluster: {form: "[REGION/]CLUSTER_ID", id: my-cluster-id}
  mrs_job: {form: "[REGION/]CLUSTER_ID/JOB_ID", id: my-cluster-id/my-job-id}
  mrs_scaling_policy: {form: "[REGION/]CLUSTER_ID/NODE_GROUP", id: my-cluster-id/task_node_analysis_group}
