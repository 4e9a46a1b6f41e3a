//! Bad input gets an error that names the cause, and no secret.

use std::net::TcpListener;

use serde_json::json;
use testbed::{Cli, on_both_clis};

use crate::support::{provider, say, workspace, write_cases};

#[test]
fn validate_finds_mistakes_without_the_chart() {
    let workspace = workspace(Cli::OpenTofu, &provider());
    let cases = [
        (json!({"name": "Shop"}), "lower-case letters"),
        (json!({"kube_version": "latest"}), "\"latest\" is not a version"),
        (json!({"set": [{"name": "a", "value": "b", "type": "json"}]}), "Invalid type in set"),
        (json!({"timeouts": {"read": "soon"}}), "Invalid timeout"),
    ];
    write_cases(&workspace, &cases.clone().map(|(case, _)| case));
    let outcome = workspace.run(&["validate"]).assert_failure();
    cases.iter().for_each(|(_, words)| _ = outcome.assert_says(words));
}

#[cfg(unix)]
#[test]
fn a_failed_read_says_why() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let repository = format!("http://{}", silent.local_addr().unwrap());
    let cases = [
        (json!({"chart": "./absent"}), "there is no file or folder ./absent"),
        (json!({"chart": "./chart/templates"}), "it has no Chart.yaml"),
        (json!({"verify": true}), "this is a folder"),
        (json!({"chart": "./new"}), "Set `kube_version`"),
        (json!({"values": ["a: 1", "- b"]}), "Invalid values[1]"),
        (json!({"set": [{"name": "hosts", "value": "a,b"}]}), "In the entry named \"hosts\", a comma starts"),
        (json!({"show_only": ["templates/absent.yaml"]}), "Template not found"),
        (json!({"values": say("{{ .Values.no.such }}")}), "web/templates/NOTES.txt:1"),
        (json!({"values": say("{{ until 1000000000 }}")}), "more than 2000000 items"),
        (json!({"postrender": {"binary_path": "true"}}), "true printed nothing"),
        (
            json!({"repository": repository, "chart": "chart", "timeouts": {"read": "1s"}}),
            "timed out after 1s",
        ),
    ];
    on_both_clis(|cli| {
        let workspace = workspace(cli, &provider());
        workspace.write("new/Chart.yaml", "{name: new, version: 1.0.0, kubeVersion: '>=1.30'}");
        write_cases(&workspace, &cases.clone().map(|(case, _)| case));
        let outcome = workspace.plan_fails();
        cases.iter().for_each(|(_, words)| _ = outcome.assert_says(words));
        outcome.assert_says("A local chart has the same name");
    });
}

#[test]
fn errors_and_logs_hold_no_secret() {
    let configuration = r#"
        data "helm_template" "comma" {
          name          = "shop"
          chart         = "./chart"
          set_sensitive = [{ name = "password", value = "abc,hunter2" }]
        }
        data "helm_template" "quoted" {
          name   = "shop"
          chart  = "./chart"
          values = ["say: '{{ fail (print `refused ` .Values.password ` ` (b64enc .Values.password)) }}'"]
          set_wo = [{ name = "password", value = "hunter2\\,x" }]
        }
        data "helm_template" "url" {
          name       = "shop"
          chart      = "web"
          repository = "ftp://ann:hunter2@127.0.0.1/"
        }"#;
    on_both_clis(|cli| {
        let mut workspace = workspace(cli, &provider());
        workspace.env("TF_LOG_PROVIDER", "trace").write("main.tf", configuration);
        let outcome = workspace.plan_fails();
        outcome
            .assert_says("Invalid set_sensitive")
            .assert_says("refused (sensitive value) (sensitive value)")
            .assert_says("ftp://");
        outcome.assert_lacks("hunter2").assert_lacks("aHVudGVy");
    });
}
