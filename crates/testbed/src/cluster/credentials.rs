//! The cluster's certificates, keys and kubeconfig files.

use anyhow::Result;
use aws_lc_rs::rand::{SystemRandom, generate};
use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use serde_json::{Value, json};

use super::processes::Processes;

/// The user whom the token stands for.
pub(super) const TOKEN_USER: &str = "user";

pub(super) fn write(folder: &Processes, port: u16) -> Result<()> {
    let mut authority = named("windlass-test-ca", &[])?;
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;
    folder.write("ca.crt", authority.pem())?;
    folder.write("ca.key", authority.key().serialize_pem())?;

    let issue = |file: &str, subject: CertificateParams| -> Result<[String; 2]> {
        let key = KeyPair::generate()?;
        let pair = [subject.signed_by(&key, &authority)?.pem(), key.serialize_pem()];
        folder.write(&format!("{file}.crt"), &pair[0])?;
        folder.write(&format!("{file}.key"), &pair[1])?;
        Ok(pair)
    };
    issue("server", named("apiserver", &["127.0.0.1", "localhost"])?)?;
    let mut admin = named("admin", &[])?;
    admin.distinguished_name.push(DnType::OrganizationName, "system:masters");
    let [certificate, key] = issue("admin", admin)?.map(|pem| BASE64_STANDARD.encode(pem));
    let admin = json!({"client-certificate-data": certificate, "client-key-data": key});
    folder.write("admin.kubeconfig", kubeconfig(port, &authority.pem(), admin))?;

    let service_accounts = KeyPair::generate()?;
    folder.write("sa.key", service_accounts.serialize_pem())?;
    folder.write("sa.pub", service_accounts.public_key_pem())?;

    // Other users of the machine can reach the port, so the token must not be guessable.
    let secret =
        generate(&SystemRandom::new()).map_err(|_| anyhow::anyhow!("the system has no randomness"))?;
    let token = format!("{:032x}", u128::from_ne_bytes(secret.expose()));
    folder.write("tokens.csv", format!("{token},{TOKEN_USER},1,system:masters\n"))?;
    folder.write("kubeconfig", kubeconfig(port, &authority.pem(), json!({"token": token})))
}

/// A kubeconfig in JSON, which is YAML too.
pub(super) fn kubeconfig(port: u16, authority: &str, user: Value) -> String {
    let cluster = json!({
        "server": format!("https://127.0.0.1:{port}"),
        "certificate-authority-data": BASE64_STANDARD.encode(authority),
    });
    let config = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": user}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    });
    format!("{config:#}\n")
}

fn named(common_name: &str, hosts: &[&str]) -> Result<CertificateParams> {
    let mut subject = CertificateParams::new(hosts.iter().map(ToString::to_string).collect::<Vec<_>>())?;
    subject.distinguished_name.push(DnType::CommonName, common_name);
    Ok(subject)
}
