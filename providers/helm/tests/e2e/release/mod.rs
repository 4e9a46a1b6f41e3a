//! `helm_release`, against a real cluster, with hashicorp/helm and both Helms as oracles.

mod arguments;
mod chaos;
mod data;
mod failures;
mod peers;
mod plans;
mod secrets;

use std::ops::{Deref, DerefMut};

use serde_json::Value as Json;
use testbed::{Cli, Cluster, IMAGE, Namespace, Outcome, Provider, Tool, Workspace, dead_end};

use crate::support::provider;

const ADDRESS: &str = "helm_release.shop";

/// The key `.Values.colour` is there only while that is the colour.
const SETTINGS: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n\
                        data: {colour: {{ .Values.colour }}, {{ .Values.colour }}: chosen}\n";

/// A workspace with the release `shop` of the chart in its folder `chart`, in a new namespace.
struct Shop {
    workspace: Workspace,
    namespace: Namespace,
}

impl Shop {
    fn new(cli: Cli, templates: &[(&str, &str)]) -> Self {
        Self::with(cli, &provider(), templates)
    }

    fn with(cli: Cli, provider: &Provider, templates: &[(&str, &str)]) -> Self {
        let (mut workspace, cluster) = (Workspace::new(cli, provider), Cluster::shared());
        workspace.deny_warnings().env("HTTPS_PROXY", format!("http://{}", dead_end()));
        workspace.env("KUBE_CONFIG_PATH", cluster.kubeconfig()).env("KUBECONFIG", cluster.kubeconfig());
        workspace.write("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0, appVersion: '7'}");
        workspace.write("chart/values.yaml", "colour: grey");
        let shop = Self { workspace, namespace: cluster.namespace() };
        templates.iter().for_each(|(name, text)| shop.template(name, text));
        shop.configure("");
        shop
    }

    fn template(&self, name: &str, text: &str) {
        self.write(format!("chart/templates/{name}"), text);
    }

    /// Gives the release these arguments, besides its name, its namespace and its chart.
    fn configure(&self, arguments: &str) -> &Self {
        let namespace = self.namespace.name();
        let head = format!("name = \"shop\"\nnamespace = \"{namespace}\"\nchart = \"./chart\"");
        self.write("main.tf", format!("resource \"helm_release\" \"shop\" {{\n{head}\n{arguments}\n}}\n"));
        self
    }

    /// The same with a colour.
    fn paint(&self, colour: &str, arguments: &str) -> &Self {
        self.configure(&format!("values = [\"colour: {colour}\"]\n{arguments}"))
    }

    /// Applies a saved plan, and gives what the plan printed.
    fn plan_and_apply(&self) -> Outcome {
        let plan = self.run(&["plan", "-out=../plan"]).assert_success();
        self.run(&["apply", "../plan"]).assert_success();
        plan
    }

    fn helm_as(&self, helm: Tool, arguments: &str) -> Outcome {
        let mut command = self.command(helm.path());
        Outcome::of(command.args(arguments.split(' ')).args(["--namespace", self.namespace.name()])).unwrap()
    }

    fn helm(&self, arguments: &str) -> Outcome {
        self.helm_as(Tool::HELM, arguments).assert_success()
    }

    /// Adds the chart with this version to the repository in the folder `site`.
    fn publish(&self, version: &str) {
        self.helm(&format!("package chart --destination site --version {version}"));
        self.helm("repo index site");
    }

    /// The status of each revision, as Helm reads it.
    fn history(&self) -> Vec<String> {
        let history = self.helm("history shop --output json").json();
        history
            .as_array()
            .unwrap()
            .iter()
            .map(|revision| revision["status"].as_str().unwrap().into())
            .collect()
    }

    fn settings(&self) -> Json {
        self.namespace.get("configmap/settings")["data"].clone()
    }

    fn uid(&self, object: &str) -> Json {
        self.namespace.get(object)["metadata"]["uid"].clone()
    }

    fn metadata(&self) -> Json {
        self.attributes(ADDRESS)["metadata"].clone()
    }
}

impl Deref for Shop {
    type Target = Workspace;

    fn deref(&self) -> &Workspace {
        &self.workspace
    }
}

impl DerefMut for Shop {
    fn deref_mut(&mut self) -> &mut Workspace {
        &mut self.workspace
    }
}

/// A Deployment whose container also has these fields. Without replicas it is ready at once.
fn deployment(replicas: u32, container: &str) -> String {
    format!(
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: web}}\nspec:\n  replicas: {replicas}\n  \
         selector: {{matchLabels: {{app: web}}}}\n  template:\n    metadata: {{labels: {{app: web}}}}\n    spec:\n      \
         terminationGracePeriodSeconds: 0\n      containers:\n      - name: web\n        image: {IMAGE}\n        \
         command: [sleep, '3600']\n        {container}\n"
    )
}

/// A Job that runs a script on these events, or without any, an ordinary one.
fn job(name: &str, events: &str, script: &str) -> String {
    let annotations = if events.is_empty() { String::new() } else { format!("helm.sh/hook: '{events}'") };
    format!(
        "apiVersion: batch/v1\nkind: Job\nmetadata: {{name: {name}, annotations: {{{annotations}}}}}\nspec:\n  backoffLimit: 0\n  \
         template:\n    spec:\n      restartPolicy: Never\n      containers:\n      - name: main\n        image: {IMAGE}\n        \
         command: [sh, -c, '{script}']\n"
    )
}

/// A hook that needs no pod. Its uid changes each time that it runs.
fn marker(events: &str) -> String {
    format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: marker, annotations: {{helm.sh/hook: '{events}'}}}}\n"
    )
}

/// A CRD for `Lamp` in a group of the namespace's own, with these fields in its `spec`.
fn lamps(namespace: &Namespace, fields: &[&str]) -> String {
    let (group, fields) = (
        format!("{}.test", namespace.name()),
        fields.iter().map(|field| format!("{field}: {{type: integer}}")),
    );
    format!(
        "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {{name: lamps.{group}}}\nspec:\n  \
         group: {group}\n  scope: Namespaced\n  names: {{kind: Lamp, plural: lamps}}\n  versions:\n  - {{name: v1, served: true, \
         storage: true, schema: {{openAPIV3Schema: {{type: object, properties: {{spec: {{type: object, properties: {{{}}} }} }} }} }} }}\n",
        fields.collect::<Vec<_>>().join(", ")
    )
}

/// An object of that kind.
fn lamp(spec: &str) -> String {
    format!(
        "apiVersion: {{{{ .Release.Namespace }}}}.test/v1\nkind: Lamp\nmetadata: {{name: desk}}\nspec: {{{spec}}}\n"
    )
}
