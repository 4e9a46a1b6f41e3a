//! What stays out of plans and state.

use base64::prelude::{BASE64_STANDARD, Engine};
use testbed::{Cli, needs_clis, on_both_clis};

use super::{SETTINGS, Shop, deployment};
use crate::support::{peer, provider};

/// Puts secrets where no name gives them away, and in forms that no search would find.
const HIDING: &str = "{{ $live := lookup `v1` `ConfigMap` .Release.Namespace `plain` }}
apiVersion: v1
kind: ConfigMap
metadata: {name: plain, annotations: {at: {{ now | unixEpoch | quote }}}}
data:
  shouted: {{ upper .Values.one }}
  wrapped: {{ print `x:` .Values.two.three | b64enc }}
  fresh: f{{ randAlphaNum 20 }}
  kept: {{ dig `data` `kept` (print `k` (randAlphaNum 20)) $live }}
";

impl Shop {
    /// Fails if the state or `printed` has any value of the ConfigMap `plain`.
    fn assert_hides(&self, printed: &str) -> serde_json::Value {
        let (data, state) = (self.namespace.get("configmap/plain")["data"].clone(), self.state().to_string());
        for (name, value) in data.as_object().unwrap() {
            let value = value.as_str().unwrap();
            assert!(!state.contains(value) && !printed.contains(value), "{name} shows: {printed}\n{state}");
        }
        data
    }
}

#[test]
fn write_only_and_generated_values_stay_out_and_survive_an_upgrade() {
    if !needs_clis(11, 11) {
        return;
    }
    on_both_clis(|cli| {
        let mut shop = Shop::new(
            cli,
            &[
                ("a.yaml", SETTINGS),
                ("b.yaml", HIDING),
                ("NOTES.txt", "Say {{ upper .Values.one }} in {{ .Values.colour }}."),
            ],
        );
        shop.write("variables.tf", "variable \"phrase\" {\ntype = string\nephemeral = true\n}");
        let arguments = |revision: u32| {
            format!(
                "set_wo = [{{ name = \"one\", value = var.phrase }}]\nset_wo_revision = {revision}\n\
                 values_wo = [yamlencode({{ two = {{ three = var.phrase }} }})]\nvalues_wo_revision = 1"
            )
        };
        shop.var("phrase", "otter-lantern");
        let first = shop.assert_hides(&shop.paint("teal", &arguments(1)).plan_and_apply().text());
        assert_eq!(shop.metadata()["notes"], "Say (sensitive value) in teal.");

        shop.var("phrase", "heron-pebble").assert_empty_plan();
        let second = shop
            .assert_hides(&shop.paint("amber", &arguments(1)).plan_and_apply().assert_says("amber").text());
        assert!(
            ["shouted", "wrapped", "kept"].iter().all(|name| first[name] == second[name])
                && first["fresh"] != second["fresh"]
        );

        let third = shop.assert_hides(&shop.paint("amber", &arguments(2)).apply().text());
        assert_eq!(
            (&third["shouted"], &third["wrapped"]),
            (&"HERON-PEBBLE".into(), &BASE64_STANDARD.encode("x:otter-lantern").into())
        );

        // The rollback differs from the configuration only in a value that state does not have.
        shop.helm("rollback shop 2");
        assert_eq!(shop.assert_hides(&shop.apply().text())["shouted"], "HERON-PEBBLE");
        assert!(!shop.state().to_string().contains("otter") && !shop.state().to_string().contains("heron"));
    });
}

#[test]
fn the_secrets_in_a_release_of_the_peers_are_found_too() {
    let web = deployment(
        0,
        "env: [{name: URL, value: 'db://{{ .Values.url }}'}]\n        args: [{{ .Values.db.password }}]",
    );
    let mut shop =
        Shop::with(Cli::Terraform, &peer(), &[("a.yaml", SETTINGS), ("b.yaml", HIDING), ("web.yaml", &web)]);
    let arguments = r#"set_sensitive = [{ name = "one", value = "otter-lantern" }, { name = "two.three", value = "heron-pebble" }]
                       set = [{ name = "url", value = sensitive("badger-maple") }, { name = "db.password", value = sensitive("finch-copper") }]"#;
    shop.paint("teal", arguments).apply();
    shop.switch_to(&provider()).apply();
    shop.assert_hides("");

    let rotated = arguments.replace("otter", "stoat").replace("badger", "marten").replace("finch", "wren");
    let printed = shop.paint("amber", &rotated).plan_and_apply();
    shop.assert_hides(&printed.assert_says("\"teal\" -> \"amber\"").text());
    let destroyed = shop.destroy();
    for word in ["lantern", "LANTERN", "maple", "copper", "pebble"] {
        printed.assert_lacks(word);
        destroyed.assert_lacks(word);
    }
}

#[test]
fn a_key_a_reused_secret_and_one_that_this_run_lacks_stay_hidden_and_stay_in_the_release() {
    if !needs_clis(11, 11) {
        return;
    }
    let plain = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: plain}\ndata: {file: {{ toYaml .Values.tls | quote }}, word: {{ .Values.one }}}";
    let shop = Shop::new(Cli::Terraform, &[("a.yaml", SETTINGS), ("b.yaml", plain)]);
    let key = format!("-----BEGIN KEY-----\\n{}\\n-----END KEY-----", "otter".repeat(12));
    let given = format!(
        "values_wo = [yamlencode({{ one = \"heron-pebble\", tls = {{ part = \"{key}\" }} }})]\nvalues_wo_revision = 1"
    );
    for (colour, arguments) in [
        ("teal", &*given),
        ("amber", "values_wo = [\"\"]\nvalues_wo_revision = 1"),
        ("mauve", "reuse_values = true"),
    ] {
        let printed = shop.paint(colour, arguments).apply();
        assert_eq!(shop.assert_hides(&printed.assert_lacks("otter").text())["word"], "heron-pebble");
        assert!(!shop.state().to_string().contains("otter"));
    }
}
