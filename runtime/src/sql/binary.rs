//! Binary strings, their encodings and their digests.

use data_encoding::{BASE64, HEXLOWER, HEXLOWER_PERMISSIVE};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, percent_encode};

use super::cast::FromJson;
use super::computed::{self, push};
use super::substring::clamped;
use crate::decode::Column;
use crate::value::{Bytea, Json, Text};
use crate::{Context, Fault};

const UNKNOWN_ENCODING: Fault = Fault("the encodings are base64, hex and escape");

/// JSON has bytes as base64, or as `\x` and hexadecimal.
impl<'a> FromJson<'a> for Bytea<'a> {
    fn from_json(value: Json<'a>, cx: &'a Context) -> Result<Self, Fault> {
        match value {
            Json::Text(text) if text.as_bytes().starts_with(br"\x") => from_text(text, cx),
            Json::Text(text) => decode(text, Text::new("base64"), cx),
            _ => Err(Fault("not base64")),
        }
    }
}

impl<'a> Column<'a> for Bytea<'a> {}

/// The bytes that a JSON string encodes.
pub fn from_json<'a>(value: Json<'a>, cx: &'a Context) -> Result<Bytea<'a>, Fault> {
    Bytea::from_json(value, cx)
}

/// Reads `\x` and hexadecimal, or text in which `\ooo` is a byte in octal.
pub fn from_text<'a>(text: Text<'_>, cx: &'a Context) -> Result<Bytea<'a>, Fault> {
    match text.as_str().strip_prefix(r"\x") {
        Some(digits) => decode(Text::new(digits), Text::new("hex"), cx),
        None => decode(text, Text::new("escape"), cx),
    }
}

/// The bytes as text, in the encoding named.
pub fn encode<'a>(
    bytes: impl AsRef<[u8]>,
    encoding: Text<'_>,
    cx: &'a Context,
) -> Result<Text<'a>, Fault> {
    let bytes = bytes.as_ref();
    computed::text(cx, |out| match encoding.as_str().to_ascii_lowercase().as_str() {
        "base64" => push(out, BASE64.encode(bytes)),
        "hex" => push(out, HEXLOWER.encode(bytes)),
        "escape" => bytes.iter().try_for_each(|&byte| match byte {
            b'\\' => push(out, r"\\"),
            1..=127 => push(out, [byte]),
            _ => push(out, format!("\\{byte:03o}")),
        }),
        _ => Err(UNKNOWN_ENCODING),
    })
}

/// The inverse of [`encode`].
pub fn decode<'a>(text: Text<'_>, encoding: Text<'_>, cx: &'a Context) -> Result<Bytea<'a>, Fault> {
    let digits = || text.as_str().split_ascii_whitespace().collect::<String>().into_bytes();
    let bytes = match encoding.as_str().to_ascii_lowercase().as_str() {
        "base64" => BASE64.decode(&digits()).map_err(|_| Fault("not base64")),
        "hex" => HEXLOWER_PERMISSIVE.decode(&digits()).map_err(|_| Fault("not hexadecimal")),
        "escape" => unescaped(text.as_bytes()),
        _ => Err(UNKNOWN_ENCODING),
    };
    Ok(Bytea(cx.keep(&bytes?)))
}

fn unescaped(mut text: &[u8]) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::new();
    loop {
        let byte;
        (byte, text) = match text {
            [] => return Ok(bytes),
            [b'\\', b'\\', rest @ ..] => (b'\\', rest),
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', rest @ ..] => {
                ((high & 7) << 6 | (middle & 7) << 3 | low & 7, rest)
            }
            [b'\\', ..] => return Err(Fault("a backslash needs another, or three octal digits")),
            [byte, rest @ ..] => (*byte, rest),
        };
        bytes.push(byte);
    }
}

/// [`decode`], where the bytes are text.
pub fn decode_text<'a>(
    text: Text<'_>,
    encoding: Text<'_>,
    cx: &'a Context,
) -> Result<Text<'a>, Fault> {
    as_text(decode(text, encoding, cx)?.0)
}

fn as_text(bytes: &[u8]) -> Result<Text<'_>, Fault> {
    str::from_utf8(bytes).map(Text::new).map_err(|_| Fault("not UTF-8"))
}

fn require_utf8(encoding: Text<'_>) -> Result<(), Fault> {
    let is_utf8 = ["utf8", "utf-8"].iter().any(|name| encoding.as_str().eq_ignore_ascii_case(name));
    if is_utf8 { Ok(()) } else { Err(Fault("the only character set is UTF8")) }
}

/// The text that the bytes are.
pub fn convert_from<'a>(bytes: Bytea<'a>, encoding: Text<'_>) -> Result<Text<'a>, Fault> {
    require_utf8(encoding).and_then(|()| as_text(bytes.0))
}

/// The bytes of a text.
pub fn convert_to<'a>(text: Text<'a>, encoding: Text<'_>) -> Result<Bytea<'a>, Fault> {
    require_utf8(encoding).map(|()| Bytea(text.as_bytes()))
}

/// The text as a value in a URL's query.
pub fn url_encode<'a>(text: Text<'_>, cx: &'a Context) -> Result<Text<'a>, Fault> {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b' ');
    let encoded = percent_encode(text.as_bytes(), ESCAPED).flat_map(str::chars);
    computed::characters(
        cx,
        encoded.map(|character| if character == ' ' { '+' } else { character }),
    )
}

/// The inverse of [`url_encode`].
pub fn url_decode<'a>(text: Text<'_>, cx: &'a Context) -> Result<Text<'a>, Fault> {
    let spaced = text.as_str().replace('+', " ");
    as_text(cx.build(|out| out.extend(percent_decode(spaced.as_bytes()))))
}

macro_rules! digests {
    ($($name:ident, $as_hex:ident = $digest:expr;)*) => {$(
        #[doc = concat!("The `", stringify!($name), "` digest.")]
        pub fn $name(bytes: impl AsRef<[u8]>, cx: &Context) -> Bytea<'_> {
            Bytea(cx.keep(&$digest(bytes.as_ref())))
        }

        #[doc = concat!("The `", stringify!($name), "` digest in hexadecimal.")]
        pub fn $as_hex(bytes: impl AsRef<[u8]>, cx: &Context) -> Text<'_> {
            let digits = HEXLOWER.encode($name(bytes, cx).0);
            cx.text(|out| out.extend_from_slice(digits.as_bytes()))
        }
    )*};
}

digests! {
    md5, md5_hex = |bytes| md5::compute(bytes).0;
    sha1, sha1_hex = |bytes| sha1_smol::Sha1::from(bytes).digest().bytes();
    sha256, sha256_hex = hmac_sha256::Hash::hash;
    sha384, sha384_hex = hmac_sha512::sha384::Hash::hash;
    sha512, sha512_hex = hmac_sha512::Hash::hash;
    crc32, crc32_hex = |bytes| crc32fast::hash(bytes).to_be_bytes();
}

/// The number of bytes.
pub fn length(bytes: Bytea<'_>) -> i32 {
    bytes.0.len() as i32
}

/// The byte at an index that counts from 0.
pub fn get_byte(bytes: Bytea<'_>, index: i64) -> Result<i32, Fault> {
    let byte = usize::try_from(index).ok().and_then(|index| bytes.0.get(index));
    byte.map(|byte| i32::from(*byte)).ok_or(Fault("there is no byte at this index"))
}

/// The bit at an index that counts from the lowest bit of the first byte.
pub fn get_bit(bytes: Bytea<'_>, index: i64) -> Result<i32, Fault> {
    Ok(get_byte(bytes, index.div_euclid(8))? >> index.rem_euclid(8) & 1)
}

/// The number of bits that are set.
pub fn bit_count(bytes: Bytea<'_>) -> i64 {
    bytes.0.iter().map(|byte| i64::from(byte.count_ones())).sum()
}

/// The number of an integer's 64 bits that are set.
pub fn bit_count_of_int(bits: i64) -> i64 {
    bits.count_ones().into()
}

/// `left || right`.
pub fn append<'a>(left: Bytea<'_>, right: Bytea<'_>, cx: &'a Context) -> Result<Bytea<'a>, Fault> {
    computed::check_length(left.0.len() + right.0.len())?;
    Ok(Bytea(cx.build(|out| out.extend(left.0.iter().chain(right.0)))))
}

/// The bytes from a position that counts from 1.
pub fn from(bytes: Bytea<'_>, start: i64) -> Bytea<'_> {
    Bytea(bytes.0.get(clamped(start.saturating_sub(1))..).unwrap_or_default())
}

/// [`from`], for a number of positions.
pub fn from_for(bytes: Bytea<'_>, start: i64, count: i64) -> Result<Bytea<'_>, Fault> {
    if count < 0 {
        return Err(Fault("a length cannot be negative"));
    }
    let end = clamped(start.saturating_add(count).saturating_sub(1)).min(bytes.0.len());
    Ok(from(Bytea(&bytes.0[..end]), start))
}

/// The bytes without those of `unwanted` at their start.
pub fn ltrim<'a>(bytes: Bytea<'a>, unwanted: Bytea<'_>) -> Bytea<'a> {
    Bytea(&bytes.0[bytes.0.iter().take_while(|byte| unwanted.0.contains(byte)).count()..])
}

/// The bytes without those of `unwanted` at their end.
pub fn rtrim<'a>(bytes: Bytea<'a>, unwanted: Bytea<'_>) -> Bytea<'a> {
    let last = bytes.0.iter().rposition(|byte| !unwanted.0.contains(byte));
    Bytea(&bytes.0[..last.map_or(0, |last| last + 1)])
}

/// [`ltrim`] and [`rtrim`].
pub fn trim<'a>(bytes: Bytea<'a>, unwanted: Bytea<'_>) -> Bytea<'a> {
    rtrim(ltrim(bytes, unwanted), unwanted)
}

#[cfg(test)]
mod tests {
    use super::super::testing::{printed, shown, text};
    use super::*;

    const FRAME: Bytea = Bytea(&[0x00, b'\\', b'a', 0xfe]);

    #[test]
    fn each_encoding_reads_what_it_writes() {
        let cx = &Context::default();
        for (name, encoded) in
            [("hex", "005c61fe"), ("Base64", "AFxh/g=="), ("escape", r"\000\\a\376")]
        {
            assert_eq!(shown(encode(FRAME, text(name), cx)), encoded);
            assert_eq!(decode(text(encoded), text(name), cx), Ok(FRAME));
            assert!(decode(text(r"\9"), text(name), cx).is_err());
        }
        assert_eq!(shown(decode_text(text("ff"), text("hex"), cx)), "not UTF-8");
        assert_eq!(shown(url_encode(text("a b+é/~"), cx)), "a+b%2B%C3%A9%2F~");
        assert_eq!(shown(url_decode(text("a+b%2B%C3%A9"), cx)), "a b+é");
    }

    #[test]
    fn digests_are_those_of_their_standards() {
        let (cx, abc) = (&Context::default(), text("abc"));
        let digests = [md5_hex, sha1_hex, sha256_hex, sha384_hex, sha512_hex, crc32_hex];
        assert_eq!(
            digests.map(|digest| &digest(abc, cx).as_str()[..8]),
            ["90015098", "a9993e36", "ba7816bf", "cb00753f", "ddaf35a1", "352441c2"]
        );
    }

    #[test]
    fn bytes_count_from_zero_and_positions_from_one() {
        assert_eq!([3, 4, -1].map(|index| get_byte(FRAME, index).ok()), [Some(254), None, None]);
        assert_eq!([24, 25].map(|index| get_bit(FRAME, index)), [Ok(0), Ok(1)]);
        assert_eq!(shown(from_for(FRAME, 0, 3)), r"\x005c");
        assert_eq!(printed(trim(FRAME, Bytea(&[0xfe, 0]))), r"\x5c61");
    }
}
