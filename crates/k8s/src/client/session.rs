//! Keeps one credential, and the connections that go with it, for all requests.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use futures_util::FutureExt;
use http::HeaderValue;
use jiff::Timestamp;
use net::Redactor;
use tokio::sync::{Mutex, OnceCell};
use tokio::time::Instant;

use super::config::{Config, Options};
use super::config_error::ConfigError;
use super::endpoint::Endpoint;
use super::tls::Identity;
use super::transport::Transport;

/// How long before its expiry a credential is renewed, unless that is more than half of its life.
const RENEWAL_MARGIN: Duration = Duration::from_secs(120);

/// The least time between sign-ins that fail, so that a hundred resources do not each run a plugin.
const SIGN_IN_INTERVAL: Duration = Duration::from_secs(3);

/// [`SIGN_IN_INTERVAL`] while no credential has worked yet, when the setup is most likely wrong.
const SIGN_IN_INTERVAL_IF_NEVER_ACCEPTED: Duration = Duration::from_secs(30);

/// [`SIGN_IN_INTERVAL`] while the sign-in service is down.
const SIGN_IN_INTERVAL_IN_OUTAGE: Duration = Duration::from_millis(500);

/// One credential in use.
pub(super) struct Session {
    pub transport: Transport,
    pub authorization: Option<HeaderValue>,
    identity: Option<Identity>,
    expires: Option<SystemTime>,
    /// By the wall clock, since the monotonic one stops while a laptop sleeps.
    renew_at: Option<SystemTime>,
    opened: Instant,
    follows_refusal: bool,
    accepted: AtomicBool,
}

impl Session {
    /// Masks this session's token or password.
    pub(super) fn redactor(&self) -> Redactor {
        let header = self.authorization.as_ref().and_then(|header| header.to_str().ok());
        header.and_then(|header| header.split_once(' ')).map(|(_, secret)| secret).into_iter().collect()
    }
}

/// Opens sessions, one at a time: requests that wait for a sign-in share its outcome.
pub(super) struct Sessions {
    options: Options,
    config: OnceCell<Config>,
    endpoint: OnceCell<Endpoint>,
    latest: Mutex<Latest>,
    ever_accepted: AtomicBool,
}

#[derive(Default)]
struct Latest {
    session: Option<Arc<Session>>,
    failure: Option<(Instant, ConfigError)>,
}

impl Sessions {
    pub(super) fn new(options: Options) -> Self {
        Self {
            options,
            config: OnceCell::new(),
            endpoint: OnceCell::new(),
            latest: Mutex::default(),
            ever_accepted: false.into(),
        }
    }

    /// A failure is not remembered, since another resource may yet write the kubeconfig.
    pub(super) async fn config(&self) -> Result<&Config, ConfigError> {
        self.config.get_or_try_init(|| async { Config::resolve(&self.options) }).await
    }

    /// The session to send a request in, given the one in which it last got a 401.
    pub(super) async fn current(&self, refused: Option<&Arc<Session>>) -> Result<Arc<Session>, ConfigError> {
        let config = self.config().await?;
        let mut latest = self.latest.lock().await;
        let pause =
            if self.has_been_accepted() { SIGN_IN_INTERVAL } else { SIGN_IN_INTERVAL_IF_NEVER_ACCEPTED };
        let has_passed = |time: Option<SystemTime>| time.is_some_and(|time| time <= SystemTime::now());

        let was_refused = latest.session.as_ref().zip(refused).is_some_and(|(a, b)| Arc::ptr_eq(a, b));
        let keeps = |session: &Arc<Session>| match was_refused {
            true => {
                session.follows_refusal
                    && !session.accepted.load(Ordering::Relaxed)
                    && session.opened.elapsed() < pause
            }
            false => !has_passed(session.renew_at),
        };
        if let Some(session) = latest.session.clone().filter(keeps) {
            return Ok(session);
        }
        let stands = |(at, error): &(Instant, ConfigError)| {
            at.elapsed() < if error.is_transient() { SIGN_IN_INTERVAL_IN_OUTAGE } else { pause }
        };
        let error = match latest.failure.clone().filter(stands) {
            Some((_, error)) => error,
            // Boxed, or every request's future would be as large and as deep as the AWS SDK's.
            None => match self.open(config, latest.session.as_deref(), was_refused).boxed().await {
                Ok(session) => return Ok(latest.session.insert(Arc::new(session)).clone()),
                Err(error) => latest.failure.insert((Instant::now(), error)).1.clone(),
            },
        };
        // A failed early renewal costs nothing while the old credential lasts.
        latest.session.clone().filter(|session| !was_refused && !has_passed(session.expires)).ok_or(error)
    }

    async fn open(
        &self,
        config: &Config,
        previous: Option<&Session>,
        follows_refusal: bool,
    ) -> Result<Session, ConfigError> {
        let limit = self.options.login_timeout;
        let endpoint = self.endpoint.get_or_try_init(|| config.auth.locate(&config.endpoint, limit)).await?;
        let server = endpoint.server.as_ref().ok_or(ConfigError::NoCluster)?;
        let credential = config.auth.sign_in(endpoint, limit, follows_refusal).await?;
        let identity = match (&credential.identity, &config.certificate, &config.key) {
            (Some((certificate, key)), ..) | (None, Some(certificate), Some(key)) => {
                Some(Identity::load(certificate, key)?)
            }
            (None, Some(certificate), None) => {
                return Err(ConfigError::unusable(certificate, "its key is not given"));
            }
            (None, None, _) => None,
        };
        // A connection keeps the certificate that it was opened with.
        let transport = match previous.filter(|previous| previous.identity == identity) {
            Some(previous) => previous.transport.clone(),
            None => Transport::new(server, endpoint, identity.as_ref(), &config.impersonation)?,
        };
        // As in kubectl, no credential is sent in the clear.
        let authorization = credential.authorization.filter(|_| server.scheme_str() == Some("https"));
        let mut authorization = authorization.map(HeaderValue::try_from).transpose().map_err(|_| {
            ConfigError::unusable(self.describe(), "it holds a line break or another control character")
        })?;
        authorization.iter_mut().for_each(|header| header.set_sensitive(true));

        let now = SystemTime::now();
        let expires =
            credential.expires.into_iter().chain(identity.as_ref().and_then(Identity::expires)).min();
        let before_expiry =
            expires.filter(|_| config.auth.is_renewable()).map(|expires| renewal_time(now, expires));
        Ok(Session {
            transport,
            authorization,
            identity,
            expires,
            renew_at: before_expiry.into_iter().chain(config.auth.max_age().map(|limit| now + limit)).min(),
            opened: Instant::now(),
            follows_refusal,
            accepted: false.into(),
        })
    }

    pub(super) fn record_accepted(&self, session: &Session) {
        session.accepted.store(true, Ordering::Relaxed);
        self.ever_accepted.store(true, Ordering::Relaxed);
    }

    fn has_been_accepted(&self) -> bool {
        self.ever_accepted.load(Ordering::Relaxed)
    }

    /// Whether signing in has worked before and gives new credentials, so that a failure may be transient.
    pub(super) fn may_recover(&self) -> bool {
        self.has_been_accepted() && self.config.get().is_some_and(|config| config.auth.is_renewable())
    }

    /// Names the credential for a message.
    pub(super) fn describe(&self) -> String {
        let config = self.config.get();
        let certificate = config.and_then(|config| config.certificate.as_ref()).map(ToString::to_string);
        let names: Vec<_> =
            config.and_then(|config| config.auth.describe()).into_iter().chain(certificate).collect();
        if names.is_empty() { "no credentials".into() } else { names.join(" and ") }
    }

    /// Explains a 401 that signing in again did not cure.
    pub(super) fn explain_refusal(&self, session: &Session) -> String {
        let peer = &session.transport.peer;
        if session.authorization.is_none() && session.identity.is_none() {
            let why = if peer.starts_with("http:") {
                "None are sent over plain HTTP"
            } else {
                "None are configured"
            };
            return format!("{peer} wants credentials (401 Unauthorized). {why}.");
        }
        let expiry = session.expires.and_then(|time| Timestamp::try_from(time).ok());
        let expiry = match expiry {
            Some(time) if time <= Timestamp::now() => format!(" It expired at {time:.0}."),
            Some(time) => {
                format!(" It does not expire until {time:.0}, so it is revoked or not for this cluster.")
            }
            None => " It has expired, or is not for this cluster.".into(),
        };
        let advice = self.config.get().map_or("", |config| config.auth.advice());
        format!("{peer} refused {} (401 Unauthorized).{expiry}\n\n{advice}", self.describe())
    }
}

fn renewal_time(now: SystemTime, expires: SystemTime) -> SystemTime {
    match expires.duration_since(now) {
        Ok(life) => expires - RENEWAL_MARGIN.min(life / 2),
        // It has expired already by this machine's clock, which may be ahead, so let the server judge.
        Err(_) => now + SIGN_IN_INTERVAL,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_credential_is_renewed_early_but_not_for_every_request() {
        let at = |seconds| SystemTime::UNIX_EPOCH + Duration::from_secs(seconds);
        assert_eq!(renewal_time(at(1000), at(4600)), at(4480));
        assert_eq!(renewal_time(at(1000), at(1010)), at(1005));
        assert_eq!(renewal_time(at(1000), at(900)), at(1003));
    }
}
