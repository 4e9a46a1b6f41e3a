//! Tokens, as the provider gets and renews them.

use serde_json::json;

use crate::cloud::{execution, job, on_stand_in, schedule};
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

#[test]
fn a_credential_is_used_only_in_its_own_universe() {
    on_stand_in(|scene| {
        let login = json!({
            "type": "authorized_user", "client_id": "id", "client_secret": "secret-client",
            "refresh_token": "secret-login-ada", "token_uri": format!("{}/token", scene.google().url),
            "universe_domain": "sovereign.test",
        });
        scene.write("login.json", login.to_string());
        let provider = "provider \"cloudrun\" {\ncredentials = \"login.json\"\n# universe\n}\n";
        scene.configure(&(job("local", "echo", &schedule("")) + provider));
        scene
            .apply_fails()
            .assert_says("belongs to the universe sovereign.test")
            .assert_says("`universe_domain`");
        assert!(scene.google().world().requests.is_empty());

        scene.change("# universe", "universe_domain = \"sovereign.test\"");
        scene.apply();
        let run_uri = format!("https://run.sovereign.test/v2/{}:run", scene.id("local"));
        assert_eq!(scene.trigger("local")["httpTarget"]["uri"], run_uri);
        assert_eq!(scene.attributes("cloudrun_job.local")["run_uri"], run_uri);
        scene.assert_empty_plan();

        scene.change("sovereign.test", "sovereign.test/x");
        scene.plan_fails().assert_says("is not a universe domain");
    });
}
