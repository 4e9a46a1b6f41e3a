//! One token shared by every request, renewed by whichever needs it first.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::Mutex;

use crate::credential::Credential;
use crate::mint::mint;
use crate::oauth::AccessToken;
use crate::search::{DEFAULT_CREDENTIALS, Found, find};
use crate::{Environment, Error, Problem, Settings, http_client};

const RENEWAL_MARGIN_MILLISECONDS: i64 = 225_000;
/// These cover a brief fault only. Callers retry longer outages within their own deadlines.
const RETRY_PAUSES: [Duration; 2] = [Duration::from_millis(200), Duration::from_millis(800)];

/// An access token. Its `Debug` hides the secret.
#[derive(Clone)]
pub struct Token(Arc<Issued>);

struct Issued {
    access: AccessToken,
    renew_at_millisecond: i64,
    origin: String,
    quota_project: Option<String>,
    is_renewable: bool,
}

impl Token {
    fn new(access: AccessToken, found: &Found) -> Self {
        let now = Timestamp::now().as_millisecond();
        // A short-lived token is used for half of its life, not renewed for every request.
        let renew_at_millisecond = access.expiry.map_or(i64::MAX, |expiry| {
            let expiry = expiry.as_millisecond();
            expiry - RENEWAL_MARGIN_MILLISECONDS.min((expiry - now) / 2)
        });
        let is_renewable = !matches!(found.credential, Credential::AccessToken(_));
        Self(Arc::new(Issued {
            access,
            renew_at_millisecond,
            origin: found.origin.clone(),
            quota_project: found.quota_project.clone(),
            is_renewable,
        }))
    }

    /// What follows `Bearer` in the `Authorization` header.
    pub fn secret(&self) -> &str {
        &self.0.access.secret
    }

    /// When it stops working. That is not known of a bare access token.
    pub fn expiry(&self) -> Option<Timestamp> {
        self.0.access.expiry
    }

    /// The credential behind it, such as "the user login in GOOGLE_CREDENTIALS".
    pub fn origin(&self) -> &str {
        &self.0.origin
    }

    /// The project to name in the header `x-goog-user-project`, if the credential has one.
    pub fn quota_project(&self) -> Option<&str> {
        self.0.quota_project.as_deref()
    }

    // The wall clock, since the monotonic one stops while a laptop sleeps.
    fn is_due(&self) -> bool {
        Timestamp::now().as_millisecond() >= self.0.renew_at_millisecond
    }

    fn has_expired(&self) -> bool {
        self.expiry().is_some_and(|expiry| expiry <= Timestamp::now())
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Token(from {})", self.origin())
    }
}

/// The source of access tokens for one provider configuration.
pub struct Tokens {
    settings: Settings,
    environment: Environment,
    cache: Mutex<Cache>,
    /// Counts finished attempts, so that callers who queued during an attempt share its outcome.
    attempts: AtomicU64,
    has_minted: AtomicBool,
}

#[derive(Default)]
struct Cache {
    token: Option<Token>,
    last_outcome: Option<Result<Token, Error>>,
}

impl Tokens {
    /// Does no I/O.
    pub fn new(settings: Settings, environment: Environment) -> Self {
        Self { settings, environment, cache: Mutex::default(), attempts: 0.into(), has_minted: false.into() }
    }

    /// The current token, renewed first if it is close to expiry.
    pub async fn token(&self) -> Result<Token, Error> {
        self.current(None).await
    }

    /// A token to replace one that got a 401. However many requests report the same token, it is renewed once.
    pub async fn renew(&self, refused: &Token) -> Result<Token, Error> {
        if !refused.0.is_renewable {
            return Err(Error { origin: refused.origin().to_owned(), problem: Problem::NotRenewable });
        }
        self.current(Some(refused)).await
    }

    async fn current(&self, refused: Option<&Token>) -> Result<Token, Error> {
        let attempts_on_arrival = self.attempts.load(Ordering::SeqCst);
        let mut cache = self.cache.lock().await;
        cache.token.take_if(|token| refused.is_some_and(|refused| Arc::ptr_eq(&token.0, &refused.0)));
        if let Some(token) = cache.token.as_ref().filter(|token| !token.is_due()) {
            return Ok(token.clone());
        }
        let outcome = match &cache.last_outcome {
            Some(outcome) if self.attempts.load(Ordering::SeqCst) != attempts_on_arrival => outcome.clone(),
            _ => {
                let outcome = self.mint_with_retries(cache.token.is_some()).await;
                self.attempts.fetch_add(1, Ordering::SeqCst);
                cache.token = outcome.as_ref().ok().cloned().or(cache.token.take());
                cache.last_outcome.insert(outcome).clone()
            }
        };
        // A failed early renewal costs nothing while the old token still works.
        outcome.or_else(|error| cache.token.clone().filter(|token| !token.has_expired()).ok_or(error))
    }

    async fn mint_with_retries(&self, has_fallback: bool) -> Result<Token, Error> {
        for pause in RETRY_PAUSES {
            match self.mint_once().await {
                Err(error) if error.is_transient() && !has_fallback => log::debug!("retrying {error}"),
                outcome => return outcome,
            }
            tokio::time::sleep(pause).await;
        }
        self.mint_once().await
    }

    /// Searches afresh each time, so that a rotated key or a new login is picked up.
    async fn mint_once(&self) -> Result<Token, Error> {
        let found = find(&self.settings, &self.environment).await?;
        let minted = async { mint(&found.credential, &http_client()?, &self.environment).await };
        match minted.await {
            Ok(minted) => {
                log::debug!("got a token from {}", found.origin);
                self.has_minted.store(true, Ordering::SeqCst);
                Ok(Token::new(minted, &found))
            }
            Err(problem) if self.is_off_google_cloud(&found, &problem) => {
                let problem = Problem::NotFound { metadata: problem.to_string() };
                Err(Error { origin: DEFAULT_CREDENTIALS.to_owned(), problem })
            }
            Err(problem) => Err(Error { origin: found.origin, problem }),
        }
    }

    /// An unreachable metadata server means that this is no Google machine, unless it has answered before.
    fn is_off_google_cloud(&self, found: &Found, problem: &Problem) -> bool {
        let source = match &found.credential {
            Credential::Impersonated(impersonation) => &impersonation.source,
            other => other,
        };
        let (Credential::Metadata { host }, Problem::Unreachable { host: failed, .. }) = (source, problem)
        else {
            return false;
        };
        failed.ends_with(host.trim_end_matches(":80")) && !self.has_minted.load(Ordering::SeqCst)
    }
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;

    use super::*;

    #[test]
    fn a_token_is_due_before_it_expires() {
        let found = Found {
            credential: Credential::Metadata { host: String::new() },
            origin: String::new(),
            quota_project: None,
        };
        let seconds_early = |lifetime| {
            let expiry = Timestamp::now() + SignedDuration::from_secs(lifetime);
            let token = Token::new(AccessToken { secret: String::new(), expiry: Some(expiry) }, &found);
            (expiry.as_millisecond() - token.0.renew_at_millisecond) / 1000
        };
        assert_eq!(seconds_early(3600), 225);
        assert!((90..=100).contains(&seconds_early(200)));
    }
}
