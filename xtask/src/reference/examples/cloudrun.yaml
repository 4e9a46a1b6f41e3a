# The values in the reference's examples. kubernetes.yaml explains the format.

provider: {project: my-project, region: europe-west1}

resource:
  cloudrun_job:
    name: report
    template: {template: {max_retries: 0, containers: {image: "europe-docker.pkg.dev/my-project/jobs/report:1.4"}}}
  cloudrun_job_execution: {job: report, triggers: {release: "1.4"}}

data:
  cloudrun_job: {name: report}

action:
  cloudrun_run_job: {job: report}

import:
  cloudrun_job: {form: "[[PROJECT/]REGION/]NAME", id: my-project/europe-west1/report}
  cloudrun_job_execution: false
