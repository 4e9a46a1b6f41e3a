//! The files under `crds/`. They are no part of the release: nothing marks, records or deletes them.

use std::collections::BTreeSet;

use chart::Chart;
use k8s::applier::{Action, Conventions, Dialect, Key, Object, Owner, Plan, Record, Set, UnknownFields};
use k8s::core::managers;
use k8s_terraform::sets::Masking;
use k8s_terraform::warnings::lines;
use serde_json::{Value as Json, json};
use tfplugin::Diagnostic;

use super::context::Context;
use super::inputs::Inputs;
use super::record::{assign_namespaces, parse_documents};
use super::schema;
use crate::schema::is_set;

/// The objects under `crds/`, unless `skip_crds` is set.
async fn load(context: &Context<'_>, chart: &Chart, inputs: &Inputs) -> Result<Set, Diagnostic> {
    let files = match is_set(context.arguments, "skip_crds") {
        true => Vec::new(),
        false => chart::crds(chart, &inputs.sources)
            .map_err(|error| crate::errors::cannot_render(&error, &inputs.secrets.redactor(), ""))?,
    };
    let (mut objects, mut problems) = (Vec::new(), Vec::new());
    for file in files {
        parse_documents(&file.name, &String::from_utf8_lossy(&file.data), &mut objects, &mut problems);
    }
    if !problems.is_empty() {
        return Err(Diagnostic::error("The chart has an invalid CRD", problems.join("\n")));
    }
    // Helm reads no hook annotation in the files under `crds/`.
    objects.iter_mut().for_each(|object| (object.placement.hook, object.placement.wave) = (None, 0));
    Ok(assign_namespaces(objects, schema::identity(context.arguments).0, context.manager).await?)
}

/// Makes the missing CRDs and waits until they are served. With `upgrade_crds`, it also updates the others.
pub async fn apply(context: &Context<'_>, chart: &Chart, inputs: &Inputs) -> Result<(), Diagnostic> {
    let (applier, mut set) = (context.applier(&Unowned), load(context, chart, inputs).await?);
    if !is_set(context.arguments, "upgrade_crds") {
        let existing = applier.find(set.objects.values().map(Object::id).collect(), false).await?.objects;
        set.objects.retain(|key, _| !existing.contains_key(key));
    }
    let plan = plan(context, &set).await?;
    context
        .reporter(&Masking::default())
        .report(applier.apply(None, &mut Record::default(), &set, plan, None).await)
}

/// Says which CRDs differ from the cluster's, and gives those that the apply will write.
pub async fn review(
    context: &Context<'_>,
    chart: &Chart,
    inputs: &Inputs,
    is_install: bool,
) -> Result<Vec<Object>, Diagnostic> {
    let (mut set, upgrades) =
        (load(context, chart, inputs).await?, is_set(context.arguments, "upgrade_crds"));
    let plan = plan(context, &set).await?;
    let differing = plan.steps.iter().filter_map(|(key, step)| match step.action {
        Action::Create => (!is_install).then(|| format!("{} is missing", key.name())),
        Action::Update { .. } => Some(format!("{} differs", key.name())),
        _ => None,
    });
    let differing = lines(differing);
    let (summary, advice) = match upgrades {
        true => ("The chart's CRDs will be applied", ""),
        false => (
            "The chart's CRDs differ from the cluster's",
            "\nAs in Helm, these are left as they are. To apply the chart's, set `upgrade_crds = true`.",
        ),
    };
    if !differing.is_empty() {
        context.call().report(Diagnostic::warning(summary, format!("{differing}{advice}").trim_end()));
    }
    let is_written = |key: &Key| {
        upgrades || (is_install && plan.steps.get(key).is_some_and(|step| step.action == Action::Create))
    };
    set.objects.retain(|key, _| is_written(key));
    set.objects.values().for_each(|object| context.manager.admission_changes.note(&object.body()));
    Ok(set.objects.into_values().collect())
}

async fn plan(context: &Context<'_>, set: &Set) -> Result<Plan, Diagnostic> {
    Ok(context.applier(&Unowned).plan(&Record::default(), set, &BTreeSet::new()).await?)
}

/// For objects that anyone may have made, and that stay.
struct Unowned;

impl Dialect for Unowned {
    fn field_manager(&self) -> &str {
        managers::HELM
    }

    fn marks(&self, _id: Option<&str>) -> Json {
        json!({})
    }

    fn orphan_marks(&self) -> Json {
        json!({})
    }

    fn selector(&self) -> String {
        String::new()
    }

    fn owner(&self, _live: &Json, _id: &str) -> Owner {
        Owner::Nobody
    }

    fn adopts(&self) -> bool {
        true
    }

    fn waits_for(&self, _key: &Key) -> bool {
        false
    }

    fn keeps(&self, _key: &Key, _object: &Json) -> bool {
        true
    }

    fn allows_data_loss(&self, _key: &Key) -> bool {
        false
    }

    fn computed_fields(&self, _key: &Key, _configured: &Json) -> Vec<Vec<String>> {
        Vec::new()
    }

    fn succeeds(&self, manager: &str) -> bool {
        manager != managers::HELM && managers::is_helm(manager)
    }

    fn conventions(&self) -> Conventions {
        Conventions { unknown_fields: UnknownFields::RefuseNew, ..Conventions::default() }
    }
}
