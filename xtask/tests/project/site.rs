//! A release's site, used as docs/installing.md tells a team to. The test in `archives` publishes it.

use std::{
    env::consts,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::json;
use testbed::{Cli, Outcome, StaticServer, Workspace, dead_end};

use crate::{children, name, provider, succeed};

/// A platform that the tests do not run on.
pub const OTHER_TARGET: &str = "aarch64-pc-windows-msvc";
const LOCK_FILE: &str = ".terraform.lock.hcl";

pub fn a_team_shares_a_lock_file_from_the_registry(cli: Cli, server: &StaticServer) {
    let source = format!("{}/windlass/mrs", server.address);
    let author = person(cli, server, &source, "");
    author.run(&["init"]).assert_success().assert_says("key ID");
    lock_two_platforms(&author, &[]);
    accepts_the_lock_file(&person(cli, server, &source, ""), &author);

    // A `host` block serves the address that `install` uses, and either way gives the same checksum.
    let source = "terraform.local/windlass/mrs";
    let host = format!(
        "host \"terraform.local\" {{\n  services = {{ \"providers.v1\" = \"{}\" }}\n}}\n",
        server.url("registry/")
    );
    let author = person(cli, server, source, &host);
    author.run(&["init"]).assert_success();
    let installer = person(cli, server, source, "");
    succeed(installer.command(provider("mrs").binary()).arg("install"));
    accepts_the_lock_file(&installer, &author);
}

/// Has the `helm` provider write a site from its archives in `release`, one at a time, and gives its folder.
pub fn written_by_the_program(release: &Path) -> PathBuf {
    let site = release.join("team");
    let mirror = |archive: &Path| {
        let mut command = Command::new(provider("helm").binary());
        command.args(["mirror", "--in-place-of", "hashicorp/helm", "--site"]).arg(&site).arg(archive);
        Outcome::of(&mut command).unwrap()
    };
    let mut archives = children(&release.join("helm"));
    archives.retain(|file| name(file).ends_with(".zip"));
    let (own, stub) = (&archives[0], &archives[1]);
    let (bytes, altered) = (fs::read(stub).unwrap(), release.join(name(stub)));
    fs::write(&altered, &bytes[..bytes.len() / 2]).unwrap();
    mirror(&altered).assert_failure().assert_says("it is damaged");
    mirror(&release.join("other.zip")).assert_failure().assert_says("OS_ARCH.zip");
    assert!(!site.exists());

    mirror(stub).assert_success().assert_says("network_mirror");
    fs::write(&altered, [&bytes[..], b" "].concat()).unwrap();
    mirror(&altered).assert_failure().assert_says("another build");
    mirror(own).assert_success().assert_says(", windows_arm64");
    // `dist` has a copy of the versions that the provider is served as.
    let index =
        |site: &Path| fs::read(site.join("mirror/registry.terraform.io/hashicorp/helm/index.json")).unwrap();
    assert_eq!(index(&site), index(&release.join("site")));
    site
}

pub fn the_mirror_stands_in_for_hashicorp(cli: Cli, server: &StaticServer, name: &str, minor_version: &str) {
    let (source, url) = (&format!("hashicorp/{name}"), server.url("mirror/"));
    let mirror = format!("provider_installation {{\n  network_mirror {{\n    url = \"{url}\"\n  }}\n}}\n");
    let author = person(cli, server, source, &mirror);
    lock_two_platforms(&author, &[&format!("-net-mirror={url}")]);
    assert!(author.read(LOCK_FILE).contains(&format!("\"{minor_version}.")));
    accepts_the_lock_file(&person(cli, server, source, &mirror), &author);

    let installer = person(cli, server, source, "");
    succeed(installer.command(provider(name).binary()).args(["install", "--in-place-of", source]));
    accepts_the_lock_file(&installer, &author);
}

/// Someone with a home folder of their own, who can reach the site and nothing else.
fn person(cli: Cli, server: &StaticServer, source: &str, cli_configuration: &str) -> Workspace {
    let mut workspace = Workspace::bare(cli);
    let name = source.rsplit('/').next().unwrap();
    workspace.write(
        "main.tf.json",
        json!({"terraform": {"required_providers": {name: {"source": source}}}}).to_string(),
    );
    fs::write(workspace.home().join(".terraformrc"), cli_configuration).unwrap();
    let certificate = workspace.write("site.pem", &server.certificate);
    workspace.env("SSL_CERT_FILE", certificate).env("HTTPS_PROXY", format!("http://{}", dead_end()));
    workspace
}

fn lock_two_platforms(author: &Workspace, flags: &[&str]) {
    let architecture = if consts::ARCH == "aarch64" { "arm64" } else { "amd64" };
    let own = format!("-platform={}_{architecture}", consts::OS.replace("macos", "darwin"));
    author.run(&[&["providers", "lock", &own, "-platform=windows_arm64"], flags].concat()).assert_success();
    assert_eq!(author.read(LOCK_FILE).matches("\"h1:").count(), 2);
}

fn accepts_the_lock_file(teammate: &Workspace, author: &Workspace) {
    teammate.write(LOCK_FILE, author.read(LOCK_FILE));
    teammate.run(&["init", "-lockfile=readonly"]).assert_success();
}
