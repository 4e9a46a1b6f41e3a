use super::*;

/// The text or the error, with single spaces.
fn explain(path: &str) -> String {
    let text = match lookup::find(&crate::resources::catalog(), path) {
        Ok(found) => text::describe(&found),
        Err(error) => format!("{}. {}", error.summary, error.detail),
    };
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn a_path_gives_what_is_known_of_it() {
    for (path, expected) in [
        (
            "kubernetes_job_v1.spec.backoff_limit",
            "Type: number Use: optional Default: 6 unless `backoff_limit_per_index` is set In the API: backoffLimit",
        ),
        ("kubernetes_job_v1.spec.backoff_limit", "number of retries"),
        ("job_v1.spec[0].template.0.spec.restart_policy", "Allowed: `Always`, `Never`, `OnFailure`"),
        ("job_v1.spec.completion_mode", "`Indexed` means"),
        ("job_v1.spec", "template (block, required)"),
        ("kubernetes_job", "Successor: kubernetes_job_v1"),
        ("job_v1.metadata.labels[\"example.com/tier\"]", "Type: map of string"),
        ("secret_v1.data", "sensitive"),
        ("kubernetes_manifest.wait", "rollout (bool, optional)"),
        ("data.kubernetes_service_v1.spec.port.port", "Use: read-only"),
        ("data.nodes.nodes.metadata", "labels (map of string, read-only)"),
        ("ephemeral.token_request_v1", "token (string"),
        ("list.kubernetes_deployment_v1", "label_selector (string"),
        ("action.restart.kind", "Use: required"),
        ("provider.exec", "command (string"),
    ] {
        assert!(explain(path).contains(expected), "{}", explain(path));
    }
}

#[test]
fn a_mistake_gets_a_suggestion() {
    for (path, expected) in [
        ("kubernetes_deploymnet_v1", "Did you mean kubernetes_deployment_v1 or"),
        ("kubernetes_nodes", "Did you mean data.kubernetes_nodes?"),
        ("job_v1.spec.backoffLimit", "Did you mean backoff_limit?"),
        ("pod_v1.spec.containers", "Did you mean container?"),
        ("job_v1.spec.ttl", "Did you mean ttl_seconds_after_finished?"),
        ("job_v1.spec.backoff_limit.more", "Run `explain kubernetes_job_v1.spec.backoff_limit`"),
        ("", "list the types"),
        ("data", "no type"),
        ("[é..]]", "list the types"),
    ] {
        assert!(explain(path).contains(expected), "{}", explain(path));
    }
}

#[test]
fn an_argument_says_whether_a_change_replaces_the_object() {
    for (path, expected) in [
        ("job_v1.spec.template.spec.container.image", Some("A change replaces")),
        ("job_v1.spec.backoff_limit", None),
        ("pod_v1.spec.container", Some("Most changes")),
        ("pod_v1.spec.container.image", None),
        ("persistent_volume_claim_v1.spec.resources.requests", Some("`storage` can grow but not shrink")),
        ("storage_class_v1.storage_provisioner", Some("A change replaces")),
        ("data.job_v1.spec.template", None),
    ] {
        let note = lookup::find(&crate::resources::catalog(), path).unwrap().replacement;
        assert_eq!(note.is_some(), expected.is_some(), "{path}");
        assert!(note.unwrap_or_default().contains(expected.unwrap_or_default()), "{path}");
    }
}

#[test]
fn every_type_and_every_check_is_explained() {
    let catalog = crate::resources::catalog();
    for address in lookup::addresses(&catalog) {
        assert!(text::describe(&lookup::find(&catalog, &address).unwrap()).contains("Fields:"), "{address}");
    }
    for (check, words) in reference_notes()["allowed"].as_object().unwrap() {
        assert!(words.is_string(), "{check}");
    }
}
