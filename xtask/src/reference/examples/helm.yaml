# The values in the reference's examples. kubernetes.yaml explains the format.

provider:
  kubernetes: {config_path: ~/.kube/config}

resource:
  helm_release:
    name: ingress
    namespace: ingress
    create_namespace: true
    repository: https://kubernetes.github.io/ingress-nginx
    chart: ingress-nginx
    version: 4.13.0
    set: [{name: controller.replicaCount, value: "2"}]

data:
  helm_template:
    name: ingress
    namespace: ingress
    repository: https://kubernetes.github.io/ingress-nginx
    chart: ingress-nginx
    version: 4.13.0
    kube_version: 1.34.3
    set: [{name: controller.replicaCount, value: "2"}]

import:
  helm_release: {form: NAMESPACE/NAME, id: ingress/ingress}
