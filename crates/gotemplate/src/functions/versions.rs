//! Sprig's functions for semantic versions.

use super::Table;
use crate::error::Result;
use crate::semver::{Constraints, Version};
use crate::value::{Data, Object, Param, Str, Struct, Value};

const POINTER: &str = "*semver.Version";

pub(super) fn add_to(table: &mut Table) {
    table.add("semver", |text: Str| -> Result<Value> {
        Ok(VersionObject::value(POINTER, parse(&text.to_text())?))
    });
    table.add("semverCompare", |constraints: Str, version: Str| -> Result<bool> {
        let constraints = Constraints::parse(&constraints.to_text()).map_err(|error| error.to_string())?;
        Ok(constraints.matches(&parse(&version.to_text())?))
    });
}

fn parse(text: &str) -> Result<Version, String> {
    Version::parse(text).map_err(|error| error.to_string())
}

struct VersionObject {
    version: Version,
    fields: Struct,
}

impl VersionObject {
    fn value(type_name: &'static str, version: Version) -> Value {
        let fields = Struct::new(type_name)
            .private("major", Value::Uint64(version.major()))
            .private("minor", Value::Uint64(version.minor()))
            .private("patch", Value::Uint64(version.patch()))
            .private("pre", version.prerelease())
            .private("metadata", version.metadata())
            .private("original", version.original());
        Value::object(Self { version, fields })
    }

    /// Another version, which keeps this one's `v`.
    fn derived(
        &self,
        [major, minor, patch]: [u64; 3],
        prerelease: &str,
        metadata: &str,
    ) -> Result<Value, String> {
        let marked =
            |mark: &str, text: &str| if text.is_empty() { String::new() } else { [mark, text].concat() };
        let prefix = if self.version.original().starts_with('v') { "v" } else { "" };
        let text =
            format!("{prefix}{major}.{minor}.{patch}{}{}", marked("-", prerelease), marked("+", metadata));
        Ok(Self::value(&POINTER[1..], parse(&text)?))
    }
}

impl Object for VersionObject {
    fn type_name(&self) -> &str {
        self.fields.type_name()
    }

    fn data(&self) -> Data<'_> {
        Data::Struct(&self.fields)
    }

    fn method(&self, name: &str) -> Option<&'static [Param]> {
        match name {
            "String" | "Major" | "Minor" | "Patch" | "Prerelease" | "Metadata" => Some(&[]),
            "IncMajor" | "IncMinor" | "IncPatch" => Some(&[]),
            "SetPrerelease" | "SetMetadata" => Some(&[Param::String]),
            _ if self.type_name() != POINTER => None,
            "Original" => Some(&[]),
            "Compare" | "Equal" | "LessThan" | "LessThanEqual" | "GreaterThan" | "GreaterThanEqual" => {
                Some(&[Param::Object(POINTER)])
            }
            _ => None,
        }
    }

    fn call(&self, name: &str, arguments: &[Value]) -> Result<Value, String> {
        let version = &self.version;
        let numbers @ [major, minor, patch] = [version.major(), version.minor(), version.patch()];
        let text =
            arguments.first().and_then(Value::as_bytes).map(String::from_utf8_lossy).unwrap_or_default();
        let other =
            arguments.first().and_then(Value::downcast::<Self>).map_or(version, |other| &other.version);
        Ok(match name {
            "Major" => Value::Uint64(major),
            "Minor" => Value::Uint64(minor),
            "Patch" => Value::Uint64(patch),
            "Prerelease" => version.prerelease().into(),
            "Metadata" => version.metadata().into(),
            "Original" => version.original().into(),
            "IncMajor" => self.derived([major.wrapping_add(1), 0, 0], "", "")?,
            "IncMinor" => self.derived([major, minor.wrapping_add(1), 0], "", "")?,
            "IncPatch" => self.derived(
                [major, minor, patch.wrapping_add(version.prerelease().is_empty().into())],
                "",
                "",
            )?,
            "SetPrerelease" => self.derived(numbers, &text, version.metadata())?,
            "SetMetadata" => self.derived(numbers, version.prerelease(), &text)?,
            "Compare" => Value::Int(version.cmp(other) as i64),
            "Equal" => (version == other).into(),
            "LessThan" => (version < other).into(),
            "LessThanEqual" => (version <= other).into(),
            "GreaterThan" => (version > other).into(),
            "GreaterThanEqual" => (version >= other).into(),
            _ => version.to_string().into(),
        })
    }

    fn marshal(&self) -> Option<Value> {
        Some(self.version.to_string().into())
    }
}
