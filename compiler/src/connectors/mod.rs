//! What a declaration may say of its link to another system, and the checked form that the manifest carries.

mod catalog;
mod ekuiper;
mod http;
mod include;
mod options;
mod sink;
mod source;

pub use include::{Included, Item};
pub use options::find_option;
pub use sink::{Sink, SinkColumn};
pub use source::Feed;

use crate::diagnostic::Span;

/// A source's or sink's connector.
#[derive(Clone, Debug, PartialEq)]
pub struct Connector {
    pub kind: &'static str,
    /// Under their main names.
    pub options: Vec<(String, String)>,
    /// Where the kind is named.
    pub span: Span,
}

impl Connector {
    pub fn get(&self, option: &str) -> Option<&str> {
        self.options.iter().find(|(name, _)| name == option).map(|(_, value)| value.as_str())
    }

    fn set(&mut self, option: &str, value: impl Into<String>) {
        self.options.retain(|(name, _)| name != option);
        self.options.push((option.to_owned(), value.into()));
    }

    /// The features of the runtime that it needs beside the shell.
    pub fn runtime_features(&self) -> &'static [&'static str] {
        let protocol = self.get("properties.security.protocol");
        match self.kind {
            "kafka" if protocol.is_some_and(|protocol| protocol != "plaintext") => {
                &["kafka", "kafka-tls"]
            }
            "kafka" => &["kafka"],
            "mqtt" => &["mqtt"],
            "webhook" => &["webhook"],
            "http" => &["http"],
            "postgres" => &["postgres"],
            _ => &[],
        }
    }
}

/// `a`, `b` or `c`.
fn alternatives<'a>(choices: impl IntoIterator<Item = &'a str>) -> String {
    let choices: Vec<_> = choices.into_iter().map(|choice| format!("`{choice}`")).collect();
    match choices.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => choices.concat(),
    }
}
