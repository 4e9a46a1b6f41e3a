//! The workspace, tried with what both CLIs have built in.

use testbed::{Peer, Provider, Workspace, on_both_clis};

#[test]
fn reports_plans_state_and_failures() {
    on_both_clis(|cli| {
        let mut workspace = Workspace::new(cli, &Provider::peer(Peer::Kubernetes));
        workspace.var("text", "one").write(
            "main.tf",
            r#"
            variable "text" {}
            resource "terraform_data" "a" {
              for_each         = toset(["key"])
              triggers_replace = var.text
              provisioner "local-exec" { command = "test ${var.text} = one" }
            }
            output "text" { value = var.text }
            "#,
        );
        let address = r#"terraform_data.a["key"]"#;
        workspace.apply().assert_says("1 added").assert_lacks("Warning").assert_lacks("releases");
        assert_eq!(workspace.output("text"), "one");
        assert!(!workspace.is_tainted(address));

        workspace.var("text", "two").plan().assert_changes(&[(address, "replace")]);
        workspace.apply_fails().assert_says("exit status 1");
        assert!(workspace.is_tainted(address));
    });
}

#[cfg(unix)]
#[test]
fn interrupts_like_a_terminal() {
    on_both_clis(|cli| {
        let workspace = Workspace::bare(cli);
        workspace.write(
            "main.tf",
            r#"
            resource "terraform_data" "a" {
              provisioner "local-exec" { command = "touch started; exec sleep 600" }
            }
            "#,
        );
        let mut apply = workspace.spawn(&["apply", "-auto-approve"]);
        apply.wait_until("the command runs", || workspace.dir().join("started").exists());
        apply.interrupt().assert_says("Interrupt received");
    });
}
