//! Reading what cargo says, and explaining why it failed.

use std::path::PathBuf;

use rulec_compiler::project::PACKAGE;
use serde_json::Value;

use crate::failure::{Failure, Result};
use crate::progress::Progress;
use crate::toolchain::Toolchain;

/// How much of a linker's complaint is shown. It repeats itself for each object file.
const LINKER_LINES: usize = 4;

/// What cargo has said so far.
#[derive(Default)]
pub struct Transcript {
    pub has_succeeded: bool,
    progress: Progress,
    binary: Option<PathBuf>,
    rustc_errors: String,
    cargo_errors: String,
    linker_error: String,
    /// Whether rustc found fault with a place in code that rulec wrote.
    is_our_bug: bool,
}

impl Transcript {
    pub fn read(&mut self, line: &str) {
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
            if title.starts_with("linker ") || title.starts_with("linking ") {
                // The first notes give the command, and the last what it said.
                let last = message["children"].as_array().and_then(|notes| notes.last());
                let said = last.and_then(|note| note["message"].as_str()).unwrap_or_default();
                let lines = [title].into_iter().chain(said.lines().take(LINKER_LINES));
                self.linker_error = lines.collect::<Vec<_>>().join("\n  ");
            }
            self.is_our_bug |=
                event["target"]["name"] == PACKAGE && message["spans"][0].is_object();
        }
    }

    /// Whether linking failed with the host's C compiler, which rustc uses unless told otherwise.
    pub fn default_linker_failed(&self) -> bool {
        self.linker_error.lines().next().is_some_and(|title| title.contains("`cc`"))
    }

    /// The binary that was built, or why there is none.
    pub fn binary(mut self, toolchain: &Toolchain) -> Result<PathBuf> {
        self.binary.take().filter(|_| self.has_succeeded).ok_or_else(|| self.failure(toolchain))
    }

    fn failure(&self, toolchain: &Toolchain) -> Failure {
        let Self { rustc_errors, cargo_errors, linker_error, .. } = self;
        if self.is_our_bug {
            Failure::build(format!("rustc refused the generated code:\n\n{rustc_errors}"))
                .help("this is a bug in rulec; please report it, with the rule file")
        } else if !linker_error.is_empty() {
            Failure::build(linker_error).help(toolchain.linker_help())
        } else {
            Failure::build(format!("cargo failed:\n\n{rustc_errors}{cargo_errors}"))
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn explain(message: Value, target: &str) -> String {
        let event = json!({ "target": { "name": PACKAGE }, "message": message });
        let mut transcript = Transcript::default();
        transcript.read(&event.to_string());
        let (host, target) = ("x86_64-unknown-linux-gnu".into(), target.into());
        let toolchain = Toolchain { version: String::new(), host, target, is_static: false };
        let explanation = transcript.failure(&toolchain).message;
        assert!(explanation.contains(message["message"].as_str().unwrap()));
        explanation
    }

    #[test]
    fn only_an_error_in_the_code_is_called_a_bug() {
        let error = |title, spans| json!({ "level": "error", "message": title, "spans": spans });
        assert!(explain(error("mismatched types", json!([{}])), "a").contains("bug in rulec"));
        assert!(!explain(error("No space left on device", json!([])), "a").contains("bug"));
    }

    #[test]
    fn a_failed_link_is_short_and_names_what_to_install() {
        let notes = [json!({"message": "the command"}), json!({"message": "wrong\n".repeat(99)})];
        let error = json!({ "level": "error", "message": "linking failed", "children": notes });
        let unknown = explain(error.clone(), "arm-linux");
        assert!(unknown.contains("CARGO_TARGET_ARM_LINUX_LINKER") && !unknown.contains("command"));
        assert_eq!(unknown.matches("wrong").count(), LINKER_LINES);
        let known = explain(error, "aarch64-unknown-linux-gnu");
        assert!(known.contains("gcc-aarch64-linux-gnu libc6-dev-arm64-cross"), "{known}");
    }
}
