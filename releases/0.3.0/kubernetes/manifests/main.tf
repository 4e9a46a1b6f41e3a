
locals {
  text    = replace(replace(file("release.yaml"), "/\\bNS\\b/", var.namespace), "IMAGE", var.image)
  objects = { for object in provider::kubernetes::manifest_decode_multi(local.text) : object.kind => object }
  first   = toset(["Namespace", "CustomResourceDefinition"])
}

resource "kubernetes_manifest" "first" {
  for_each = local.first
  manifest = local.objects[each.key]
}

resource "kubernetes_manifest" "rest" {
  for_each   = setsubtract(keys(local.objects), local.first)
  manifest   = local.objects[each.key]
  depends_on = [kubernetes_manifest.first]
}
