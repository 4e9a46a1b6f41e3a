//! Installing in place of hashicorp/helm.

use serde_json::json;
use testbed::{Outcome, Workspace, on_both_clis};

use crate::support::{case, provider, say, write_cases, write_chart};

const REQUIRED: &str = r#"{"terraform": {"required_providers": {"helm": {"source": "registry.terraform.io/hashicorp/helm", "version": "~> 3.1.0"}}}}"#;

fn install_in_place(workspace: &mut Workspace) -> Outcome {
    workspace.unset_env("TF_CLI_CONFIG_FILE").write(Workspace::REQUIRED_PROVIDERS, REQUIRED);
    let mut install = workspace.command(provider().binary());
    let said =
        Outcome::of(install.args(["install", "--in-place-of", "hashicorp/helm", "--project", "."])).unwrap();
    workspace.expect_warning("Incomplete lock file").run(&["init", "-upgrade"]).assert_success();
    said.assert_success()
}

#[test]
fn a_module_that_pins_hashicorp_renders_with_windlass() {
    on_both_clis(|cli| {
        let mut workspace = Workspace::bare(cli);
        write_chart(&mut workspace);
        write_cases(&workspace, &[json!({"values": say("{{ .Release.IsUpgrade }}"), "is_upgrade": true})]);
        install_in_place(&mut workspace);
        workspace.apply();
        assert_eq!(case(&workspace, 0)["notes"], "true");
    });
}
