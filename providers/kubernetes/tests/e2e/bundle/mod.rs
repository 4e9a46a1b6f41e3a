//! `kubernetes_bundle`.
