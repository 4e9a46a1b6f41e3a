//! From the API's names to Terraform's.

use std::collections::HashSet;

use shape::{Field, Mode};

/// What Terraform or the provider already has in a resource's own block.
const RESERVED_AT_ROOT: [&str; 15] = [
    "connection",
    "count",
    "default_labels",
    "depends_on",
    "for_each",
    "id",
    "lifecycle",
    "locals",
    "metadata",
    "provider",
    "provisioner",
    "status",
    "timeouts",
    "unfinished_wait",
    "wait",
];

/// `hostIPC` is `host_ipc`, `CSIDriver` is `csi_driver` and `clusterIPs` is `cluster_ips`.
pub fn snake_case(name: &str) -> String {
    let letters: Vec<char> = name.replace('-', "_").chars().collect();
    let is_lower = |index: usize| letters.get(index).is_some_and(char::is_ascii_lowercase);
    let mut snake = String::new();
    for (index, letter) in letters.iter().enumerate() {
        if index > 0 && letter.is_ascii_uppercase() && letters[index - 1] != '_' {
            let pluralises_acronym = letters.get(index + 1) == Some(&'s') && !is_lower(index + 2);
            if !letters[index - 1].is_ascii_uppercase() || is_lower(index + 1) && !pluralises_acronym {
                snake.push('_');
            }
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}

/// The name of one block of a list.
pub fn singular(plural: &str) -> String {
    const ENDINGS: [(&str, &str); 7] =
        [("ies", "y"), ("sses", "ss"), ("ches", "ch"), ("xes", "x"), ("ss", "ss"), ("us", "us"), ("s", "")];
    let rewritten =
        |(ending, replacement): &(&str, &str)| Some(format!("{}{replacement}", plural.strip_suffix(ending)?));
    ENDINGS.iter().find_map(rewritten).unwrap_or_else(|| plural.to_owned())
}

/// Any text as a name that HCL and the plugin protocol both take: `$ref` is `ref`, and `3scale` is `_3scale`.
pub fn identifier(text: &str) -> String {
    let snake = snake_case(text);
    let words = snake.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    match words.collect::<Vec<_>>().join("_") {
        name if name.is_empty() => "field".to_owned(),
        name if name.starts_with(|letter: char| letter.is_ascii_digit()) => format!("_{name}"),
        name => name,
    }
}

/// Whether HCL and the plugin protocol both take it as a name.
pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|letter: char| !letter.is_ascii_digit())
        && name != "_"
        && name.chars().all(|letter| matches!(letter, 'a'..='z' | '0'..='9' | '_'))
}

/// Whether a field's name already means something else in its block.
pub(crate) fn is_reserved(field: &Field, is_root: bool) -> bool {
    let is_the_status = field.name == "status" && field.mode == Mode::Computed;
    field.name == "dynamic" || is_root && !is_the_status && RESERVED_AT_ROOT.contains(&field.name.as_str())
}

/// Gives the fields of one block names that are valid and distinct. One that `earlier` has keeps its name. A list
/// whose singular is taken stays plural, a reserved name gains `_`, and any other clash a number.
pub(crate) fn settle(fields: &mut [Field], earlier: &[Field], is_root: bool) {
    let own = |field: &Field| identifier(field.json.as_deref().unwrap_or_default());
    let recorded = |field: &Field| earlier.iter().find(|old| old.json == field.json).map(|old| &old.name);
    fields.sort_by_cached_key(|field| {
        let is_plain =
            field.json.iter().flat_map(|key| key.chars()).all(|letter| letter.is_ascii_alphanumeric());
        (recorded(field).is_none(), identifier(&field.name) != own(field), !is_plain)
    });
    let mut taken = HashSet::new();
    for field in fields {
        let own = own(field);
        let preferred = recorded(field).cloned().into_iter().chain([identifier(&field.name), own.clone()]);
        for name in preferred.chain((2..).map(|number| format!("{own}_{number}"))) {
            field.name = name;
            if is_reserved(field, is_root) {
                field.name.push('_');
            }
            if taken.insert(field.name.clone()) {
                break;
            }
        }
    }
}

/// How well an inherited name fits an API field: 0 is best, and `None` is not at all.
pub(crate) fn fit(inherited: &str, json: &str) -> Option<u8> {
    let (inherited, json) = (inherited.replace('_', ""), json.to_lowercase());
    if inherited == json { Some(0) } else { (inherited == singular(&json)).then_some(1) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn acronyms_and_their_plurals_stay_whole() {
        for (api, ours) in [
            ("hostIPC", "host_ipc"),
            ("CSIDriver", "csi_driver"),
            ("nonResourceURLs", "non_resource_urls"),
            ("podCIDRsInUse", "pod_cidrs_in_use"),
            ("ipv4Address", "ipv4_address"),
        ] {
            assert_eq!(snake_case(api), ours);
        }
    }

    #[test]
    fn plurals_become_singular() {
        for (plural, one) in
            [("policies", "policy"), ("addresses", "address"), ("ingress", "ingress"), ("gates", "gate")]
        {
            assert_eq!(singular(plural), one);
        }
    }
}
