//! A connector's options, with their secrets read from the environment.

use std::str::FromStr;

use crate::pipeline::Connector;

/// What one source or sink is to do. It has no `Debug`, which would show secrets.
#[derive(Clone)]
pub struct Settings {
    /// The [`Connector::kind`].
    pub kind: &'static str,
    /// The source's or sink's name in the rule file.
    pub name: &'static str,
    /// Letters and digits, at most 23, that no other source or sink has, here or on another
    /// machine. They last as long as the state folder.
    pub identity: String,
    /// The only partition that a source is to read.
    pub partition: Option<usize>,
    options: Vec<(&'static str, String)>,
    secrets: Vec<(&'static str, String)>,
}

impl Settings {
    /// Fills in each `${NAME}` from `environment`. `$${` stands for `${`.
    pub fn new(
        name: &'static str,
        connector: Connector,
        environment: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, String> {
        let (mut options, mut secrets) = (Vec::new(), Vec::new());
        for &(option, mut rest) in connector.options {
            let mut value = String::new();
            while let Some((before, (variable, after))) = rest
                .split_once("${")
                .and_then(|(before, tail)| Some((before, tail.split_once('}')?)))
            {
                if let Some(before) = before.strip_suffix('$') {
                    value.extend([before, "${", variable, "}"]);
                } else {
                    let secret = environment(variable).ok_or_else(|| {
                        format!("`{option}` of `{name}` needs the environment variable {variable}")
                    })?;
                    value.extend([before, &secret]);
                    secrets.push((variable, secret));
                }
                rest = after;
            }
            options.push((option, value + rest));
        }
        secrets.retain(|(_, secret)| !secret.is_empty());
        secrets.sort_by_key(|(_, secret)| std::cmp::Reverse(secret.len()));
        Ok(Self {
            kind: connector.kind,
            name,
            identity: String::new(),
            partition: None,
            options,
            secrets,
        })
    }

    /// The same with an identity.
    pub fn with_identity(self, identity: String) -> Self {
        Self { identity, ..self }
    }

    /// The same, if `build` accepts them.
    pub fn checked<T>(self, build: fn(&Self) -> Result<T, String>) -> Result<Self, String> {
        match build(&self) {
            Ok(_) => Ok(self),
            Err(why) => Err(format!("`{}`: {}", self.name, self.redact(&why))),
        }
    }

    /// An option's value.
    pub fn get(&self, option: &str) -> Option<&str> {
        self.all().find(|(name, _)| *name == option).map(|(_, value)| value)
    }

    /// The value of an option that must be given.
    pub fn require(&self, option: &str) -> Result<&str, String> {
        self.get(option).ok_or_else(|| format!("the option `{option}` is missing"))
    }

    /// An option's value as a number or boolean.
    pub fn parse<T: FromStr>(&self, option: &str) -> Result<Option<T>, String> {
        let parse = |value: &str| {
            value.parse().map_err(|_| format!("the option `{option}` cannot be `{value}`"))
        };
        self.get(option).map(parse).transpose()
    }

    /// Every option and its value.
    pub fn all(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.options.iter().map(|(name, value)| (*name, value.as_str()))
    }

    /// A message with each secret written as it is in the rule file. The shell does this to all
    /// that a connector reports.
    pub fn redact(&self, message: &str) -> String {
        self.secrets.iter().fold(message.to_owned(), |message, (variable, secret)| {
            message.replace(secret, &format!("${{{variable}}}"))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_filled_in_and_never_shown() {
        let options = &[("url", "https://${HOST}/$${HOST}?${"), ("password", "${KEY}")];
        let connector = Connector { kind: "http", options };
        let only_host = |name: &str| (name == "HOST").then(|| "a.example".to_owned());
        assert_eq!(
            Settings::new("pager", connector, &only_host).err().as_deref(),
            Some("`password` of `pager` needs the environment variable KEY")
        );
        let both = |name: &str| only_host(name).or(Some("hunter2".to_owned()));
        let settings = Settings::new("pager", connector, &both).unwrap();
        assert_eq!(settings.get("url"), Some("https://a.example/${HOST}?${"));
        assert_eq!(settings.redact("a.example refused hunter2"), "${HOST} refused ${KEY}");
    }
}
