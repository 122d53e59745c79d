//! Running cargo in a slot, and explaining why it failed.

use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;

use rulec_compiler::project::PACKAGE;
use serde_json::Value;

use crate::cache::{Key, Slot};
use crate::failure::{Failure, Result};
use crate::progress::Progress;
use crate::project::Project;
use crate::toolchain::{self, Toolchain};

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

    let (reader, writer) = io::pipe()?;
    let mut cargo = command(&folder, toolchain)?
        .arg("--config")
        .arg(profile)
        .env(KEY_VARIABLE, key.as_str())
        .stdin(slot.share_lock()?)
        .stdout(writer.try_clone()?)
        .stderr(writer)
        .spawn()
        .map_err(|error| toolchain::cannot_start("cargo", &error))?;
    let mut transcript = Transcript::default();
    for line in BufReader::new(reader).split(b'\n') {
        transcript.read(&String::from_utf8_lossy(&line?));
    }
    match (cargo.wait()?.success(), transcript.binary.take()) {
        (true, Some(binary)) => Ok(binary),
        _ => Err(transcript.failure(toolchain)),
    }
}

fn command(folder: &Path, toolchain: &Toolchain) -> io::Result<Command> {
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

/// What cargo has said so far.
#[derive(Default)]
struct Transcript {
    progress: Progress,
    binary: Option<PathBuf>,
    rustc_errors: String,
    cargo_errors: String,
    linking_failed: bool,
    /// Whether rustc found fault with a place in code that rulec wrote.
    is_our_bug: bool,
}

impl Transcript {
    fn read(&mut self, line: &str) {
        if let Ok(event @ Value::Object(_)) = serde_json::from_str(line) {
            return self.read_event(&event);
        }
        let mut words = line.split_whitespace();
        match (words.next(), words.next()) {
            (Some("Compiling"), Some(PACKAGE)) | (Some("Blocking" | "Locking" | "Adding"), _) => {}
            (Some("Compiling" | "Downloading" | "Downloaded" | "Updating"), _) => {
                self.progress.step(line.trim());
            }
            _ => self.cargo_errors.extend([line, "\n"]),
        }
    }

    fn read_event(&mut self, event: &Value) {
        if let Some(path) = event["executable"].as_str() {
            self.binary = Some(path.into());
        }
        let message = &event["message"];
        if message["level"].as_str().is_some_and(|level| level.starts_with("error")) {
            let title = message["message"].as_str().unwrap_or_default();
            self.rustc_errors += message["rendered"].as_str().unwrap_or(title);
            self.linking_failed |= title.starts_with("linker ") || title.starts_with("linking ");
            self.is_our_bug |=
                event["target"]["name"] == PACKAGE && message["spans"][0].is_object();
        }
    }

    fn failure(self, toolchain: &Toolchain) -> Failure {
        let Self { rustc_errors, cargo_errors, .. } = &self;
        if self.is_our_bug {
            Failure::build(format!("rustc refused the generated code:\n\n{rustc_errors}"))
                .help("this is a bug in rulec; please report it, with the rule file")
        } else if self.linking_failed {
            Failure::build(format!("linking failed:\n\n{rustc_errors}"))
                .help(linker_help(toolchain))
        } else {
            Failure::build(format!("cargo failed:\n\n{rustc_errors}{cargo_errors}"))
        }
    }
}

fn linker_help(Toolchain { host, target, is_static, .. }: &Toolchain) -> String {
    let mut help = "Rust needs a C linker: install build-essential (Debian, Ubuntu), gcc (Fedora) \
                    or Xcode's command line tools (macOS)"
        .to_owned();
    if target != host {
        let variable = target.to_uppercase().replace(['-', '.'], "_");
        help += &format!(
            "\nFor {target}, also install a cross linker and name it in \
             CARGO_TARGET_{variable}_LINKER. For 64-bit Arm Linux, Debian's gcc-aarch64-linux-gnu \
             provides aarch64-linux-gnu-gcc"
        );
    }
    if *is_static {
        help += "\n--static also needs a static C library, such as Fedora's glibc-static";
    }
    help
}

#[cfg(test)]
mod tests {
    use super::*;

    fn explain(title: &str, spans: Value) -> String {
        let message = serde_json::json!({ "level": "error", "message": title, "spans": spans });
        let event = serde_json::json!({ "target": { "name": PACKAGE }, "message": message });
        let mut transcript = Transcript::default();
        transcript.read(&event.to_string());
        let (host, target) = ("x86_64-unknown-linux-gnu".into(), "arm-linux".into());
        let toolchain = Toolchain { version: String::new(), host, target, is_static: false };
        let explanation = transcript.failure(&toolchain).message;
        assert!(explanation.contains(title));
        explanation
    }

    #[test]
    fn only_an_error_in_the_code_is_called_a_bug() {
        let (somewhere, nowhere) = (serde_json::json!([{}]), serde_json::json!([]));
        assert!(explain("mismatched types", somewhere).contains("bug in rulec"));
        assert!(!explain("No space left on device", nowhere.clone()).contains("bug"));
        assert!(explain("linker `cc` not found", nowhere).contains("TARGET_ARM_LINUX_LINKER"));
    }
}
