//! A client certificate with its key.

use std::sync::Arc;
use std::time::SystemTime;

use rustls::InconsistentKeys;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use x509_cert::Certificate;
use x509_cert::der::Decode;

use super::{CRYPTO, pem};
use crate::client::config_error::ConfigError;
use crate::client::secret_source::SecretSource;

#[derive(Clone)]
pub(in crate::client) struct Identity(Arc<CertifiedKey>);

impl Identity {
    pub fn load(certificate: &SecretSource, key: &SecretSource) -> Result<Self, ConfigError> {
        let chain = pem::certificates(certificate)?;
        let supported = "it is not an RSA key of 2048 to 8192 bits, or a P-256, P-384, P-521 or Ed25519 key";
        let signer = CRYPTO.key_provider.load_private_key(pem::private_key(key)?);
        let pair = CertifiedKey::new(chain, signer.map_err(|_| ConfigError::unusable(key, supported))?);
        // Any other objection is to a version 1 certificate, which `openssl x509 -req` makes and Kubernetes takes.
        if pair.keys_match() == Err(InconsistentKeys::KeyMismatch.into()) {
            return Err(ConfigError::unusable(key, format!("it is not the key of {certificate}")));
        }
        Ok(Self(Arc::new(pair)))
    }

    pub fn expires(&self) -> Option<SystemTime> {
        let certificate = Certificate::from_der(self.0.cert.first()?).ok()?;
        SystemTime::UNIX_EPOCH
            .checked_add(certificate.tbs_certificate().validity().not_after.to_unix_duration())
    }

    pub(super) fn resolver(&self) -> Arc<SingleCertAndKey> {
        Arc::new(self.0.clone().into())
    }
}

impl PartialEq for Identity {
    fn eq(&self, other: &Self) -> bool {
        self.0.cert == other.0.cert
    }
}
