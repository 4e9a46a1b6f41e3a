//! The same configuration gives the same state as with hashicorp/helm.

use serde_json::{Value as Json, json};
use testbed::{Cli, Provider, SchemaContract, on_both_clis};

use crate::support::{case, peer, provider, workspace, write_cases};

#[test]
fn the_schema_holds_all_of_the_peers() {
    let theirs = SchemaContract::of(&peer().schema());
    assert!(theirs.count() > 150);
    assert_eq!(theirs.broken_by(&SchemaContract::of(&provider().schema())), [""; 0]);
}

#[test]
fn a_switch_and_the_way_back_change_no_attribute() {
    let cases = [
        json!({}),
        json!({"values": ["count: 25"], "include_crds": true, "skip_tests": true, "namespace": "team"}),
        json!({"disable_webhooks": true, "kube_version": "1.31", "api_versions": ["a.test/v1"], "version": "1.0.0"}),
        json!({"show_only": ["templates/h*", "charts/*/templates/account.yaml", "templates/hooks.yaml", ""]}),
        json!({"chart": "chart", "repository": ".", "values": ["count: 0"], "timeouts": {"read": "5m"}, "wait": true}),
        json!({
            "values": ["{a: {b: 1, c: [1, 2]}, big: 1000000, kept: {a: null}}", "", null, "a: {c: [3], d: yes}\n---\nlater: 1"],
            "set": [
                {"name": "a.b", "value": "2"}, {"name": "a.b", "value": "10"}, {"name": "a.c[2].e", "value": "TRUE"},
                {"name": "text", "value": "12", "type": "string"}, {"name": "blank"}, {"name": "kept.b", "value": "null"},
                {"name": "x.y", "value": "{k: [1, a]}", "type": "literal"}, {"name": "z", "value": "set", "type": "auto"},
            ],
            "set_list": [{"name": "list", "value": ["a,b", "3", null]}, {"name": "none", "value": []}, {"name": "z", "value": ["l"]}],
            "set_sensitive": [{"name": "z", "value": "sensitive"}, {"name": "w", "value": "007"}],
            "set_wo": [{"name": "w", "value": "last"}],
        }),
    ];
    on_both_clis(|cli| {
        let mut workspace = workspace(cli, &peer());
        write_cases(&workspace, &cases);
        workspace.write("outputs.tf", r#"output "manifest" { value = data.helm_template.case_1.manifest }"#);
        workspace.apply();
        let theirs: Vec<_> = (0..cases.len()).map(|index| case(&workspace, index)).collect();

        workspace.switch_to(&provider()).assert_empty_plan();
        workspace.apply();
        for (index, theirs) in theirs.iter().enumerate() {
            assert_eq!(case(&workspace, index), *theirs);
        }
        workspace.switch_to(&peer()).assert_empty_plan();
    });
}

fn generated_set(rng: &mut fastrand::Rng) -> Json {
    const STEPS: [&str; 7] = [".a", ".b", r".c\.d", "[0]", "[1]", "[1].a", ". é"];
    const VALUES: [&str; 20] = [
        "",
        "0",
        "00",
        "-0",
        "+5",
        "12",
        "1.0",
        "1e3",
        "9223372036854775808",
        "False",
        "NULL",
        "~",
        "a b ",
        r"\,",
        r"\\",
        "=",
        "{1,x}",
        "{}",
        "}",
        "[",
    ];
    let assignment = |(rng, root): (&mut fastrand::Rng, &str)| {
        let steps: String = (0..rng.usize(..3)).map(|_| STEPS[rng.usize(..STEPS.len())]).collect();
        let first = VALUES[rng.usize(..VALUES.len())];
        let second = if first.starts_with('{') || rng.bool() { "" } else { VALUES[rng.usize(..16)] };
        (format!("{root}{steps}"), format!("{first}{second}"))
    };
    let ((name, value), (other_name, other_value)) = (assignment((rng, "p")), assignment((rng, "q")));
    let rest = [String::new(), ",".into(), format!(",{other_name}={other_value}")];
    json!({"set": [{"name": name, "value": value + &rest[rng.usize(..3)], "type": if rng.u8(..4) == 0 { "string" } else { "auto" }}]})
}

#[test]
fn generated_sets_give_the_peers_values() {
    let mut rng = fastrand::Rng::with_seed(1);
    let cases: Vec<_> = (0..120).map(|_| generated_set(&mut rng)).collect();
    let notes = |provider: &Provider| {
        let workspace = workspace(Cli::Terraform, provider);
        write_cases(&workspace, &cases);
        workspace
            .write("chart/templates/NOTES.txt", "{{ printf `%#v` .Values.AsMap }} {{ typeOf .Values.p }}");
        workspace.apply();
        let state = workspace.state();
        let attributes = state["resources"]
            .as_array()
            .unwrap()
            .iter()
            .map(|resource| &resource["instances"][0]["attributes"]);
        attributes
            .map(|attributes| format!("{} gives {}", attributes["set"], attributes["notes"]))
            .collect::<Vec<_>>()
    };
    let (ours, theirs) = (notes(&provider()), notes(&peer()));
    assert_eq!(ours.len(), cases.len());
    ours.iter().zip(&theirs).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
}
