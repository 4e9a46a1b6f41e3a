//! Nothing is lost and nothing runs twice, for typed resources and manifests alike.
