//! Sorts the transport's errors by whether the request can have arrived.

use std::error::Error;
use std::io;
use std::time::Duration;

use hyper_util::client::legacy;
use rustls::AlertDescription;

use crate::client::error::Failure;
use crate::client::tls;

pub(super) fn timed_out(peer: &str, after: Duration) -> Failure {
    Failure::NoReply { peer: peer.into(), cause: format!("it was silent for {}s", after.as_secs()) }
}

pub(super) fn classify(peer: &str, error: &(dyn Error + 'static)) -> Failure {
    let (peer, causes) = (peer.to_owned(), net::causes(error));
    let is_connect = causes.clone().filter_map(|cause| cause.downcast_ref()).any(legacy::Error::is_connect);
    // Under TLS 1.3, the server's refusal of a client certificate comes after the handshake.
    let is_handshake = |tls: &&rustls::Error| is_connect || matches!(tls, rustls::Error::AlertReceived(_));
    if let Some(tls) = net::tls_error(error).filter(is_handshake).cloned().or_else(|| alert_in_text(error)) {
        return Failure::Tls { peer, cause: tls::explain(&tls) };
    }
    let is_hang_up = (causes.clone().filter_map(|cause| cause.downcast_ref()))
        .any(|error: &io::Error| error.kind() == io::ErrorKind::UnexpectedEof);
    let cause = match causes.last() {
        Some(cause) if !is_hang_up => net::excerpt(&cause.to_string()),
        _ => "the connection was closed".into(),
    };
    if is_connect { Failure::Unreachable { peer, cause } } else { Failure::NoReply { peer, cause } }
}

/// The h2 crate keeps only the text of an I/O error, so over HTTP/2 a refused client certificate is known by that.
fn alert_in_text(error: &(dyn Error + 'static)) -> Option<rustls::Error> {
    use AlertDescription::*;
    let text = net::causes(error).last()?.to_string();
    let alerts = [
        CertificateRequired,
        BadCertificate,
        CertificateExpired,
        CertificateRevoked,
        CertificateUnknown,
        UnknownCA,
    ];
    alerts.into_iter().map(rustls::Error::AlertReceived).find(|alert| alert.to_string() == text)
}
