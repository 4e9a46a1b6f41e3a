//! Rendering a release, with a choice of what the templates may learn of the cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use chart::{Capabilities, Chart, Entropy, Lookup, Release, RenderError, Request};
use jiff::Timestamp;
use k8s::applier::{Key, Object, Set};
use k8s::client::Selection;
use k8s::core::json::{entries, put, text};
use k8s::core::{GroupKind, ObjectId};
use k8s::manager::Manager;
use serde_json::{Value as Json, json};
use tfplugin::{Diagnostic, Value};
use tokio::sync::{mpsc, oneshot};

use super::inputs::Inputs;
use super::record::{Loaded, Objects, Revision};
use super::schema;
use super::secrets::{Output, Shown, scramble_data};
use crate::postrender;
use crate::schema::is_set;

/// For a plan. Every part of the time differs from the probe's.
const PLAN: Entropy = Entropy::Fixed { seed: 1, now: Timestamp::constant(1_700_000_000, 111_111_111) };
const PROBE: Entropy = Entropy::Fixed { seed: 2, now: Timestamp::constant(1_815_555_555, 222_222_222) };

/// What a rendering is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// To be written. It alone has real random values.
    Apply,
    /// To be shown or checked.
    Plan,
    /// To be compared with a rendering for an apply or a plan. See [`secrets`](super::secrets).
    Probe,
}

/// What `lookup` finds.
#[derive(Clone, Copy)]
pub struct Lookups<'a> {
    /// If it is given, the release's own objects are as its last successful revision has them.
    pub recorded: Option<&'a Loaded>,
    /// Whether other objects are read from the cluster. If not, there are none.
    pub reads_cluster: bool,
}

/// All that the renderings of one revision share.
#[derive(Clone, Copy)]
pub struct Renderer<'a> {
    pub manager: &'a Manager<'a>,
    pub arguments: &'a Value,
    pub chart: &'a Arc<Chart>,
    pub inputs: &'a Inputs,
    pub capabilities: &'a Capabilities,
    pub number: i64,
    pub is_upgrade: bool,
}

/// A revision that is not stored.
pub struct Rendering {
    pub revision: Revision,
    pub set: Set,
    pub questions: Questions,
}

/// What the templates asked of the cluster.
#[derive(Default)]
pub struct Questions {
    /// The APIs that a CRD would add.
    pub custom_apis: BTreeSet<String>,
    /// The lookups that the record did not answer in full.
    pub lookups: Vec<Lookup>,
}

/// A rendering that failed.
pub struct Failure {
    pub diagnostic: Diagnostic,
    /// Whether another resource of the same run could cure it.
    pub is_curable: bool,
}

impl<E: Into<Diagnostic>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self { diagnostic: error.into(), is_curable: false }
    }
}

impl Rendering {
    pub fn output(&self) -> Output<'_> {
        Output { set: &self.set, notes: self.revision.notes() }
    }

    /// What a plan may show of it.
    pub fn shown(&self, probe: Option<&Self>, inputs: &Inputs) -> Shown {
        Shown::of(self.output(), probe.map(Self::output), &inputs.secrets, &inputs.config)
    }
}

impl Renderer<'_> {
    pub async fn render(self, purpose: Purpose, lookups: Lookups<'_>) -> Result<Rendering, Failure> {
        let (namespace, name) = schema::identity(self.arguments);
        // Helm renders every install as revision 1.
        let revision = if self.is_upgrade { self.number } else { 1 };
        let release = Release { revision, is_upgrade: self.is_upgrade, ..Release::install(name, namespace) };
        let (rendered, questions) = self.run_templates(&release, purpose, lookups).await?;
        let rendered = rendered.map_err(|error| Failure {
            is_curable: match error {
                RenderError::Template(_) => {
                    !questions.custom_apis.is_empty() || !questions.lookups.is_empty()
                }
                _ => matches!(error, RenderError::KubeVersion { .. }),
            },
            diagnostic: crate::errors::cannot_render(&error, &self.inputs.secrets.redactor(), ""),
        })?;
        let manifest = rendered.manifests.iter().map(ToString::to_string).collect();
        let manifest =
            postrender::run(&self.arguments["postrender"], manifest, &self.inputs.secrets.redactor()).await;
        let manifest = manifest.map_err(|diagnostic| Failure { diagnostic, is_curable: true })?;
        let revision = Revision::rendered(&release, self.number, manifest, &rendered, &self.inputs.config);
        match Objects::of(&revision, self.manager).await? {
            Objects { set, problems } if problems.is_empty() => Ok(Rendering { revision, set, questions }),
            Objects { problems, .. } => {
                Err(Diagnostic::error("The chart renders an invalid object", problems.join("\n")).into())
            }
        }
    }

    /// The templates run on a thread of their own, and hand each lookup to this task.
    async fn run_templates(
        self,
        release: &Release,
        purpose: Purpose,
        lookups: Lookups<'_>,
    ) -> Result<(Result<chart::Rendered, RenderError>, Questions), Diagnostic> {
        let (inputs, (asker, mut asked)) = (self.inputs, mpsc::unbounded_channel());
        let (mut chart, mut sources, release) = (self.chart.clone(), inputs.sources.clone(), release.clone());
        if let Some(defaults) = &inputs.defaults {
            Arc::make_mut(&mut chart).values = defaults.to_string().into();
        }
        sources.extend((purpose == Purpose::Probe).then(|| inputs.secrets.scrambled(&inputs.config)));
        let with_subchart_notes = is_set(self.arguments, "render_subchart_notes");
        let mut cluster = Relay { capabilities: self.capabilities.clone(), asker, apis: BTreeSet::new() };
        let work = tokio::task::spawn_blocking(move || {
            let (entropy, skips_checks) = match purpose {
                Purpose::Apply => (Entropy::System, false),
                Purpose::Plan => (PLAN, false),
                Purpose::Probe => (PROBE, true),
            };
            let request =
                Request { with_subchart_notes, entropy, skips_checks, ..Request::new(release, &sources) };
            (chart::render(&chart, &request, &mut cluster), cluster.apis)
        });
        let (mut questions, mut answers) = (Questions::default(), BTreeMap::new());
        while let Some((lookup, reply)) = asked.recv().await {
            let question =
                [&lookup.api_version, &lookup.kind, &lookup.namespace, &lookup.name].map(String::clone);
            let recorded = lookups.recorded.and_then(|loaded| recorded(loaded, &lookup));
            let is_whole = recorded.is_some() && matches!(lookup.kind.as_str(), "Secret" | "ConfigMap");
            let mut answer = match (recorded, answers.get(&question)) {
                (Some(recorded), _) if is_whole || !lookups.reads_cluster => Ok(recorded),
                (_, Some(answer)) => Result::clone(answer),
                _ if lookups.reads_cluster => {
                    answers.entry(question).or_insert(self.look_up(&lookup).await).clone()
                }
                _ => Ok(None),
            };
            if let (Purpose::Probe, Ok(Some(found))) = (purpose, &mut answer) {
                scramble_data(found);
            }
            questions.lookups.extend((!is_whole).then_some(lookup));
            // The templates may have stopped at a limit meanwhile.
            let _ = reply.send(answer);
        }
        let (rendered, apis) = work.await.map_err(Diagnostic::bug)?;
        questions.custom_apis = apis.into_iter().filter(|api| is_custom(api)).collect();
        Ok((rendered, questions))
    }

    async fn look_up(self, Lookup { api_version, kind, namespace, name, .. }: &Lookup) -> Answer {
        let manager = self.manager;
        let find = async {
            let Some(served) =
                manager.cluster.resolve(manager.call, &manager.deadline, api_version, kind).await?
            else {
                return Ok(None);
            };
            if !name.is_empty() {
                return if served.namespaced && namespace.is_empty() {
                    Ok(None)
                } else {
                    manager.get(&served.object(namespace, name)).await
                };
            }
            let namespace =
                Some(namespace.as_str()).filter(|namespace| served.namespaced && !namespace.is_empty());
            let items = manager.list(&served, &Selection { namespace, ..Selection::default() }).await?;
            Ok(Some(
                json!({"apiVersion": api_version, "kind": format!("{kind}List"), "metadata": {}, "items": items}),
            ))
        };
        find.await.map_err(|error| error.to_string())
    }
}

/// Whether an API, such as `cert-manager.io/v1` or `apps/v1/Deployment`, is not one of Kubernetes' own.
pub fn is_custom(api: &str) -> bool {
    api.split_once('/').is_some_and(|(group, _)| !GroupKind(group, "").is_built_in())
}

/// The key of the object that a lookup is for.
pub fn key_of(lookup: &Lookup) -> Key {
    let Lookup { api_version, kind, namespace, name, .. } = lookup.clone();
    Key::of(&ObjectId { api_version, kind, namespace, name })
}

/// `None` if the object is not the release's. One that only an unfinished revision has counts as missing, so that a
/// second attempt sees what the first did.
fn recorded(loaded: &Loaded, lookup: &Lookup) -> Option<Option<Json>> {
    let key = key_of(lookup);
    let find = |set: &Set| set.all().find(|object| object.key == key).map(as_stored);
    match loaded.deployed_set().and_then(find) {
        None => loaded.sets.iter().find_map(find).map(|_| None),
        found => Some(found),
    }
}

fn as_stored(object: &Object) -> Json {
    let mut body = object.body();
    put(&mut body, &["metadata", "namespace"], object.key.namespace().into());
    let given = body.as_object_mut().and_then(|body| body.remove("stringData")).unwrap_or_default();
    entries(&given)
        .for_each(|(key, value)| put(&mut body, &["data", key], BASE64_STANDARD.encode(text(value)).into()));
    body
}

type Answer = Result<Option<Json>, String>;

/// The cluster as the templates' thread has it.
struct Relay {
    capabilities: Capabilities,
    asker: mpsc::UnboundedSender<(Lookup, oneshot::Sender<Answer>)>,
    apis: BTreeSet<String>,
}

impl chart::Cluster for Relay {
    fn capabilities(&mut self) -> Result<Capabilities, String> {
        Ok(self.capabilities.clone())
    }

    fn lookup(&mut self, lookup: Lookup) -> Answer {
        let (reply, answer) = oneshot::channel();
        // If nobody is listening, the reply is dropped too.
        let _ = self.asker.send((lookup, reply));
        answer.blocking_recv().unwrap_or_else(|_| Err("it was interrupted".into()))
    }

    fn note_asked_apis(&mut self, apis: BTreeSet<String>) {
        self.apis = apis;
    }
}
