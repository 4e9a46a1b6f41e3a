//! From the API's names to Terraform's.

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

/// How well an inherited name fits an API field: 0 is best, and `None` is not at all.
pub fn fit(inherited: &str, json: &str) -> Option<u8> {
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
