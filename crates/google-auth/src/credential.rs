//! The kinds of credential, and their JSON files.

use aws_lc_rs::signature::RsaKeyPair;
use rustls::pki_types::{PrivateKeyDer, pem::PemObject};
use serde_json::Value;

use crate::federation::Federation;
use crate::text::{optional, required};
use crate::{DEFAULT_UNIVERSE_DOMAIN, Problem};

pub(crate) const GOOGLE_TOKEN_URL: &str = "https://oauth2.googleapis.com/token";

/// Something that yields access tokens. It has no `Debug`, so that it cannot be logged.
pub(crate) enum Credential {
    AccessToken(String),
    ServiceAccount(Box<ServiceAccount>),
    User(User),
    Federated(Box<Federation>),
    Impersonated(Box<Impersonation>),
    Metadata { host: String },
}

pub(crate) struct ServiceAccount {
    pub email: String,
    pub key: RsaKeyPair,
    pub key_id: Option<String>,
    pub token_url: String,
}

pub(crate) struct User {
    pub client_id: String,
    pub client_secret: String,
    pub refresh_token: String,
    pub token_url: String,
    /// The token service of a workforce login wants the client's id and secret in a header.
    pub is_workforce: bool,
}

pub(crate) struct Impersonation {
    pub source: Credential,
    pub url: String,
    pub delegates: Vec<String>,
    pub lifetime_seconds: Option<u64>,
    /// The source's quota project, which is charged for the call that impersonates.
    pub quota_project: Option<String>,
}

impl Credential {
    pub fn from_json(file: &Value) -> Result<Self, Problem> {
        match required(file, "type")?.as_str() {
            "service_account" => Ok(Self::ServiceAccount(Box::new(ServiceAccount {
                email: required(file, "client_email")?,
                key: rsa_key(&required(file, "private_key")?)?,
                key_id: optional(file, "private_key_id"),
                token_url: optional(file, "token_uri").unwrap_or_else(|| GOOGLE_TOKEN_URL.to_owned()),
            }))),
            "authorized_user" => {
                let token_url = optional(file, "token_uri")
                    .unwrap_or_else(|| format!("https://oauth2.{}/token", universe_domain(file)));
                Self::user(file, token_url, false)
            }
            "external_account_authorized_user" => Self::user(file, required(file, "token_url")?, true),
            "external_account" => {
                Ok(Self::Federated(Box::new(Federation::from_json(file)?)).with_impersonation_from(file))
            }
            "impersonated_service_account" => {
                required(file, "service_account_impersonation_url")?;
                let mut source = file["source_credentials"].clone();
                if let Some(fields) = source.as_object_mut() {
                    fields.insert("universe_domain".to_owned(), universe_domain(file).into());
                }
                let source = Self::from_json(&source)
                    .map_err(|problem| Problem::Malformed(format!("in `source_credentials`, {problem}")))?;
                Ok(source.with_impersonation_from(file))
            }
            _ => Err(Problem::Malformed(
                "`type` must be service_account, authorized_user, external_account, \
                 external_account_authorized_user or impersonated_service_account"
                    .to_owned(),
            )),
        }
    }

    fn user(file: &Value, token_url: String, is_workforce: bool) -> Result<Self, Problem> {
        Ok(Self::User(User {
            client_id: required(file, "client_id")?,
            client_secret: required(file, "client_secret")?,
            refresh_token: required(file, "refresh_token")?,
            token_url,
            is_workforce,
        }))
    }

    fn with_impersonation_from(self, file: &Value) -> Self {
        let Some(url) = optional(file, "service_account_impersonation_url") else { return self };
        let delegates = file["delegates"].as_array().into_iter().flatten().filter_map(Value::as_str);
        Self::Impersonated(Box::new(Impersonation {
            source: self,
            url,
            delegates: delegates.map(str::to_owned).collect(),
            lifetime_seconds: file["service_account_impersonation"]["token_lifetime_seconds"].as_u64(),
            quota_project: optional(&file["source_credentials"], "quota_project_id"),
        }))
    }

    /// Names the credential, given the place where it was found.
    pub fn describe(&self, place: &str) -> String {
        match self {
            Self::AccessToken(_) => format!("the access token in {place}"),
            Self::ServiceAccount(account) => format!("the key of {} in {place}", account.email),
            Self::User(_) => format!("the user login in {place}"),
            Self::Federated(_) => format!("the external account in {place}"),
            Self::Metadata { .. } => format!("the service account of {place}"),
            Self::Impersonated(impersonation) => {
                let account = impersonated_account(&impersonation.url);
                format!("{}, impersonating {account}", impersonation.source.describe(place))
            }
        }
    }
}

/// The email in a URL that ends in `/EMAIL:generateAccessToken`.
pub(crate) fn impersonated_account(url: &str) -> &str {
    let last_segment = url.rsplit('/').next().unwrap_or_default();
    last_segment.split(':').next().unwrap_or_default()
}

/// The universe that a credential file belongs to. Older files name none.
pub(crate) fn universe_domain(file: &Value) -> String {
    let named =
        optional(file, "universe_domain").or(optional(&file["source_credentials"], "universe_domain"));
    named.unwrap_or_else(|| DEFAULT_UNIVERSE_DOMAIN.to_owned())
}

fn rsa_key(pem: &str) -> Result<RsaKeyPair, Problem> {
    // A key that went through a CI variable often has its line breaks escaped twice.
    let key = match PrivateKeyDer::from_pem_slice(pem.replace("\\n", "\n").as_bytes()) {
        Ok(PrivateKeyDer::Pkcs8(der)) => RsaKeyPair::from_pkcs8(der.secret_pkcs8_der()).ok(),
        Ok(PrivateKeyDer::Pkcs1(der)) => RsaKeyPair::from_der(der.secret_pkcs1_der()).ok(),
        _ => None,
    };
    key.ok_or_else(|| {
        Problem::Malformed("`private_key` is not a PEM RSA key of 2048 to 4096 bits".to_owned())
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn no_malformed_file_panics_or_is_quoted() {
        let types =
            ["service_account", "authorized_user", "external_account", "impersonated_service_account"];
        let fields = "type client_email private_key client_id client_secret refresh_token audience token_url \
                      subject_token_type credential_source source_credentials delegates";
        let values = [json!("hunter2"), json!(7), json!(["hunter2"]), json!({"file": 7, "type": "hunter2"})];
        let mut random = fastrand::Rng::with_seed(1);
        let mut refused = 0;
        for _ in 0..2000 {
            let mut file = json!({"type": random.choice(types)});
            for field in fields.split_whitespace() {
                if random.u8(..4) > 0 && (field != "type" || random.u8(..8) == 0) {
                    file[field] = values[random.usize(..values.len())].clone();
                }
            }
            if let Err(problem) = Credential::from_json(&file) {
                assert!(!problem.to_string().contains("hunter2"), "{problem}");
                refused += 1;
            }
        }
        assert!(refused > 1000);
    }
}
