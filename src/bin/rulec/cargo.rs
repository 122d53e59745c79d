//! Running cargo in a slot.

use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;

use rulec_compiler::project::PACKAGE;

use crate::cache::{Key, Slot};
use crate::failure::Result;
use crate::project::Project;
use crate::toolchain::{self, Toolchain};
use crate::transcript::Transcript;

/// Cargo judges sources by their dates, and with a coarse or wrong clock would pass off the slot's
/// previous binary as this one. It does compare the values of variables that the code reads.
const KEY_VARIABLE: &str = "RULEC_BUILD_KEY";

/// Builds the project whose binary `key` names, and returns the path of that binary in the slot.
pub fn build(project: &Project, key: &Key, slot: &Slot, toolchain: &Toolchain) -> Result<PathBuf> {
    let folder = slot.project_folder();
    project.write(&folder, &format!("\nconst _: &str = env!({KEY_VARIABLE:?});\n"))?;
    // Given as configuration, the profile outranks one in cargo's home.
    let profile = folder.join("profile.toml");
    fs_err::write(&profile, project.profile.to_string())?;

    let linker = if toolchain.is_plain() { None } else { try_linking(&folder, slot, toolchain)? };
    let mut cargo = command(&folder, toolchain, linker)?;
    cargo.arg("--config").arg(profile).env(KEY_VARIABLE, key.as_str());
    run(cargo, slot)?.binary(toolchain)
}

/// Links an empty program, so that a missing tool is found before minutes of compiling.
/// Gives the linker to use, if it is not the one that cargo would choose.
fn try_linking(project: &Path, slot: &Slot, toolchain: &Toolchain) -> Result<Option<&'static str>> {
    let folder = project.join("trial");
    fs_err::create_dir_all(folder.join("src"))?;
    let manifest = format!("[package]\nname = {PACKAGE:?}\nedition = \"2024\"\n[workspace]\n");
    fs_err::write(folder.join("Cargo.toml"), manifest)?;
    fs_err::write(folder.join("src/main.rs"), "fn main() {}\n")?;
    let (mut linker, mut trial) = (None, run(command(&folder, toolchain, None)?, slot)?);
    if trial.default_linker_failed() && toolchain.cross_compiler().is_some() {
        linker = toolchain.cross_compiler().map(|compiler| compiler.program);
        trial = run(command(&folder, toolchain, linker)?, slot)?;
    }
    trial.binary(toolchain).map(|_| linker)
}

fn run(mut cargo: Command, slot: &Slot) -> Result<Transcript> {
    let (reader, writer) = io::pipe()?;
    cargo.stdin(slot.share_lock()?).stdout(writer.try_clone()?).stderr(writer);
    let mut child = cargo.spawn().map_err(|error| toolchain::cannot_start("cargo", &error))?;
    // The pipe ends only once its last writer has gone.
    drop(cargo);
    let mut transcript = Transcript::default();
    for line in BufReader::new(reader).split(b'\n') {
        transcript.read(&String::from_utf8_lossy(&line?));
    }
    transcript.has_succeeded = child.wait()?.success();
    Ok(transcript)
}

fn command(folder: &Path, toolchain: &Toolchain, linker: Option<&str>) -> io::Result<Command> {
    let target_folder = folder.join("target");
    // These replace the user's flags, which may name this machine's CPU.
    let linking = toolchain.is_static.then_some("-Ctarget-feature=+crt-static");
    // A panic aborts, so nothing unwinds. Other systems require the tables.
    let tables = toolchain.target.contains("linux").then_some("-Cforce-unwind-tables=no");
    let flags = &*linking.into_iter().chain(tables).collect::<Vec<_>>().join("\x1f");
    let mut command = toolchain::tool("cargo")?;
    command
        .args(["build", "--release", "--message-format=json", "--color=never"])
        .arg("--manifest-path")
        .arg(folder.join("Cargo.toml"))
        // Naming even the host keeps the flags away from build scripts and macros.
        .args(["--target", &toolchain.target])
        .env("CARGO_TARGET_DIR", &target_folder)
        .env("CARGO_BUILD_BUILD_DIR", &target_folder)
        .envs(linker.map(|linker| (toolchain.linker_variable(), linker)))
        .envs([
            ("CARGO_ENCODED_RUSTFLAGS", flags),
            ("CARGO_INCREMENTAL", "0"),
            ("CARGO_TERM_PROGRESS_WHEN", "never"),
            ("CARGO_TERM_QUIET", "false"),
            ("CARGO_TERM_VERBOSE", "false"),
            ("RUSTC_WORKSPACE_WRAPPER", ""),
            ("RUSTC_WRAPPER", ""),
        ]);
    Ok(command)
}
