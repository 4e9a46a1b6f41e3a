//! What a plan shows, for typed resources and manifests alike.
