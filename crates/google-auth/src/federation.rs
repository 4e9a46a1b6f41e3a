//! Workload identity federation: another system's token, exchanged for Google's.
//!
//! The crate google-cloud-auth has federation too, but version 1.20 cannot stand in for this module:
//!
//! - It starts a credential program without the `GOOGLE_EXTERNAL_ACCOUNT_*` variables that tell the program
//!   which token to print (<https://google.aip.dev/auth/4117>), and leaves it running after its timeout.
//! - Its `AccessToken` has no expiry, which [`Token::expiry`](crate::Token::expiry) gives to GKE sign-in.
//! - It builds its own HTTP clients, so the exchange would have no timeout and other `NO_PROXY` rules
//!   than every other request.
//! - Its errors quote the token service's whole answer, and it does not reveal the subject token, so an
//!   echo of that token could not be masked.
//! - It sends a token file as it is, with any byte order mark or final line break.
//!
//! Its AWS signer is private, so signing comes from aws-sigv4.

mod aws;
mod program;

use reqwest::Client;
use serde_json::{Value, json};

use crate::credential::universe_domain;
use crate::http::{send, send_for_json};
use crate::oauth::{AccessToken, SCOPES};
use crate::text::{self, optional, required};
use crate::{Environment, Problem};

/// An `external_account` file.
pub(crate) struct Federation {
    audience: String,
    subject_token_type: String,
    token_url: String,
    client: Option<(String, String)>,
    user_project: Option<String>,
    impersonation_url: Option<String>,
    source: Value,
}

impl Federation {
    pub fn from_json(file: &Value) -> Result<Self, Problem> {
        Ok(Self {
            audience: required(file, "audience")?,
            subject_token_type: required(file, "subject_token_type")?,
            token_url: optional(file, "token_url")
                .unwrap_or_else(|| format!("https://sts.{}/v1/token", universe_domain(file))),
            client: optional(file, "client_id").zip(optional(file, "client_secret")),
            user_project: optional(file, "workforce_pool_user_project"),
            impersonation_url: optional(file, "service_account_impersonation_url"),
            source: file["credential_source"].clone(),
        })
    }

    pub async fn exchange(&self, client: &Client, environment: &Environment) -> Result<AccessToken, Problem> {
        let subject_token = self.subject_token(client, environment).await?;
        let scope = if self.impersonation_url.is_some() { SCOPES[0].to_owned() } else { SCOPES.join(" ") };
        let options = self.user_project.as_ref().map(|project| json!({"userProject": project}).to_string());
        let mut form = vec![
            ("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"),
            ("requested_token_type", "urn:ietf:params:oauth:token-type:access_token"),
            ("audience", &self.audience),
            ("scope", &scope),
            ("subject_token", &subject_token),
            ("subject_token_type", &self.subject_token_type),
        ];
        let mut request = client.post(&self.token_url);
        let mut secrets = vec![subject_token.as_str()];
        if let Some((id, secret)) = &self.client {
            request = request.basic_auth(id, Some(secret));
            secrets.push(secret);
        } else if let Some(options) = &options {
            form.push(("options", options));
        }
        let answer = send_for_json(request.form(&form), &secrets).await;
        let advice =
            ". Check the identity pool's audience and conditions, and that the subject token is fresh";
        AccessToken::from_oauth(&answer.map_err(|problem| problem.advise(&[400, 401, 403], advice))?)
    }

    /// Read anew for each exchange, since these tokens rotate too.
    async fn subject_token(&self, client: &Client, environment: &Environment) -> Result<String, Problem> {
        let source = &self.source;
        if source["environment_id"] == "aws1" {
            return aws::subject_token(source, &self.audience, environment).await;
        }
        if source["executable"].is_object() {
            let request = program::Request {
                audience: &self.audience,
                token_type: &self.subject_token_type,
                impersonation_url: self.impersonation_url.as_deref(),
            };
            return program::subject_token(&source["executable"], request, environment).await;
        }
        let contents = if let Some(file) = optional(source, "file") {
            text::read(&environment.expand(&file)).await?
        } else if let Some(url) = optional(source, "url") {
            let headers = source["headers"].as_object().into_iter().flatten();
            let headers: Vec<_> = headers.filter_map(|(name, value)| Some((name, value.as_str()?))).collect();
            let request =
                headers.iter().fold(client.get(url), |get, (name, value)| get.header(*name, *value));
            let secrets = headers.iter().filter_map(|(_, value)| value.split_whitespace().last());
            send(request, &secrets.collect::<Vec<_>>()).await?
        } else {
            return Err(Problem::Malformed(
                "`credential_source` needs a `file`, a `url`, an `executable` or the `environment_id` aws1"
                    .into(),
            ));
        };
        if source["format"]["type"] == "json" {
            let field = required(&source["format"], "subject_token_field_name")?;
            return required(&text::json(&contents, "the subject token")?, &field);
        }
        if contents.is_empty() {
            return Err(Problem::Malformed("the subject token is empty".to_owned()));
        }
        Ok(contents)
    }
}
