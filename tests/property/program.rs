//! Random functions of three floats and an integer, with random flags.

use std::collections::BTreeSet;
use std::fmt::Write;

use fastrand::Rng;

const CONSTANTS: [f64; 16] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    2.0,
    0.5,
    -0.5,
    -2.0,
    3.0,
    4.0,
    10.0,
    0.25,
    1.5,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];
const FLAGS: [&str; 7] = ["nnan", "ninf", "nsz", "reassoc", "arcp", "contract", "afn"];
const OPERATORS: &str = "fadd fadd fsub fsub fmul fmul fmul fdiv fdiv frem";
const PREDICATES: &str = "oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une";
const EXACT_UNARY: &str = "fabs fabs fabs sqrt sqrt floor ceil trunc round rint canonicalize";
const EXACT_BINARY: &str = "copysign copysign minnum maxnum minimum maximum minimumnum maximumnum";
const UNARY: &str = "exp exp2 exp10 log log2 log10 sin cos tan atan sinh tanh sqrt";
const C_UNARY: &str = "cbrt asinh atanh expm1 fabs floor";
const C_BINARY: &str = "pow pow pow fmod fmin fmax hypot atan2 fdim";
const DENORMAL_MODES: &str = "preserve-sign,preserve-sign positive-zero,positive-zero \
    preserve-sign,ieee ieee,preserve-sign dynamic,dynamic";

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Any,
    /// Scalars that the host can run, with no effect on `errno`.
    Portable,
    /// Portable, with no flags and no function that libraries may round differently.
    Exact,
}

pub struct Program {
    pub text: String,
    pub scalar: &'static str,
}

/// The declarations of every C function that a program may call.
pub fn declarations() -> String {
    let mut text = String::new();
    for (ty, suffix) in [("float", "f"), ("double", "")] {
        for name in UNARY.split(' ').chain(C_UNARY.split(' ')) {
            writeln!(text, "declare {ty} @{name}{suffix}({ty})").unwrap();
        }
        for name in C_BINARY.split(' ').skip(2) {
            writeln!(text, "declare {ty} @{name}{suffix}({ty}, {ty})").unwrap();
        }
    }
    text
}

struct Generator<'a> {
    random: &'a mut Rng,
    kind: Kind,
    scalar: &'static str,
    lanes: usize,
    /// The flags that most instructions have, so that rules of several instructions can fire.
    common_flags: u8,
    floats: Vec<String>,
    conditions: Vec<String>,
    body: String,
    count: usize,
    intrinsics: &'a mut BTreeSet<String>,
}

/// Adds the declarations of the intrinsics that it calls to `intrinsics`.
pub fn generate(
    name: &str,
    kind: Kind,
    random: &mut Rng,
    intrinsics: &mut BTreeSet<String>,
) -> Program {
    let any = kind == Kind::Any;
    let scalar = ["float", "double", "half"][random.usize(..if any { 3 } else { 2 })];
    let lanes = if any && random.u8(..8) == 0 { 2 } else { 1 };
    let common_flags = [0, 0x7f, random.u8(..8), random.u8(..128)][random.usize(..4)];
    let floats = ["%z", "%y", "%x"].map(String::from).into();
    let mut generator = Generator {
        random,
        kind,
        scalar,
        lanes,
        common_flags,
        floats,
        conditions: Default::default(),
        body: Default::default(),
        count: 0,
        intrinsics,
    };
    for _ in 0..generator.random.usize(1..8) {
        generator.step();
    }
    let ty = generator.ty(scalar);
    let int = generator.ty("i32");
    let mut parameter = |name: &str| match generator.random.u8(..8) {
        0 if kind != Kind::Exact => format!(
            "{ty} nofpclass({}) {name}",
            generator.random.u16(1..1024) & generator.random.u16(..1024) | 1
        ),
        _ => format!("{ty} {name}"),
    };
    let parameters = ["%x", "%y", "%z"].map(&mut parameter).join(", ");
    let attributes = match generator.random.u8(..6) {
        0 if any => format!(" \"denormal-fp-math\"=\"{}\"", generator.word(DENORMAL_MODES)),
        _ => String::new(),
    };
    let body = &generator.body;
    let result = generator.floats.last().unwrap();
    let text = format!(
        "define {ty} @{name}({parameters}, {int} %n){attributes} {{\nentry:\n{body}  ret {ty} {result}\n}}\n"
    );
    Program { text, scalar }
}

impl Generator<'_> {
    fn word(&mut self, words: &'static str) -> &'static str {
        self.random.choice(words.split_whitespace().collect::<Vec<_>>()).unwrap()
    }

    fn ty(&self, scalar: &str) -> String {
        if self.lanes == 1 { scalar.into() } else { format!("<{} x {scalar}>", self.lanes) }
    }

    fn splat(&self, scalar: &str, value: impl std::fmt::Display) -> String {
        if self.lanes == 1 { value.to_string() } else { format!("splat ({scalar} {value})") }
    }

    fn flags(&mut self) -> String {
        let bits = match self.random.u8(..8) {
            _ if self.kind == Kind::Exact => 0,
            0 => self.random.u8(..128),
            1 => self.common_flags & !(1 << self.random.u8(..7)),
            _ => self.common_flags,
        };
        (0..7).filter(|bit| bits >> bit & 1 == 1).map(|bit| format!(" {}", FLAGS[bit])).collect()
    }

    fn value(&mut self) -> String {
        let back =
            if self.random.bool() { 0 } else { self.random.usize(..self.floats.len().min(5)) };
        self.floats[self.floats.len() - 1 - back].clone()
    }

    fn operand(&mut self) -> String {
        if self.random.u8(..3) != 0 {
            return self.value();
        }
        let commonest = self.random.usize(4..=CONSTANTS.len());
        let constant = CONSTANTS[self.random.usize(..commonest)];
        self.splat(self.scalar, format!("0x{:016X}", constant.to_bits()))
    }

    fn pair(&mut self) -> [String; 2] {
        let value = self.value();
        let other = self.operand();
        if self.random.u8(..4) == 0 { [other, value] } else { [value, other] }
    }

    fn emit(&mut self, instruction: String) -> String {
        self.count += 1;
        writeln!(self.body, "  %v{} = {instruction}", self.count).unwrap();
        format!("%v{}", self.count)
    }

    /// A call to `llvm.<name>` on floats, and then on `integer`, which has its type.
    fn intrinsic(
        &mut self,
        name: &str,
        floats: &[String],
        integer: Option<(&str, &str)>,
    ) -> String {
        let ty = self.ty(self.scalar);
        let flags = self.flags();
        let vector = if self.lanes == 1 { "" } else { "v2" };
        let bits = [("half", 16), ("float", 32), ("double", 64)]
            .iter()
            .find(|entry| entry.0 == self.scalar)
            .unwrap()
            .1;
        let mut symbol = format!("llvm.{name}.{vector}f{bits}");
        let mut arguments: Vec<_> =
            floats.iter().map(|float| (ty.as_str(), float.as_str())).collect();
        arguments.extend(integer);
        let (result, flags) =
            if name == "is.fpclass" { (self.ty("i1"), String::new()) } else { (ty.clone(), flags) };
        match name {
            "ldexp" => write!(symbol, ".{vector}i32").unwrap(),
            "powi" => symbol.push_str(".i32"),
            _ => {}
        }
        let types: Vec<_> = arguments.iter().map(|argument| argument.0).collect();
        self.intrinsics.insert(format!("declare {result} @{symbol}({})\n", types.join(", ")));
        let arguments: Vec<_> =
            arguments.iter().map(|(ty, value)| format!("{ty} {value}")).collect();
        self.emit(format!("call{flags} {result} @{symbol}({})", arguments.join(", ")))
    }

    fn library(&mut self, name: &str, floats: &[String]) -> String {
        let ty = self.scalar;
        let flags = self.flags();
        let suffix = if ty == "float" { "f" } else { "" };
        let pure = self.kind != Kind::Any || self.random.u8(..3) != 0;
        let attributes = if pure { " nounwind willreturn memory(none)" } else { "" };
        let arguments: Vec<_> = floats.iter().map(|float| format!("{ty} {float}")).collect();
        self.emit(format!("call{flags} {ty} @{name}{suffix}({}){attributes}", arguments.join(", ")))
    }

    fn condition(&mut self) -> String {
        let ty = self.ty(self.scalar);
        let boolean = self.ty("i1");
        let earlier = self.random.choice(&self.conditions).cloned();
        let condition = match (self.random.u8(..10), earlier) {
            (0 | 1, Some(earlier)) => return earlier,
            (2, _) => {
                let value = self.value();
                let mask = self.random.u16(..1024);
                // Whether arithmetic gives a signalling NaN is open.
                let mask = if self.kind == Kind::Any { mask } else { mask | 3 }.to_string();
                self.intrinsic("is.fpclass", &[value], Some(("i32", &mask)))
            }
            (3 | 4, _) => {
                let operator = self.word("and or xor");
                let left = self.condition();
                let right = self.condition();
                self.emit(format!("{operator} {boolean} {left}, {right}"))
            }
            _ => {
                let flags = self.flags();
                let predicate = self.word(PREDICATES);
                let [left, right] = self.pair();
                self.floats.extend(
                    [left.clone(), right.clone()]
                        .into_iter()
                        .filter(|value| value.starts_with('%')),
                );
                self.emit(format!("fcmp{flags} {predicate} {ty} {left}, {right}"))
            }
        };
        self.conditions.push(condition.clone());
        condition
    }

    /// One more float, from one instruction or a few.
    fn step(&mut self) {
        let ty = self.ty(self.scalar);
        let flags = self.flags();
        let value = self.value();
        let pair = self.pair();
        let has_library = self.lanes == 1 && self.scalar != "half";
        let result = match self.random.u8(..if self.kind == Kind::Exact { 24 } else { 32 }) {
            0..8 => {
                let operator = self.word(OPERATORS);
                self.emit(format!("{operator}{flags} {ty} {}, {}", pair[0], pair[1]))
            }
            8..10 => self.emit(format!("fneg{flags} {ty} {value}")),
            10..13 => {
                let name = self.word(EXACT_UNARY);
                self.intrinsic(name, &[value], None)
            }
            13..15 => {
                // The sign of a NaN from arithmetic is open, and hosts do not order the zeros.
                let name = self.word(if self.kind == Kind::Any {
                    EXACT_BINARY
                } else {
                    "minimum maximum"
                });
                self.intrinsic(name, &pair, None)
            }
            15..19 => {
                let condition = self.condition();
                let [left, right] = self.pair();
                self.emit(format!(
                    "select{flags} {} {condition}, {ty} {left}, {ty} {right}",
                    self.ty("i1")
                ))
            }
            19 => {
                let name = self.word(if self.kind == Kind::Exact { "fma" } else { "fma fmuladd" });
                let addend = self.operand();
                self.intrinsic(name, &[pair[0].clone(), pair[1].clone(), addend], None)
            }
            20 => {
                let integer = self.ty("i32");
                let exponent = self.exponent();
                self.intrinsic("ldexp", &[value], Some((&integer, &exponent)))
            }
            21 | 22 => self.round_trip(&value),
            23 if self.lanes == 1 => self.diamond(),
            24 => {
                let exponent = if self.lanes == 1 {
                    self.exponent()
                } else {
                    self.random.i8(-3..6).to_string()
                };
                self.intrinsic("powi", &[value], Some(("i32", &exponent)))
            }
            25 if has_library => {
                let name = self.word(C_UNARY);
                self.library(name, &[value])
            }
            26 | 27 if has_library => {
                let name = self.word(C_BINARY);
                self.library(name, &pair)
            }
            26 | 27 => self.intrinsic("pow", &pair, None),
            28.. => {
                let name = self.word(UNARY);
                if has_library && self.random.bool() {
                    self.library(name, &[value])
                } else {
                    self.intrinsic(name, &[value], None)
                }
            }
            _ => self.emit(format!("fneg{flags} {ty} {value}")),
        };
        self.floats.push(result);
    }

    fn exponent(&mut self) -> String {
        let constant = self.random.i8(-3..6);
        if self.random.u8(..3) == 0 { "%n".into() } else { self.splat("i32", constant) }
    }

    /// Through an integer, or through another format with an operation there.
    fn round_trip(&mut self, value: &str) -> String {
        let ty = self.ty(self.scalar);
        if self.random.bool() {
            let integer = self.ty("i32");
            let cast = self.word("sitofp uitofp");
            let whole = match self.random.u8(..4) {
                0 if self.kind == Kind::Any => {
                    self.emit(format!("fptosi {ty} {value} to {integer}"))
                }
                1 => self.emit(format!("and {integer} %n, {}", self.splat("i32", 255))),
                2 if self.kind == Kind::Any => {
                    let condition = self.condition();
                    let extension = self.word("zext sext");
                    self.emit(format!("{extension} {} {condition} to {integer}", self.ty("i1")))
                }
                _ => "%n".into(),
            };
            return self.emit(format!("{cast} {integer} {whole} to {ty}"));
        }
        let (other, there, back) = match self.scalar {
            "double" => ("float", "fptrunc", "fpext"),
            _ => ("double", "fpext", "fptrunc"),
        };
        let other_type = self.ty(other);
        let second = self.value();
        let moved = [value, &second].map(|value| {
            let flags = self.flags();
            self.emit(format!("{there}{flags} {ty} {value} to {other_type}"))
        });
        let outer = (
            std::mem::replace(&mut self.scalar, other),
            std::mem::replace(&mut self.floats, moved.into()),
        );
        if self.random.u8(..4) != 0 {
            self.step();
        }
        let inner = self.floats.pop().unwrap();
        let flags = self.flags();
        (self.scalar, self.floats) = outer;
        self.emit(format!("{back}{flags} {other_type} {inner} to {ty}"))
    }

    /// Two branches, in which the condition is known, and a phi.
    fn diamond(&mut self) -> String {
        let condition = self.condition();
        let id = self.emit("add i32 0, 0".into());
        let id = &id[1..];
        writeln!(self.body, "  br i1 {condition}, label %{id}.yes, label %{id}.no").unwrap();
        let incoming = ["yes", "no"].map(|side| {
            let known = (self.floats.clone(), self.conditions.clone());
            writeln!(self.body, "{id}.{side}:").unwrap();
            self.step();
            let result = self.floats.pop().unwrap();
            (self.floats, self.conditions) = known;
            writeln!(
                self.body,
                "  br label %{id}.{side}.end\n{id}.{side}.end:\n  br label %{id}.join"
            )
            .unwrap();
            format!("[ {result}, %{id}.{side}.end ]")
        });
        writeln!(self.body, "{id}.join:").unwrap();
        let flags = self.flags();
        self.emit(format!("phi{flags} {} {}", self.scalar, incoming.join(", ")))
    }
}
