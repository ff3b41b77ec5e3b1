#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

/// Raw bitcode, and Apple's wrapper around it.
const MAGIC: [&[u8]; 2] = [b"BC\xC0\xDE", b"\xDE\xC0\x17\x0B"];

fuzz_target!(|bytes: &[u8]| -> Corpus {
    if !MAGIC.iter().any(|magic| bytes.starts_with(magic)) {
        return Corpus::Reject;
    }
    binade_fuzz::exercise(bytes);
    Corpus::Keep
});
