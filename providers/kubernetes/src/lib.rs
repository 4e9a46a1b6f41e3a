//! The Kubernetes provider.
