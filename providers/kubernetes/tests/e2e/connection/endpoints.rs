//! Client keys, TLS settings and proxies as people have them.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread::{self, JoinHandle};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use testbed::Cluster;

use super::openssl::Openssl;
use super::{Client, assert_says};
use crate::gateway::{Fault, Gateway};

#[tokio::test]
async fn client_keys_work_in_their_usual_encodings() {
    let Some(openssl) = Openssl::find() else { return };
    openssl.run("genpkey -algorithm RSA -out rsa.key");
    for recipe in [
        "pkey -in rsa.key",
        "pkey -in rsa.key -traditional",
        "ecparam -genkey -name prime256v1",
        "ecparam -genkey -name secp384r1 -noout",
        "ecparam -genkey -name secp521r1",
        "genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256",
        "genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-521",
        "genpkey -algorithm ed25519",
    ] {
        let key = openssl.run(recipe);
        let certificate = openssl.issue(&key, "/O=system:masters/CN=keyed");
        let pasted = key.replace('\n', "\r\n    ");
        let mislabelled = match key.contains("BEGIN PRIVATE") {
            true => key.replace(" PRIVATE", " RSA PRIVATE"),
            false => key.replace(" RSA PRIVATE", " PRIVATE").replace(" EC PRIVATE", " PRIVATE"),
        };
        for key in [pasted, mislabelled] {
            let client = Client::with(json!({"client_certificate": certificate, "client_key": key}));
            assert_eq!(client.probe().await, Ok(()), "{recipe}");
        }
    }
}

#[tokio::test]
async fn tls_faults_name_the_host_or_the_argument_and_the_cause() {
    let cluster = Cluster::shared();
    let (server, plain) = (cluster.server(), Gateway::plain(|_| Fault::None));
    let not_tls = plain.url().replace("http:", "https:");
    let encoded = BASE64_STANDARD.encode(cluster.read("ca.crt"));
    let cases = [
        (
            json!({"cluster_ca_certificate": cluster.read("admin.crt")}),
            [&server, "not signed by a trusted authority"],
        ),
        (json!({"tls_server_name": "other.test"}), [&server, "not valid for name \"other.test\""]),
        (json!({"insecure": true}), ["`cluster_ca_certificate`", "`insecure` (or KUBE_INSECURE) is set too"]),
        (json!({"host": not_tls}), [&not_tls, "speaks HTTPS"]),
        (json!({"cluster_ca_certificate": encoded}), ["`cluster_ca_certificate`", "base64decode()"]),
        (
            json!({"client_certificate": cluster.read("admin.crt"), "client_key": cluster.read("server.key")}),
            ["`client_key`", "not the key of `client_certificate`"],
        ),
    ];
    for (block, phrases) in cases {
        assert_says(Client::with(block).probe().await.unwrap_err(), &phrases);
    }
    let token = cluster.token();
    Client::with(json!({"token": token, "tls_server_name": "localhost"})).probe().await.unwrap();
    Client::new(json!({"token": token, "host": server, "insecure": true})).probe().await.unwrap();
    Client::new(json!({"token": token, "host": plain.url()})).probe().await.unwrap();
    assert_eq!(plain.requests()[0].token(), "", "a token was sent in the clear");
}

/// Joins one client to the API server, whatever it asks for. Gives what the client said before that.
fn proxy(greet: fn(&mut TcpStream) -> io::Result<Vec<u8>>) -> (String, JoinHandle<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let greeting = thread::spawn(move || {
        let (mut client, _) = listener.accept().unwrap();
        let said = greet(&mut client).unwrap();
        let server = TcpStream::connect(("127.0.0.1", Cluster::shared().port())).unwrap();
        for (mut from, mut to) in
            [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)]
        {
            thread::spawn(move || io::copy(&mut from, &mut to));
        }
        String::from_utf8_lossy(&said).into()
    });
    (address, greeting)
}

/// Reads one message before each answer.
fn converse(client: &mut TcpStream, answers: &[&[u8]]) -> io::Result<Vec<u8>> {
    let (mut said, mut buffer) = (Vec::new(), [0; 1024]);
    for answer in answers {
        let count = client.read(&mut buffer)?;
        said.extend(&buffer[..count]);
        client.write_all(answer)?;
    }
    Ok(said)
}

#[tokio::test]
async fn http_and_socks_proxies_get_their_password_and_the_servers_name() {
    let http = proxy(|client| converse(client, &[b"HTTP/1.1 200 OK\r\n\r\n"]));
    let socks = proxy(|client| converse(client, &[&[5, 2], &[1, 0], &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]]));
    let basic = BASE64_STANDARD.encode("ann:p@ss");
    for (scheme, (address, greeting), password) in [("http", http, basic.as_str()), ("socks5", socks, "p@ss")]
    {
        let client = Client::with(json!({
            "host": format!("localhost:{}", Cluster::shared().port()),
            "token": Cluster::shared().token(),
            "proxy_url": format!("{scheme}://ann:p%40ss@{address}"),
        }));
        client.probe().await.unwrap();
        assert_says(greeting.join().unwrap(), &["localhost", password]);
    }
}
