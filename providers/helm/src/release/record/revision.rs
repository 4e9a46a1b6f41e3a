//! One revision of a release, as Helm stores it.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use chart::{Chart, File, Hook, Rendered};
use jiff::Timestamp;
use k8s::applier::{Key, Progress, pack, unpack};
use k8s::core::drift::{Adjustments, Observed};
use k8s::core::json::{entries, items, put, text};
use k8s_terraform::sets::Masking;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::release::inputs::Declared;
use crate::release::secrets::Shown;

/// Holds an [`Annotation`], as gzipped JSON in base64.
const ANNOTATION: &str = "windlass/record";
pub(super) const FORMAT: u32 = 1;

/// What Helm writes for a time that has not come.
const NO_TIME: &str = "";

/// How far a revision has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    PendingInstall,
    PendingUpgrade,
    PendingRollback,
    Deployed,
    Superseded,
    Failed,
    Uninstalling,
    Uninstalled,
    #[serde(other)]
    Unknown,
}

impl Status {
    pub fn is_pending(self) -> bool {
        matches!(self, Self::PendingInstall | Self::PendingUpgrade | Self::PendingRollback)
    }

    pub fn has_succeeded(self) -> bool {
        matches!(self, Self::Deployed | Self::Superseded)
    }
}

/// What the applier knows of a release besides its manifests. It is stored, so its names and shapes are a format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Annotation {
    pub format: u32,
    pub progress: Progress,
    pub written: BTreeMap<Key, Written>,
}

/// An object's last write. Its fields are in the manifest of this revision or of an earlier one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Written {
    /// Stands for those fields.
    pub digest: String,
    pub observed: Observed,
    pub adjustments: Adjustments,
    pub fingerprint: String,
}

/// What a release keeps in its record's [`settings`](Progress::settings), for the revision that was begun last.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    /// What a plan may show of it.
    pub shown: Shown,
    /// What a plan has to hide of the objects that it has not written yet.
    pub earlier: Masking,
    /// [`Chart::digest`]
    pub chart: String,
    /// Stands for its chart and arguments.
    pub inputs: String,
    /// Stands for its probe, and so also for what the chart asked of the cluster.
    pub probe: String,
    /// See [`Inputs::declared`](crate::release::inputs::Inputs::declared).
    pub declared: BTreeMap<String, Declared>,
}

/// One revision. It has no `Debug`, since it holds secrets.
#[derive(Clone, Default)]
pub struct Revision {
    /// The JSON that Helm reads. Keys that a later Helm adds stay in it.
    release: Arc<Json>,
    pub(super) annotation: Option<Annotation>,
    /// The Secret or ConfigMap as it was last read or written; null for a new revision.
    pub(super) stored: Arc<Json>,
}

impl Revision {
    /// What a chart has rendered, with `manifest` as the post-renderer left it. It lacks the chart and its dates.
    pub fn rendered(
        release: &chart::Release,
        number: i64,
        manifest: String,
        rendered: &Rendered,
        config: &Json,
    ) -> Self {
        let hooks: Vec<_> = rendered.hooks.iter().map(hook).collect();
        let release = json!({
            "name": release.name,
            "namespace": release.namespace,
            "version": number,
            "info": {"notes": rendered.notes, "deleted": NO_TIME},
            "chart": {"metadata": rendered.metadata, "values": rendered.defaults},
            "config": config,
            "manifest": manifest,
            "hooks": hooks,
        });
        Self { release: release.into(), ..Self::default() }
    }

    /// Adds the chart's own files. Helm stores no subchart.
    pub fn add_files(&mut self, chart: &Chart) {
        let encoded = |files: &[File]| -> Json {
            files
                .iter()
                .map(|file| json!({"name": file.name, "data": BASE64_STANDARD.encode(&file.data)}))
                .collect()
        };
        let stored = &mut Arc::make_mut(&mut self.release)["chart"];
        (stored["templates"], stored["files"]) = (encoded(&chart.templates), encoded(&chart.files));
        stored["schema"] = chart.schema.as_ref().map(|schema| BASE64_STANDARD.encode(schema)).into();
    }

    /// The same content as a revision that is not stored yet, and begins now.
    pub fn begin_as(&self, number: i64, earlier: Option<&Self>) -> Self {
        let (mut release, now) = (Json::clone(&self.release), Json::from(Timestamp::now().to_string()));
        let first = earlier.map_or(&now, |earlier| &earlier.release["info"]["first_deployed"]);
        put(&mut release, &["info", "first_deployed"], first.clone());
        put(&mut release, &["info", "last_deployed"], now);
        put(&mut release, &["version"], number.into());
        // Helm 4 would apply such a revision server-side, and refuse to take fields from our earlier writes.
        release.as_object_mut().and_then(|release| release.remove("apply_method"));
        Self { release: release.into(), ..Self::default() }
    }

    pub fn set_status(&mut self, status: Status, description: Option<&str>) {
        let release = Arc::make_mut(&mut self.release);
        put(release, &["info", "status"], json!(status));
        description.inspect(|description| put(release, &["info", "description"], (*description).into()));
    }

    /// Reads the text that a Secret or a ConfigMap has under the key `release`.
    pub(super) fn decode(encoded: &[u8], stored: Json) -> Option<Self> {
        let bytes = BASE64_STANDARD.decode(encoded).ok()?;
        // Helm's first releases did not compress.
        let release: Json = unpack(&bytes).or_else(|| serde_json::from_slice(&bytes).ok())?;
        let annotation = stored["metadata"]["annotations"][ANNOTATION].as_str();
        let annotation = annotation.and_then(|encoded| unpack(&BASE64_STANDARD.decode(encoded).ok()?));
        release["version"].is_i64().then(|| Self {
            release: release.into(),
            annotation,
            stored: stored.into(),
        })
    }

    pub(super) fn encode(&self) -> String {
        BASE64_STANDARD.encode(pack(&*self.release))
    }

    /// Puts Helm's labels, and our annotation, into the metadata of what stores it.
    pub(super) fn describe_in(&self, stored: &mut Json) {
        let time = if self.stored.is_null() { "createdAt" } else { "modifiedAt" };
        let labels = [
            ("owner", "helm".into()),
            ("name", self.name().into()),
            ("status", self.status_name().into()),
            ("version", self.number().to_string()),
            (time, Timestamp::now().as_second().to_string()),
        ];
        labels.into_iter().for_each(|(key, value)| put(stored, &["metadata", "labels", key], value.into()));
        match &self.annotation {
            Some(annotation) => {
                put(
                    stored,
                    &["metadata", "annotations", ANNOTATION],
                    BASE64_STANDARD.encode(pack(annotation)).into(),
                );
            }
            None => {
                drop(stored["metadata"]["annotations"].as_object_mut().and_then(|all| all.remove(ANNOTATION)))
            }
        }
    }

    pub fn name(&self) -> &str {
        text(&self.release["name"])
    }

    pub fn namespace(&self) -> &str {
        text(&self.release["namespace"])
    }

    pub fn number(&self) -> i64 {
        self.release["version"].as_i64().unwrap_or_default()
    }

    pub fn status(&self) -> Status {
        Status::deserialize(&self.release["info"]["status"]).unwrap_or(Status::Unknown)
    }

    pub fn status_name(&self) -> &str {
        text(&self.release["info"]["status"])
    }

    pub fn description(&self) -> &str {
        text(&self.release["info"]["description"])
    }

    pub fn notes(&self) -> &str {
        text(&self.release["info"]["notes"])
    }

    /// `first_deployed` or `last_deployed`, in seconds since 1970.
    pub fn time(&self, name: &str) -> i64 {
        text(&self.release["info"][name]).parse().map_or(0, Timestamp::as_second)
    }

    /// A field of `Chart.yaml`.
    pub fn chart(&self, field: &str) -> &str {
        text(&self.release["chart"]["metadata"][field])
    }

    /// The chart's default values.
    pub fn defaults(&self) -> &Json {
        &self.release["chart"]["values"]
    }

    /// The user's values.
    pub fn config(&self) -> &Json {
        &self.release["config"]
    }

    pub fn manifest(&self) -> &str {
        text(&self.release["manifest"])
    }

    /// The file and the text of each hook.
    pub fn hooks(&self) -> impl Iterator<Item = (&str, &str)> {
        items(&self.release["hooks"]).iter().map(|hook| (text(&hook["path"]), text(&hook["manifest"])))
    }

    /// The applier's progress, if it was the last to write this revision.
    pub fn progress(&self) -> Option<&Progress> {
        Some(&self.annotation.as_ref()?.progress)
    }

    /// `None` unless this provider made the revision.
    pub fn settings(&self) -> Option<Settings> {
        Settings::deserialize(&self.progress()?.settings).ok()
    }

    /// Whether it was made from this chart, as far as Helm's record can tell.
    pub fn is_of(&self, chart: &Chart, with_defaults: bool) -> bool {
        let stored = &self.release["chart"];
        let has = |list: &str, files: &[File]| {
            let decoded = |file: &Json| BASE64_STANDARD.decode(text(&file["data"])).unwrap_or_default();
            let stored: BTreeMap<_, _> =
                items(&stored[list]).iter().map(|file| (text(&file["name"]), decoded(file))).collect();
            stored == files.iter().map(|file| (file.name.as_str(), file.data.clone())).collect()
        };
        let metadata = &chart.metadata;
        [self.chart("name"), self.chart("version"), self.chart("appVersion")]
            == [&metadata.name, &metadata.version, &metadata.app_version]
            && has("templates", &chart.templates)
            && (!chart.reads_files() || has("files", &chart.files))
            && (!with_defaults || chart.default_values().is_ok_and(|own| includes(self.defaults(), &own)))
    }
}

/// Helm adds the values of subcharts to the defaults that it stores.
fn includes(stored: &Json, own: &Json) -> bool {
    match own {
        Json::Object(_) => entries(own).all(|(key, own)| includes(&stored[key], own)),
        Json::Array(own) => {
            own.len() == items(stored).len()
                && items(stored).iter().zip(own).all(|(stored, own)| includes(stored, own))
        }
        Json::Number(number) => number.as_f64() == stored.as_f64(),
        _ => own.is_null() || own == stored,
    }
}

fn hook(Hook { manifest, events, weight, delete_policies, output_log_policies }: &Hook) -> Json {
    json!({
        "name": manifest.name,
        "kind": manifest.kind,
        "path": manifest.source,
        "manifest": manifest.text,
        "events": events,
        "weight": weight,
        "delete_policies": delete_policies,
        "output_log_policies": output_log_policies,
        "last_run": {"started_at": NO_TIME, "completed_at": NO_TIME, "phase": ""},
    })
}
