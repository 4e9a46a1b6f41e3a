//! Finds what must be masked in the server's answer to a write of a Secret.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use net::Redactor;
use serde_json::Value as Json;

use crate::core::body::PUBLIC_IN_SECRET;

/// Adds the values in a Secret, or in a merge patch for one, both encoded and decoded.
pub(super) fn add(redactor: &mut Redactor, secret: &Json) {
    let fields = secret.as_object().into_iter().flatten();
    let data = fields.filter(|(name, _)| !PUBLIC_IN_SECRET.contains(&name.as_str()));
    data.for_each(|(_, value)| add_leaves(redactor, value));
}

fn add_leaves(redactor: &mut Redactor, value: &Json) {
    match value {
        Json::String(text) => {
            redactor.extend([text, &BASE64_STANDARD.encode(text)]);
            redactor
                .extend(BASE64_STANDARD.decode(text).ok().and_then(|bytes| String::from_utf8(bytes).ok()));
        }
        Json::Number(number) => redactor.add(&number.to_string()),
        Json::Array(items) => items.iter().for_each(|item| add_leaves(redactor, item)),
        Json::Object(fields) => fields.values().for_each(|item| add_leaves(redactor, item)),
        Json::Null | Json::Bool(_) => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_are_masked_encoded_and_decoded_and_metadata_is_not() {
        let secret = json!({"metadata": {"name": "db"}, "data": {"a": "aHVudGVyMg==", "b": 1234}, "stringDta": {"c": "pin"}});
        let mut redactor = Redactor::default();
        add(&mut redactor, &secret);
        let shown = redactor.redact("db: aHVudGVyMg== is hunter2, {Value:1234}, cGlu is pin");
        assert_eq!(shown.replace(net::MASK, "*"), "db: * is *, {Value:*}, * is *");
    }
}
