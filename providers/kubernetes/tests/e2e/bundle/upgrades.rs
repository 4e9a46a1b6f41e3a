//! Plans, drift, recreation and pruning.

use serde_json::json;
use testbed::Cli;

use super::{annotated, bundle, config_map, configuration, lamp, lamp_definition, metadata, write, writes};
use crate::gateway::{Fault, Gateway};

const SECRET: &str =
    "{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {word: otter-one, pin: otter-pin}}";
const CLAIM: &str = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: disk}, spec: {storageClassName: $NS, \
                     accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}}";
const CLASS: &str = "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: $NS}, provisioner: a.test/none, \
                     volumeBindingMode: WaitForFirstConsumer}";

#[test]
fn a_plan_shows_edits_and_drift_and_no_secret() {
    let documents = [
        lamp("desk"),
        lamp_definition(),
        SECRET.into(),
        config_map("look", "teal"),
        config_map("flags", "grey"),
        config_map("spare", "grey"),
        config_map("old", "grey"),
        config_map("token", "otter-token"),
        config_map("long", &"x".repeat(5000)),
    ];
    let arguments = "wait = false\nsensitive_fields = [\"ConfigMap/token data.colour\"]";
    let (mut workspace, namespace) = bundle(Cli::Terraform, arguments, &documents);
    workspace.write("provider.tf", "provider \"kubernetes\" {\ndefault_labels = { team = \"web\" }\n}");
    let gateway = Gateway::start(|_| Fault::None);
    gateway.route(&mut workspace);
    workspace
        .apply()
        .assert_lacks("otter")
        .assert_lacks("b3R0ZXI")
        .assert_lacks("verbose")
        .assert_lacks("xxxx")
        .assert_lacks("Warning");
    assert_eq!(metadata(&namespace, "secret/key", "labels")["team"], "web");
    let state = workspace.read("terraform.tfstate");
    assert!(!state.contains("otter") && !state.contains("b3R0ZXI") && state.len() < 9000, "{state}");

    gateway.set_rule(|_| Fault::None);
    workspace.assert_empty_plan();
    let targets: Vec<_> = gateway.requests().into_iter().map(|request| request.target).collect();
    assert!(targets.len() <= 9 && !targets.concat().contains("openapi"), "{targets:#?}");

    namespace.patch("configmap/flags", &json!({"data": {"beta": "on"}}));
    namespace.patch("configmap/long", &json!({"data": {"colour": "short"}}));
    namespace.patch("configmap/token", &json!({"data": {"colour": "otter-stolen"}}));
    namespace.patch("secret/key", &json!({"stringData": {"pin": "otter-stolen"}}));
    namespace.run(&["delete", "configmap/spare"]);
    for (from, to) in
        [("teal", "amber"), ("name: old", "name: new"), ("otter-one", "otter-two"), ("verbose", "terse")]
    {
        workspace.edit("shop.yaml", from, to);
    }
    gateway.set_rule(|_| Fault::None);
    let applied = workspace.apply();
    applied.assert_says(r#""teal" -> "amber""#).assert_says("beta").assert_says("changed outside Terraform");
    applied.assert_says("revision 2").assert_lacks("otter").assert_lacks("b3R0ZXI").assert_lacks("watts");
    let written = writes(&gateway);
    assert_eq!(written.last().unwrap(), "DELETE configmaps/old");
    assert!(
        written[0].contains("customresourcedefinitions") && !written.concat().contains("desk"),
        "{written:?}"
    );
    assert_eq!(namespace.get("secret/key")["data"], json!({"word": "b3R0ZXItdHdv", "pin": "b3R0ZXItcGlu"}));
    for (name, colour) in
        [("flags", "grey"), ("spare", "grey"), ("token", "otter-token"), ("long", &"x".repeat(5000))]
    {
        assert_eq!(namespace.get(&format!("configmap/{name}"))["data"], json!({"colour": colour}));
    }
    workspace.assert_empty_plan();
    workspace.keep_for_later_releases("kubernetes", "bundle");

    gateway.set_rule(|_| Fault::None);
    workspace.destroy().assert_says("deletes their objects");
    assert_eq!(writes(&gateway)[0], "DELETE lamps/desk");
    assert!(
        !namespace.exists("secret/key") && !namespace.exists(&format!("crd/lamps.{}.test", namespace.name()))
    );
}

#[test]
fn what_holds_data_is_neither_recreated_nor_pruned_unasked() {
    let sealed = config_map("sealed", "teal").replace(" data:", " immutable: true, data:");
    let kept = annotated(&config_map("kept", "grey"), "helm.sh/resource-policy: keep");
    let documents = [sealed, kept, SECRET.into(), CLASS.into(), CLAIM.into()];
    let (workspace, namespace) = bundle(Cli::OpenTofu, "keep = [\"Secret\"]", &documents);
    // The claim stays pending, and does not hold up the apply.
    workspace.apply();
    let uids = || ["configmap/sealed", "pvc/disk"].map(|object| metadata(&namespace, object, "uid"));
    let first = uids();

    workspace.edit("shop.yaml", "teal", "amber");
    workspace.edit("shop.yaml", "ReadWriteOnce", "ReadWriteMany");
    workspace.plan_fails().assert_says("spec.accessModes cannot be changed").assert_says("`allow_data_loss`");

    write(&workspace, &namespace, &documents[..4]);
    workspace.edit("shop.yaml", "teal", "amber");
    workspace.apply().assert_says("sealed\" will be recreated").assert_says("left behind");
    assert!(uids()[0] != first[0] && uids()[1] == first[1]);

    // The claim is taken back without `adopt`.
    write(&workspace, &namespace, &documents);
    workspace.edit("shop.yaml", "ReadWriteOnce", "ReadWriteMany");
    workspace.write(
        "main.tf",
        configuration("keep = [\"Secret\"]\nallow_data_loss = [\"PersistentVolumeClaim/disk\"]"),
    );
    workspace.apply().assert_says("disk\" will be recreated").assert_says("exist already");
    assert_eq!(namespace.get("pvc/disk")["spec"]["accessModes"], json!(["ReadWriteMany"]));
    workspace.assert_empty_plan();

    workspace.destroy();
    let remaining = ["configmap/sealed", "pvc/disk", "configmap/kept", "secret/key"]
        .map(|object| namespace.exists(object));
    assert_eq!(remaining, [false, false, true, true]);
    assert!(metadata(&namespace, "secret/key", "labels")["windlass/bundle"].is_null());
    assert_eq!(namespace.get("configmap/kept")["data"]["colour"], "grey");
}

#[test]
fn a_saved_plan_acts_only_on_the_files_and_objects_that_it_showed() {
    let (workspace, namespace) =
        bundle(Cli::Terraform, "", &[config_map("look", "teal"), config_map("old", "grey")]);
    workspace.apply();
    write(&workspace, &namespace, &[config_map("look", "amber")]);
    workspace.run(&["plan", "-out=saved"]).assert_success();
    workspace.edit("shop.yaml", "amber", "plaid");
    workspace.run(&["apply", "saved"]).assert_failure().assert_says("files have changed");
    assert_eq!(namespace.get("configmap/look")["data"]["colour"], "teal");

    workspace.run(&["plan", "-out=saved"]).assert_success();
    namespace.run(&["delete", "configmap/old"]);
    namespace.apply(config_map("old", "theirs").replace("{apiVersion", "---\n{apiVersion"));
    workspace.run(&["apply", "saved"]).assert_success();
    assert_eq!(namespace.get("configmap/old")["data"]["colour"], "theirs");
    workspace.assert_empty_plan();
}

#[test]
fn an_object_moves_to_a_version_that_has_a_new_field() {
    let version = |name: &str, fields: &str| {
        let schema =
            format!("{{type: object, properties: {{spec: {{type: object, properties: {{{fields}}}}}}}}}");
        format!(
            "  - {{name: {name}, served: true, storage: {}, schema: {{openAPIV3Schema: {schema}}}}}\n",
            name == "v2"
        )
    };
    let start = lamp_definition().split("  - name: v1").next().unwrap().to_owned();
    let old = version("v1", "watts: {type: integer}");
    let (workspace, namespace) =
        bundle(Cli::OpenTofu, "wait = false", &[start.clone() + &old.replace("false", "true"), lamp("desk")]);
    workspace.apply();

    let new = version("v2", "watts: {type: integer}, lumens: {type: integer}");
    let moved = lamp("desk").replace("/v1", "/v2").replace("watts: 40", "watts: 40, lumens: 400");
    write(&workspace, &namespace, &[start + &old + &new, moved]);
    workspace.apply();
    assert_eq!(namespace.get(&format!("lamps.v2.{}.test/desk", namespace.name()))["spec"]["lumens"], 400);
    workspace.assert_empty_plan();
    workspace.expect_warning("deletes their objects").destroy();
}

#[test]
fn an_injected_ca_is_no_drift_and_a_dead_webhook_of_its_own_does_not_block_a_destroy() {
    let webhook = format!(
        "{{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {{name: $NS}}, \
         webhooks: [{{name: a.lamp.test, admissionReviewVersions: [v1], sideEffects: None, \
         clientConfig: {{url: 'https://{}', caBundle: YQ==}}, \
         rules: [{{operations: [DELETE], apiGroups: [$NS.test], apiVersions: [v1], resources: [lamps]}}]}}]}}",
        testbed::dead_end()
    );
    let (workspace, namespace) =
        bundle(Cli::Terraform, "wait = false", &[lamp_definition(), lamp("desk"), webhook]);
    workspace.apply();
    let object = format!("validatingwebhookconfiguration/{}", namespace.name());
    let injected = r#"{"webhooks": [{"name": "a.lamp.test", "clientConfig": {"caBundle": "Yg=="}}]}"#;
    namespace.run(&["patch", &object, "--field-manager=injector", "--patch", injected]);
    workspace.assert_empty_plan();
    workspace.expect_warning("deletes their objects").destroy();
    assert!(!namespace.exists(&object));
}
