//! Certificates, keys and tokens, wherever they are kept.

use std::path::PathBuf;
use std::{fmt, fs};

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;

use super::config_error::ConfigError;

/// Text that may be secret. It displays as where it comes from.
#[derive(Clone)]
pub(super) struct SecretSource {
    origin: String,
    place: Place,
}

#[derive(Clone)]
enum Place {
    Text(String),
    Base64(String),
    File(PathBuf),
}

impl SecretSource {
    pub fn text(origin: impl Into<String>, text: &str) -> Self {
        Self { origin: origin.into(), place: Place::Text(text.into()) }
    }

    pub fn base64(origin: impl Into<String>, encoded: &str) -> Self {
        Self { origin: origin.into(), place: Place::Base64(encoded.into()) }
    }

    pub fn file(what: &str, path: PathBuf) -> Self {
        Self { origin: format!("{what} {}", path.display()), place: Place::File(path) }
    }

    /// A kubeconfig's `field`, which it may embed or name a file for.
    pub fn of_kubeconfig(field: &str, data: Option<&str>, file: Option<&str>) -> Option<Self> {
        let embedded = data.map(|data| Self::base64(format!("the kubeconfig's {field}-data"), data));
        embedded.or_else(|| Some(Self::file(&format!("the {field} file"), file?.into())))
    }

    /// A file is read anew each time, so that its rotation is seen.
    pub fn read(&self) -> Result<String, ConfigError> {
        let bytes = match &self.place {
            Place::Text(text) => text.clone().into_bytes(),
            Place::File(path) => fs::read(path).map_err(|error| ConfigError::unusable(self, error))?,
            Place::Base64(encoded) => {
                let digits = encoded.replace(|c: char| c.is_whitespace() || c == '=', "");
                BASE64_STANDARD_NO_PAD
                    .decode(digits)
                    .map_err(|_| ConfigError::unusable(self, "it is not base64"))?
            }
        };
        match kubeyaml::text(&bytes) {
            Ok(text) => Ok(text.into()),
            Err(_) => Err(ConfigError::unusable(self, "it is not text")),
        }
    }
}

impl fmt::Display for SecretSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.origin)
    }
}

impl fmt::Debug for SecretSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
