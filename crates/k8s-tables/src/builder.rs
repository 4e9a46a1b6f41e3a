//! Joins an API type with its inherited block into a shape.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, bail, ensure};
use shape::{Cardinality, Field, Mode, Shape, Table, ValueType};

use crate::{
    api::{Api, Property, short_name},
    custom,
    exceptions::{Exceptions, Place},
    inherited::{Block, Part},
    names::{self, fit, singular, snake_case},
};

/// What an inherited resource has besides its object's fields.
const NOT_FIELDS: [&str; 2] = ["id", "timeouts"];

/// Makes the shapes of resources and data sources.
pub struct Builder<'a> {
    api: &'a Api,
    pub(crate) exceptions: &'a Exceptions,
    /// The shapes so far.
    pub table: Table,
    /// The first inherited block seen for each API type, so that a type is spelt alike everywhere.
    first_inherited: BTreeMap<String, &'a Block>,
    user: Option<UserType<'a>>,
}

/// What the builder keeps while it makes a user's type.
struct UserType<'a> {
    /// The type as it was, whose names stay.
    earlier: &'a Table,
    is_of_crd: bool,
    /// The name of each shape, by its fields as JSON. A CRD spells a type out again wherever it is used.
    names: HashMap<String, String>,
}

/// An API type being turned into a shape.
#[derive(Clone)]
struct Site<'a> {
    definition: String,
    inherited: Option<&'a Block>,
    /// The Terraform type, then each API type and `Type.field` above this one.
    context: Vec<String>,
    /// The API types above this one.
    ancestors: Vec<String>,
    /// Inside `name = { ... }` there can be no blocks.
    in_attribute: bool,
    /// For a user's type, the shape that was here before.
    earlier: Option<&'a Shape>,
}

impl<'a> Builder<'a> {
    /// A builder with an empty table.
    pub fn new(api: &'a Api, exceptions: &'a Exceptions) -> Self {
        Self { api, exceptions, table: Table::default(), first_inherited: BTreeMap::new(), user: None }
    }

    /// Makes it the builder of one type of a user's, which was `earlier`.
    pub(crate) fn for_user(self, earlier: &'a Table, is_of_crd: bool) -> Self {
        Self { user: Some(UserType { earlier, is_of_crd, names: HashMap::new() }), ..self }
    }

    /// The root shape of the type `name`. `inherited` has at least its metadata.
    pub fn resource(
        &mut self,
        name: &str,
        definition: &str,
        inherited: &'a Block,
        is_new: bool,
    ) -> Result<String> {
        let context = vec![name.to_owned(), short_name(definition).to_owned()];
        let site = Site {
            definition: definition.to_owned(),
            inherited: Some(inherited),
            context,
            ancestors: Vec::new(),
            in_attribute: false,
            earlier: self.user.as_ref().map(|user| user.earlier.shape(definition)),
        };
        let is_field = |name: &str| !NOT_FIELDS.contains(&name);
        let is_of_object = |property: &Property<'_>| !matches!(&*property.json, "apiVersion" | "kind");
        let properties = self.api.properties(definition)?.into_iter().filter(is_of_object);
        let parts = inherited
            .values()
            .filter(|part| if is_new { part.field.name == "metadata" } else { is_field(&part.field.name) });
        self.shape(&site, properties.collect(), parts.collect(), !is_new)
            .with_context(|| format!("in kubernetes_{name}"))
    }

    /// Adds a shape unless an equal one is there, and returns its name.
    pub(crate) fn intern(&mut self, shape: Shape) -> String {
        self.intern_as(short_name(&shape.api).to_owned(), shape)
    }

    fn intern_as(&mut self, base: String, shape: Shape) -> String {
        let mut number = 1;
        loop {
            let name = if number == 1 { base.clone() } else { format!("{base}#{number}") };
            if *self.table.0.entry(name.clone()).or_insert_with(|| shape.clone()) == shape {
                return name;
            }
            number += 1;
        }
    }

    /// `is_released` blocks exist in hashicorp/kubernetes, so nothing new in them may be required.
    fn shape(
        &mut self,
        site: &Site<'a>,
        mut properties: Vec<Property<'_>>,
        parts: Vec<&'a Part>,
        is_released: bool,
    ) -> Result<String> {
        let mut fields = Vec::new();
        let mut unmatched = Vec::new();
        for part in parts {
            match self.counterpart(site, &properties, &part.field.name) {
                Some(index) => {
                    fields.push(self.field(site, &properties.remove(index), Some(part), is_released)?)
                }
                None => unmatched.push(part),
            }
        }
        for part in unmatched {
            fields.push(self.unmatched_field(site, part, &mut properties)?);
        }
        for property in &properties {
            let names = [property.json.as_str(); 2];
            if self.rule(site, "skip", names).is_none() || self.rule(site, "add", names).is_some() {
                fields.push(self.field(site, property, None, is_released)?);
            }
        }
        if self.user.is_some() {
            return self.user_shape(site, fields);
        }
        fields.sort_by(|one, other| one.name.cmp(&other.name));
        if let Some(pair) = fields.windows(2).find(|pair| pair[0].name == pair[1].name) {
            bail!("two fields of {} would be named {}", site.definition, pair[0].name);
        }
        Ok(self.intern(Shape { api: site.definition.clone(), fields }))
    }

    /// A user has no exceptions to settle a clash of names, and an object's status is an output.
    fn user_shape(&mut self, site: &Site<'_>, mut fields: Vec<Field>) -> Result<String> {
        let is_root = site.ancestors.is_empty();
        for status in fields.iter_mut().filter(|field| is_root && field.json.as_deref() == Some("status")) {
            (status.mode, status.attribute) = (Mode::Computed, status.shape().is_some());
            (status.default, status.server_default) = (None, None);
        }
        names::settle(&mut fields, site.earlier.map_or(&[], |earlier| &earlier.fields), is_root);
        fields.sort_by(|one, other| one.name.cmp(&other.name));
        let content = serde_json::to_string(&(is_root, &fields))?;
        if let Some(name) = self.user.as_ref().and_then(|user| user.names.get(&content)) {
            return Ok(name.clone());
        }
        let name = self.intern_as(site.definition.clone(), Shape { api: site.definition.clone(), fields });
        self.user.iter_mut().for_each(|user| _ = user.names.insert(content.clone(), name.clone()));
        Ok(name)
    }

    fn counterpart(&self, site: &Site<'_>, properties: &[Property<'_>], name: &str) -> Option<usize> {
        let fit = |property: &Property<'_>| match self.rule(site, "name", [&property.json; 2]) {
            Some(given) => (given == name).then_some(0),
            None => fit(name, &property.json),
        };
        properties
            .iter()
            .enumerate()
            .filter_map(|(index, property)| Some((fit(property)?, index)))
            .min()
            .map(|(_, index)| index)
    }

    /// An inherited attribute or block that no field of the API is named like.
    fn unmatched_field(
        &mut self,
        site: &Site<'a>,
        part: &'a Part,
        properties: &mut Vec<Property<'_>>,
    ) -> Result<Field> {
        let names = [part.field.name.as_str(); 2];
        let json = self.rule(site, "json", names).and_then(|json| json.as_str()).map(str::to_owned);
        if json.is_some() || self.rule(site, "local", names).is_some() {
            return self.local(site, part, json);
        }
        let (Some(_), Some(inner)) = (self.rule(site, "level", names), &part.inner) else {
            bail!("{} has no field for the inherited `{}`", site.definition, part.field.name);
        };
        // New siblings of what the level holds, such as volume sources, belong inside it too.
        let belongs = |property: &Property<'_>| {
            inner.keys().any(|name| fit(name, &property.json).is_some())
                || matches!(&property.value_type, ValueType::Shape(name) if name.ends_with("Source"))
        };
        let moved = properties.extract_if(.., |property| belongs(property)).collect();
        let below = Site { in_attribute: part.field.attribute, ..site.clone() };
        let shape = self.shape(&below, moved, inner.values().collect(), true)?;
        Ok(Field { value_type: ValueType::Shape(shape), ..part.field.clone() })
    }

    fn local(&mut self, site: &Site<'a>, part: &Part, json: Option<String>) -> Result<Field> {
        let mut field = Field { json, inherited: true, ..part.field.clone() };
        field.omit_zero = part.inner.is_none()
            && field.cardinality == Cardinality::One
            && field.value_type == ValueType::String;
        if let Some(inner) = &part.inner {
            let fields = inner.values().map(|part| part.field.clone()).collect();
            field.value_type = ValueType::Shape(self.intern(Shape { api: "Unused".to_owned(), fields }));
        }
        self.amend(site, field)
    }

    fn field(
        &mut self,
        site: &Site<'a>,
        property: &Property<'_>,
        part: Option<&'a Part>,
        is_released: bool,
    ) -> Result<Field> {
        let at = || format!("cannot map {}.{}", site.definition, property.json);
        ensure!(self.user.is_some() || !property.json.contains('.'), "{}: its name has a dot", at());
        let mut field = match part {
            Some(part) => inherited(property, part).with_context(at)?,
            None => self.new_field(site, property, is_released),
        };
        field.json = Some(property.json.clone());
        field.whole = property.whole;
        if let ValueType::Shape(definition) = &property.value_type {
            if part.is_none()
                && site.ancestors.iter().chain([&site.definition]).any(|above| above == definition)
            {
                (field.value_type, field.cardinality, field.attribute) =
                    (ValueType::Json, Cardinality::One, false);
            } else {
                field.keys.clone_from(&property.keys);
                field.value_type = ValueType::Shape(self.inner(
                    site,
                    &field,
                    definition,
                    part.and_then(|part| part.inner.as_ref()),
                )?);
            }
        } else {
            field.server_default.clone_from(&property.default);
        }
        if let Some(user) = &self.user {
            custom::complete_field(&mut field, property, user.is_of_crd);
        }
        self.amend(site, field)
    }

    fn new_field(&self, site: &Site<'_>, property: &Property<'_>, is_released: bool) -> Field {
        let is_shape = matches!(property.value_type, ValueType::Shape(_));
        let by_rule = match snake_case(&property.json) {
            plural if is_shape && property.cardinality == Cardinality::List && !site.in_attribute => {
                singular(&plural)
            }
            name => name,
        };
        let given = self.rule(site, "name", [&property.json; 2]).and_then(|name| name.as_str());
        Field {
            name: given.map_or(by_rule, str::to_owned),
            value_type: property.value_type.clone(),
            cardinality: if is_shape && site.in_attribute && property.cardinality == Cardinality::One {
                Cardinality::Object
            } else {
                property.cardinality
            },
            mode: if property.required && !is_released && property.default.is_none() {
                Mode::Required
            } else {
                Mode::Optional
            },
            attribute: is_shape && site.in_attribute,
            ..Field::default()
        }
    }

    fn inner(
        &mut self,
        site: &Site<'a>,
        field: &Field,
        definition: &str,
        own: Option<&'a Block>,
    ) -> Result<String> {
        let in_attribute = site.in_attribute || field.attribute;
        let is_root_metadata = site.ancestors.is_empty() && field.name == "metadata";
        if let Some(block) = own.filter(|_| !in_attribute && !is_root_metadata) {
            self.first_inherited.entry(definition.to_owned()).or_insert(block);
        }
        let inherited =
            own.or_else(|| self.first_inherited.get(definition).copied().filter(|_| !in_attribute));
        let step = format!("{}.{}", short_name(&site.definition), field.json.as_deref().unwrap_or_default());
        let earlier = site.earlier.zip(self.user.as_ref()).and_then(|(shape, user)| {
            Some(user.earlier.shape(shape.fields.iter().find(|old| old.json == field.json)?.shape()?))
        });
        let mut below =
            Site { definition: definition.to_owned(), inherited, in_attribute, earlier, ..site.clone() };
        below.context.extend([step, short_name(definition).to_owned()]);
        below.ancestors.push(site.definition.clone());
        let parts = below.inherited.into_iter().flat_map(Block::values).collect();
        self.shape(&below, self.api.properties(definition)?, parts, inherited.is_some())
    }

    fn rule(&self, site: &Site<'_>, property: &str, names: [&str; 2]) -> Option<&'a serde_json::Value> {
        self.exceptions
            .of_field(property, &Place { context: &site.words(), owner: short_name(&site.definition), names })
    }

    fn amend(&self, site: &Site<'_>, mut field: Field) -> Result<Field> {
        let (json, name) = (field.json.clone().unwrap_or_default(), field.name.clone());
        let place =
            Place { context: &site.words(), owner: short_name(&site.definition), names: [&json, &name] };
        self.exceptions.amend(&mut field, &place)?;
        if field.default == Some("".into()) {
            field.omit_zero = false;
        }
        Ok(field)
    }
}

impl Site<'_> {
    /// The context, ending in `root` for the object's own fields and those of its metadata.
    fn words(&self) -> Vec<String> {
        let is_root = self.ancestors.is_empty()
            || self.ancestors.len() == 1 && self.definition.ends_with(".ObjectMeta");
        self.context.iter().cloned().chain(is_root.then(|| "root".to_owned())).collect()
    }
}

/// The row for an API field that hashicorp/kubernetes has: its spelling, the API's meaning.
fn inherited(property: &Property<'_>, part: &Part) -> Result<Field> {
    let theirs = &part.field;
    let is_array = property.cardinality == Cardinality::List;
    if part.inner.is_some() {
        ensure!(
            matches!(property.value_type, ValueType::Shape(_)),
            "it is a block in hashicorp/kubernetes, and no object in the API"
        );
        let cardinality = match theirs.cardinality {
            Cardinality::One if is_array => Cardinality::List,
            Cardinality::List if !is_array => Cardinality::First,
            cardinality => cardinality,
        };
        return Ok(Field { cardinality, inherited: theirs.mode == Mode::Computed, ..theirs.clone() });
    }
    ensure!(
        theirs.is_array() == is_array && (is_array || theirs.cardinality == property.cardinality),
        "its form differs"
    );
    let value_type = match (&theirs.value_type, &property.value_type) {
        (ValueType::String, ValueType::Int32 | ValueType::Int64) => ValueType::IntText,
        (plain, exact)
            if !matches!(exact, ValueType::Shape(_)) && plain.scalar_type() == exact.scalar_type() =>
        {
            exact.clone()
        }
        (plain, exact) => bail!("it holds {plain:?} in hashicorp/kubernetes and {exact:?} in the API"),
    };
    let omit_zero = theirs.cardinality == Cardinality::One && theirs.value_type == ValueType::String;
    Ok(Field { value_type, inherited: true, omit_zero, ..theirs.clone() })
}
