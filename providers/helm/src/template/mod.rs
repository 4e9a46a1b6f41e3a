//! `data "helm_template"`

mod documents;
mod schema;

use chart::{
    Capabilities, Event, File, Hook, KubeVersion, Manifest, Release, RenderError, Rendered, Request,
};
use operation::{Deadline, Operation, Stop};
use tfplugin::{Block, Call, DataSource, Diagnostic, Value, async_trait, nfc};

use self::schema::TIMEOUTS;
use crate::client::Client;
use crate::cluster::Cluster;
use crate::schema::{is_set, validate_name};
use crate::{errors, postrender, source, values};

pub struct Template;

#[async_trait]
impl DataSource<Client> for Template {
    fn schema(&self) -> Block {
        schema::block()
    }

    fn validate(&self, call: &Call, config: &Value) {
        validate_name(call, config);
        kube_version(config).err().into_iter().for_each(|error| call.report(error));
        values::validate(call, config);
        TIMEOUTS.validate(call, config);
    }

    async fn read(&self, call: &Call, client: &Client, config: Value) -> Result<Value, Diagnostic> {
        let config = schema::with_defaults(config, &client.default_namespace);
        let deadline = TIMEOUTS.deadline(call, &config, Operation::Read);
        let reading = Reading { call, client, config: &config, deadline: &deadline };
        let outcome = deadline.bound(reading.state()).await;
        outcome.map_err(|stop| {
            let detail = match stop {
                Stop::Interrupted => "It was interrupted.".into(),
                Stop::TimedOut(_) => {
                    format!("It {stop}. If the repository is only slow, raise `read` in `timeouts`.")
                }
            };
            Diagnostic::error("The chart was not rendered", detail)
        })?
    }
}

/// One read of the data source.
struct Reading<'a> {
    call: &'a Call,
    client: &'a Client,
    config: &'a Value,
    deadline: &'a Deadline,
}

impl Reading<'_> {
    async fn state(&self) -> Result<Value, Diagnostic> {
        let config = self.config;
        let rendered = self.render().await?;
        let crds: Vec<_> = rendered.crds.iter().map(crd).collect();
        let included = if is_set(self.config, "include_crds") { &crds[..] } else { &[] };
        let manifest = included.iter().chain(&rendered.manifests).map(Manifest::to_string).collect();
        let manifest = postrender::run(&config["postrender"], manifest, &values::redactor(config)).await?;
        if is_set(self.config, "validate") {
            self.cluster()?.check_installable(&self.release(), &manifest).await?;
        }

        let hooks = rendered.hooks.iter().filter(|hook| self.shows(hook));
        let hooks: String = hooks.map(|hook| hook.manifest.to_string()).collect();
        let documents = documents::choose(&format!("{}\n{hooks}", manifest.trim()), &config["show_only"])?;
        let text = |text: &str| Value::from(nfc(text).into_owned());
        let by_template = documents.by_template.iter().map(|(path, content)| (nfc(path), text(content)));
        Ok(config
            .clone()
            .with("id", &config["name"])
            .with("manifest", text(&documents.manifest))
            .with("manifests", Value::object(by_template))
            .with("crds", Value::list(crds.iter().map(|crd| text(&crd.text))))
            .with("notes", text(&rendered.notes)))
    }

    fn shows(&self, hook: &Hook) -> bool {
        let is_skipped_test = is_set(self.config, "skip_tests") && hook.events.contains(&Event::Test);
        !is_set(self.config, "disable_webhooks") && !is_skipped_test
    }

    async fn render(&self) -> Result<Rendered, Diagnostic> {
        let chart = source::fetch(self.call, self.client, self.config).await?;
        let mut capabilities = self.capabilities().await?;
        let (release, sources) = (self.release(), values::sources(self.config, values::ALL));
        let with_subchart_notes = is_set(self.config, "render_subchart_notes");
        let work = tokio::task::spawn_blocking(move || {
            let request = Request { with_subchart_notes, ..Request::new(release, &sources) };
            chart::render(&chart, &request, &mut capabilities)
        });
        work.await.map_err(Diagnostic::bug)?.map_err(|error| self.diagnose(&error))
    }

    /// As in `helm template`, `lookup` finds nothing even with `validate`: `manifest` would show what it found in a Secret.
    async fn capabilities(&self) -> Result<Capabilities, Diagnostic> {
        if is_set(self.config, "validate") {
            return self.cluster()?.capabilities().await;
        }
        let mut capabilities = Capabilities::default();
        capabilities.kube_version = kube_version(self.config)?.unwrap_or(capabilities.kube_version);
        capabilities.api_versions.extend(self.config["api_versions"].strings().map(Into::into));
        Ok(capabilities)
    }

    fn cluster(&self) -> Result<Cluster<'_>, Diagnostic> {
        Ok(Cluster { client: self.client.connection.cluster()?, call: self.call, deadline: self.deadline })
    }

    fn release(&self) -> Release {
        let text = |name: &str| self.config[name].as_str().unwrap_or_default();
        Release {
            is_upgrade: is_set(self.config, "is_upgrade"),
            ..Release::install(text("name"), text("namespace"))
        }
    }

    fn diagnose(&self, error: &RenderError) -> Diagnostic {
        let advice = match error {
            RenderError::Values(error) => return values::diagnose(self.config, values::ALL, error),
            RenderError::KubeVersion { .. } if !is_set(self.config, "validate") => {
                "\n\nSet `kube_version` to your cluster's version."
            }
            _ => "",
        };
        errors::cannot_render(error, &values::redactor(self.config), advice)
    }
}

fn crd(file: &File) -> Manifest {
    Manifest {
        source: file.name.clone(),
        text: String::from_utf8_lossy(&file.data).into(),
        ..Manifest::default()
    }
}

fn kube_version(config: &Value) -> Result<Option<KubeVersion>, Diagnostic> {
    let parse = |text| {
        let detail = format!("{text:?} is not a version such as \"1.34.3\".");
        KubeVersion::parse(text)
            .ok_or_else(|| Diagnostic::error("Invalid kube_version", detail).at("kube_version"))
    };
    config["kube_version"].as_text().map(parse).transpose()
}
