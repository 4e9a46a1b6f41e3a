//! Makes keys and certificates as people do.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;
use testbed::{Cluster, Outcome};

/// The `openssl` program in a scratch folder that holds the cluster's authority.
pub(super) struct Openssl(TempDir);

impl Openssl {
    pub fn find() -> Option<Self> {
        if Command::new("openssl").arg("version").output().is_err() {
            testbed::skip("openssl is not installed");
            return None;
        }
        let openssl = Self(TempDir::new().unwrap());
        for file in ["ca.crt", "ca.key"] {
            openssl.write(file, &Cluster::shared().read(file));
        }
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

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new("openssl");
        command.current_dir(self.0.path()).args(arguments.split(' '));
        command
    }

    pub fn write(&self, file: &str, text: &str) -> PathBuf {
        let path = self.0.path().join(file);
        fs::write(&path, text).unwrap();
        path
    }
}
