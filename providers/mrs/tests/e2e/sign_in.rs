//! Each way to sign in, and whom the provider trusts.

use serde_json::{Value as Json, json};
use testbed::{Cli, Workspace, on_both_clis};

use crate::stand_in::{ACCESS_KEY, ACCOUNT, Cloud, PASSWORD, PROJECT, SECRET_KEY, SECURITY_TOKEN, USER};
use crate::support::{declare, endpoints, plain_cluster, spark_job, with, workspace};

/// Declares one provider for each way, and two jobs that use it.
fn declare_ways(workspace: &Workspace, ways: &[(&str, &Cloud, Json)]) {
    let (mut providers, mut jobs) = (Vec::new(), Vec::new());
    for (name, cloud, block) in ways {
        providers.push(with(block.clone(), json!({"alias": name, "endpoints": endpoints(cloud)})));
        jobs.push(with(
            spark_job(&plain_cluster(cloud), name),
            json!({"provider": format!("mrs.{name}"), "count": 2}),
        ));
    }
    workspace.write("provider.tf.json", json!({"provider": {"mrs": providers}}).to_string());
    declare(workspace, "mrs_job", &jobs);
}

#[test]
fn every_way_to_sign_in_works() {
    on_both_clis(|cli| {
        let [by_password, by_token, temporary, telekom] = [(); 4].map(|()| Cloud::start());
        let private = Cloud::start_with_tls();
        by_password.world().gateway.token_uses = Some(4);
        temporary.world().gateway.wants_security_token = true;
        telekom.world().gateway.wants_scoped_signature = true;
        let token = by_token.world().gateway.issue_token();

        let workspace = workspace(cli, &private);
        let as_windows_saves_it = format!("\u{feff}{}", private.certificate().replace('\n', "\r\n"));
        let authority = workspace.write(
            "ca.pem",
            as_windows_saves_it.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
        );
        let keys =
            json!({"access_key": ACCESS_KEY, "secret_key": SECRET_KEY, "security_token": SECURITY_TOKEN});
        let ways = [
            (
                "password",
                &by_password,
                json!({"user_name": USER, "password": PASSWORD, "domain_name": ACCOUNT}),
            ),
            ("token", &by_token, json!({"token": token})),
            ("temporary", &temporary, with(keys, json!({"project_id": PROJECT}))),
            ("telekom", &telekom, json!({"cloud": "opentelekomcloud"})),
            ("private", &private, json!({"cacert_file": authority})),
        ];
        declare_ways(&workspace, &ways);
        workspace.apply();

        assert!(ways.iter().all(|(name, cloud, _)| cloud.world().runs_of(name) == 2));
        assert!(by_password.world().gateway.tokens.len() > 1);
        assert_eq!(temporary.world().count("/v3/projects"), 0);
        assert_eq!(telekom.world().gateway.bad_signatures, 1);
        workspace.assert_empty_plan();
    });
}

#[test]
fn a_refused_sign_in_says_why_and_shows_no_secret() {
    let (cloud, private) = (Cloud::start(), Cloud::start_with_tls());
    let workspace = workspace(Cli::Terraform, &cloud);
    let ways = [
        (
            "password",
            &cloud,
            json!({"user_name": USER, "password": "Wrong-Passw0rd", "domain_name": ACCOUNT}),
        ),
        (
            "keys",
            &cloud,
            json!({"access_key": ACCESS_KEY, "secret_key": "wrong", "security_token": SECURITY_TOKEN}),
        ),
        ("elsewhere", &cloud, json!({"region": "xx-none-1"})),
        ("private", &private, json!({})),
    ];
    declare_ways(&workspace, &ways);
    let outcome = workspace.apply_fails();
    outcome.assert_says("The username or password is wrong").assert_says("APIGW.0301");
    outcome.assert_says(r#"IAM has 0 projects named "xx-none-1""#).assert_says("set `cacert_file`");
    outcome.assert_lacks(SECURITY_TOKEN).assert_lacks("Wrong-Passw0rd");
    assert_eq!(
        cloud.world().count("POST /v3/auth/tokens"),
        1,
        "a second try would help to lock the user out"
    );
}
