//! Mistakes that are caught before anything is sent.

use crate::cloud::{job, on_stand_in, schedule};

#[test]
fn each_mistake_is_named_at_validate_time() {
    let valid = job("NAME", "echo", &schedule("# schedule"));
    let mistakes = [
        ("0 3 1 1 *", "0 25 * * *", "the hour must be from 0 to 23"),
        ("# schedule", "time_zone = \"Paris\"", "not a name in the tz database"),
        ("# schedule", "retry_config { retry_count = 6 }", "from 0 to 5, not 6"),
        ("# schedule", "overrides { timeout = \"10m\" }", "write \"600s\""),
        ("@account", "serviceAccount:@account", "give its email address alone"),
        ("\"@NAME\"", "\"../Other\"", "is not a job name"),
        ("max_retries = 0", "max_retries = 1.5", "whole number"),
        ("max_retries = 0", "timeout = \"1h\"", "seconds with an s"),
        ("max_retries = 0", "execution_environment = \"gen2\"", "EXECUTION_ENVIRONMENT_GEN2"),
        ("[\"echo\"]", "[\"echo\", null]", "Null in a list"),
        ("@shell", "@shell\nresources { limits = { memory = \"2 gigs\" } }", "2 gigs"),
        (
            "deletion_protection = false",
            "start_execution_token = \"a\"\nrun_execution_token = \"a\"",
            "`start_execution_token` or `run_execution_token`",
        ),
        ("deletion_protection = false", "run_execution_token = \"../a\"", "only letters, digits and hyphens"),
        (
            "max_retries = 0",
            "vpc_access {\nconnector = \"c\"\nnetwork_interfaces { network = \"n\" }\n}",
            "`connector` or `network_interfaces`",
        ),
        (
            "@shell",
            "@shell\nenv {\nname = \"A\"\nvalue = \"a\"\nvalue_source {}\n}",
            "`value` or `value_source` for \"A\"",
        ),
        ("max_retries = 0", "volumes {\nname = \"v\"\nempty_dir {}\ngcs {}\n}", "`empty_dir` or `gcs`"),
        ("deletion_protection = false", "labels = { \"run.googleapis.com/x\" = \"y\" }", "reserved"),
    ];
    on_stand_in(|scene| {
        let jobs = (mistakes.iter().enumerate())
            .map(|(index, (from, to, _))| valid.replace(from, to).replace("NAME", &format!("job{index}")));
        scene.configure(
            &(jobs.collect::<String>() + "resource \"cloudrun_job_execution\" \"run\" { job = \"a/b/c/d\" }"),
        );
        let outcome = scene.run(&["validate"]).assert_failure();
        for (_, _, words) in mistakes {
            outcome.assert_says(words);
        }
        outcome.assert_says("names no job");
        assert!(scene.google().world().requests.is_empty());
    });
}
