//! Which edits run a job again.

use operation::{Next, Successor};
use tfplugin::{Call, Diagnostic, Path, Plan, Private, State, Value};

use super::schema::{self, SPEC_ARGUMENTS, has_lost_contact, waits};
use super::spec::Spec;
use super::unclaimed;
use crate::arguments::is_empty;
use crate::import;

/// The outputs that change until a job ends.
pub const PROGRESS: [&str; 7] =
    ["status", "result", "app_id", "tracking_url", "submit_time", "start_time", "finish_time"];
/// In private data: the options of an imported job, which its state has only in masked form.
pub const UNMASKED_OPTIONS: &str = "options";

pub fn plan(call: &Call, prior: Option<&State>, config: Value) -> Plan {
    let mut value = config;
    let Some(State { value: prior, private }) = prior else {
        let mut private = Private::default();
        Successor::announce(&mut private, unclaimed::configuration(&value));
        schema::resource().mark_computed_unknown(&mut value);
        return Plan { value, replace: Vec::new(), private: Some(private) };
    };
    for name in ["id", "api_version", "region"].into_iter().chain(PROGRESS) {
        if value[name].is_null() {
            value.set(name, &prior[name]);
        }
    }

    let adopted = import::is_adopted(private);
    let mut replace = vec![Path::new("cluster_id"), Path::new("region")];
    // An adopted job has no triggers on record, and writing some down must not run it again.
    if !(is_empty(&prior["triggers"]) && (adopted || is_empty(&value["triggers"]))) {
        replace.push(Path::new("triggers"));
    }
    if is_same_job(&value, prior, private) {
        value = respelled(value, prior);
    } else {
        replace.extend(SPEC_ARGUMENTS.map(Path::new));
    }
    replace.retain(|path| value.at(path) != prior.at(path));

    let next = match Next::after(private, waits(&value)) {
        Next::Nothing if waits(&value) && !waits(prior) && prior["result"].as_str() != Some("SUCCEEDED") => {
            Next::Wait
        }
        // The job was untainted, and an update clears `lost_contact`.
        Next::Nothing if has_lost_contact(prior) => Next::Wait,
        next => next,
    };
    let is_in_doubt = prior["id"].is_null();
    if is_in_doubt {
        ["id", "api_version"].into_iter().for_each(|name| value.set(name, Value::Unknown));
    }
    if next != Next::Nothing || is_in_doubt {
        PROGRESS.into_iter().for_each(|name| value.set(name, Value::Unknown));
    }
    if next == Next::RunAgain {
        replace.push(Path::new("result"));
    }
    if let (Next::Nothing, true, Some(result @ ("FAILED" | "KILLED"))) =
        (next, replace.is_empty(), prior["result"].as_str())
    {
        let detail =
            format!("Its result is {result}. No apply waited for it, so it runs again only with `-replace`.");
        call.report(Diagnostic::warning("This MRS job did not succeed", detail));
    }
    Plan { value, replace, private: None }
}

fn is_same_job(wanted: &Value, prior: &Value, private: &Private) -> bool {
    match (Spec::from_value(wanted), Spec::from_value(prior)) {
        (Some(wanted), Some(prior)) if import::is_adopted(private) => {
            let options = private.get(UNMASKED_OPTIONS).unwrap_or(prior.options);
            wanted.could_be(&Spec { options, ..prior })
        }
        (Some(wanted), Some(prior)) => {
            wanted.without_default_placement() == prior.without_default_placement()
        }
        _ => false,
    }
}

/// The prior value, if only the spelling of set arguments differs from it: that is no reason for an update.
fn respelled(value: Value, prior: &Value) -> Value {
    let both_set =
        SPEC_ARGUMENTS.into_iter().filter(|name| !value[*name].is_null() && !prior[*name].is_null());
    let as_before = both_set.fold(value.clone(), |value, name| value.with(name, &prior[name]));
    if as_before == *prior { as_before } else { value }
}
