//! The provider block.

use google_auth::{Environment, Service, Settings, Tokens};
use operation::{Claims, Protections};
use tfplugin::{About, Attribute, Block, Call, Catalog, Diagnostic, Provider, Type, Value, async_trait};

use crate::client::Client;
use crate::execution::{ExecutionResource, RunJob};
use crate::google::{Endpoints, Google, Quota, parse_endpoint};
use crate::job::{JobDataSource, JobResource, validate_default_labels};
use crate::name::Part;

const TEXT_ARGUMENTS: [(&str, &str); 9] = [
    ("project", "The default project. Falls back to `GOOGLE_PROJECT`."),
    ("region", "The default region. Falls back to `GOOGLE_REGION`."),
    ("impersonate_service_account", "The email of a service account to act as."),
    ("billing_project", "The project charged for quota under `user_project_override`."),
    ("universe_domain", "The domain of a sovereign cloud's APIs, in place of `googleapis.com`."),
    ("cloud_run_v2_custom_endpoint", "Replaces `https://run.googleapis.com/v2/`."),
    ("cloud_scheduler_custom_endpoint", "Replaces `https://cloudscheduler.googleapis.com/v1/`."),
    ("logging_custom_endpoint", "Replaces `https://logging.googleapis.com/v2/`."),
    ("iam_credentials_custom_endpoint", "Replaces `https://iamcredentials.googleapis.com/v1/`."),
];

pub struct CloudRun;

#[async_trait]
impl Provider for CloudRun {
    type Client = Client;

    const ABOUT: About = About {
        name: "cloudrun",
        version: env!("CARGO_PKG_VERSION"),
        summary: "Defines, schedules and runs Cloud Run jobs from Terraform and OpenTofu",
        replaces: None,
    };

    fn schema(&self) -> Block {
        let text = |description| Attribute::optional(Type::String, description);
        let flag = |description| Attribute::optional(Type::Bool, description);
        let delegates = "The service accounts between the caller and the impersonated one.";
        TEXT_ARGUMENTS
            .into_iter()
            .fold(Block::new("Cloud Run jobs."), |block, (name, description)| {
                block.attribute(name, text(description))
            })
            .attribute("credentials", text("A credential file's path or contents.").sensitive())
            .attribute("access_token", text("A ready OAuth token, which cannot be renewed.").sensitive())
            .attribute(
                "impersonate_service_account_delegates",
                Attribute::optional(Type::list(Type::String), delegates),
            )
            .attribute(
                "user_project_override",
                flag("Charges quota to `billing_project`, or to the job's project."),
            )
            .attribute(
                "add_terraform_attribution_label",
                flag("Labels new jobs `goog-terraform-provisioned`. On by default."),
            )
            .attribute(
                "default_labels",
                Attribute::optional(Type::map(Type::String), "Labels for every job. A job's own label wins."),
            )
            .attribute("show_logs", flag("Quotes a failed run's last log lines in its error. On by default."))
    }

    fn validate(&self, call: &Call, config: &Value) {
        for (part, argument) in
            [(Part::Project, "project"), (Part::Project, "billing_project"), (Part::Region, "region")]
        {
            if config[argument].as_text().is_some() {
                part.validate(call, config, argument);
            }
        }
        for (argument, _) in TEXT_ARGUMENTS.into_iter().filter(|(name, _)| name.ends_with("_endpoint")) {
            if let Some(Err(error)) = config[argument].as_text().map(parse_endpoint) {
                call.report(error.at(argument));
            }
        }
        validate_default_labels(call, config);
        if config["credentials"].as_text().is_some() && config["access_token"].as_text().is_some() {
            let detail = "Set `credentials` or `access_token`, not both. Only `credentials` can be renewed.";
            call.report(Diagnostic::error("Conflicting credentials", detail).at("access_token"));
        }
    }

    async fn configure(&self, _call: &Call, config: Value) -> Result<Client, Diagnostic> {
        let environment = environment(&config)?;
        let default = |argument: &str, variable: Option<&str>| match &config[argument] {
            Value::Unknown => Value::Unknown,
            written => written.as_text().or(variable).into(),
        };
        let mut connection_settings = config
            .entries()
            .iter()
            .filter(|(name, _)| !matches!(name.as_str(), "project" | "region" | "default_labels"));
        let is_unknown = connection_settings.any(|(_, value)| value.has_unknown());
        Ok(Client {
            defaults: Value::object([
                ("project", default("project", environment.project())),
                ("location", default("region", environment.region())),
            ]),
            default_labels: config["default_labels"].clone(),
            universe_domain: environment.universe_domain().to_owned(),
            claims: Claims::default(),
            protections: Protections::default(),
            adds_attribution_label: config["add_terraform_attribution_label"].as_bool().unwrap_or(true),
            shows_logs: config["show_logs"].as_bool().unwrap_or(true),
            google: if is_unknown { None } else { Some(connect(&config, environment)?) },
        })
    }

    fn catalog(&self) -> Catalog<Client> {
        Catalog::default()
            .resource("cloudrun_job", JobResource)
            .resource("cloudrun_job_execution", ExecutionResource)
            .data_source("cloudrun_job", JobDataSource)
            .action("cloudrun_run_job", RunJob)
    }
}

fn environment(config: &Value) -> Result<Environment, Diagnostic> {
    let invalid = |detail: String| Diagnostic::error("Invalid universe domain", detail).at("universe_domain");
    if config["universe_domain"].is_unknown() {
        return Err(invalid("It must be known when planning, since `run_uri` is made from it.".to_owned()));
    }
    let environment = Environment::current().with_universe_domain(config["universe_domain"].as_text());
    environment.check_universe_domain().map_err(|problem| invalid(format!("{problem}.")))?;
    Ok(environment)
}

fn connect(config: &Value, environment: Environment) -> Result<Google, Diagnostic> {
    let text = |argument: &str| config[argument].as_text().map(str::to_owned);
    let endpoint = |service, argument: &str| {
        parse_endpoint(&environment.endpoint(service, config[argument].as_text()))
            .map_err(|error| error.at(argument))
    };
    let endpoints = Endpoints {
        run: endpoint(Service::CloudRun, "cloud_run_v2_custom_endpoint")?,
        scheduler: endpoint(Service::CloudScheduler, "cloud_scheduler_custom_endpoint")?,
        logging: endpoint(Service::Logging, "logging_custom_endpoint")?,
    };
    let quota = if config["user_project_override"].as_bool().unwrap_or(environment.user_project_override()) {
        config["billing_project"]
            .as_text()
            .or(environment.billing_project())
            .map_or(Quota::OwningProject, |project| Quota::Project(project.to_owned()))
    } else {
        Quota::Credential
    };
    let settings = Settings {
        credentials: text("credentials"),
        access_token: text("access_token"),
        impersonate_service_account: text("impersonate_service_account"),
        delegates: config["impersonate_service_account_delegates"].strings().map(str::to_owned).collect(),
        iam_credentials_endpoint: text("iam_credentials_custom_endpoint"),
    };
    Google::new(Tokens::new(settings, environment), endpoints, quota)
}
