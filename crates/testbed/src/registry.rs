//! A real OCI registry on loopback: Debian's `docker-registry`.

use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde_json::json;

use crate::cluster::processes::{Processes, free_port};
use crate::{OrFail, Tool, process, skip};

const PROGRAM: &str = "docker-registry";
/// The bcrypt hash of [`Registry::PASSWORD`], at the lowest cost.
const HASH: &str = "$2b$04$AyjatsDvMKBfuFLH3/eBXeo9q47NfiTzG1SP8jJZEQJfPervsAoI2";

/// A registry that lasts until it is dropped.
#[derive(Debug)]
pub struct Registry {
    processes: Processes,
    port: u16,
    is_private: bool,
}

impl Registry {
    /// The only user of a private registry.
    pub const USER: &str = "ann";
    /// That user's password.
    pub const PASSWORD: &str = "open-sesame";

    /// One with neither TLS nor a login. If the program is absent, the test is named as skipped and should return.
    #[track_caller]
    pub fn public() -> Option<Self> {
        Self::start_or_skip(false)
    }

    /// The same with TLS and a login.
    #[track_caller]
    pub fn private() -> Option<Self> {
        Self::start_or_skip(true)
    }

    /// Its host and port.
    pub fn host(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    /// A private registry's certificate, which is its own issuer.
    pub fn ca_file(&self) -> PathBuf {
        self.processes.dir().join("certificate.pem")
    }

    /// Has Helm push an archive to `oci://HOST/charts`, and gives the digest of its manifest.
    #[track_caller]
    pub fn push(&self, archive: &Path) -> String {
        let (host, ca_file) = (self.host(), self.ca_file().display().to_string());
        let access = if self.is_private { &["--ca-file", &ca_file][..] } else { &["--plain-http"] };
        let helm = |arguments: &[&str]| {
            let mut command = Command::new(Tool::HELM.path());
            process::run(command.env_clear().env("HOME", self.processes.dir()).args(arguments).args(access))
                .or_fail()
        };
        if self.is_private {
            helm(&["registry", "login", &host, "--username", Self::USER, "--password", Self::PASSWORD]);
        }
        let said = helm(&["push", &archive.to_string_lossy(), &format!("oci://{host}/charts")]).text();
        said.split(' ').find(|word| word.starts_with("sha256:")).unwrap_or_default().into()
    }

    #[track_caller]
    fn start_or_skip(is_private: bool) -> Option<Self> {
        if which::which(PROGRAM).is_err() {
            skip(format_args!("{PROGRAM} is not installed"));
            return None;
        }
        Some(Self::start(is_private).or_fail())
    }

    fn start(is_private: bool) -> Result<Self> {
        let (mut processes, port) = (Processes::new()?, free_port()?);
        let mut config = json!({"version": "0.1", "storage": {"inmemory": {}}, "http": {"addr": format!("127.0.0.1:{port}")}});
        if is_private {
            let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()])?;
            processes.write("certificate.pem", identity.cert.pem())?;
            processes.write("key.pem", identity.signing_key.serialize_pem())?;
            processes.write("users", format!("{}:{HASH}\n", Self::USER))?;
            config["http"]["tls"] = json!({"certificate": "certificate.pem", "key": "key.pem"});
            config["auth"] = json!({"htpasswd": {"realm": "charts", "path": "users"}});
        }
        processes.write("config.yaml", config.to_string())?;
        processes.start(PROGRAM, Command::new(PROGRAM).args(["serve", "config.yaml"]))?;
        processes.await_ready(PROGRAM, || TcpStream::connect(("127.0.0.1", port)).is_ok())?;
        Ok(Self { processes, port, is_private })
    }
}
