//! The facts that drive the engine. A table is JSON, with one field to a line.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

/// Shapes by name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Table(pub BTreeMap<String, Shape>);

/// A Terraform block and the JSON object that it stands for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    /// The API's name for the object's type.
    pub api: String,
    /// Its fields.
    pub fields: Vec<Field>,
}

/// One attribute or block type. Whatever has its default value may be left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Field {
    /// Its name in Terraform.
    pub name: String,
    /// Its key in the JSON object; a dot descends. An attribute without one exists only in
    /// Terraform, and a block without one is a level that the API lacks.
    #[serde(skip_serializing_if = "is_default")]
    pub json: Option<String>,
    /// The dots in `json` are part of one key.
    #[serde(skip_serializing_if = "is_default")]
    pub has_dotted_key: bool,
    /// A second key that is sent the same value.
    #[serde(skip_serializing_if = "is_default")]
    pub mirror: Option<String>,
    /// What each of its values is.
    pub value_type: ValueType,
    /// How many values it has.
    #[serde(skip_serializing_if = "is_default")]
    pub cardinality: Cardinality,
    /// Who sets it.
    #[serde(skip_serializing_if = "is_default")]
    pub mode: Mode,
    /// A shape that is an attribute, `name = { ... }`, and not a block.
    #[serde(skip_serializing_if = "is_default")]
    pub attribute: bool,
    /// JSON keys that tell a list's items apart. Items that others add to such a list are not
    /// drift. A list without keys is owned whole.
    #[serde(skip_serializing_if = "is_default")]
    pub keys: Vec<String>,
    /// JSON keys that find an item again after its `keys` have changed.
    #[serde(skip_serializing_if = "is_default")]
    pub other_keys: Vec<String>,
    /// The value, as Terraform spells it, that a new object gets and sends when it is unset;
    /// `{}` or `[]` for a block that is then sent empty.
    #[serde(skip_serializing_if = "is_default")]
    pub default: Option<Json>,
    /// `default` is not given if this sibling is set to anything but its own default.
    #[serde(skip_serializing_if = "is_default")]
    pub default_unless: Option<String>,
    /// A value that another provider or an earlier release sent unasked. An object that has it keeps it.
    #[serde(skip_serializing_if = "is_default")]
    pub former_default: Option<Json>,
    /// The value, as Terraform spells it, that the server fills in when it is unset; `{}` for a
    /// block that the server makes, or if it is `verbatim` the block's JSON. An import keeps it.
    #[serde(skip_serializing_if = "is_default")]
    pub server_default: Option<Json>,
    /// `""`, `0` and `false` are the same as unset, and are not sent.
    #[serde(skip_serializing_if = "is_default")]
    pub omit_zero: bool,
    /// The server stores it as it is sent, so an empty string, list or map is not the same as unset.
    #[serde(skip_serializing_if = "is_default")]
    pub verbatim: bool,
    /// Inherited from a provider that stores a zero for unset, and may have sent it unasked. Such a
    /// zero is kept, and outputs read as zero where the object has nothing.
    #[serde(skip_serializing_if = "is_default")]
    pub inherited: bool,
    /// Taking it out of the configuration keeps its value.
    #[serde(skip_serializing_if = "is_default")]
    pub keep_on_removal: bool,
    /// With `keep_on_removal`, the one value that does go when it is taken out.
    #[serde(skip_serializing_if = "is_default")]
    pub keep_except: Option<String>,
    /// A map that is owned whole, so that keys added by others are drift until our first write.
    #[serde(skip_serializing_if = "is_default")]
    pub whole: bool,
    /// The server does not echo it faithfully, so only an import reads it back.
    #[serde(skip_serializing_if = "is_default")]
    pub input_only: bool,
    /// Changing it replaces the object.
    #[serde(skip_serializing_if = "is_default")]
    pub replaces: bool,
    /// Siblings whose change makes the server choose again whatever is unset here. With a sibling
    /// that follows others, list those too.
    #[serde(skip_serializing_if = "is_default")]
    pub follows: Vec<String>,
    /// It is neither sent nor read back unless a sibling has a certain value.
    #[serde(skip_serializing_if = "is_default")]
    pub only_if: Option<Condition>,
    /// For an inherited set, the text by whose checksum Terraform's SDK orders the items. `{}` is
    /// the item, or its name; that alone is the usual text.
    #[serde(skip_serializing_if = "is_default")]
    pub set_hash: Option<String>,
    /// Each block inside one of its items is a list item of its own to the API.
    #[serde(skip_serializing_if = "is_default")]
    pub flatten: bool,
    /// The API refuses an object without it, though the schema cannot demand it.
    #[serde(skip_serializing_if = "is_default")]
    pub required_by_api: bool,
    /// The name of a rule for [`crate::Conventions::check`].
    #[serde(skip_serializing_if = "is_default")]
    pub check: Option<String>,
    /// Hidden in plans and errors.
    #[serde(skip_serializing_if = "is_default")]
    pub sensitive: bool,
    /// Kept out of plans and state.
    #[serde(skip_serializing_if = "is_default")]
    pub write_only: bool,
    /// Struck through by editors.
    #[serde(skip_serializing_if = "is_default")]
    pub deprecated: bool,
    /// The OpenAPI schema of each of its values, as far as no other column has it: enumerations, bounds and patterns,
    /// and for JSON the fields and defaults inside.
    #[serde(skip_serializing_if = "is_default")]
    pub schema: Option<Json>,
    /// What the API's definition says of it, in a table that a user has made.
    #[serde(skip_serializing_if = "is_default")]
    pub description: String,
}

/// What one value is, in Terraform and in JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ValueType {
    /// A string.
    #[default]
    String,
    /// A bool.
    Bool,
    /// A whole number of 32 bits.
    Int32,
    /// A whole number of 64 bits.
    Int64,
    /// A whole number of 64 bits that JSON holds as a string.
    QuotedInt64,
    /// Any number.
    Float,
    /// A whole number that Terraform holds as a string.
    IntText,
    /// A whole number that Terraform holds as octal text, such as `0644`.
    Octal,
    /// A string, which JSON holds as a number if it is all digits.
    IntOrString,
    /// A Kubernetes quantity, such as `500m`.
    Quantity,
    /// Text that JSON holds in base64.
    Base64,
    /// Bytes that both sides hold in base64.
    Bytes,
    /// Any JSON, which Terraform holds as text.
    Json,
    /// An RFC 3339 time, to the second.
    Time,
    /// An RFC 3339 time, to the microsecond.
    MicroTime,
    /// Seconds with an `s`, such as `1.5s`.
    Seconds,
    /// An object of the named shape.
    Shape(String),
}

/// How many values a field has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cardinality {
    /// One. For a shape, Terraform has a list of at most one.
    #[default]
    One,
    /// One shape, which Terraform has as an object.
    Object,
    /// One shape, though Terraform's list has no limit. Only the first counts.
    First,
    /// A list.
    List,
    /// A set, which JSON holds as a list.
    Set,
    /// A map from strings to scalars.
    Map,
}

/// Who sets a field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// The user, always.
    Required,
    /// The user, or nobody.
    #[default]
    Optional,
    /// The user, or else the server. State holds the server's choice, which is never sent back.
    OptionalComputed,
    /// The server, always.
    Computed,
}

/// A sibling, and the string that it must hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Condition(pub String, pub String);

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Table {
    /// The named shape; an empty one if there is none.
    pub fn shape(&self, name: &str) -> &Shape {
        static EMPTY: Shape = Shape { api: String::new(), fields: Vec::new() };
        self.0.get(name).unwrap_or(&EMPTY)
    }

    /// The table as JSON with one field to a line, so that a change to it reads well in a diff.
    pub fn to_text(&self) -> serde_json::Result<String> {
        let mut shapes = Vec::new();
        for (name, shape) in &self.0 {
            let rows = shape.fields.iter().map(|field| Ok(format!("\n  {}", serde_json::to_string(field)?)));
            let rows = rows.collect::<serde_json::Result<Vec<_>>>()?.join(",");
            shapes.push(format!(
                "{}: {{\"api\": {}, \"fields\": [{rows}\n]}}",
                Json::from(&**name),
                Json::from(&*shape.api)
            ));
        }
        Ok(format!("{{\n{}\n}}\n", shapes.join(",\n")))
    }
}

impl Shape {
    /// The field that Terraform calls `name`.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }
}

impl Field {
    /// The name of its shape, unless it holds scalars.
    pub fn shape(&self) -> Option<&str> {
        if let ValueType::Shape(name) = &self.value_type { Some(name) } else { None }
    }

    /// When its default is given, as words to follow the value. Empty if it always is.
    pub fn default_condition(&self) -> String {
        self.default_unless.as_ref().map(|sibling| format!(" unless `{sibling}` is set")).unwrap_or_default()
    }

    /// Whether the server may set it.
    pub fn is_computed(&self) -> bool {
        matches!(self.mode, Mode::Computed | Mode::OptionalComputed)
    }

    /// Whether JSON holds it as an array.
    pub fn is_array(&self) -> bool {
        matches!(self.cardinality, Cardinality::List | Cardinality::Set)
    }

    /// Whether it is a block that the API lacks, so that its fields are those of the object around it.
    pub(crate) fn is_level(&self) -> bool {
        self.json.is_none() && self.shape().is_some()
    }

    /// Whether it is a list without keys, whose items can be told apart only by their content.
    pub(crate) fn is_owned_whole(&self) -> bool {
        self.is_array() && self.keys.is_empty()
    }

    /// Its value in a JSON object.
    pub(crate) fn read<'j>(&self, object: &'j Json) -> &'j Json {
        self.json_keys().fold(object, |json, key| &json[key])
    }

    /// The keys that lead to its value in a JSON object.
    pub fn json_keys(&self) -> impl Iterator<Item = &str> {
        self.json.iter().flat_map(|path| path.split(|letter| letter == '.' && !self.has_dotted_key))
    }
}
