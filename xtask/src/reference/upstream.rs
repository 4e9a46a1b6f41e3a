//! Links to Kubernetes' own reference, whose sentences the pages do not copy.

/// The version that the tables were generated from.
const REFERENCE: &str = "https://kubernetes.io/docs/reference/generated/kubernetes-api/v1.37/";

/// A link for a definition such as `io.k8s.api.batch.v1.JobSpec`, unless it is not Kubernetes' own.
pub fn link(definition: &str) -> Option<String> {
    let mut parts = definition.strip_prefix("io.k8s.")?.rsplit('.');
    let (name, version, package) = (parts.next()?, parts.next()?, parts.next()?);
    let group = match package {
        "apps" | "autoscaling" | "batch" | "core" | "meta" | "policy" => package.to_owned(),
        "flowcontrol" => "flowcontrol-apiserver-k8s-io".to_owned(),
        "rbac" => "rbac-authorization-k8s-io".to_owned(),
        _ => format!("{package}-k8s-io"),
    };
    Some(format!("[{name}]({REFERENCE}#{}-{version}-{group})", name.to_lowercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fragment_has_the_whole_api_group() {
        for (definition, fragment) in [
            ("io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta", "#objectmeta-v1-meta)"),
            ("io.k8s.api.networking.v1.IngressSpec", "#ingressspec-v1-networking-k8s-io)"),
            ("io.k8s.api.rbac.v1.PolicyRule", "#policyrule-v1-rbac-authorization-k8s-io)"),
        ] {
            assert!(link(definition).unwrap().ends_with(fragment));
        }
        assert_eq!(link("cloud.google.com.v1.BackendConfig"), None);
    }
}
