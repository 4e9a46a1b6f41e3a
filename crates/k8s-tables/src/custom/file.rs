//! `kubernetes.types.json`: JSON with one field to a line, the same for the same definitions.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value as Json;
use shape::{Cardinality, Field};

use super::source::is_api_name;
use super::{CustomType, METADATA, Source};
use crate::api::MAX_DEPTH;
use crate::names::{identifier, is_identifier, is_reserved};

/// Raise it when an earlier release would misread the file.
const FORMAT: u64 = 1;
const TYPE_PREFIX: &str = "kubernetes_";
/// The CLI is sent a shape's fields once for each place that has the shape. Argo CD's ApplicationSet has 9,000.
const MAX_FIELDS: usize = 200_000;

/// The types that a user has added.
#[derive(Debug, Default, PartialEq)]
pub struct TypesFile {
    /// By their names in Terraform.
    pub types: BTreeMap<String, CustomType>,
}

impl TypesFile {
    /// Reads a file's text. The error says what is wrong with it.
    pub fn parse(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            format: u64,
        }
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Whole {
            format: u64,
            types: BTreeMap<String, CustomType>,
        }

        let whole = serde_json::from_str::<Whole>(text);
        let format = match &whole {
            Ok(whole) => Some(whole.format),
            Err(_) => serde_json::from_str::<Header>(text).ok().map(|header| header.format),
        };
        if let Some(other) = format.filter(|format| *format != FORMAT) {
            bail!("it has format {other}, which needs a newer provider; this one reads format {FORMAT}");
        }
        let types = whole?.types;
        for (name, ty) in &types {
            check(name, ty).with_context(|| format!("in the type {name:?}"))?;
        }
        Ok(Self { types })
    }

    /// The text to save.
    pub fn to_text(&self) -> Result<String> {
        let mut types = Vec::new();
        for (name, ty) in &self.types {
            let mut shapes = Vec::new();
            for (shape, fields) in &ty.shapes {
                let rows = fields.iter().map(|field| Ok(format!("\n    {}", serde_json::to_string(field)?)));
                let rows = rows.collect::<Result<Vec<_>>>()?.join(",");
                shapes.push(format!("\n  {}: [{rows}\n  ]", Json::from(&**shape)));
            }
            let row = serde_json::to_string(ty)?;
            let open_row = row.strip_suffix('}').unwrap_or(&row);
            types.push(format!(
                "\n{}: {open_row}, \"shapes\": {{{}\n}}}}",
                Json::from(&**name),
                shapes.join(",")
            ));
        }
        Ok(format!("{{\"format\": {FORMAT}, \"types\": {{{}\n}}}}\n", types.join(",")))
    }

    /// The name for a kind's version: the one that it has, or one like those of its other versions, or a new one.
    pub fn name_for(&self, source: &Source<'_>, prefix: Option<&str>) -> String {
        let versions = || {
            self.types.iter().filter(|(_, ty)| ty.kind == source.kind && ty.group_version().0 == source.group)
        };
        if let Some((name, _)) = versions().find(|(_, ty)| ty.group_version().1 == source.version) {
            return name.clone();
        }
        let stem_of = |(name, ty): (&String, &CustomType)| {
            name.strip_suffix(&identifier(ty.group_version().1)).map(str::to_owned)
        };
        let kind = identifier(&source.kind);
        let stem = match prefix {
            Some(prefix) => format!("{TYPE_PREFIX}{prefix}_{kind}_"),
            None => versions().find_map(stem_of).unwrap_or(format!("{TYPE_PREFIX}{kind}_")),
        };
        stem + &identifier(&source.version)
    }

    /// Adds a type or brings it up to date, and gives what it was before.
    pub fn insert(&mut self, name: &str, source: &Source<'_>) -> Result<Option<CustomType>> {
        let ty = CustomType::new(source, self.types.get(name))?;
        check(name, &ty)?;
        Ok(self.types.insert(name.to_owned(), ty))
    }
}

/// Refuses what the CLI would refuse as a schema, or the engine could not walk.
fn check(name: &str, ty: &CustomType) -> Result<()> {
    ensure!(name.starts_with(TYPE_PREFIX) && is_identifier(name), "its name is not that of a Terraform type");
    let mut names = ty.api_version.splitn(2, '/').chain([&*ty.kind, &*ty.plural]);
    ensure!(names.all(is_api_name), "its API version, kind or plural is invalid");
    ensure!(!ty.shapes.contains_key(METADATA), "it has a shape with a reserved name");
    for (shape, fields) in &ty.shapes {
        let mut seen = HashSet::new();
        for field in fields {
            let is_valid = is_identifier(&field.name)
                && !is_reserved(field, *shape == ty.kind)
                && seen.insert(&field.name)
                && field.json.is_some()
                && !(field.shape().is_some() && field.cardinality == Cardinality::Map);
            ensure!(is_valid, "the field {:?} of {shape} is invalid, or is there twice", field.name);
        }
    }
    measure(&ty.shapes, &ty.kind, 0, &mut HashMap::new()).map(drop)
}

/// How many fields a shape has with all those inside it, and how many levels.
fn measure<'a>(
    shapes: &'a BTreeMap<String, Vec<Field>>,
    name: &'a str,
    depth: usize,
    known: &mut HashMap<&'a str, (usize, usize)>,
) -> Result<(usize, usize)> {
    let levels = known.get(name).map_or(0, |(_, levels)| *levels);
    ensure!(depth + levels <= 2 * MAX_DEPTH, "its shapes are nested too deeply, or {name} is inside itself");
    if let Some(size) = known.get(name) {
        return Ok(*size);
    }
    let fields = shapes.get(name).with_context(|| format!("the shape {name} is missing"))?;
    let mut size = (fields.len(), 1);
    for inner in fields.iter().filter_map(Field::shape) {
        let (count, levels) = measure(shapes, inner, depth + 1, known)?;
        size = (size.0 + count, size.1.max(levels + 1));
        ensure!(size.0 <= MAX_FIELDS, "it has more than the limit of {MAX_FIELDS} fields");
    }
    known.insert(name, size);
    Ok(size)
}
