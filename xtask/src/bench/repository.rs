//! A chart repository of the size of a big public one.

use std::{fs, path::Path, process::Command};

use anyhow::Result;
use serde_json::{Value as Json, json};
use testbed::{StaticServer, Tool};

const CHARTS: usize = 60;
const VERSIONS: usize = 50;

/// Serves the benchmark's chart from `folder`, among 3,000 other entries of about 1 kB.
pub fn serve(folder: &Path) -> Result<StaticServer> {
    let helm = |arguments: &[&str]| {
        let mut helm = Command::new(Tool::HELM.find()?);
        crate::run(
            "Helm",
            helm.current_dir(folder)
                .env("HOME", folder)
                .env("KUBECONFIG", folder.join("none"))
                .args(arguments),
        )
    };
    fs::create_dir_all(folder)?;
    helm(&["package", &crate::root().join("xtask/src/bench/shop").to_string_lossy()])?;
    helm(&["repo", "index", "."])?;
    let path = folder.join("index.yaml");
    let mut index =
        kubeyaml::read_bytes(&fs::read(&path)?)?.pop().map(|document| document.value).unwrap_or_default();
    for name in (0..CHARTS).map(|number| format!("other-{number}")) {
        index["entries"][&name] = (0..VERSIONS).map(|minor| entry(&name, minor)).collect();
    }
    fs::write(path, kubeyaml::write(&index))?;
    Ok(StaticServer::plain(folder.into()))
}

fn entry(name: &str, minor: usize) -> Json {
    let (version, home) = (format!("1.{minor}.0"), format!("https://example.com/charts/{name}"));
    json!({
        "apiVersion": "v2",
        "name": name,
        "version": version,
        "appVersion": version,
        "created": "2025-01-01T00:00:00Z",
        "description": "Installs one of the many applications that this repository has, with all that it needs. ".repeat(2),
        "digest": format!("{minor:064x}").replace('0', "a"),
        "home": home,
        "icon": format!("{home}/icon.png"),
        "keywords": ["application", "service", "web"],
        "annotations": {"category": "Infrastructure", "images": format!("- image: example.com/{name}:{version}\n").repeat(3)},
        "dependencies": [{"name": "common", "version": "2.x.x", "repository": "oci://example.com/charts"}],
        "maintainers": [{"name": "The maintainers", "url": home}],
        "urls": [format!("{name}-{version}.tgz")],
    })
}
