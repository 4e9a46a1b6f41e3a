provider "kubernetes" {
default_labels = { team = "web" }
}