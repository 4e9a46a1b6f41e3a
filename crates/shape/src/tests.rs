//! The engine's promises, on a small made-up API.

use serde_json::{Value as Json, json};
use tfplugin::Value;

use crate::{Author, Conventions, Field, Mapping, Planned, Record, Table, parse_json_path};

struct TestConventions;

impl Conventions for TestConventions {
    fn author(&self, _: &Field, key: &str) -> Author {
        match key {
            "tool" => Author::Tool,
            "server" => Author::Server,
            _ => Author::User,
        }
    }
}

fn table() -> Table {
    serde_json::from_value(json!({
        "App": {"api": "App", "fields": [
            {"name": "labels", "json": "labels", "value_type": "string", "cardinality": "map"},
            {"name": "replicas", "json": "replicas", "value_type": "int_text", "mode": "optional_computed", "keep_on_removal": true, "omit_zero": true},
            {"name": "links", "json": "links", "value_type": "bool", "default": true, "inherited": true},
            {"name": "root", "json": "root", "value_type": "bool", "inherited": true},
            {"name": "type", "json": "type", "value_type": "string", "replaces": true},
            {"name": "address", "json": "address", "value_type": "string", "mode": "optional_computed", "follows": ["type"]},
            {"name": "zones", "json": "zones", "value_type": "string", "cardinality": "set"},
            {"name": "options", "json": "options", "value_type": {"shape": "Rule"}, "server_default": {}},
            {"name": "container", "json": "containers", "value_type": {"shape": "Container"}, "cardinality": "list", "keys": ["name"]},
            {"name": "rule", "json": "rules", "value_type": {"shape": "Rule"}, "cardinality": "list"},
        ]},
        "Container": {"api": "Container", "fields": [
            {"name": "name", "json": "name", "value_type": "string", "mode": "required"},
            {"name": "cpu", "json": "cpu", "value_type": "quantity"},
            {"name": "pull", "json": "pullPolicy", "value_type": "string", "mode": "optional_computed"},
            {"name": "root", "json": "root", "value_type": "bool", "inherited": true},
        ]},
        "Rule": {"api": "Rule", "fields": [{"name": "verb", "json": "verb", "value_type": "string", "server_default": "get"}]},
    }))
    .unwrap()
}

/// A resource's state, and the steps of its life.
struct Life {
    table: Table,
    state: Value,
    record: Record,
}

impl Life {
    fn new(state: Json, record: Record) -> Self {
        let mut life = Self { table: table(), state: Value::Null, record };
        life.state = life.value(&state);
        life
    }

    /// Created from `config`, to which the server answered `live`.
    fn created(config: Json, live: Json) -> Self {
        let mut life = Self::new(Json::Null, Record::default());
        let planned = life.plan(config);
        let applied = life.mapping().state_after_apply(&planned.value, &planned.record, &live);
        assert_eq!(applied.dropped, []);
        (life.state, life.record) = (applied.value, applied.record);
        life
    }

    fn mapping(&self) -> Mapping<'_> {
        Mapping::new(&self.table, "App", &TestConventions)
    }

    fn value(&self, json: &Json) -> Value {
        let block = self.mapping().block(&mut crate::Blocks::default());
        let mut value = Value::from_stored(json, &block.implied_type()).unwrap();
        block.complete(&mut value);
        value
    }

    fn refreshed(mut self, live: Json) -> Self {
        (self.state, self.record) = self.mapping().refresh(&self.state, &self.record, &live);
        self
    }

    /// Refreshed, where someone has added the field at `path`.
    fn taking(mut self, live: Json, path: &str) -> Self {
        let mut added = crate::Added::default();
        added.insert(&parse_json_path(path));
        (self.state, self.record) = self.mapping().refresh_taking(&self.state, &self.record, &live, &added);
        self
    }

    fn plan(&self, config: Json) -> Planned {
        self.mapping()
            .plan(&self.value(&config), (!self.state.is_null()).then_some((&self.state, &self.record)))
    }

    fn sends(&self, config: Json) -> Json {
        let planned = self.plan(config);
        self.mapping().encode(&planned.value, &planned.record, &Json::Null)
    }

    fn changes(&self, config: Json) -> bool {
        self.plan(config).value != self.state
    }
}

#[test]
fn false_and_unset_are_two_things() {
    let life = Life::created(json!({"root": false}), json!({"root": false, "links": true}));
    assert_eq!(life.sends(json!({"root": false})), json!({"root": false, "links": true}));
    assert_eq!(life.sends(json!({})), json!({"links": true}));
    assert!(life.refreshed(json!({"links": true})).changes(json!({"root": false})));
}

#[test]
fn only_a_configured_field_can_drift() {
    let config = json!({"labels": {"a": "1"}, "container": [{"name": "app", "cpu": "0.5"}]});
    let live = |label, cpu| {
        json!({"labels": {"a": label, "b": "2"}, "links": false, "root": true, "replicas": 9, "rules": [{"verb": "x"}],
               "containers": [{"name": "injected"}, {"name": "app", "cpu": cpu, "pullPolicy": "Always"}]})
    };
    let after = |live_now| Life::created(config.clone(), live("1", "500m")).refreshed(live_now);
    assert!(!after(live("1", "500m")).changes(config.clone()));
    assert!(after(live("2", "500m")).changes(config.clone()));
    assert!(after(live("1", "501m")).changes(config.clone()));
}

#[test]
fn an_item_added_to_a_list_without_keys_is_drift() {
    let config = json!({"rule": [{"verb": "list"}]});
    let life = Life::created(config.clone(), json!({"links": true, "rules": [{"verb": "list"}]}));
    assert!(
        life.refreshed(json!({"links": true, "rules": [{"verb": "delete"}, {"verb": "list"}]}))
            .changes(config)
    );
}

#[test]
fn an_inserted_item_inherits_nothing() {
    let life = Life::created(
        json!({"container": [{"name": "b"}]}),
        json!({"containers": [{"name": "b", "pullPolicy": "Never"}]}),
    );
    let planned = life.plan(json!({"container": [{"name": "a"}, {"name": "b"}]})).value;
    assert_eq!(
        [&planned["container"][0]["pull"], &planned["container"][1]["pull"]],
        [&Value::Unknown, &"Never".into()]
    );
}

#[test]
fn a_removed_argument_goes_unless_it_is_sticky() {
    let life =
        Life::created(json!({"address": "a", "replicas": "3"}), json!({"address": "a", "replicas": 3}));
    assert_eq!(life.sends(json!({})), json!({"links": true, "replicas": 3}));
}

#[test]
fn the_servers_choice_stays_known_until_what_it_follows_changes() {
    let life = Life::created(json!({"type": "a"}), json!({"type": "a", "address": "10.0.0.1"}));
    assert_eq!(life.plan(json!({"type": "a", "root": true})).value["address"], "10.0.0.1".into());
    let planned = life.plan(json!({"type": "b"}));
    assert_eq!((&planned.value["address"], planned.replace), (&Value::Unknown, vec!["type".into()]));
}

#[test]
fn a_switched_object_keeps_exactly_the_zeros_that_it_has() {
    let state = json!({"links": true, "root": false, "container": [{"name": "app", "root": false}]});
    let life = Life::new(state, Record::default())
        .refreshed(json!({"links": true, "containers": [{"name": "app", "root": false}]}));
    assert!(!life.changes(json!({"container": [{"name": "app"}]})));
    let sent = life.sends(json!({"labels": {"a": "1"}, "container": [{"name": "app"}]}));
    assert_eq!(
        sent,
        json!({"labels": {"a": "1"}, "links": true, "containers": [{"name": "app", "root": false}]})
    );
}

#[test]
fn an_import_keeps_defaults_and_removes_the_rest() {
    let import = |live| Life::new(json!({}), Record::importing()).refreshed(live);
    let life =
        import(json!({"labels": {"tool": "x", "server": "y"}, "replicas": 2, "options": {"verb": "get"}}));
    assert_eq!(life.state["labels"].to_json(), json!({"tool": "x"}));
    assert!(!life.changes(json!({})));
    assert!(!life.changes(json!({"labels": {"tool": "x"}, "options": [{}]})));
    assert_eq!(life.sends(json!({"root": true})), json!({"root": true}));
    for extra in [json!({"labels": {"a": "1"}}), json!({"links": false}), json!({"options": {"verb": "put"}})]
    {
        assert!(import(extra.clone()).changes(json!({})), "{extra}");
    }
}

#[test]
fn a_plan_with_an_unknown_key_agrees_with_either_outcome() {
    let life = Life::new(json!({"container": [{"name": "a", "root": false}]}), Record::default());
    let mut config = life.value(&json!({"container": [{"name": "?"}]}));
    *config.at_mut(&tfplugin::Path::new("container").index(0).attribute("name")).unwrap() = Value::Unknown;
    let planned = life.mapping().plan(&config, Some((&life.state, &life.record)));
    assert_eq!(planned.value["container"][0]["root"], Value::Unknown);
}

#[test]
fn a_set_keeps_the_order_that_the_object_has() {
    let life = Life::new(Json::Null, Record::default());
    let planned = life.plan(json!({"zones": ["a", "b"]}));
    let sent = life.mapping().encode(&planned.value, &planned.record, &json!({"zones": ["b", "a"]}));
    assert_eq!(sent["zones"], json!(["b", "a"]));
}

#[test]
fn what_the_server_drops_is_named() {
    let life = Life::new(Json::Null, Record::default());
    let planned = life.plan(json!({"container": [{"name": "a", "root": false}], "rule": [{"verb": "x"}]}));
    let applied = life.mapping().state_after_apply(
        &planned.value,
        &planned.record,
        &json!({"containers": [{"name": "a"}]}),
    );
    let dropped: Vec<_> = applied.dropped.iter().map(ToString::to_string).collect();
    assert_eq!(dropped, ["container[0].root", "rule[0]"]);
}

#[test]
fn a_servers_path_leads_to_the_attribute() {
    let life = Life::new(
        json!({"labels": {"a.b/c": "1"}, "container": [{"name": "a"}, {"name": "b"}]}),
        Record::default(),
    );
    for (theirs, ours) in [
        ("containers[1].pullPolicy", "container[1].pull"),
        (r#".containers[name="b"].cpu"#, "container[1].cpu"),
        ("labels[a.b/c]", r#"labels["a.b/c"]"#),
        ("containers[7].cpu", "container"),
        ("elsewhere[[.]", ""),
    ] {
        assert_eq!(life.mapping().locate(&life.state, &parse_json_path(theirs)).to_string(), ours);
    }
}

#[test]
fn a_bad_value_is_reported_at_its_attribute() {
    let life = Life::new(
        json!({"replicas": "two", "container": [{"name": "a", "cpu": "1 core"}]}),
        Record::default(),
    );
    let paths: Vec<_> =
        life.mapping().validate(&life.state).iter().map(|error| error.path.to_string()).collect();
    assert_eq!(paths, ["replicas", "container[0].cpu"]);
}

#[test]
fn a_default_of_ours_is_not_written_and_is_restored_when_someone_changes_it() {
    let life = Life::created(json!({"root": true}), json!({"root": true, "links": true}));
    assert_eq!(life.mapping().encode_written(&life.state, &life.record), json!({"root": true}));

    let life = life.taking(json!({"root": true, "links": false}), "links");
    assert_eq!(life.sends(json!({"root": true})), json!({"root": true, "links": true}));
}

#[test]
fn an_added_field_that_depends_on_a_sibling_is_taken_with_it() {
    let mut life = Life::created(json!({}), json!({"links": true}));
    let rule = &mut life.table.0.get_mut("Rule").unwrap().fields;
    let limit = json!({"name": "limit", "json": "limit", "value_type": "int32", "only_if": ["verb", "get"]});
    rule.push(serde_json::from_value(limit).unwrap());

    let live = json!({"links": true, "options": {"verb": "get", "limit": 2}});
    let life = life.taking(live.clone(), "options.limit");
    assert_eq!(life.mapping().encode(&life.state, &life.record, &Json::Null), live);
}

#[test]
fn an_empty_string_leaves_a_field_to_the_servers_default() {
    let config = json!({"rule": [{"verb": ""}]});
    let live = json!({"links": true, "rules": [{"verb": "get"}]});
    assert!(!Life::created(config.clone(), live.clone()).refreshed(live).changes(config));
}

#[test]
fn an_addition_inside_an_item_whose_key_was_altered_is_taken() {
    let config = json!({"container": [{"name": "app"}]});
    let life = Life::created(config, json!({"links": true, "containers": [{"name": "app"}]}));
    let mut added = crate::Added::default();
    for path in ["containers[0].root", "containers[0]"] {
        added.insert(&parse_json_path(path));
    }
    let live = json!({"links": true, "containers": [{"name": "app", "root": true, "cpu": "1"}]});
    let container =
        &life.mapping().refresh_taking(&life.state, &life.record, &live, &added).0["container"][0];
    assert!(container["root"].as_bool() == Some(true) && container["cpu"].is_null());
}
