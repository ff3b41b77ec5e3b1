//! The `printf` family, `puts`, `fputs` and `fwrite`, when what they write is simple.

use super::Site;
use super::copy::copy_truncated;
use crate::ir::{Type, Value};

enum Output {
    /// Known bytes, and a constant string that holds them, if there is one.
    Text(Vec<u8>, Option<Value>),
    Character(Value),
    String(Value),
    /// A string and a newline.
    Line(Value),
}

impl Output {
    fn of_string(site: &mut Site, string: Value) -> Output {
        site.string(string).map_or(Output::String(string), |text| Output::Text(text, Some(string)))
    }

    /// What the format at argument `position` makes of the arguments after it.
    fn of_format(site: &mut Site, position: usize) -> Option<Output> {
        let pointer = site.arguments[position];
        let values = site.arguments[position + 1..].to_vec();
        let format = site.string(pointer)?;
        let int = site.int_type();
        match (&format[..], values.first().map(|&value| (value, site.ty(value)))) {
            _ if !format.contains(&b'%') => return Some(Output::Text(format, Some(pointer))),
            (b"%c", Some((value, ty))) if ty == int => return Some(Output::Character(value)),
            (b"%s", Some((value, Type::PTR))) => return Some(Output::of_string(site, value)),
            (b"%s\n", Some((value, Type::PTR))) => return Some(Output::Line(value)),
            _ => {}
        }
        let mut text = Vec::new();
        let mut format = format.into_iter();
        let mut values = values.into_iter();
        while let Some(byte) = format.next() {
            if byte != b'%' {
                text.push(byte);
                continue;
            }
            match format.next()? {
                b'%' => text.push(b'%'),
                b's' => text.extend(site.string(values.next()?)?),
                conversion => {
                    let number =
                        site.as_int(values.next().filter(|&value| site.ty(value) == int)?)?;
                    match conversion {
                        b'c' => text.push(number.unsigned() as u8),
                        b'd' | b'i' => text.extend(number.signed().to_string().bytes()),
                        b'u' => text.extend(number.unsigned().to_string().bytes()),
                        _ => return None,
                    }
                }
            }
        }
        Some(Output::Text(text, None))
    }
}

/// The replacements report success and failure differently, so the result must be unused.
pub fn to_stream(site: &mut Site, name: &str) -> Option<Value> {
    let first = site.arguments[0];
    let int = site.int_type();
    let (output, stream) = match (name, &site.arguments.clone()[..]) {
        ("printf", _) => (Output::of_format(site, 0)?, None),
        ("fprintf", _) => (Output::of_format(site, 1)?, Some(first)),
        ("puts", _) if site.string(first)?.is_empty() => (Output::Text(vec![b'\n'], None), None),
        ("fputs", &[_, stream]) => (Output::Text(site.string(first)?, Some(first)), Some(stream)),
        ("fwrite", &[_, size, count, stream]) => match [size, count].map(|n| site.number(n)) {
            [Some(0), _] | [_, Some(0)] => return Some(site.nothing()),
            [Some(1), Some(1)] => {
                let byte = site.read(first, 1);
                (Output::Character(site.widen(byte, int)), Some(stream))
            }
            _ => return None,
        },
        _ => return None,
    };
    let put = |site: &mut Site, character| match stream {
        Some(stream) => site.call_c("fputc", &[character, stream]),
        None => site.call_c("putchar", &[character]),
    };
    match (output, stream) {
        (Output::Text(text, _), _) if text.is_empty() && name != "fputs" => Some(site.nothing()),
        _ if !site.is_unused() => None,
        (Output::Text(text, _), _) if text.is_empty() => Some(site.done()),
        (Output::Text(text, _), _) if text.len() == 1 => {
            let character = site.int_constant(int, text[0].into());
            put(site, character)
        }
        (Output::Character(character), _) => put(site, character),
        (Output::Text(text, _), None) => {
            let line = site.literal(text.strip_suffix(b"\n").filter(|line| !line.contains(&0))?)?;
            site.call_c("puts", &[line])
        }
        (Output::Line(line), None) => site.call_c("puts", &[line]),
        (Output::Text(text, pointer), Some(stream)) if !site.wants_small_code() => {
            let pointer = pointer.or_else(|| site.literal(&text))?;
            let size = site.size(text.len() as u64);
            let count = site.size(1);
            site.call_c("fwrite", &[pointer, size, count, stream])
        }
        (Output::String(string), Some(stream)) => site.call_c("fputs", &[string, stream]),
        _ => None,
    }
}

/// `sprintf` and `snprintf`.
pub fn to_buffer(site: &mut Site, name: &str) -> Option<Value> {
    let to = site.arguments[0];
    let is_bounded = name == "snprintf";
    // POSIX has both fail past `INT_MAX`.
    let largest = u64::MAX >> (65 - site.result.int_width()?);
    let room = if is_bounded { site.number(site.arguments[1])? } else { largest };
    match Output::of_format(site, 1 + usize::from(is_bounded)).filter(|_| room <= largest)? {
        Output::Text(text, pointer) if (text.len() as u64) < largest => {
            let pointer = pointer.or_else(|| site.literal(&text))?;
            copy_truncated(site, to, pointer, text.len() as u64, room)?;
            Some(site.returning(text.len() as i128))
        }
        Output::Character(character) => {
            if room > 1 {
                let byte = site.low_byte(character);
                site.store(byte, to, 1);
            }
            if room > 0 {
                site.terminate(to, u64::from(room > 1));
            }
            Some(site.returning(1))
        }
        Output::String(from) if !is_bounded && site.is_unused() => {
            site.call_c("strcpy", &[to, from])
        }
        _ => None,
    }
}
