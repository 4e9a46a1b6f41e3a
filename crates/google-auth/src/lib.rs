//! Finds Google credentials in the order that hashicorp/google does, and keeps an access token fresh.
//!
//! ```no_run
//! # async fn example() -> Result<(), google_auth::Error> {
//! use google_auth::{Environment, Settings, Tokens};
//!
//! let tokens = Tokens::new(Settings::default(), Environment::current());
//! let token = tokens.token().await?;
//! // Send `token.secret()` as a bearer token. If the answer is 401, try once more with:
//! let token = tokens.renew(&token).await?;
//! # Ok(()) }
//! ```
//!
//! Nothing is read or sent until the first token is asked for, and no error or log line holds a secret.

mod credential;
mod environment;
mod error;
mod federation;
mod http;
mod mint;
mod oauth;
mod search;
mod text;
mod tokens;

pub use environment::{DEFAULT_UNIVERSE_DOMAIN, Environment, Service};
pub use error::{Error, Problem};
pub use http::http_client;
pub use search::Settings;
pub use tokens::{Token, Tokens};
