//! Checking an option list against its connector's.

use super::catalog::{OptionSpec, Spec, Value};
use super::{Connector, alternatives};
use crate::diagnostic::{Diagnostic, Result};
use crate::parse::ast::Setting;

/// A header or member whose name has one of these holds a secret.
const SECRET_WORDS: [&str; 6] = ["auth", "cookie", "key", "password", "secret", "token"];

/// The option with a name, in any letter case.
pub fn find_option<'s>(options: &'s [Setting], name: &str) -> Option<&'s Setting> {
    options.iter().find(|option| option.name.text.eq_ignore_ascii_case(name))
}

/// The connector that `kind` names among the `specs` of sources or sinks.
pub fn spec(specs: &'static [Spec], noun: &str, kind: &Setting) -> Result<&'static Spec> {
    let kinds = || specs.iter().map(|spec| spec.kind);
    specs.iter().find(|spec| kind.value.eq_ignore_ascii_case(spec.kind)).ok_or_else(|| {
        Diagnostic::unsupported(kind.value_span, format!("the `{}` {noun}", kind.value))
            .help(format!("a {noun} can be {}", alternatives(kinds())))
            .suggest(&kind.value, kinds())
    })
}

/// Gives the options under their main names, and their choices as the catalog spells them.
pub fn check<'s>(
    spec: &Spec,
    kind: &Setting,
    written: impl IntoIterator<Item = &'s Setting>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Connector> {
    let known = || spec.options.iter().copied().flatten();
    let mut connector = Connector { kind: spec.kind, options: Vec::new(), span: kind.value_span };
    for setting in written.into_iter().filter(|setting| setting.name != kind.name) {
        let (text, span) = (&setting.name.text, setting.name.span);
        let Some((option, name)) = known().find_map(|known| Some((known, known.main_name(text)?)))
        else {
            let names = || known().map(|known| known.name);
            return Err(Diagnostic::error(span, format!("`{}` has no option `{text}`", spec.kind))
                .help(format!("an option can be {}", alternatives(names())))
                .suggest(text, names()));
        };
        if connector.options.iter().any(|(earlier, _)| earlier.eq_ignore_ascii_case(&name)) {
            return Err(Diagnostic::error(span, format!("the option `{name}` is given twice")));
        }
        let has_variables = has_variables(setting)?;
        if option.shows_secret(&setting.value, &name, has_variables) {
            let message = format!("the secret in `{name}` will be readable in the binary");
            warnings.push(
                Diagnostic::warning(setting.value_span, message)
                    .help("write `${NAME}`, and set that environment variable where it runs"),
            );
        }
        connector.options.push((name, option.checked_value(setting, has_variables)?));
    }
    match known().find(|known| known.is_required && connector.get(known.name).is_none()) {
        Some(missing) => Err(connector.needs(&format!("the option `{}`", missing.name))),
        None => Ok(connector),
    }
}

impl Connector {
    pub(super) fn needs(&self, what: &str) -> Diagnostic {
        Diagnostic::error(self.span, format!("`{}` needs {what}", self.kind))
    }
}

impl OptionSpec {
    fn main_name(&self, written: &str) -> Option<String> {
        if self.name.ends_with('.') {
            let (prefix, rest) = written.split_at_checked(self.name.len())?;
            return (prefix.eq_ignore_ascii_case(self.name) && !rest.is_empty())
                .then(|| [self.name, rest].concat());
        }
        let mut names = self.aliases.iter().chain([&self.name]);
        names.any(|name| written.eq_ignore_ascii_case(name)).then(|| self.name.to_owned())
    }

    fn shows_secret(&self, value: &str, name: &str, has_variables: bool) -> bool {
        let is_secret = match self.value {
            Value::Secret => true,
            Value::Url(_) => {
                let user = value.split('/').nth(2).and_then(|host| host.rsplit_once('@'));
                let password = user.and_then(|(user, _)| user.split_once(':'));
                return password.is_some_and(|(_, password)| !password.contains("${"));
            }
            _ if self.name.ends_with('.') => {
                SECRET_WORDS.iter().any(|word| name.to_lowercase().contains(word))
                    && !value.contains('{')
            }
            _ => value.contains("PRIVATE KEY-----"),
        };
        is_secret && !has_variables && !value.is_empty()
    }

    fn checked_value(&self, setting: &Setting, has_variables: bool) -> Result<String> {
        let value = &setting.value;
        let must_be = |allowed: String| {
            let message = format!("`{}` must be {allowed}", setting.name.text);
            Diagnostic::error(setting.value_span, message)
        };
        match self.value {
            Value::OneOf(_) | Value::Number(..) | Value::Url(_) if has_variables => {}
            Value::OneOf(choices) | Value::Fixed(choices) => {
                let choice = choices.iter().find(|choice| value.eq_ignore_ascii_case(choice));
                return choice
                    .map(|&choice| choice.to_owned())
                    .ok_or_else(|| must_be(alternatives(choices.iter().copied())));
            }
            Value::Number(least, most) => {
                if !value.parse().is_ok_and(|number| (least..=most).contains(&number)) {
                    return Err(must_be(format!("a whole number from {least} to {most}")));
                }
            }
            Value::Url(schemes) => {
                if !value.split_once("://").is_some_and(|(scheme, _)| schemes.contains(&scheme)) {
                    let schemes = alternatives(schemes.iter().copied());
                    return Err(must_be(format!("a URL whose scheme is {schemes}")));
                }
            }
            Value::Text if value.is_empty() && self.is_required => {
                return Err(must_be("given a value".to_owned()));
            }
            Value::Text | Value::Secret => {}
        }
        Ok(value.clone())
    }
}

/// Whether text is letters, digits and underscores, and starts with no digit.
pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
}

/// Whether a value has a `${NAME}`. A `${` that starts none is an error.
fn has_variables(setting: &Setting) -> Result<bool> {
    let (mut rest, mut found) = (setting.value.as_str(), false);
    while let Some((before, tail)) = rest.split_once("${") {
        let is_escaped = before.ends_with('$');
        let closed = tail.split_once('}').filter(|(name, _)| is_escaped || is_identifier(name));
        let Some((_, after)) = closed else {
            return Err(Diagnostic::error(setting.value_span, "this `${` starts no variable")
                .help("write `${NAME}` with letters, digits and underscores, or `$${...}` for the text itself"));
        };
        (rest, found) = (after, found || !is_escaped);
    }
    Ok(found)
}
