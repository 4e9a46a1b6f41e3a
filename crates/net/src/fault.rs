//! Finds out why a request failed.

use std::error::Error;
use std::io;
use std::iter::successors;

/// The error and everything that led to it, outermost first.
pub fn causes<'a>(
    error: &'a (dyn Error + 'static),
) -> impl Iterator<Item = &'a (dyn Error + 'static)> + Clone {
    // An `io::Error` skips the error that it wraps when asked for its source.
    successors(Some(error), |&error| match error.downcast_ref::<io::Error>() {
        Some(wrapper) => wrapper.get_ref().map(|inner| inner as _),
        None => error.source(),
    })
}

/// The innermost cause of a failed request, such as "Connection refused". It never holds the URL.
pub fn root_cause(error: &reqwest::Error) -> String {
    causes(error).skip(1).last().map_or_else(|| "the request failed".to_owned(), ToString::to_string)
}

/// The fault that trying again will not cure: either side's certificate was refused, or the port does
/// not speak our TLS. A record that was damaged on the way is not one.
pub fn tls_error<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a rustls::Error> {
    use rustls::AlertDescription::{BadRecordMac, InternalError};
    use rustls::Error::{AlertReceived, DecryptError};
    let found = causes(error).find_map(|cause| cause.downcast_ref());
    found.filter(|found| !matches!(found, DecryptError | AlertReceived(BadRecordMac | InternalError)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tls_fault_is_found_by_its_type_and_not_by_its_words() {
        let wrapped = |error: rustls::Error| io::Error::other(io::Error::other(error));
        assert!(tls_error(&wrapped(rustls::CertificateError::Expired.into())).is_some());
        assert!(tls_error(&wrapped(rustls::Error::DecryptError)).is_none());
        assert!(tls_error(&io::Error::other("no route to certificate.test")).is_none());
    }
}
