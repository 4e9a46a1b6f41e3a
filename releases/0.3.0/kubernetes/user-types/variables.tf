variable "namespace" {}
variable "image" {}
