//! Topics and topic filters.

use std::fmt::Write;

/// Mosquitto drops a client that goes deeper.
const MOST_LEVELS: usize = 200;

/// Whether a message on `topic` can have come through a subscription to `filter`.
pub fn is_match(topic: &str, filter: &str) -> bool {
    let shared = filter.strip_prefix("$share/").and_then(|rest| rest.split_once('/'));
    let filter = shared.map_or(filter, |(_group, filter)| filter);
    // Brokers give other prefixes meanings of their own.
    filter.starts_with('$') || mqttbytes_core::matches(topic, filter)
}

/// A topic from data. What would be a wildcard, reach the broker's own topics or make the broker
/// hang up is percent-encoded.
pub fn escape(value: &str) -> Result<String, String> {
    let mut topic = String::with_capacity(value.len());
    for (index, character) in value.char_indices() {
        if is_forbidden(character) || (index, character) == (0, '$') {
            for byte in character.encode_utf8(&mut [0; 4]).bytes() {
                let _ = write!(topic, "%{byte:02X}");
            }
        } else {
            topic.push(character);
        }
    }
    check(&topic).map(|()| topic)
}

/// Checks that a topic can be published to.
pub fn check(topic: &str) -> Result<(), String> {
    let fault = if topic.is_empty() {
        "is empty"
    } else if topic.len() > u16::MAX.into() || topic.split('/').count() > MOST_LEVELS {
        "is too long"
    } else if topic.contains(is_forbidden) {
        "has a wildcard or a control character"
    } else {
        return Ok(());
    };
    Err(format!("the topic {fault}"))
}

fn is_forbidden(character: char) -> bool {
    let is_noncharacter =
        matches!(character, '\u{FDD0}'..='\u{FDEF}') || u32::from(character) & 0xFFFE == 0xFFFE;
    matches!(character, '+' | '#') || character.is_control() || is_noncharacter
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn data_stays_data_in_a_topic() {
        assert_eq!(escape("alerts/Süd $1").unwrap(), "alerts/Süd $1");
        assert_eq!(escape("$SYS/+/#\0\n\u{FFFF}").unwrap(), "%24SYS/%2B/%23%00%0A%EF%BF%BF");
        for impossible in [String::new(), "/".repeat(200), "#".repeat(30_000)] {
            assert!(escape(&impossible).is_err());
        }
    }

    #[test]
    fn filters() {
        assert!(is_match("a/b", "a/+") && is_match("a/b", "$share/group/a/#"));
        assert!(is_match("$SYS/load", "$SYS/#") && is_match("a", "$queue/a"));
        assert!(!is_match("b/a", "a/+") && !is_match("b", "$share/group/a/#"));
    }
}
