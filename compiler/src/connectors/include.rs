//! `INCLUDE`: what a message has beside its payload.

use rulec_runtime::pipeline::Metadata;

use super::alternatives;
use super::catalog::Spec;
use crate::diagnostic::{Diagnostic, Result};
use crate::parse::ast::{Include, Name, Quote};
use crate::types::{Shape, Type};

/// What a message has beside the members of its payload.
pub type Item = Metadata<String>;

/// A column that a connector fills.
#[derive(Clone, Debug)]
pub struct Included {
    pub name: Name,
    /// Its type, unless the column is declared too.
    pub shape: Shape,
    pub item: Item,
}

impl Included {
    pub(super) fn new(spec: &Spec, include: &Include) -> Result<Self> {
        let (word, span) = (include.item.text.to_lowercase(), include.item.span);
        let unknown = || {
            Diagnostic::error(span, format!("`{}` has no `{word}` to include", spec.kind))
                .help(format!("it has {}", alternatives(spec.items.iter().copied())))
                .suggest(&word, spec.items.iter().copied())
        };
        let (item, ty) = match (word.as_str(), &include.argument) {
            (word, _) if !spec.items.contains(&word) => return Err(unknown()),
            ("topic", Some(number)) => match number.parse() {
                Ok(number @ 1..) => (Item::TopicSegment(number), Type::Text),
                _ => return Err(Diagnostic::error(span, "a topic's segments count from 1")),
            },
            ("header", Some(name)) => (Item::Header(name.clone()), Type::Text),
            ("header", None) => {
                return Err(Diagnostic::unsupported(span, "including all headers")
                    .help("name each one, as in `INCLUDE header 'trace-id' AS trace`"));
            }
            (_, Some(_)) => {
                return Err(Diagnostic::error(span, format!("`{word}` takes no argument")));
            }
            ("partition", None) if spec.kind == "mqtt" => (Item::Topic, Type::Text),
            ("topic", None) => (Item::Topic, Type::Text),
            ("key", None) => (Item::Key, Type::Text),
            ("partition", None) => (Item::Partition, Type::Text),
            ("offset", None) => (Item::Offset, Type::Text),
            ("timestamp", None) => (Item::Timestamp, Type::Timestamptz),
            ("payload", None) => (Item::Payload, Type::Json),
            _ => return Err(unknown()),
        };
        let name = include.alias.clone().unwrap_or_else(|| {
            let parts = ["_rw", spec.kind, &word].into_iter().chain(include.argument.as_deref());
            Name { text: parts.collect::<Vec<_>>().join("_"), quote: Quote::None, span }
        });
        Ok(Self { name, shape: include.shape.clone().unwrap_or(Shape::Plain(ty)), item })
    }
}
