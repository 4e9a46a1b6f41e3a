//! Tokens, as the provider gets and renews them.

use serde_json::json;

use crate::cloud::{execution, job, on_stand_in};
use crate::stand_in::{Fault, PROJECT, World};

#[test]
fn tokens_renew_themselves_and_reach_no_log() {
    on_stand_in(|scene| {
        let login = json!({
            "type": "authorized_user", "client_id": "id", "client_secret": "secret-client",
            "quota_project_id": "adas-project",
            "refresh_token": "secret-login-ada", "token_uri": format!("{}/token", scene.google().url),
        });
        scene.write("login.json", login.to_string());
        // These come from a resource, so the block is unknown during the first plan.
        let provider = format!(
            r#"
            resource "terraform_data" "project" {{ input = "{PROJECT}" }}
            provider "cloudrun" {{
              project                     = terraform_data.project.output
              credentials                 = "login.json"
              impersonate_service_account = "@account"
              user_project_override       = terraform_data.project.output != ""
            }}
            "#
        );
        scene.configure(&[provider, job("long", "echo", ""), execution("run", "long", "")].concat());
        scene.google().inject("POST :run", &[Fault::Race(World::expire_tokens)]);
        let log = scene.home().join("log");
        scene.env("TF_LOG_PROVIDER", "trace").env("TF_LOG_PATH", &log).apply().assert_lacks("secret-");

        let execution = scene.google().world().executions[0].object.clone();
        assert_eq!(execution["creator"], scene.account);
        assert_eq!(scene.google().requests("POST :run")[1].headers["x-goog-user-project"], PROJECT);
        let log = std::fs::read_to_string(log).unwrap();
        assert!(log.contains("401 Unauthorized") && !log.contains("secret-"));
        assert!(!scene.state().to_string().contains("secret-"));

        scene
            .configure(&(job("long", "echo", "") + "provider \"cloudrun\" { credentials = \"login.json\" }"));
        scene.apply();
        assert_eq!(
            scene.google().requests("GET /long").pop().unwrap().headers["x-goog-user-project"],
            "adas-project"
        );

        scene.configure(&job("long", "echo", ""));
        scene
            .plan_fails()
            .assert_says("GOOGLE_OAUTH_ACCESS_TOKEN")
            .assert_says("cannot be renewed")
            .assert_lacks("secret-");
    });
}
