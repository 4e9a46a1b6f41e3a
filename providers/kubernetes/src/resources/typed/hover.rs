//! What each field means: Kubernetes' own words, which build.rs collects, or ours for what it lacks.

use std::{collections::HashMap, sync::LazyLock};

use shape::{Field, Shape};

/// Of a sentence from a CRD, in bytes.
const LONGEST: usize = 300;

type Texts = LazyLock<HashMap<&'static str, &'static str>>;

// Two files, so that a start by the CLI reads only the short one.
static SENTENCES: Texts = LazyLock::new(|| parse(include_str!(concat!(env!("OUT_DIR"), "/sentences.tsv"))));
static PARAGRAPHS: Texts = LazyLock::new(|| parse(include_str!(concat!(env!("OUT_DIR"), "/paragraphs.tsv"))));

fn parse(lines: &'static str) -> HashMap<&'static str, &'static str> {
    lines.lines().filter_map(|line| line.split_once('\t')).collect()
}

/// One sentence, for an editor to show.
pub(super) fn text<'f>(shape: &Shape, field: &'f Field) -> &'f str {
    if field.description.is_empty() {
        kubernetes_text(shape, field)
    } else {
        first_sentence(&field.description)
    }
}

/// The same for a field that has no description of its own.
pub(super) fn kubernetes_text(shape: &Shape, field: &Field) -> &'static str {
    if field.has_dotted_key {
        return "";
    }
    key(shape, field)
        .map_or_else(|| own(&field.name), |key| SENTENCES.get(&*key).copied().unwrap_or_default())
}

/// The CLI reads every field's text at each start, and a CRD's can run to pages.
fn first_sentence(description: &str) -> &str {
    let paragraph = description.split("\n\n").next().unwrap_or_default();
    let is_the_end = |at: &usize| {
        paragraph[at + 1..].starts_with(char::is_whitespace)
            && !["e.g", "i.e"].iter().any(|word| paragraph[..*at].ends_with(word))
    };
    let end =
        paragraph.match_indices('.').map(|(at, _)| at).find(is_the_end).map_or(paragraph.len(), |at| at + 1);
    &paragraph[..paragraph.floor_char_boundary(end.min(LONGEST))]
}

/// All that Kubernetes or a CRD says of a field, if anything.
pub(super) fn paragraphs<'f>(shape: &Shape, field: &'f Field) -> Vec<&'f str> {
    if !field.description.is_empty() {
        return field.description.split("\n\n").collect();
    }
    key(shape, field)
        .and_then(|key| PARAGRAPHS.get(&*key))
        .into_iter()
        .flat_map(|text| text.split('\t'))
        .collect()
}

fn key(shape: &Shape, field: &Field) -> Option<String> {
    let json = field.json.as_deref().filter(|json| !json.contains('.'))?;
    let owner = shape.api.rmatch_indices('.').nth(2).map_or(&shape.api[..], |(at, _)| &shape.api[at + 1..]);
    Some(format!("{owner}.{}", json.to_lowercase()))
}

fn own(name: &str) -> &'static str {
    match name {
        "auto_approve" => "Approve the request too.",
        "certificate" => "The certificate that was issued, in PEM.",
        "binary_data_wo" => "Data in base64 that is sent but kept out of plans and state.",
        "data_wo" => "Data that is sent but kept out of plans and state.",
        "data_wo_revision" | "binary_data_wo_revision" => "Raise it, from 1, to send the write-only data.",
        "default_secret_name" => "Always empty, since Kubernetes no longer makes such a Secret.",
        "label_selector" => "The selector.",
        "persistent_volume_source" => "Where the volume's storage is.",
        "status" => "The pod's phase.",
        "target_state" => "The phases that end the wait.",
        "token" => "The token that was issued.",
        "wait_for_completion" => "Wait until the Job has finished, and fail if it fails.",
        "wait_for_default_service_account" => "Wait until the namespace has its default service account.",
        "wait_for_load_balancer" => "Wait until a load balancer has an address.",
        "wait_for_rollout" => "Wait until the rollout has finished.",
        "wait_for_service_account_token" => "Wait until a service account's token is filled in.",
        "wait_until_bound" => "Wait until the claim has a volume.",
        _ => "Accepted as in hashicorp/kubernetes, and not sent.",
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resources::typed::tables::shapes;

    #[test]
    fn nearly_every_built_in_field_has_a_sentence() {
        let built_in = shapes().0.values().filter(|shape| shape.api.starts_with("io.k8s."));
        let texts: Vec<_> =
            built_in.flat_map(|shape| shape.fields.iter().map(|field| text(shape, field))).collect();
        let missing = texts.iter().filter(|text| text.is_empty()).count();
        assert!(missing * 20 < texts.len(), "{missing} of {} have none", texts.len());
    }
}
