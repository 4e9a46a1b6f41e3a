//! Keys, certificates and proxies as people have them.

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::thread::{self, JoinHandle};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use tempfile::TempDir;
use testbed::{Cluster, Outcome};

use super::{Client, assert_says};
use crate::gateway::{Fault, Gateway};

/// The `openssl` program in a scratch folder that holds the cluster's authority.
pub(super) struct Openssl(TempDir);

impl Openssl {
    pub fn find() -> Option<Self> {
        if Command::new("openssl").arg("version").output().is_err() {
            testbed::skip("openssl is not installed");
            return None;
        }
        let openssl = Self(TempDir::new().unwrap());
        ["ca.crt", "ca.key"].into_iter().for_each(|file| openssl.write(file, &Cluster::shared().read(file)));
        Some(openssl)
    }

    pub fn run(&self, arguments: &str) -> String {
        Outcome::of(&mut self.command(arguments)).unwrap().assert_success().stdout
    }

    /// A client certificate made the way that Kubernetes' manual shows, which before OpenSSL 3.2 is version 1.
    pub fn issue(&self, key: &str, subject: &str) -> String {
        self.write("client.key", key);
        self.run(&format!("req -new -key client.key -subj {subject} -out client.csr"));
        self.run("x509 -req -in client.csr -CA ca.crt -CAkey ca.key -set_serial 7 -days 1")
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new("openssl");
        command.current_dir(self.0.path()).args(arguments.split(' '));
        command
    }

    fn write(&self, file: &str, text: &str) {
        fs::write(self.0.path().join(file), text).unwrap();
    }
}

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
        let outcome =
            Client::with(json!({"client_certificate": certificate, "client_key": pasted})).probe().await;
        assert_eq!(outcome, Ok(()), "{recipe}");
    }
}

#[tokio::test]
async fn a_p521_server_is_trusted_by_its_authority_or_by_its_own_certificate() {
    let Some(openssl) = Openssl::find() else { return };
    let new =
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-521 -nodes -addext subjectAltName=IP:127.0.0.1";
    let root = openssl.run(&format!("{new} -subj /CN=root -keyout root.key"));
    openssl.write("root.crt", &root);
    let leaf = "-CA root.crt -CAkey root.key -addext basicConstraints=CA:FALSE";
    openssl.run(&format!("{new} -subj /CN=leaf {leaf} -keyout leaf.key -out leaf.crt"));
    openssl.write("version", r#"{"major": "1"}"#);

    for name in ["root", "leaf"] {
        let serve = format!("s_server -accept 127.0.0.1:0 -naccept 1 -WWW -cert {name}.crt -key {name}.key");
        let mut server =
            openssl.command(&serve).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut lines = BufReader::new(server.stdout.take().unwrap()).lines().map(Result::unwrap);
        let address = lines.find_map(|line| Some(line.strip_prefix("ACCEPT ")?.to_owned())).unwrap();
        let client = Client::new(json!({"host": address, "cluster_ca_certificate": root}));
        let version = client.cluster().version(&client.call, &client.deadline).await;
        let _ = server.kill().and_then(|()| server.wait());
        assert_eq!(version.unwrap()["major"], "1", "{name}");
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
