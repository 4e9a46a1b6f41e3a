import {
  to = kubernetes_config_map_v1.skipped
  id = "test-c263209d/skipped"
}

resource "kubernetes_config_map_v1" "skipped" {
  metadata {
    name      = "skipped"
    namespace = "test-c263209d"
  }
}

import {
  to = kubernetes_route_v1.mine
  id = "test-c263209d/mine"
}

resource "kubernetes_route_v1" "mine" {
  metadata {
    name      = "mine"
    namespace = "test-c263209d"
  }
  spec {
    backends = "{\"a\":{\"weight\":1}}"
    group    = ""
  }
}
