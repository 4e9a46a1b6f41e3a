//! Arguments that no other topic has.

use serde_json::{Value as Json, json};
use testbed::gateway::{Fault, Gateway};
use testbed::{Cli, Cluster, IMAGE, StaticServer};

use super::{ADDRESS, SETTINGS, Shop, deployment, job, marker};
use crate::support::{peer, provider};

#[test]
fn these_arguments_leave_the_same_release_as_with_the_peer() {
    let seen = "{apiVersion: v1, kind: ConfigMap, metadata: {name: seen}, data: {all: {{ toJson (list .Values .Release.Revision .Release.IsUpgrade) | quote }}, word: raw}}";
    let steps = [
        "upgrade_install = true\nset = [{ name = \"a\", value = \"1\" }]\npostrender = { binary_path = \"sed\", args = [\"s/raw/cooked/\"] }",
        "reuse_values = true\nset = [{ name = \"b\", value = \"2\" }]\nmax_history = 2\ndisable_webhooks = true",
        "reuse_values = true\nreset_values = true\nset = [{ name = \"c\", value = \"3\" }]\nmax_history = 2\nforce_update = true",
    ];
    let [ours, theirs] = [provider(), peer()].map(|provider| {
        let mut shop = Shop::with(
            Cli::Terraform,
            &provider,
            &[("seen.yaml", seen), ("hook.yaml", &marker("pre-upgrade"))],
        );
        shop.env("HELM_DRIVER", "configmap");
        shop.helm("install shop chart --set z=9 --labels team=blue");
        let step = |(index, arguments): (usize, &str)| {
            shop.namespace.try_run(&["delete", "configmap/marker"]);
            shop.namespace.patch("configmap/seen", &json!({"metadata": {"labels": {"added": "yes"}}}));
            shop.write("chart/values.yaml", format!("defaults: {index}"));
            shop.configure(arguments).apply();
            let (seen, metadata) = (shop.namespace.get("configmap/seen"), shop.metadata());
            let records = shop.namespace.run(&[
                "get",
                "configmaps",
                "--selector=owner=helm,team=blue",
                "--output=name",
            ]);
            json!([
                seen["data"],
                seen["metadata"]["labels"],
                shop.namespace.exists("configmap/marker"),
                records,
                metadata["values"],
                shop.history()
            ])
        };
        steps.into_iter().enumerate().map(step).collect::<Json>()
    });
    assert_eq!(ours, theirs);
    assert_eq!(ours[0][0]["word"], "cooked");
}

#[test]
fn upgrade_install_keeps_the_version_of_a_release_that_the_plan_could_not_read() {
    let mut shop = Shop::new(Cli::OpenTofu, &[("a.yaml", SETTINGS)]);
    let repository = StaticServer::plain(shop.dir().join("site"));
    shop.helm("install shop chart");
    shop.publish("1.0.0");
    shop.publish("1.1.0");
    shop.paint("teal", &format!("repository = \"{}\"\nupgrade_install = true", repository.url("")));
    shop.edit("main.tf", "./chart", "shop");

    let gateway = Gateway::start(|_| Fault::status(403));
    gateway.route(&mut shop);
    shop.run(&["plan", "-out=../plan"]).assert_success();
    gateway.set_rule(|_| Fault::None);
    shop.run(&["apply", "../plan"]).assert_success();
    assert_eq!((&shop.metadata()["version"], &shop.settings()["colour"]), (&json!("1.0.0"), &json!("teal")));
}

#[test]
fn a_new_namespace_gets_helms_label_and_unknown_fields_can_be_left_out() {
    let shop = Shop::new(Cli::OpenTofu, &[("a.yaml", SETTINGS), ("web.yaml", &deployment(0, "misspelt: 1"))]);
    let (own, name) = (shop.namespace.name(), format!("{}-new", shop.namespace.name()));
    shop.paint("teal", "create_namespace = true\ndisable_openapi_validation = true")
        .edit("main.tf", own, &name);
    shop.write("provider.tf", "provider \"helm\" {\nexperiments = { manifest = true }\n}");
    shop.apply();
    assert_eq!(shop.namespace.get(&format!("namespace/{name}"))["metadata"]["labels"]["name"], *name);
    assert!(
        shop.attributes(ADDRESS)["resources"]["configmap/v1/settings"].as_str().unwrap().contains("teal")
    );
    shop.assert_empty_plan();

    // Helm would keep the values if the last of them is taken away.
    shop.edit("main.tf", "values = [\"colour: teal\"]", "");
    shop.apply().assert_says("\"teal\" -> \"grey\"");
    shop.namespace.run(&["delete", "namespace", &name, "--wait=false"]);
}

#[test]
fn it_waits_for_what_helm_waits_for_and_recreates_pods_on_request() {
    let Some(_) = Cluster::with_pods() else { return };
    let ingress = "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}, spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}}";
    let templates = [
        ("a.yaml", SETTINGS),
        ("web.yaml", &deployment(1, "")),
        ("ingress.yaml", ingress),
        ("job.yaml", &job("broken", "", "echo gone wrong; false")),
    ];
    let shop = Shop::new(Cli::Terraform, &templates);
    let pods = || shop.namespace.run(&["get", "pods", "--selector=app=web", "--output=name"]);
    shop.apply();
    assert_eq!(shop.namespace.get("deployment/web")["status"]["availableReplicas"], 1);

    let before = pods();
    let neighbour = format!("run neighbour --labels=app=web --image={IMAGE} --command -- sleep 3600");
    shop.namespace.run(&neighbour.split(' ').collect::<Vec<_>>());
    shop.paint("teal", "recreate_pods = true").apply();
    assert!(!pods().contains(before.trim()));
    assert!(shop.namespace.get("pod/neighbour")["metadata"]["deletionTimestamp"].is_null());
    shop.paint("amber", "wait_for_jobs = true").apply_fails().assert_says("gone wrong");
    let wait_for =
        "timeout = 1\nwait_for {\nobjects = [\"ConfigMap\"]\nfields = { \"data.colour\" = \"^red$\" }\n}";
    shop.remove("chart/templates/job.yaml");
    shop.paint("amber", wait_for).apply_fails().assert_says("data.colour");
}
