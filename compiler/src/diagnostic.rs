//! One shape for everything that the compiler tells the user.

use std::fmt;

/// A range of bytes in the rule file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The offset of the first byte.
    pub start: usize,
    /// The offset just past the last byte.
    pub end: usize,
}

impl Span {
    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }
}

/// An error or a warning about a place in the rule file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Whether the file still compiles.
    pub is_warning: bool,
    /// What is wrong, in lower case and with no full stop.
    pub message: String,
    /// Where.
    pub span: Span,
    /// A few words to show at that place.
    pub label: Option<String>,
    /// What to do about it.
    pub help: Option<String>,
}

impl Diagnostic {
    /// An error.
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        Self { is_warning: false, message: message.into(), span, label: None, help: None }
    }

    /// A warning.
    pub fn warning(span: Span, message: impl Into<String>) -> Self {
        Self { is_warning: true, ..Self::error(span, message) }
    }

    /// An error for a feature that is valid SQL elsewhere.
    pub fn unsupported(span: Span, feature: impl fmt::Display) -> Self {
        Self::error(span, format!("{feature} is not supported"))
    }

    /// Adds a label.
    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    /// Adds advice.
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Suggests the candidate nearest to `name`, if one is near enough to be what was meant.
    pub fn suggest<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match rulec_runtime::nearest_name(name, candidates) {
            Some(nearest) => self.help(format!("did you mean `{nearest}`?")),
            None => self,
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}

impl miette::Diagnostic for Diagnostic {
    fn severity(&self) -> Option<miette::Severity> {
        Some(if self.is_warning { miette::Severity::Warning } else { miette::Severity::Error })
    }

    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        self.help.as_ref().map(|help| Box::new(help) as _)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = miette::LabeledSpan> + '_>> {
        let label = miette::LabeledSpan::new_primary_with_span(
            self.label.clone(),
            self.span.start..self.span.end,
        );
        Some(Box::new(std::iter::once(label)))
    }
}

/// The result of a step that stops at its first error.
pub(crate) type Result<T> = std::result::Result<T, Diagnostic>;
