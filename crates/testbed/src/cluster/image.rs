//! The node's only image, built from the machine's busybox so that nothing is pulled.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use aws_lc_rs::digest::{SHA256, digest};
use serde_json::json;
use tar::{Builder, EntryType, Header};

use crate::process;

/// The only image that pods can run: busybox. Pulling any other fails at once.
pub const IMAGE: &str = "lab.test/busybox:1";

/// The image as `docker save` would write it.
pub(super) fn archive(busybox: &Path) -> Result<Vec<u8>> {
    let layer = layer(busybox)?;
    let hash = hex::encode(digest(&SHA256, &layer));
    let config = json!({
        "os": "linux",
        "architecture": if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" },
        // It sleeps by default because it also stands in for the pause image.
        "config": {"Env": ["PATH=/bin"], "Cmd": ["sleep", i32::MAX.to_string()]},
        "rootfs": {"type": "layers", "diff_ids": [format!("sha256:{hash}")]},
    });
    let manifest = json!([{"RepoTags": [IMAGE], "Config": "config.json", "Layers": ["layer.tar"]}]);

    let mut archive = Builder::new(Vec::new());
    add_file(&mut archive, "manifest.json", manifest.to_string().as_bytes())?;
    add_file(&mut archive, "config.json", config.to_string().as_bytes())?;
    add_file(&mut archive, "layer.tar", &layer)?;
    Ok(archive.into_inner()?)
}

fn layer(busybox: &Path) -> Result<Vec<u8>> {
    let mut layer = Builder::new(Vec::new());
    for (folder, mode) in [("bin", 0o755), ("tmp", 0o1777)] {
        layer.append_data(&mut header(EntryType::Directory, mode, 0), folder, std::io::empty())?;
    }
    add_file(&mut layer, "bin/busybox", &std::fs::read(busybox)?)?;
    let applets = process::run(Command::new(busybox).arg("--list"))?.stdout;
    for applet in applets.lines().filter(|applet| *applet != "busybox") {
        layer.append_link(&mut header(EntryType::Symlink, 0o777, 0), format!("bin/{applet}"), "busybox")?;
    }
    Ok(layer.into_inner()?)
}

fn add_file(archive: &mut Builder<Vec<u8>>, path: &str, content: &[u8]) -> Result<()> {
    Ok(archive.append_data(&mut header(EntryType::Regular, 0o755, content.len()), path, content)?)
}

fn header(entry_type: EntryType, mode: u32, size: usize) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(entry_type);
    header.set_mode(mode);
    header.set_size(size as u64);
    header
}
