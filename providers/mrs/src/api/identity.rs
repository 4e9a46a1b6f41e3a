//! Who we are in each region: the project, and a token where one is used.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use reqwest::Method;
use serde_json::json;
use tokio::sync::Mutex;

use super::json::Lenient;
use super::signer::Form;
use super::{Api, Client, Error, Meaning, Request};
use crate::settings::{Credentials, Login, Project, Service};

const RENEWAL_MARGIN: SignedDuration = SignedDuration::from_mins(5);

/// By region. A refused password is remembered too, since IAM locks a user out after a few tries.
pub(super) type Sessions = Mutex<BTreeMap<String, Result<Session, Error>>>;

#[derive(Clone, Default, PartialEq)]
pub(super) struct Session {
    pub project_id: String,
    pub token: Option<String>,
    expires: Option<Timestamp>,
}

impl Client {
    /// A session for the region, other than one that was just `refused`.
    pub(super) async fn session(&self, api: &Api<'_>, refused: Option<&Session>) -> Result<Session, Error> {
        let mut sessions = self.sessions.lock().await;
        let is_stale = |session: &Session| {
            let is_expiring = |expires: Timestamp| expires.duration_since(Timestamp::now()) < RENEWAL_MARGIN;
            Some(session) == refused || session.expires.is_some_and(is_expiring)
        };
        let opened = match sessions.get(&api.region) {
            Some(known) if !known.as_ref().is_ok_and(is_stale) => known.clone(),
            _ => self.open(api).await,
        };
        if opened.as_ref().err().is_none_or(|error| error.means(Meaning::Unauthenticated)) {
            sessions.insert(api.region.clone(), opened.clone());
        }
        opened.map_err(|error| Error::SignIn(Box::new(error)))
    }

    async fn open(&self, api: &Api<'_>) -> Result<Session, Error> {
        let is_home = api.region == self.settings.region;
        let project = if is_home { self.settings.project.clone() } else { Project::Name(api.region.clone()) };
        let mut session = match &self.settings.credentials {
            Credentials::Password(login) => return self.sign_in(api, login, project).await,
            Credentials::Token(token) => Session { token: Some(token.clone()), ..Session::default() },
            Credentials::Keys(_) => Session::default(),
        };
        session.project_id = match project {
            Project::Id(id) => id,
            Project::Name(name) => self.project_named(api, &session, name).await?,
        };
        Ok(session)
    }

    async fn sign_in(&self, api: &Api<'_>, login: &Login, project: Project) -> Result<Session, Error> {
        let mut user = login.user.clone();
        user["password"] = json!(login.password);
        let (scope, known_id) = match project {
            Project::Id(id) => (json!({"id": id}), Some(id)),
            Project::Name(name) => (json!({"name": name}), None),
        };
        let identity = json!({"methods": ["password"], "password": {"user": user}});
        let request = iam(Method::POST, &["v3", "auth", "tokens"])
            .body(json!({"auth": {"identity": identity, "scope": {"project": scope}}}));
        let answer = self.exchange(api, &Session::default(), &request, Form::Plain).await?;
        let token = &answer.body["token"];
        Ok(Session {
            project_id: known_id.or(token["project"].text("id")).ok_or(Error::Malformed("project id"))?,
            token: Some(answer.token.ok_or(Error::Malformed("token"))?),
            expires: token.text("expires_at").and_then(|time| time.parse().ok()),
        })
    }

    async fn project_named(&self, api: &Api<'_>, session: &Session, name: String) -> Result<String, Error> {
        let request = iam(Method::GET, &["v3", "projects"]).query("name", &name);
        let listed = match self.send_as(api, session, &request).await {
            // A token may lack the right to list projects, but can always be asked about its own.
            Err(error) if session.token.is_some() && error.means(Meaning::Other) => {
                let own = self.send_as(api, session, &iam(Method::GET, &["v3", "auth", "tokens"])).await;
                json!({"projects": [own.map_err(|_| error)?.body["token"]["project"]]})
            }
            other => other?.body,
        };
        let named =
            listed.items("projects").iter().filter(|each| each.text("name").is_none_or(|its| its == name));
        match named.collect::<Vec<_>>().as_slice() {
            [only] => only.text("id").ok_or(Error::Malformed("project id")),
            others => Err(Error::Project { found: others.len(), name }),
        }
    }
}

impl Api<'_> {
    /// The IAM user who makes our calls, if the settings or IAM will tell.
    pub async fn user_name(&self) -> Option<String> {
        let settings = &self.client.settings;
        if settings.user_name.is_some() {
            return settings.user_name.clone();
        }
        // We can do without the answer, so it gets little time.
        let brief = Self { deadline: self.deadline.capped(Duration::from_secs(4)), ..self.clone() };
        let ask = async |path: &[&str]| brief.call(iam(Method::GET, path)).await.ok();
        let Credentials::Keys(keys) = &settings.credentials else {
            return ask(&["v3", "auth", "tokens"]).await?["token"]["user"].text("name");
        };
        let owner = ask(&["v3.0", "OS-CREDENTIAL", "credentials", &keys.access_key]).await?;
        ask(&["v3", "users", &owner["credential"].text("user_id")?]).await?["user"].text("name")
    }
}

fn iam(method: Method, path: &[&str]) -> Request {
    Request::new(method, Service::Iam, path)
}
