//! Our client beside the real kubectl, on generated certificate chains.

use std::fs;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, CustomExtension, DnType, ExtendedKeyUsagePurpose,
    GeneralSubtree, IsCa, KeyPair, KeyUsagePurpose, NameConstraints, date_time_ymd,
};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use serde_json::{Value as Json, json};
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

use super::{Client, assert_says, kubectl_get};

type Issuer = CertifiedIssuer<'static, KeyPair>;
type Edit = fn(&mut CertificateParams);

const HOST: &str = "api.corp.test";

/// Each is harmless in some places of a chain, or in all.
const EDITS: &[(&str, Edit)] = &[
    ("expired", |it| it.not_after = date_time_ymd(2001, 1, 1)),
    ("early", |it| it.not_before = date_time_ymd(2999, 1, 1)),
    ("CA:FALSE", |it| it.is_ca = IsCa::ExplicitNoCa),
    ("no CA flag", |it| it.is_ca = IsCa::NoCa),
    ("CA:TRUE", |it| it.is_ca = IsCa::Ca(BasicConstraints::Unconstrained)),
    ("pathlen 0", |it| it.is_ca = IsCa::Ca(BasicConstraints::Constrained(0))),
    ("pathlen 1", |it| it.is_ca = IsCa::Ca(BasicConstraints::Constrained(1))),
    ("digitalSignature", |it| it.key_usages.push(KeyUsagePurpose::DigitalSignature)),
    ("keyCertSign", |it| it.key_usages.push(KeyUsagePurpose::KeyCertSign)),
    ("clientAuth", |it| it.extended_key_usages.push(ExtendedKeyUsagePurpose::ClientAuth)),
    ("serverAuth", |it| it.extended_key_usages.push(ExtendedKeyUsagePurpose::ServerAuth)),
    ("any usage", |it| it.extended_key_usages.push(ExtendedKeyUsagePurpose::Any)),
    ("permits the host", |it| it.name_constraints = constraints(&["corp.test"], &[])),
    ("permits another", |it| it.name_constraints = constraints(&["other.test"], &[])),
    ("excludes the host", |it| it.name_constraints = constraints(&[], &[".corp.test"])),
    ("excludes another", |it| it.name_constraints = constraints(&[], &["other.test"])),
    ("unknown critical extension", |it| {
        let mut extension = CustomExtension::from_oid_content(&[1, 3, 6, 1, 4, 1, 32473, 1], vec![5, 0]);
        extension.set_criticality(true);
        it.custom_extensions = vec![extension];
    }),
];

fn constraints(permitted: &[&str], excluded: &[&str]) -> Option<NameConstraints> {
    let subtrees = |names: &[&str]| names.iter().map(|&name| GeneralSubtree::DnsName(name.into())).collect();
    Some(NameConstraints { permitted_subtrees: subtrees(permitted), excluded_subtrees: subtrees(excluded) })
}

fn params(depth: usize, is_server: bool) -> CertificateParams {
    let mut params = CertificateParams::new(Vec::from_iter(is_server.then(|| HOST.to_owned()))).unwrap();
    params.distinguished_name.push(DnType::CommonName, format!("depth {depth}"));
    params.is_ca = if is_server { IsCa::ExplicitNoCa } else { IsCa::Ca(BasicConstraints::Unconstrained) };
    params
}

/// From the root to the server. Each edit is made at its depth.
fn chain(length: usize, edits: &[(usize, &(&str, Edit))]) -> Vec<Issuer> {
    let mut chain = Vec::<Issuer>::new();
    for depth in 0..length {
        let (mut params, key) = (params(depth, depth + 1 == length), KeyPair::generate().unwrap());
        edits.iter().filter(|(at, _)| *at == depth).for_each(|(_, (_, edit))| edit(&mut params));
        let issued = match chain.last() {
            Some(issuer) => CertifiedIssuer::signed_by(params, key, issuer),
            None => CertifiedIssuer::self_signed(params, key),
        };
        chain.push(issued.unwrap());
    }
    chain
}

/// What our client says, and whether kubectl connects, to a server that shows `shown`, its own certificate first.
async fn visit(shown: &[&Issuer], mut cluster: Json) -> (Result<Json, String>, bool) {
    let key = PrivatePkcs8KeyDer::from(shown[0].key().serialize_der());
    let key = rustls::crypto::aws_lc_rs::sign::any_supported_type(&key.into()).unwrap();
    let identity = CertifiedKey::new(shown.iter().map(|issued| issued.der().clone()).collect(), key);
    let tls = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth();
    let tls = TlsAcceptor::from(Arc::new(tls.with_cert_resolver(Arc::new(SingleCertAndKey::from(identity)))));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    cluster["server"] = format!("https://{}", listener.local_addr().unwrap()).into();
    cluster["tls-server-name"] = HOST.into();
    let server = tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let Ok(mut stream) = tls.accept(stream).await else { continue };
            let _ = stream.read(&mut [0; 8192]).await;
            let _ = stream
                .write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nConnection: close\r\n\r\n{}")
                .await;
            let _ = stream.shutdown().await;
        }
    });

    let folder = TempDir::new().unwrap();
    let path = folder.path().join("kubeconfig");
    let kubeconfig = json!({
        "clusters": [{"name": "a", "cluster": cluster}],
        "users": [{"name": "a", "user": {"token": "any-token"}}],
        "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
        "current-context": "a",
    });
    fs::write(&path, kubeconfig.to_string()).unwrap();
    let client = Client::new(json!({"config_path": path}));
    let ours = client.cluster().version(&client.call, &client.deadline).await;
    let theirs = tokio::task::spawn_blocking(move || kubectl_get(&[path], "/version")).await.unwrap();
    server.abort();
    (ours.map_err(|error| error.to_string()), theirs)
}

fn trusting(pem: &str) -> Json {
    json!({"certificate-authority-data": BASE64_STANDARD.encode(pem)})
}

#[tokio::test]
async fn generated_chains_get_kubectls_verdict() {
    let mut random = Rng::with_seed(22);
    // Each edit at each depth, then mixtures.
    let mut cases: Vec<_> = EDITS
        .iter()
        .flat_map(|edit| {
            [(1, 0), (3, 0), (3, 1), (3, 2)].map(|(length, at)| (length, vec![(at, edit)], false))
        })
        .collect();
    for _ in 0..100 {
        let (length, count) = (random.usize(1..=4), random.usize(..4));
        let edits = (0..count).map(|_| (random.usize(..length), random.choice(EDITS).unwrap()));
        cases.push((length, edits.collect(), true));
    }
    let (total, mut accepted, mut disagreements) = (cases.len(), 0, Vec::new());
    for (length, edits, is_mixed) in cases {
        let chain = chain(length, &edits);
        let (mut trusted, mut shown) = (vec![0], Vec::from_iter((length.min(2) - 1..length).rev()));
        if is_mixed {
            trusted.extend(random.bool().then(|| random.usize(..length)));
            trusted.drain(..random.usize(..trusted.len()));
            match random.u8(..6) {
                0 if shown.len() > 1 => drop(shown.pop()),
                1 | 2 => shown.push(0),
                _ => {}
            }
            random.shuffle(&mut shown[1..]);
        }
        let roots: String = trusted.iter().map(|&depth| chain[depth].pem()).collect();
        let (ours, theirs) =
            visit(&Vec::from_iter(shown.iter().map(|&depth| &chain[depth])), trusting(&roots)).await;
        accepted += usize::from(theirs);
        if ours.is_ok() != theirs {
            let edits: Vec<_> = edits.iter().map(|(depth, (name, _))| (depth, name)).collect();
            disagreements.push(format!("{edits:?}, trusting {trusted:?}, shown {shown:?}: {ours:?}"));
        }
    }
    assert!(disagreements.is_empty(), "kubectl judges otherwise: {disagreements:#?}");
    assert!((total / 4..total * 3 / 4).contains(&accepted), "kubectl accepts {accepted} of {total}");
}

#[tokio::test]
async fn a_renewed_root_counts_beside_the_one_that_expired() {
    let chain = chain(2, &[(0, &EDITS[0])]);
    let (expired, renewed) = (chain[0].pem(), params(0, false).self_signed(chain[0].key()).unwrap().pem());
    for roots in [format!("{expired}{renewed}"), format!("{renewed}{expired}")] {
        assert_eq!(visit(&[&chain[1]], trusting(&roots)).await, (Ok(json!({})), true));
    }
}

#[tokio::test]
async fn a_kubeconfig_with_an_authority_may_not_also_skip_the_check() {
    let chain = chain(2, &[]);
    let mut cluster = trusting(&chain[0].pem());
    cluster["insecure-skip-tls-verify"] = true.into();
    let (ours, kubectl_connects) = visit(&[&chain[1]], cluster).await;
    assert_says(ours.unwrap_err(), &["certificate-authority", "insecure-skip-tls-verify is set too"]);
    assert!(!kubectl_connects);
}
