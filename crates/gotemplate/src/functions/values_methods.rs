//! The methods of Helm's `.Values`. They hide any key of the same name.

use bstr::ByteSlice;
use kubeyaml::Layout;

use crate::encoding::yaml;
use crate::error::Result;
use crate::value::{Map, MapType, Param, Value};

pub(crate) fn params(name: &[u8]) -> Option<&'static [Param]> {
    match name {
        b"AsMap" | b"YAML" => Some(&[]),
        b"Table" | b"PathValue" => Some(&[Param::String]),
        _ => None,
    }
}

pub(crate) fn call(values: &Map, name: &str, arguments: &[Value]) -> Result<Value> {
    let path = arguments.first().and_then(Value::as_bytes).unwrap_or_default();
    match name {
        "AsMap" if values.is_empty() => Ok(Map::new().into()),
        "AsMap" => Ok(values.with_type(MapType::Any).into()),
        "YAML" => yaml::write(&values.clone().into(), Layout::Helm).map(Value::from),
        "Table" => table(values, path).map(Value::from),
        _ => {
            let (parent, key) = match path.rsplit_once_str(".") {
                Some((parent, key)) => (table(values, parent)?, key),
                None => (values.clone(), path),
            };
            let value =
                parent.get(key).filter(|value| value.type_name() != MapType::Any.name() && !path.is_empty());
            Ok(value.ok_or_else(|| format!("{:?} is not a value", key.as_bstr()))?)
        }
    }
}

fn table(values: &Map, path: &[u8]) -> Result<Map> {
    path.split_str(".").try_fold(values.clone(), |parent, key| match parent.get(key) {
        Some(Value::Map(map)) if map.map_type() != MapType::Strings => Ok(map.with_type(MapType::Values)),
        _ => Err(format!("{:?} is not a table", key.as_bstr()).into()),
    })
}
