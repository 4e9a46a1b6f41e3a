//! Our client beside the real kubectl, on generated kubeconfigs.

use std::fs;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;
use serde_json::{Value as Json, json};
use tempfile::TempDir;
use testbed::Cluster;

use super::{Client, kubectl_get};
use crate::gateway::{Fault, Gateway};

const PLUGIN: &str = r#"printf '{"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential",
    "status": {"token": "plugin-%s-%s"}}' "$WHO" "$0""#;

/// One of the choices, all of which are objects.
fn pick(random: &mut Rng, choices: Json) -> Json {
    random.choice(choices.as_array().unwrap()).unwrap().clone()
}

fn merged(parts: impl IntoIterator<Item = Json>) -> Json {
    parts.into_iter().flat_map(|part| part.as_object().unwrap().clone()).collect()
}

/// The server's path tells which entry was used.
fn cluster(random: &mut Rng, url: &str, label: &str) -> Json {
    let authority = BASE64_STANDARD.encode(Cluster::shared().read("ca.crt"));
    let bare = url.trim_start_matches("https://");
    let server = json!([{"server": format!("{url}/{label}")}, {"server": format!("{url}/{label}/")}, {"server": bare}]);
    let trust = json!([
        {"certificate-authority": "ca.crt"},
        {"certificate-authority": "", "certificate-authority-data": authority, "tls-server-name": "localhost"},
        {"insecure-skip-tls-verify": true, "certificate-authority-data": null},
    ]);
    let extras = json!([
        {},
        {"extensions": [{"name": "tool", "extension": null}, {"name": "other"}, {"extension": {"a": ""}}]},
        {"extensions": null, "proxy-url": "", "unheard-of": [1]},
        {"disable-compression": true},
    ]);
    merged([server, trust, extras].map(|choices| pick(random, choices)))
}

fn user(random: &mut Rng, label: &str) -> Json {
    let exec = |env: Json| {
        let api_version = "client.authentication.k8s.io/v1beta1";
        json!({"apiVersion": api_version, "command": "sh", "args": ["-c", PLUGIN, label], "env": env})
    };
    let credentials = json!([
        {"token": label},
        {"token": label, "tokenFile": "absent"},
        {"token": label, "tokenFile": "empty"},
        {"token": label, "tokenFile": "token"},
        {"token": "", "tokenFile": "token", "exec": null},
        {"username": label, "password": "p:w"},
        {"exec": exec(json!(null))},
        {"exec": exec(json!([{"name": "WHO", "value": "ann"}, {"name": "PATH", "value": "/nowhere"}, {"name": "A"}]))},
        {"exec": exec(json!([])), "token": label},
    ]);
    let impersonation = json!([
        {},
        {"as": "", "as-groups": null, "as-user-extra": null},
        {"as": "zoë", "as-uid": "7", "as-groups": ["a", "b"], "as-user-extra": {"x.test/a b": ["c", "d"]}},
    ]);
    merged([credentials, impersonation].map(|choices| pick(random, choices)))
}

fn file(random: &mut Rng, url: &str, label: &str) -> Json {
    let unused = |random: &mut Rng, noun: &str| {
        let half_done =
            json!({"namespace": "a", "exec": {}, "auth-provider": {}, "certificate-authority": "absent"});
        pick(
            random,
            json!([{"name": "x"}, {"name": "x", noun: null}, {"name": "x", noun: half_done}, {noun: {}}]),
        )
    };
    let mut name = || random.choice(["a", "a", "a", "a", "a", "b"]);
    let (context, names) = (json!({"cluster": name(), "user": name()}), [name(), name(), name()]);
    let config = json!({
        "contexts": [unused(random, "context"), {"name": names[0], "context": context}],
        "clusters": [unused(random, "cluster"), {"name": names[1], "cluster": cluster(random, url, label)}],
        "users": [{"name": names[2], "user": user(random, label)}, unused(random, "user")],
        "current-context": random.choice(["a", "a", "a", "a", "b", ""]),
    });
    merged([config, pick(random, json!([{}, {"apiVersion": "v1", "kind": "Config", "preferences": {}}]))])
}

/// Saves one to three files, each in its own folder.
fn save(random: &mut Rng, url: &str, root: &Path) -> Vec<PathBuf> {
    let labels = &["one", "two", "three"][..random.usize(1..=3)];
    let save_one = |label: &&str| {
        let (folder, config) = (root.join(label), file(random, url, label));
        let text = if random.bool() { kubeyaml::write(&config) } else { format!("{config:#}") };
        let (token, authority) = (format!("file-{label}\n"), Cluster::shared().read("ca.crt"));
        fs::create_dir_all(&folder).unwrap();
        for (name, text) in [("config", &*text), ("token", &token), ("empty", ""), ("ca.crt", &authority)] {
            fs::write(folder.join(name), text).unwrap();
        }
        folder.join("config")
    };
    labels.iter().map(save_one).collect()
}

/// Where the last request went, and as whom.
fn last_request(gateway: &Gateway) -> Vec<String> {
    let request = gateway.requests().pop().unwrap();
    let is_relevant =
        |name: &str| ["authorization", "accept-encoding"].contains(&name) || name.starts_with("imp");
    let headers = request.headers.iter().filter(|(name, _)| is_relevant(name.as_str()));
    let mut lines: Vec<_> = headers.map(|(name, value)| format!("{name}: {value:?}")).collect();
    lines.sort();
    [lines, vec![request.target]].concat()
}

#[tokio::test]
async fn kubeconfigs_that_kubectl_takes_lead_to_the_same_request() {
    // In kubectl 1.29, `get --raw` drops the path of the server's URL.
    if !testbed::needs_kubernetes(34) {
        return;
    }
    let gateway = Gateway::start(|_| Fault::json(json!({"major": "1"})));
    let (mut random, root, mut compared) = (Rng::with_seed(1), TempDir::new().unwrap(), 0);
    for _ in 0..80 {
        let paths = save(&mut random, gateway.url(), root.path());
        let texts: Vec<_> = paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect();
        if !kubectl_get(&paths, "/version") {
            continue;
        }
        let theirs = last_request(&gateway);
        let client = Client::new(json!({"config_paths": paths}));
        let version = client.cluster().version(&client.call, &client.deadline).await;
        version.unwrap_or_else(|error| panic!("{error}\n{}", texts.join("\n---\n")));
        assert_eq!(last_request(&gateway), theirs, "{}", texts.join("\n---\n"));
        compared += 1;
    }
    assert!(compared >= 25, "kubectl took only {compared}");
}
