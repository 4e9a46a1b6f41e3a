//! `.Files`

use base64::prelude::{BASE64_STANDARD, Engine as _};
use gotemplate::{Data, List, Map, Object, Param, Str, Value};

use crate::load::base_name;
use crate::{File, Glob};

pub fn to_value(files: &[File]) -> Value {
    let entries = files.iter().map(|file| (file.name.as_str(), Value::Bytes(file.data.as_slice().into())));
    Value::object(Files(entries.collect::<Map>().into()))
}

/// A map from paths to bytes.
struct Files(Value);

impl Files {
    fn entries(&self) -> Vec<(Str, Value)> {
        self.0.as_map().map(Map::entries).unwrap_or_default()
    }

    /// A file that does not exist is empty.
    fn content(&self, path: &[u8]) -> Str {
        match self.0.as_map().and_then(|files| files.get(path)) {
            Some(Value::Bytes(content)) => content,
            _ => "".into(),
        }
    }

    /// As in Helm, a malformed pattern matches every file.
    fn glob(&self, pattern: &[u8]) -> Self {
        let glob = Glob::parse_extended(&String::from_utf8_lossy(pattern));
        let matches = |path: &Str| glob.as_ref().is_none_or(|glob| glob.matches(&path.to_text()));
        Self(self.entries().into_iter().filter(|(path, _)| matches(path)).collect::<Map>().into())
    }

    fn lines(&self, path: &[u8]) -> List {
        let content = self.content(path);
        let lines = content.strip_suffix(b"\n").unwrap_or(&content).split(|byte| *byte == b'\n');
        List::strings(lines.filter(|_| !content.is_empty()))
    }

    /// The YAML of a map from each file's base name to its encoded content.
    fn as_yaml(&self, encode: impl Fn(&[u8]) -> Str) -> Result<Value, String> {
        let entry = |(path, content): (Str, Value)| {
            (base_name(&path.to_text()).to_owned(), encode(content.as_bytes().unwrap_or_default()).into())
        };
        let yaml = Value::from(self.entries().into_iter().map(entry).collect::<Map>()).to_yaml()?;
        Ok(yaml.strip_suffix('\n').unwrap_or(&yaml).into())
    }
}

impl Object for Files {
    fn type_name(&self) -> &str {
        "engine.files"
    }

    fn data(&self) -> Data<'_> {
        Data::Value(&self.0)
    }

    fn method(&self, name: &str) -> Option<&'static [Param]> {
        match name {
            "Get" | "GetBytes" | "Glob" | "Lines" => Some(&[Param::String]),
            "AsConfig" | "AsSecrets" => Some(&[]),
            _ => None,
        }
    }

    fn call(&self, name: &str, arguments: &[Value]) -> Result<Value, String> {
        let path = arguments.first().and_then(Value::as_bytes).unwrap_or_default();
        match name {
            "Get" => Ok(Value::String(self.content(path))),
            "GetBytes" => Ok(Value::Bytes(self.content(path))),
            "Glob" => Ok(Value::object(self.glob(path))),
            "Lines" => Ok(self.lines(path).into()),
            "AsConfig" => self.as_yaml(|content| content.into()),
            _ => self.as_yaml(|content| BASE64_STANDARD.encode(content).into()),
        }
    }
}
