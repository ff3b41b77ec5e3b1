//! Calls of C's string and output functions, each argument constant or hidden, against the real library.

use fastrand::Rng;

use super::{pick, program};

const CASES: usize = 1500;

/// Result, name and parameters. `s` is a string, `w` a wide one, `m` 8 bytes of memory, `d` a destination, `c` a
/// character, `n` a size of at most 8, `N` any size, `f` a format with its values, `#` a numeral,
/// `e` an end pointer, `b` a base and `o` a stream. A result `sign` means only its sign, and `void`
/// that it is ignored.
#[rustfmt::skip]
const FUNCTIONS: [(&str, &str, &str); 42] = [
    ("i64", "strlen", "s"), ("i64", "strnlen", "sN"), ("ptr", "strchr", "sc"), ("ptr", "strrchr", "sc"),
    ("ptr", "memchr", "mcn"), ("ptr", "memrchr", "mcn"), ("i64", "strspn", "ss"), ("i64", "strcspn", "ss"),
    ("ptr", "strpbrk", "ss"), ("ptr", "strstr", "ss"), ("sign", "strcmp", "ss"), ("sign", "strncmp", "ssN"),
    ("sign", "memcmp", "mmn"), ("ptr", "memcpy", "dmn"), ("ptr", "mempcpy", "dmn"), ("ptr", "memmove", "dmn"),
    ("ptr", "memset", "dcN"), ("ptr", "strcpy", "ds"), ("ptr", "stpcpy", "ds"), ("ptr", "strcat", "ds"),
    ("ptr", "strncat", "dsN"), ("ptr", "strncpy", "dsN"), ("ptr", "stpncpy", "dsN"), ("i32", "sprintf", "df"),
    ("i32", "snprintf", "dNf"), ("void", "printf", "f"), ("void", "fprintf", "of"), ("void", "puts", "s"),
    ("void", "fputs", "so"), ("i32", "abs", "c"), ("i32", "ffs", "c"), ("i32", "toascii", "c"),
    ("sign", "isascii", "c"), ("i64", "strtol", "#eb"), ("i64", "strtoul", "#eb"), ("ptr", "strchr", "sc"),
    ("ptr", "memchr", "mcn"), ("ptr", "memrchr", "mcn"), ("sign", "memcmp", "mmn"), ("i32", "snprintf", "dNf"),
    ("ptr", "memccpy", "dmcn"), ("i64", "wcslen", "w"),
];

#[rustfmt::skip]
const FORMATS: [(&str, &str); 11] = [
    ("", ""), ("x", ""), ("line\n", ""), ("100%%\n", ""), ("%s", "s"), ("%s", "s"), ("%s\n", "s"),
    ("%c", "c"), ("<%c%s>\n", "cs"), ("%d,%u\n", "cc"), ("%2d", "c"),
];

#[rustfmt::skip]
const NUMERALS: [&str; 16] = [
    "0", "-12", " +7", "0x1f", "0x", "010", "08", "z", "", "--1", "-+1", "0x+1", "12 ",
    "9223372036854775808", "-9223372036854775808", "18446744073709551616",
];

struct Case<'r> {
    random: &'r mut Rng,
    globals: &'r mut Vec<String>,
    parameters: Vec<String>,
    hidden: Vec<String>,
    arguments: Vec<String>,
}

impl Case<'_> {
    fn constant(&mut self, bytes: &[u8]) -> String {
        let text: String = bytes.iter().map(|byte| format!("\\{byte:02X}")).collect();
        let name = format!("@c{}", self.globals.len());
        self.globals
            .push(format!("{name} = constant [{} x i8] c\"{text}\", align 4\n", bytes.len()));
        name
    }

    /// Passes `value` directly, or through a parameter.
    fn pass(&mut self, ty: &str, value: &str, may_hide: bool) {
        let mut argument = format!("{ty} {value}");
        if may_hide && self.random.u32(..3) == 0 {
            self.hidden.push(argument);
            argument = format!("{ty} %p{}", self.parameters.len());
            self.parameters.push(argument.clone());
        }
        self.arguments.push(argument);
    }

    fn add(&mut self, kind: char) {
        let alphabet = &b"ab\0\xffdk\n"[..self.random.usize(1..=7)];
        let (ty, value) = match kind {
            's' | 'm' => {
                let length = if kind == 'm' { 8 } else { self.random.usize(..6) };
                let mut bytes: Vec<_> = (0..length).map(|_| pick(self.random, alphabet)).collect();
                bytes.extend((kind == 's').then_some(0));
                ("ptr", self.constant(&bytes))
            }
            'w' => {
                let length = self.random.usize(..4);
                let mut bytes: Vec<_> =
                    (0..4 * length).map(|_| pick(self.random, b"a\0\0")).collect();
                bytes.extend([0; 4]);
                ("ptr", self.constant(&bytes))
            }
            'f' => {
                let (format, values) = pick(self.random, &FORMATS);
                let format = self.constant(format!("{format}\0").as_bytes());
                self.pass("ptr", &format, false);
                return values.chars().for_each(|kind| self.add(kind));
            }
            '#' => {
                let numeral = pick(self.random, &NUMERALS);
                ("ptr", self.constant(format!("{numeral}\0").as_bytes()))
            }
            'o' => return self.pass("ptr", "%stream", false),
            'e' => ("ptr", "null".into()),
            'd' => ("ptr", "getelementptr (i8, ptr @memory, i64 6)".into()),
            'b' => ("i32", pick(self.random, &[0, 8, 10, 16, 36]).to_string()),
            'c' => (
                "i32",
                pick(self.random, &[0, 97, 98, 100, 107, 10, 255, -1, 256, 353, 99]).to_string(),
            ),
            _ => ("i64", self.random.u32(..=if kind == 'n' { 8 } else { 11 }).to_string()),
        };
        self.pass(ty, &value, true);
    }
}

pub fn generate(random: &mut Rng) -> String {
    let mut globals = Vec::new();
    let mut definitions = String::new();
    let mut calls = Vec::new();
    let mut declared = vec!["printf"];
    for index in 0..CASES {
        let (result, name, kinds) = pick(random, &FUNCTIONS);
        let mut case = Case {
            random,
            globals: &mut globals,
            parameters: Default::default(),
            hidden: Default::default(),
            arguments: Default::default(),
        };
        kinds.chars().for_each(|kind| case.add(kind));
        let Case { parameters, hidden, arguments, .. } = case;

        let ty = if matches!(result, "sign" | "void") { "i32" } else { result };
        let fixed: Vec<_> =
            arguments[..kinds.len()].iter().map(|argument| &argument[..3]).collect();
        let prototype =
            format!("({}{})", fixed.join(", "), if kinds.ends_with('f') { ", ..." } else { "" });
        if !declared.contains(&name) {
            declared.push(name);
            definitions += &format!("declare {ty} @{name}{prototype}\n");
        }
        let first = &arguments[0][4..];
        let usage = match (result, random.u32(..4)) {
            ("void", _) => "%v = add i64 0, 0".into(),
            (_, 0) => format!("%t = icmp eq {ty} %r, zeroinitializer\n  %v = zext i1 %t to i64"),
            ("ptr", 1) => format!("%t = icmp ne ptr %r, {first}\n  %v = zext i1 %t to i64"),
            ("ptr", _) => format!(
                "%t = icmp eq ptr %r, null\n  %a = ptrtoint ptr %r to i64\n  %b = ptrtoint ptr {first} to i64\n  \
                 %d = sub i64 %a, %b\n  %v = select i1 %t, i64 -1, i64 %d"
            ),
            ("sign", _) => "%v = call i64 @llvm.scmp.i64.i32(i32 %r, i32 0)".into(),
            ("i32", _) => "%v = sext i32 %r to i64".into(),
            _ => "%v = add i64 %r, 0".into(),
        };
        definitions += &format!(
            "define i64 @f{index}({}) {{\n  %stream = load ptr, ptr @stdout\n  \
             %r = call {ty} {prototype} @{name}({})\n  {usage}\n  ret i64 %v\n}}\n",
            parameters.join(", "),
            arguments.join(", ")
        );
        calls.push(format!("@f{index}({})", hidden.join(", ")));
    }
    definitions += "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"wchar_size\", i32 4}\n";
    program(&format!("@stdout = external global ptr\n{}{definitions}", globals.concat()), &calls)
}
