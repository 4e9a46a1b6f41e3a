//! Compiles the protocol's messages with protox, so that nobody needs `protoc`.

use std::{env, fs, path::PathBuf};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto");
    let descriptors = protox::compile(["provider.proto", "controller.proto"], ["proto"])?;
    tonic_prost_build::configure().build_client(false).compile_fds(descriptors)?;

    // A panic in an included file is located by that file's absolute path, which would make the binary depend on
    // the folder that it was built in. A panic in a macro is located where the macro is used.
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let code = fs::read_to_string(out.join("tfplugin6.rs"))? + &fs::read_to_string(out.join("plugin.rs"))?;
    Ok(fs::write(out.join("protocol.rs"), format!("macro_rules! protocol {{ () => {{\n{code}}} }}\n"))?)
}
