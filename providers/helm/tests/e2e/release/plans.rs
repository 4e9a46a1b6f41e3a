//! What a plan shows, and that its apply never contradicts it.

use serde_json::json;
use testbed::{Cli, Cluster, StaticServer, on_both_clis};

use super::{ADDRESS, SETTINGS, Shop, deployment, lamp, lamps, marker};

#[test]
fn a_plan_shows_the_edit_of_a_value_or_a_template_and_keeps_metadata_known() {
    on_both_clis(|cli| {
        let other = "{apiVersion: v1, kind: ConfigMap, metadata: {name: other}, data: {a: unrelated}}";
        let shop = Shop::new(
            cli,
            &[("a.yaml", SETTINGS), ("b.yaml", other), ("hook.yaml", &marker("post-upgrade"))],
        );
        shop.paint("teal", "").apply().assert_says("Add (2): ConfigMap/other, ConfigMap/settings");

        let plan = shop.paint("amber", "").plan();
        plan.outcome
            .assert_says("\"teal\" -> \"amber\"")
            .assert_says("Run hooks (1): ConfigMap/marker")
            .assert_lacks("unrelated");
        assert_eq!(plan.change(ADDRESS)["after_unknown"]["metadata"], json!({"last_deployed": true}));
        shop.run(&["apply", "../plan"]).assert_success();

        shop.write("chart/README.md", "No template reads this.");
        shop.assert_empty_plan();
        shop.edit("chart/templates/b.yaml", "unrelated", "edited");
        shop.apply().assert_says("Change (1): ConfigMap/other");
        shop.paint("amber", "timeout = 60").apply();
        assert_eq!(shop.history(), ["superseded", "superseded", "deployed"]);

        // Only the user's value reads this file.
        shop.write("chart/motto.txt", "first");
        shop.edit("chart/templates/b.yaml", "edited", "{{ tpl .Values.motto . }}");
        shop.configure("values = [\"motto: '{{ .Files.Get `motto.txt` }}'\"]").apply();
        shop.write("chart/motto.txt", "second");
        shop.apply().assert_says("\"first\" -> \"second\"");
    });
}

#[test]
fn what_the_same_run_adds_to_the_cluster_reaches_the_chart_and_breaks_no_plan() {
    on_both_clis(|cli| {
        let asks = "{{ if .Capabilities.APIVersions.Has (print .Release.Namespace `.test/v1/Lamp`) }}";
        let copy = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: copy}\n\
                    data: {seen: {{ dig `data` `stage` `nothing` (lookup `v1` `ConfigMap` .Release.Namespace `stage`) }}}";
        let shop = Shop::new(
            cli,
            &[
                ("a.yaml", SETTINGS),
                ("copy.yaml", copy),
                ("lamp.yaml", &format!("{asks}\n{}{{{{ end }}}}", lamp("watts: 40"))),
            ],
        );
        shop.write("base/Chart.yaml", "{apiVersion: v2, name: base, version: 1.0.0}");
        shop.write(
            "base/templates/a.yaml",
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: stage}, data: {stage: first}}",
        );
        let base = format!("name = \"base\"\nchart = \"./base\"\nnamespace = \"{}\"", shop.namespace.name());
        shop.write("base.tf", format!("resource \"helm_release\" \"base\" {{\n{base}\n}}"));
        let (after_base, seen) = ("depends_on = [helm_release.base]", || {
            shop.namespace.get("configmap/copy")["data"]["seen"].clone()
        });
        // One CLI finds the API in an install, and the other in an upgrade.
        let add_crd = || shop.write("base/templates/crd.yaml", lamps(&shop.namespace, &["watts"]));
        let desk = format!("lamps.{}.test/desk", shop.namespace.name());
        if cli == Cli::Terraform {
            add_crd();
        }
        shop.paint("teal", after_base)
            .plan_and_apply()
            .assert_says("Known only after apply (2): ConfigMap/copy, Lamp/desk");
        assert_eq!(seen(), "first");

        add_crd();
        shop.edit("base/templates/a.yaml", "first", "second");
        shop.paint("amber", after_base).plan_and_apply();
        assert!(seen() == "second" && shop.namespace.exists(&desk));
        shop.assert_empty_plan();
        shop.destroy().assert_says("Deleting these CRDs");
    });
}

#[test]
fn the_cluster_and_the_values_may_be_unknown_and_an_outage_drops_nothing() {
    let mut shop = Shop::new(Cli::OpenTofu, &[("a.yaml", SETTINGS)]);
    let kubeconfig = shop.write("access", Cluster::shared().read("kubeconfig"));
    shop.unset_env("KUBE_CONFIG_PATH").write(
        "provider.tf",
        format!(
            "resource \"terraform_data\" \"it\" {{\ninput = {{ path = {kubeconfig:?}, colour = \"teal\" }}\n}}\n\
             provider \"helm\" {{\nkubernetes = {{ config_path = terraform_data.it.output.path }}\n}}"
        ),
    );
    shop.paint("${terraform_data.it.output.colour}", "").plan_and_apply();
    shop.edit("provider.tf", "teal", "amber");
    shop.plan_and_apply();
    assert_eq!(shop.settings()["colour"], "amber");

    shop.write("access", Cluster::shared().kubeconfig_with_token("expired"));
    shop.run(&["apply", "-refresh-only", "-auto-approve"]).assert_failure();
    assert!(shop.instance(ADDRESS).is_some());
}

#[test]
fn drift_is_repaired_with_no_hook_no_revision_and_no_download() {
    let web = deployment(0, "env: [{name: MODE, value: plain}]");
    let shop = Shop::new(
        Cli::Terraform,
        &[("a.yaml", SETTINGS), ("web.yaml", &web), ("hook.yaml", &marker("pre-install,pre-upgrade"))],
    );
    let repository = StaticServer::plain(shop.dir().join("site"));
    let configure = |colour: &str, more: &str| {
        shop.paint(colour, &format!("repository = \"{}\"\n{more}", repository.url("")));
        shop.edit("main.tf", "./chart", "shop");
    };
    shop.publish("1.0.0");
    configure("teal", "");
    shop.apply();
    shop.publish("1.1.0");
    let (hook, downloads) = (shop.uid("configmap/marker"), repository.requests());

    shop.namespace.patch("configmap/settings", &json!({"data": {"colour": "amber", "added": "by hand"}}));
    shop.namespace.run(&["set", "env", "deployment/web", "PHRASE=otter-lantern"]);
    shop.apply().assert_says("\"amber\" -> \"teal\"").assert_says("PHRASE").assert_lacks("otter");
    assert_eq!(shop.settings(), json!({"colour": "teal", "teal": "chosen"}));
    shop.namespace.run(&["delete", "deployment/web"]);
    shop.apply().assert_says("Add (1): Deployment/web");
    assert_eq!(
        (shop.uid("configmap/marker"), shop.history().len(), repository.requests()),
        (hook, 1, downloads)
    );

    configure("teal", r#"computed_fields = ["data.colour"]"#);
    shop.write("provider.tf", "provider \"helm\" {\nignore_managers = [\"kubectl-patch\"]\n}");
    shop.apply();
    shop.namespace.patch("configmap/settings", &json!({"data": {"colour": "amber", "added": "by hand"}}));
    shop.assert_empty_plan();

    // As with hashicorp/helm, an edit takes a release with no `version` to the newest.
    configure("mauve", "");
    shop.apply();
    assert_eq!(shop.attributes(ADDRESS)["version"], "1.1.0");
}

#[test]
fn mistakes_stop_the_plan() {
    let shop = Shop::new(Cli::Terraform, &[]);
    shop.write("chart/crds/lamps.yaml", lamps(&shop.namespace, &["watts"]));
    for (template, words) in [
        (lamp("wats: 40"), "wats"),
        (deployment(0, "").replace("kind: Deployment", "kind: Deploymnet"), "Did you mean Deployment"),
        (deployment(0, "misspelt: 1"), "disable_openapi_validation"),
        ("{{ required `give a size` .Values.size }}".into(), "give a size"),
        ("{apiVersion: v1, kind: ConfigMap}".into(), "shop/templates/a.yaml"),
    ] {
        shop.template("a.yaml", &template);
        shop.plan_fails().assert_says(words);
    }
    shop.template("a.yaml", SETTINGS);
    shop.write(
        "chart/Chart.yaml",
        "{apiVersion: v2, name: shop, version: 1.0.0, maintainers: [{email: none}]}",
    );
    shop.configure("lint = true").plan_fails().assert_says("does not pass lint");
    shop.configure("version = \"2.0.0\"").plan_fails().assert_says("another version");
    shop.write("provider.tf", "provider \"helm\" {\nhelm_driver = \"sql\"\n}");
    shop.plan_fails().assert_says("Unsupported helm_driver");
}
