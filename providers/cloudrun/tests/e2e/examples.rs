//! The examples, as they are committed.

use serde_json::json;

use crate::cloud::on_stand_in;

#[test]
fn the_examples_apply() {
    let examples = [
        include_str!("../../../../examples/cloud-run-scheduled-job/main.tf"),
        include_str!("../../../../examples/cloud-run-migration/main.tf"),
    ];
    on_stand_in(|scene| {
        let (project, account) = (scene.project.clone(), scene.account.clone());
        scene.var("project", project).var("service_account", account).var("image", "app:1");
        scene.remove(testbed::Workspace::REQUIRED_PROVIDERS);
        for (name, example) in ["scheduled-job", "migration"].into_iter().zip(examples) {
            scene.write("main.tf", example);
            scene.apply();
            scene.assert_empty_plan();
            scene.keep_for_later_releases("cloudrun", name);
            if let Some(volumes) = scene.job("nightly-report").pointer("/template/template/volumes/0/secret")
            {
                assert_eq!(volumes["items"], json!([{"path": "api-key", "version": "latest"}]));
            }
        }
        assert_eq!(scene.output("migration"), "SUCCEEDED");
        assert!(scene.google().world().triggers.is_empty());
    });
}
