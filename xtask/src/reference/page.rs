//! The text of the pages.

use serde_json::Value as Json;
use shape::{Field, Shape};

use super::{
    entries,
    example::Examples,
    layout::{Layout, SHARED, Section, anchor},
    rows::{Row, table, type_name},
    subject::{Sort, Subject},
    upstream,
};

/// All that one provider's pages are made from.
pub struct Pages<'a> {
    pub provider: &'a str,
    pub layout: Layout<'a>,
    pub examples: Examples,
    /// What the provider's `explain --reference-notes` prints, or null.
    pub notes: &'a Json,
}

/// Where a table is.
#[derive(Clone, Copy)]
struct Site<'a> {
    page: &'a str,
    /// The path of its block, with a dot at the end unless it is empty.
    prefix: &'a str,
    /// The notes on replacement of the page's resource, by path.
    replacements: &'a Json,
}

impl Pages<'_> {
    pub fn of(&self, subject: &Subject<'_>) -> String {
        let title = format!("{} ({})", subject.name, subject.sort.names().title);
        let mut text = heading(&title, &subject.block["description"]);
        if let Some(successor) = subject.successor() {
            text += &format!("Deprecated: use [{successor}](../{}).\n\n", subject.sort.page(successor));
        }
        text += match subject.sort {
            Sort::List => {
                "Put this in a `.tfquery.hcl` file, and run `terraform query`. It needs Terraform 1.14.\n\n"
            }
            Sort::Action => {
                "Run it from an `action_trigger`, or with `terraform apply -invoke`. It needs Terraform 1.14.\n\n"
            }
            Sort::Resource if subject.row["read_only"] == true => {
                "It can refresh, move and destroy an object, but not create or update one.\n\n"
            }
            _ => "",
        };
        text.extend(self.examples.of(subject).map(|example| fenced(&example)));
        text.extend(self.examples.import(subject).map(|import| format!("## Import\n\n{import}\n")));

        let replacements = if subject.sort == Sort::Resource {
            &self.notes["replacements"][subject.name]
        } else {
            &Json::Null
        };
        let site = Site { page: &subject.page, prefix: "", replacements };
        let shape = subject.shape().map(|name| self.layout.table.shape(name));
        text += "## Arguments and outputs\n\n";
        text.extend(shape.and_then(upstream_sentence));
        let (root, hand_written) = self.block(subject.block, shape, site);
        text += &root;
        text.extend(self.layout.on(&subject.page).map(|section| self.section(section, replacements)));
        text + &hand_written
    }

    pub fn index(&self, schema: &Json, subjects: &[Subject<'_>]) -> String {
        let block = &schema["provider"]["block"];
        let mut text = heading(&format!("The {} provider", self.provider), &block["description"]);
        text += &fenced(&self.examples.of_provider(block));
        text +=
            "The [manual](../../../README.md#manual) explains its use. These pages list every argument.\n\n";
        if !self.notes.is_null() {
            text += "For Kubernetes' own description of any field, run a command such as\n\
                     `terraform-provider-kubernetes explain kubernetes_job_v1.spec.backoff_limit`.\n\n";
        }
        let (root, nested) =
            self.block(block, None, Site { page: "index.md", prefix: "", replacements: &Json::Null });
        text += &(root + &nested);
        for group in subjects.chunk_by(|one, other| one.sort == other.sort) {
            text += &format!("\n## {}s\n\n", group[0].sort.names().title);
            let mark = |each: &Subject<'_>| if each.successor().is_some() { ", deprecated" } else { "" };
            text.extend(group.iter().map(|each| format!("- [{}]({}){}\n", each.name, each.page, mark(each))));
        }
        let functions: String = entries(&schema["functions"])
            .map(|(name, _)| format!("- [{name}](functions/{name}.md)\n"))
            .collect();
        if functions.is_empty() { text } else { text + "\n## Functions\n\n" + &functions }
    }

    pub fn function(&self, name: &str, schema: &Json) -> String {
        let text = |value: &Json| value.as_str().unwrap_or_default().to_owned();
        let parameters = || schema["parameters"].as_array().into_iter().flatten();
        let names: Vec<_> = parameters().map(|each| text(&each["name"])).collect();
        let line = |each: &Json| {
            format!(
                "- `{}` ({}): {}\n",
                text(&each["name"]),
                type_name(&each["type"]),
                text(&each["description"])
            )
        };
        format!(
            "{}{}`provider::{}::{name}({})` returns {}.\n\n{}",
            heading(&format!("{name} (Function)"), &schema["summary"]),
            self.examples.of_function(name).map(|example| fenced(&example)).unwrap_or_default(),
            self.provider,
            names.join(", "),
            type_name(&schema["return_type"]),
            parameters().map(line).collect::<String>(),
        )
    }

    pub fn shared_blocks(&self) -> Option<String> {
        let about = "The blocks that several types have, such as the parts of a pod, by their names in the API. Whether \
                     a change in one replaces the object is on the page of the type that has it.";
        let mut sections: Vec<_> = self.layout.on(SHARED).collect();
        sections.sort_by_key(|section| &section.heading);
        let text: String = sections.iter().map(|section| self.section(section, &Json::Null)).collect();
        (!text.is_empty())
            .then(|| heading("Shared blocks", &about.into()).trim_end().to_owned() + "\n" + &text)
    }

    /// A block's table, and the sections of the blocks in it that `shape` does not describe.
    fn block(&self, schema: &Json, shape: Option<&Shape>, site: Site<'_>) -> (String, String) {
        let (mut rows, mut sections) = (Vec::new(), String::new());
        for (name, part) in entries(&schema["attributes"]).chain(entries(&schema["block_types"])) {
            let path = format!("{}{name}", site.prefix);
            let inner = part.get("block").or(part.get("nested_type"));
            let row = Row::of_schema(name, part, inner.map(|_| anchor(&path)));
            let field = shape.and_then(|shape| shape.field(name));
            // The schema's description of such a field is Kubernetes' own sentence, which is never committed.
            if let Some(field) = field.filter(|field| field.json.is_some()) {
                rows.push(self.row(field, site).with_mode_of(&row));
                continue;
            }
            rows.push(row.with_default_of(field));
            if let Some(inner) = inner {
                let (table, nested) = self.block(inner, None, Site { prefix: &format!("{path}."), ..site });
                sections += &format!("\n### `{path}`\n\n{table}{nested}");
            }
        }
        rows.sort_by(|one, other| one.name.cmp(&other.name));
        (table(&rows), sections)
    }

    fn section(&self, section: &Section<'_>, replacements: &Json) -> String {
        let shape = self.layout.table.shape(section.shape);
        let site = Site { page: section.page, prefix: &format!("{}.", section.path), replacements };
        let rows: Vec<_> = shape.fields.iter().map(|field| self.row(field, site)).collect();
        let (level, usage) = if section.page == SHARED {
            let user = section.example_user;
            ("##", format!("For example, `{}` in [{}](../{}).\n", section.path, user.name, user.page))
        } else {
            ("###", String::new())
        };
        let about = usage + &upstream_sentence(shape).unwrap_or_default();
        let about = if about.is_empty() { about } else { format!("{}\n\n", about.trim_end()) };
        format!("\n{level} {}\n\n{about}{}", section.heading, table(&rows))
    }

    fn row(&self, field: &Field, site: Site<'_>) -> Row {
        let allowed = field.check.as_deref().and_then(|check| match check.strip_prefix("one of ") {
            Some(choices) => Some(format!("`{}`", choices.replace(", ", "`, `"))),
            None => self.notes["allowed"][check].as_str().map(str::to_owned),
        });
        Row::of_field(field, field.shape().map(|shape| self.layout.target(shape, site.page)))
            .with_note(allowed.map(|values| format!("Allowed: {values}.")))
            .with_note(
                site.replacements[format!("{}{}", site.prefix, field.name)].as_str().map(str::to_owned),
            )
    }
}

fn upstream_sentence(shape: &Shape) -> Option<String> {
    upstream::link(&shape.api).map(|link| format!("Kubernetes describes these fields under {link}.\n\n"))
}

fn fenced(example: &str) -> String {
    format!("```hcl\n{example}\n```\n\n")
}

fn heading(title: &str, description: &Json) -> String {
    let paragraph = description.as_str().map(|text| format!("{text}\n\n")).unwrap_or_default();
    format!(
        "---\n# Generated by `cargo xtask reference`.\npage_title: \"{title}\"\n---\n\n# {title}\n\n{paragraph}"
    )
}
