//! `rulec infer`: the declaration of a stream, from a sample of its events.
//!
//! The [`sample`] is read as a rule would read it, and each field's values go into a [`survey`].
//! The [`schema`] takes the narrowest types that they all fit, and is written as [`sql`].

mod sample;
mod schema;
mod sql;
mod survey;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueHint};
use heck::ToSnakeCase;
use rulec_runtime::shell::{Host, Status};

use crate::failure::{Failure, Result};
use sample::Sample;

/// The stream's name if the file has none to give.
const DEFAULT_NAME: &str = "events";

#[derive(Args)]
pub struct Infer {
    /// A file of JSON or CSV events, which may be gzipped; `-` is standard input
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// The stream's name [default: from the file's name]
    #[arg(long)]
    name: Option<String>,
}

impl Infer {
    pub fn run(&self) -> Result<ExitCode> {
        let (sample, status) = Sample::read(&self.file, Host::process());
        if matches!(status, Status::Done | Status::Rejects) {
            crate::print(self.declaration(&sample)?.as_bytes())?;
        }
        Ok(ExitCode::from(status as u8))
    }

    fn declaration(&self, sample: &Sample) -> Result<String> {
        let schema = schema::Schema::of(sample);
        if schema.columns.is_empty() {
            let message = format!("{} has no event with a field", self.file.display());
            return Err(Failure::build(message).help("give a sample of JSON objects or CSV rows"));
        }
        Ok(sql::declaration(&self.name(), &schema))
    }

    fn name(&self) -> String {
        let stem = self.file.file_prefix().unwrap_or_default().to_string_lossy().to_snake_case();
        let from_file = if sql::is_plain_name(&stem) { stem } else { DEFAULT_NAME.into() };
        self.name.clone().unwrap_or(from_file)
    }
}
