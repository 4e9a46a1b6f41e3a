//! Releases pass between us, hashicorp/helm and both Helms.

use serde_json::json;
use testbed::{Cli, Peer, Provider, Tool, needs_clis, on_both_clis};

use super::{ADDRESS, SETTINGS, Shop, deployment, marker};
use crate::support::{peer, provider};

#[test]
fn a_switch_and_the_way_back_plan_nothing_and_each_side_removes_the_others_fields() {
    on_both_clis(|cli| {
        // Helm sends a field that its kind lacks, and the server drops it.
        let web =
            deployment(0, "{{ if eq .Values.colour `teal` }}workingDir: /teal{{ end }}\n        misspelt: 1");
        let templates = [
            ("a.yaml", SETTINGS),
            ("web.yaml", &web),
            ("hook.yaml", &marker("pre-upgrade")),
            ("NOTES.txt", "{{ .Values.colour }}"),
        ];
        let mut shop = Shop::with(cli, &peer(), &templates);
        let arguments = r#"set = [{ name = "size", value = "1000000" }]
                           set_sensitive = [{ name = "db.phrase", value = "otter-lantern" }]"#;
        shop.paint("teal", arguments).apply();
        let (theirs, generation) = (
            shop.attributes(ADDRESS),
            shop.namespace.get("deployment/web")["metadata"]["generation"].clone(),
        );

        shop.switch_to(&provider()).assert_empty_plan();
        shop.apply();
        let ours = shop.attributes(ADDRESS);
        theirs.as_object().unwrap().iter().for_each(|(name, value)| assert_eq!(&ours[name], value, "{name}"));
        assert_eq!(shop.namespace.get("deployment/web")["metadata"]["generation"], generation);
        assert_eq!(shop.history(), ["deployed"]);

        shop.paint("amber", arguments)
            .plan_and_apply()
            .assert_says("Restart (1): Deployment/web")
            .assert_lacks("otter");
        assert_eq!(shop.settings(), json!({"colour": "amber", "amber": "chosen"}));
        assert!(!shop.namespace.get("deployment/web")["spec"].to_string().contains("/teal"));
        assert!(shop.namespace.get("configmap/marker")["metadata"]["labels"].is_null(), "Helm marks no hook");
        shop.assert_empty_plan();

        shop.switch_to(&peer()).assert_empty_plan();
        shop.paint("mauve", arguments).apply();
        assert_eq!(shop.settings(), json!({"colour": "mauve", "mauve": "chosen"}));
        assert_eq!(shop.history(), ["superseded", "superseded", "deployed"]);
    });
}

#[test]
fn state_of_the_peers_second_version_makes_no_revision() {
    let mut shop = Shop::with(Cli::Terraform, &Provider::peer(Peer::HelmTwo), &[("a.yaml", SETTINGS)]);
    let block = |kind: &str, name: &str, value: &str| {
        format!("{kind} {{\nname = \"{name}\"\nvalue = \"{value}\"\n}}\n")
    };
    shop.configure(
        &[
            block("set", "size", "2"),
            block("set", "colour", "teal"),
            block("set_sensitive", "phrase", "otter"),
        ]
        .concat(),
    )
    .apply();
    shop.switch_to(&provider());
    shop.configure(
        r#"set = [{ name = "size", value = "2" }, { name = "colour", value = "teal" }]
           set_sensitive = [{ name = "phrase", value = "otter" }]"#,
    );
    // The CLI marked all of the old `set_sensitive` as sensitive, and now marks only its values.
    let change = shop.plan().change(ADDRESS).clone();
    assert_eq!(change["before"], change["after"]);
    shop.apply();
    shop.assert_empty_plan();
    assert_eq!(shop.history(), ["deployed"]);
    shop.edit("main.tf", "teal", "amber");
    shop.apply();
    assert_eq!(shop.settings(), json!({"colour": "amber", "amber": "chosen"}));
}

#[test]
fn both_helms_work_on_our_release_and_we_undo_what_they_do() {
    for (cli, helm) in [(Cli::Terraform, Tool::HELM_FOUR), (Cli::OpenTofu, Tool::HELM)] {
        let shop = Shop::new(
            cli,
            &[
                ("a.yaml", SETTINGS),
                ("hook.yaml", &marker("pre-delete")),
                ("NOTES.txt", "Now {{ .Values.colour }}."),
            ],
        );
        let helm = |arguments: &str| shop.helm_as(helm, arguments).assert_success();
        shop.paint("teal", "").apply();
        shop.paint("amber", "description = \"Warmer\"").apply();
        assert_eq!(helm("list --output json").json()[0]["app_version"], "7");
        assert_eq!(helm("history shop --output json").json()[1]["description"], "Warmer");
        helm("get all shop")
            .assert_says("Now amber.")
            .assert_says("name: marker")
            .assert_says("# Source: shop/templates/a.yaml");

        for (change, colour) in
            [("rollback shop 1", "teal"), ("upgrade shop chart --set colour=mauve", "mauve")]
        {
            helm(change);
            assert_eq!(shop.settings(), json!({"colour": colour, colour: "chosen"}));
            shop.apply().assert_says(&format!("\"{colour}\" -> \"amber\""));
            assert_eq!(shop.settings(), json!({"colour": "amber", "amber": "chosen"}));
        }
        shop.assert_empty_plan();
        helm("uninstall shop");
        assert!(!shop.namespace.exists("configmap/settings") && shop.namespace.exists("configmap/marker"));
        shop.plan().assert_changes(&[(ADDRESS, "create")]);
    }
}

#[test]
fn a_release_of_helms_is_listed_and_imported_with_no_revision() {
    let shop = Shop::new(Cli::Terraform, &[("a.yaml", SETTINGS)]);
    shop.helm_as(Tool::HELM_FOUR, "install shop chart --set colour=teal,phrase=otter-lantern")
        .assert_success();
    shop.paint("teal", r#"set_sensitive = [{ name = "phrase", value = "otter-lantern" }]"#);
    shop.apply_fails().assert_says("already exists").assert_says("import");
    let namespace = shop.namespace.name();
    if needs_clis(14, 0) {
        shop.write("all.tfquery.hcl", format!("list \"helm_release\" \"all\" {{\nprovider = helm\nconfig {{\nnamespace = \"{namespace}\"\n}}\n}}"));
        shop.run(&["query", "-generate-config-out=../found.tf"])
            .assert_success()
            .assert_says(&format!("{namespace}/shop"));
        assert!(
            shop.read("../found.tf").contains("reuse_values") && !shop.read("../found.tf").contains("otter")
        );
    }
    shop.write("import.tf", format!("import {{\nto = {ADDRESS}\nid = \"{namespace}/shop\"\n}}"));
    shop.plan_and_apply().assert_lacks("otter");
    assert_eq!(shop.history(), ["deployed"]);
    assert_eq!(shop.metadata()["values"], r#"{"colour":"teal","phrase":"(sensitive value)"}"#);
    shop.assert_empty_plan();

    shop.edit("main.tf", "teal", "amber");
    shop.apply();
    assert_eq!(shop.settings(), json!({"colour": "amber", "amber": "chosen"}));
    shop.helm_as(Tool::HELM_FOUR, "rollback shop 1").assert_success();
    assert_eq!(shop.settings(), json!({"colour": "teal", "teal": "chosen"}));
}

#[test]
fn an_identity_with_no_namespace_is_looked_for_in_helm_namespace() {
    if !needs_clis(12, 0) {
        return;
    }
    let mut shop = Shop::new(Cli::Terraform, &[("a.yaml", SETTINGS)]);
    shop.workspace.env("HELM_NAMESPACE", shop.namespace.name());
    shop.helm("install shop chart");
    shop.write(
        "import.tf",
        format!("import {{\nto = {ADDRESS}\nidentity = {{ release_name = \"shop\" }}\n}}"),
    );
    shop.apply().assert_says("1 imported");
    assert_eq!(shop.metadata()["namespace"], shop.namespace.name());
}

#[test]
fn a_subchart_that_was_edited_before_the_switch_is_applied() {
    let mut shop = Shop::with(Cli::OpenTofu, &peer(), &[]);
    shop.write("chart/charts/part/Chart.yaml", "{apiVersion: v2, name: part, version: 1.0.0}");
    let part = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {size: small, fresh: x{{ randAlpha 9 }} }}";
    shop.write("chart/charts/part/templates/a.yaml", part);
    shop.apply();
    shop.switch_to(&provider()).assert_empty_plan();
    shop.edit("chart/charts/part/templates/a.yaml", "small", "large");
    shop.apply();
    assert_eq!(shop.settings()["size"], "large");
}
