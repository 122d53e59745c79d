//! eKuiper's stream options, as those of a connector.

use super::find_option;
use crate::diagnostic::{Diagnostic, Result};
use crate::parse::ast::{Name, Setting};

/// Options that say nothing of the connection.
const NOT_OF_CONNECTOR: [&str; 7] =
    ["shared", "strict_validation", "key", "kind", "temp", "timestamp_format", "retain_size"];
/// The others that a declaration with no connector can have.
const OF_FILE: [&str; 5] = ["type", "datasource", "format", "conf_key", "timestamp"];

/// Warns of the options that nothing reads, in a declaration with no connector.
pub fn warn_of_unread(written: &[Setting], warnings: &mut Vec<Diagnostic>) {
    let known = || NOT_OF_CONNECTOR.into_iter().chain(OF_FILE).chain(["connector"]);
    for Setting { name, .. } in written {
        if !known().any(|known| name.text.eq_ignore_ascii_case(known)) {
            let warning =
                Diagnostic::warning(name.span, format!("the option `{}` has no effect", name.text));
            warnings.push(warning.suggest(&name.text.to_lowercase(), known()));
        }
    }
}

/// Times are read by their looks, and those of a format with no separators would pass for counts since 1970.
fn check_time_format(written: &[Setting]) -> Result<()> {
    match find_option(written, "timestamp_format") {
        Some(format) if format.value.chars().all(char::is_alphabetic) => Err(
            Diagnostic::unsupported(format.value_span, "a `TIMESTAMP_FORMAT` with no separators"),
        ),
        _ => Ok(()),
    }
}

/// The options with a `connector`, unless `TYPE` is missing or a file.
pub fn translate(
    written: &[Setting],
    warnings: &mut Vec<Diagnostic>,
) -> Result<Option<Vec<Setting>>> {
    check_time_format(written)?;
    let Some(kind) = find_option(written, "type") else { return Ok(None) };
    let (connector, datasource, server, default_server) = match kind.value.to_lowercase().as_str() {
        "file" => return Ok(None),
        "mqtt" => ("mqtt", "topic", "url", "tcp://127.0.0.1:1883"),
        "httppush" => ("webhook", "path", "listen", "127.0.0.1:10081"),
        _ => {
            let source = format!("the `{}` source", kind.value);
            return Err(Diagnostic::unsupported(kind.value_span, source)
                .help("`TYPE` can be `mqtt`, `httppush` or `file`"));
        }
    };
    let like = |setting: &Setting, name: &str, value: &str| Setting {
        name: Name { text: name.to_owned(), ..setting.name.clone() },
        value: value.to_owned(),
        value_span: setting.value_span,
    };
    let mut options = Vec::new();
    for setting in written {
        let value = &setting.value;
        match setting.name.text.to_lowercase().as_str() {
            "type" => options.push(like(setting, "connector", connector)),
            "datasource" => options.push(like(setting, datasource, value)),
            "server" => options.push(like(setting, server, value)),
            "format" if value.eq_ignore_ascii_case("json") => {}
            "format" => {
                let format = format!("the format `{value}`");
                return Err(Diagnostic::unsupported(setting.value_span, format));
            }
            "conf_key" => warnings.push(
                Diagnostic::warning(setting.name.span, "eKuiper's configuration is not read").help(
                    format!("give its settings here, such as `SERVER = \"{default_server}\"`"),
                ),
            ),
            name if NOT_OF_CONNECTOR.contains(&name) => {}
            _ => options.push(setting.clone()),
        }
    }
    if find_option(&options, server).is_none() {
        options.push(like(kind, server, default_server));
    }
    Ok(Some(options))
}
