//! Reading a rule file as text.

use std::io::Read;
use std::path::Path;

use encoding_rs::{DecoderResult, UTF_8};
use sha2::{Digest, Sha256};

use crate::failure::{Failure, Result};

/// Stops an endless file, or data given by mistake, from filling memory.
const MAX_MIB: usize = 64;

pub fn read(path: &Path) -> Result<String> {
    read_with_digest(path).map(|(text, _)| text)
}

/// The text, and the start of what `sha256sum` prints for the file.
pub fn read_with_digest(path: &Path) -> Result<(String, String)> {
    let mut bytes = Vec::new();
    let limit = MAX_MIB << 20;
    fs_err::File::open(path)
        .and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes))
        .map_err(Failure::usage)?;
    let path = path.display();
    if bytes.len() > limit {
        return Err(Failure::usage(format!(
            "{path} is over the {MAX_MIB} MiB limit of a rule file"
        )));
    }
    let digest = Sha256::digest(&bytes)[..8].iter().map(|byte| format!("{byte:02x}")).collect();
    decode(&bytes).map(|text| (text, digest)).map_err(|problem| {
        Failure::usage(format!("{path}: {problem}")).help("save the file as UTF-8")
    })
}

/// Decodes UTF-8, or the encoding that a byte order mark names.
fn decode(bytes: &[u8]) -> Result<String, String> {
    let mut decoder = UTF_8.new_decoder();
    let capacity = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
    let mut text = String::with_capacity(capacity.unwrap_or_default());
    match decoder.decode_to_string_without_replacement(bytes, &mut text, true).0 {
        DecoderResult::InputEmpty => Ok(with_line_feeds(&text)),
        _ => {
            let line = text.split('\n').count();
            Err(format!("line {line} is not valid {}", decoder.encoding().name()))
        }
    }
}

/// Makes every line end a line feed, or a `--` comment would hide the rules after a lone return.
fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_order_mark_names_the_encoding() {
        let marked = "\u{feff}SELECT '°C'";
        let utf16 = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect();
        for bytes in [Vec::from(marked), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
            assert_eq!(decode(&bytes).unwrap(), "SELECT '°C'");
        }
    }

    #[test]
    fn every_line_end_ends_a_comment() {
        assert_eq!(decode(b"-- a\rb\r\nc\n").unwrap(), "-- a\nb\nc\n");
    }

    #[test]
    fn an_invalid_byte_is_placed_on_its_line() {
        assert_eq!(decode(b"a\nb\n\xb0C\n").unwrap_err(), "line 3 is not valid UTF-8");
        assert_eq!(decode(b"\xff\xfe\n\0a").unwrap_err(), "line 2 is not valid UTF-16LE");
    }
}
