//! Checks of arguments that several types share.

use std::ops::RangeInclusive;

use tfplugin::{Call, Diagnostic, Path, Step, Value};

pub fn invalid(path: impl Into<Path>, detail: impl Into<String>) -> Diagnostic {
    let path = path.into();
    located(Diagnostic::error(format!("Invalid {path}"), detail), path)
}

/// Points a diagnostic at an argument, unless that may hold a secret: the CLI quotes the line.
pub fn located(diagnostic: Diagnostic, path: impl Into<Path>) -> Diagnostic {
    const SECRET: [&str; 8] = [
        "parameters",
        "arguments",
        "program_parameters",
        "repeated_parameters",
        "service_parameters",
        "token",
        "security_token",
        "key",
    ];
    let path = path.into();
    match path.steps().first() {
        Some(Step::Attribute(name)) if SECRET.contains(&name.as_str()) || name.contains("_pwd") => diagnostic,
        _ => diagnostic.at(path),
    }
}

/// Checks the `name` and the `region` of a configuration.
pub fn name_and_region(call: &Call, config: &Value, length: RangeInclusive<usize>) {
    if let Some(name) = config["name"].as_str()
        && !(length.contains(&name.len()) && is_identifier(name))
    {
        let (least, most) = length.into_inner();
        call.report(invalid(
            "name",
            format!("{name:?} is not {least} to {most} letters, digits, `-` or `_`."),
        ));
    }
    if let Some(Err(error)) = config["region"].as_str().map(region) {
        call.report(error);
    }
}

pub fn whole_number(call: &Call, config: &Value, path: Path, range: RangeInclusive<i64>) {
    let number = config.at(&path).as_number();
    if number.is_some_and(|number| !number.as_i64().is_some_and(|whole| range.contains(&whole))) {
        let (least, most) = range.into_inner();
        call.report(invalid(path, format!("It must be a whole number from {least} to {most}.")));
    }
}

/// Refuses a value that an import or the data source has masked, as generated configuration has it.
pub fn not_masked(call: &Call, config: &Value, path: Path) {
    if config.at(&path).to_json().to_string().contains(net::MASK) {
        call.report(invalid(
            path,
            format!("It has {:?} in place of a value. Write the real one.", net::MASK),
        ));
    }
}

/// A region becomes part of a host name, so nothing else may pass for one.
pub fn region(region: &str) -> Result<(), Diagnostic> {
    match is_dns_label(region) {
        true => Ok(()),
        false => Err(invalid("region", format!("{region:?} is not a region's name, such as eu-west-0."))),
    }
}

pub fn is_identifier(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

pub fn is_dns_label(text: &str) -> bool {
    is_identifier(text) && !text.contains('_')
}
