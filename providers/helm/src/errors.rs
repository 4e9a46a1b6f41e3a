//! The wording of a chart's errors.

use chart::RenderError;
use net::Redactor;
use tfplugin::Diagnostic;

/// `advice` follows the message.
pub fn cannot_render(error: &RenderError, secrets: &Redactor, advice: &str) -> Diagnostic {
    let advice = match error {
        RenderError::MissingDependencies(_) => {
            "\n\nRun `helm dependency build`, or set `dependency_update = true`."
        }
        _ => advice,
    };
    // The CLI rewraps any line that does not start with a space, and charts lay out their own messages.
    let message = net::excerpt(&secrets.redact(&error.to_string())).replace('\n', "\n ");
    Diagnostic::error("Cannot render the chart", message + advice)
}
