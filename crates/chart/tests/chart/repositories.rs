//! HTTP repositories, made by Helm and served well or badly.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use chart::{Access, Credentials, Reference};

use crate::server::{Delivery, Reply, Request, Server};
use crate::support::{Scratch, assert_refused, fetch, reference, version};

const ANN: &str = "Basic YW5uOmh1bnRlcjI=";

/// A scratch folder with an indexed repository of the chart `web`, whose URLs start with `prefix`.
fn publish(versions: &[&str], prefix: &str) -> Scratch {
    let scratch = Scratch::new();
    versions.iter().for_each(|version| _ = scratch.package("web", version));
    index(&scratch, prefix);
    scratch
}

fn index(scratch: &Scratch, prefix: &str) {
    scratch.helm(&["repo", "index", "packed", "--url", prefix]).assert_success();
}

/// Serves the repository under any path.
fn files(scratch: &Scratch) -> impl Fn(&Request) -> Reply + use<> {
    let folder = scratch.0.dir().join("packed");
    move |request| {
        let name = request.path.split('?').next().unwrap().rsplit('/').next().unwrap();
        fs::read(folder.join(name)).map_or(Reply::status(404), Reply::ok)
    }
}

fn as_ann(reference: Reference, passes_credentials: bool) -> Reference {
    let credentials = Credentials::new("ann", "hunter2");
    Reference { access: Access { credentials, passes_credentials, ..Access::default() }, ..reference }
}

#[tokio::test]
async fn versions_are_chosen_as_helm_chooses_them() {
    let scratch = publish(&["1.2.0", "1.10.0", "v1.11.0", "1.2.5+build", "2.0.0-rc.1"], "");
    let (server, fetcher) = (Server::start(files(&scratch)), scratch.fetcher());
    for wanted in
        ["", "1.2", "~1.10.0", "1.11.0", "v1.2.0", "1.2.5", ">0.0.0-0", "<1.10 || >3", "3.x", "newest"]
    {
        let helm = scratch.helm(&["show", "chart", "web", "--repo", &server.url, "--version", wanted]);
        let theirs = helm.stdout.lines().find_map(|line| line.strip_prefix("version: "));
        let ours = fetch(&fetcher, &reference(&server.url, "web", wanted)).await.ok();
        assert_eq!(ours.as_ref().map(|chart| chart.metadata.version.as_str()), theirs, "{wanted}");
    }
    assert_refused(fetch(&fetcher, &reference(&server.url, "wbe", "")).await, "has no chart named \"wbe\"");
}

#[tokio::test]
async fn a_run_fetches_each_thing_once_and_the_next_finds_the_chart_on_disk() {
    let scratch = publish(&["1.0.0"], "");
    let server = Server::start({
        let files = files(&scratch);
        move |request| Reply { delivery: Delivery::Slow, ..files(request) }
    });
    let (fetcher, wanted) =
        (Arc::new(scratch.fetcher()), reference(&format!("{}/stable/", server.url), "web", ""));
    let mut tasks = tokio::task::JoinSet::new();
    for _ in 0..10 {
        let (fetcher, wanted) = (fetcher.clone(), wanted.clone());
        tasks.spawn(async move { version(&fetcher, &wanted).await });
    }
    assert_eq!(tasks.join_all().await, ["1.0.0"; 10]);
    assert_eq!(server.take_paths(), ["/stable/index.yaml", "/stable/web-1.0.0.tgz"]);

    version(&scratch.fetcher(), &wanted).await;
    assert_eq!(server.take_paths(), ["/stable/index.yaml"]);

    let cache = scratch.settings().repository_cache.unwrap().join("by-digest");
    fs::write(fs::read_dir(cache).unwrap().next().unwrap().unwrap().path(), "damaged").unwrap();
    version(&scratch.fetcher(), &wanted).await;
    assert_eq!(server.take().len(), 2);
}

#[tokio::test]
async fn a_caller_that_gives_up_on_a_slow_repository_does_not_block_the_next() {
    let scratch = publish(&["1.0.0"], "");
    let files = files(&scratch);
    let server = Server::start(move |request| Reply { delivery: Delivery::Slow, ..files(request) });
    let (fetcher, wanted) = (scratch.fetcher(), reference(&server.url, "web", ""));
    assert!(tokio::time::timeout(Duration::from_millis(100), fetcher.fetch(&wanted)).await.is_err());
    assert_eq!(version(&fetcher, &wanted).await, "1.0.0");
}

#[tokio::test]
async fn passing_faults_are_retried_and_a_refusal_is_not() {
    let scratch = publish(&["1.0.0"], "");
    let files = files(&scratch);
    let server = Server::start(move |request| match request.repeats {
        _ if request.path.starts_with("/private") => Reply::status(401),
        0 => Reply::status(429).with("Retry-After", "0"),
        1 => Reply { delivery: Delivery::CutShort, ..files(request) },
        _ => files(request),
    });
    assert_eq!(version(&scratch.fetcher(), &reference(&server.url, "web", "")).await, "1.0.0");
    assert_eq!(server.take().len(), 6);

    let secret = format!("{}/private?token=hunter3", server.url.replace("://", "://ann:hunter2@"));
    let error = assert_refused(
        fetch(&scratch.fetcher(), &reference(&secret, "web", "")).await,
        "/private/index.yaml answered 401",
    );
    assert!(!error.contains("hunter"), "{error}");
    let requests = server.take();
    assert_eq!(
        (requests.len(), &*requests[0].path, &*requests[0].authorization),
        (1, "/private/index.yaml?token=hunter3", ANN)
    );
}

#[tokio::test]
async fn a_wrong_digest_is_refused_and_not_kept() {
    let scratch = publish(&["1.0.0"], "");
    fs::copy(scratch.package("other", "1.0.0"), scratch.0.dir().join("packed/web-1.0.0.tgz")).unwrap();
    let server = Server::start(files(&scratch));
    assert_refused(fetch(&scratch.fetcher(), &reference(&server.url, "web", "")).await, "was promised");
    assert!(!scratch.settings().repository_cache.unwrap().join("by-digest").exists());
}

#[tokio::test]
async fn credentials_reach_a_host_that_the_index_names_only_when_asked() {
    let scratch = publish(&["1.0.0"], "");
    let (repository, storage) = (Server::start(files(&scratch)), Server::start(files(&scratch)));
    index(&scratch, &storage.url);
    for (passes_credentials, expected) in [(false, ""), (true, ANN)] {
        let fetcher = chart::Fetcher::new(chart::Settings::default());
        version(&fetcher, &as_ann(reference(&repository.url, "web", ""), passes_credentials)).await;
        assert_eq!(repository.take_authorizations(), [ANN]);
        assert_eq!(storage.take_authorizations(), [expected]);
    }
}

#[tokio::test]
async fn credentials_never_follow_a_redirect_to_another_host() {
    let scratch = publish(&["1.0.0"], "");
    let storage = Server::start(files(&scratch));
    let elsewhere = storage.url.clone();
    let repository = Server::start(move |request| match request.path.strip_prefix("/moved") {
        _ if request.path.starts_with("/loop") => Reply::redirect(&request.path),
        Some(path) => Reply::redirect(&format!("{elsewhere}{path}")),
        None => Reply::redirect(&format!("/moved{}", request.path)),
    });
    version(&scratch.fetcher(), &as_ann(reference(&repository.url, "web", ""), true)).await;
    assert_eq!(repository.take_authorizations(), [ANN; 4]);
    assert_eq!(storage.take_authorizations(), [""; 2]);
    let endless = reference("", &format!("{}/loop.tgz", repository.url), "");
    assert_refused(fetch(&scratch.fetcher(), &endless).await, "redirects more than 10 times");
}

#[tokio::test]
async fn a_repository_that_helm_added_is_found_by_name_or_url_with_its_login() {
    let scratch = publish(&["1.0.0"], "");
    let files = files(&scratch);
    let server =
        Server::start(
            move |request| if request.authorization == ANN { files(request) } else { Reply::status(401) },
        );
    scratch
        .helm(&["repo", "add", "team", &server.url, "--username", "ann", "--password", "hunter2"])
        .assert_success();
    let archive = format!("{}/web-1.0.0.tgz", server.url);
    for (repository, chart) in [("team", "web"), ("", "team/web"), (&server.url, "web"), ("", &archive)] {
        assert_eq!(version(&scratch.fetcher(), &reference(repository, chart, "")).await, "1.0.0");
    }
    for (repository, chart, words) in [
        ("other", "web", "helm repo add"),
        ("", "./absent", "no file or folder ./absent"),
        ("https://other.test", &archive, "must not be one"),
        ("s3://bucket", "web", "downloader plugins"),
    ] {
        assert_refused(fetch(&scratch.fetcher(), &reference(repository, chart, "")).await, words);
    }
}

#[tokio::test]
async fn missing_dependencies_are_fetched_without_changing_the_folder() {
    let scratch = publish(&["1.0.0", "1.1.0", "2.0.0"], "");
    let server = Server::start(files(&scratch));
    scratch.helm(&["repo", "add", "team", &server.url]).assert_success();
    scratch.0.write("common/Chart.yaml", "{name: common, version: 0.1.0}");
    let dependencies = format!(
        "[{{name: web, version: ^1, repository: '{}'}}, {{name: web, alias: next, version: 2.x, repository: '@team'}}, \
         {{name: common, version: '*', repository: 'file://../common'}}]",
        server.url
    );
    let file = scratch.0.write(
        "app/Chart.yaml",
        format!("{{apiVersion: v2, name: app, version: 1.0.0, dependencies: {dependencies}}}"),
    );
    let folder = file.parent().unwrap();
    let wanted =
        Reference { updates_dependencies: true, ..as_ann(reference("", folder.to_str().unwrap(), ""), true) };
    let chart = fetch(&scratch.fetcher(), &wanted).await.unwrap();
    let found: Vec<_> = chart.subcharts.iter().map(|subchart| subchart.metadata.version.as_str()).collect();
    assert_eq!(found, ["1.1.0", "2.0.0", "0.1.0"]);
    assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
    assert!(server.take_authorizations().iter().all(String::is_empty));
}
