//! A claim as an SMT-LIB query that is unsatisfiable if the claim is true.
//!
//! Node `i` is `v<i>`, and poison if `p<i>`. SMT has one NaN, so a float also has `b<i>`, its bits
//! if it is a NaN. Arithmetic leaves those open; `s<i>` and `k<i>` say that the sign and the
//! payload are not open, and `q<i>` that it may be signalling.

use std::fmt::Write;

use super::claim::{Claim, Id, Kind, Need, Node};
use crate::check::eval::Datum;
use crate::float::{Class, FastMath, Float, FloatPredicate, Format, MathFn};
use crate::ir::{IntPredicate, Op, Operation, Type};

const FORMATS: [Format; 3] = [Format::Half, Format::Single, Format::Double];

/// With `flushing`, for every denormal mode of each format; else for IEEE's. `None` if the claim
/// has an operation that SMT lacks.
pub fn query(claim: &Claim, flushing: bool) -> Option<String> {
    // A result need not be flushed, so the pattern is also computed without that.
    let mut extended = claim.clone();
    let mut copies = Vec::new();
    for (id, node) in claim.nodes[..=claim.source].iter().enumerate() {
        copies.push(match &node.kind {
            Kind::Apply(head, operands) if flushing => {
                let kind =
                    Kind::Apply(*head, operands.iter().map(|&operand| copies[operand]).collect());
                extended.nodes.push(Node { ty: node.ty, kind });
                extended.nodes.len() - 1
            }
            _ => id,
        });
    }
    let first_copy = claim.nodes.len();
    let claim = &extended;
    let mut query = Query { claim, flushing, first_copy, text: "(set-logic ALL)\n".into() };
    for flag in ["nnan", "ninf", "nsz"] {
        let is_named = claim.flags().keywords().any(|keyword| keyword == flag);
        query.define(flag, "Bool", (!is_named).then_some("false"));
    }
    // Float may have a mode of its own.
    for mode in ["in", "out"]
        .map(|side| ["flush", "sign"].map(|part| [0, 1].map(|own| format!("{side}{part}{own}"))))
        .as_flattened()
        .as_flattened()
    {
        query.define(mode, "Bool", (!flushing).then_some("false"));
    }
    for id in 0..claim.nodes.len() {
        query.node(id)?;
    }
    for alternatives in &claim.needs {
        let holds: Option<Vec<_>> = alternatives.iter().map(|&need| query.need(need)).collect();
        query.assert(&any(holds?));
    }
    for source in [claim.source, copies[claim.source]] {
        let refines = query.refines(source, claim.target?)?;
        query.assert(&format!("(not {refines})"));
    }
    Some(query.text)
}

fn any(terms: impl IntoIterator<Item = String>) -> String {
    format!("(or false false {})", terms.into_iter().collect::<Vec<_>>().join(" "))
}

fn shape(format: Format) -> String {
    format!("{} {}", format.bits() - format.precision(), format.precision())
}

fn bit_vector(width: u32, bits: u128) -> String {
    format!("(_ bv{bits} {width})")
}

fn literal(value: Float) -> String {
    format!(
        "((_ to_fp {}) {})",
        shape(value.format()),
        bit_vector(value.format().bits(), value.bits())
    )
}

fn bit(vector: &str, index: u32) -> String {
    format!("(= ((_ extract {index} {index}) {vector}) #b1)")
}

fn with_sign(value: &str, negative: &str) -> String {
    format!("(ite {negative} (fp.neg (fp.abs {value})) (fp.abs {value}))")
}

struct Query<'a> {
    claim: &'a Claim,
    flushing: bool,
    /// The nodes from here on keep subnormal results.
    first_copy: Id,
    text: String,
}

impl Query<'_> {
    /// Without a value, the name stands for any.
    fn define(&mut self, name: &str, sort: &str, value: Option<&str>) {
        match value {
            Some(value) => writeln!(self.text, "(define-fun {name} () {sort} {value})"),
            None => writeln!(self.text, "(declare-const {name} {sort})"),
        }
        .unwrap();
    }

    fn assert(&mut self, term: &str) {
        writeln!(self.text, "(assert {term})").unwrap();
    }

    fn ty(&self, id: Id) -> Type {
        self.claim.nodes[id].ty
    }

    fn width(&self, id: Id) -> u32 {
        self.ty(id).scalar_bits().expect("a scalar")
    }

    fn sign(&self, id: Id) -> String {
        format!(
            "(ite (fp.isNaN v{id}) {} (fp.isNegative v{id}))",
            bit(&format!("b{id}"), self.width(id) - 1)
        )
    }

    fn magnitude(&self, id: Id) -> String {
        match &self.claim.nodes[id].kind {
            Kind::Apply(Operation::Op(Op::FNeg) | Operation::Math(MathFn::Fabs), operands) => {
                self.magnitude(operands[0])
            }
            _ => format!("(fp.abs v{id})"),
        }
    }

    fn signals(&self, id: Id) -> Option<String> {
        let quiet = bit(&format!("b{id}"), self.ty(id).format()?.precision() - 2);
        Some(format!("(and (fp.isNaN v{id}) (not {quiet}))"))
    }

    fn is_in(&self, id: Id, classes: Class) -> Option<String> {
        let signals = self.signals(id)?;
        let test = |class: Class| {
            let sign = if Class::NEGATIVE.contains(class) { "Negative" } else { "Positive" };
            let kind = match class.magnitude() {
                Class::SNAN => return signals.clone(),
                Class::QNAN => return format!("(and (fp.isNaN v{id}) (not {signals}))"),
                Class::POS_INF => "Infinite",
                Class::POS_NORMAL => "Normal",
                Class::POS_SUBNORMAL => "Subnormal",
                _ => "Zero",
            };
            format!("(and (fp.is{kind} v{id}) (fp.is{sign} v{id}))")
        };
        Some(any(classes.iter().map(test)))
    }

    /// `side` is `in` or `out`.
    fn flushed(&self, side: &str, value: &str, ty: Type) -> String {
        let Some(format) = ty.format().filter(|_| self.flushing) else { return value.into() };
        let own = usize::from(format == Format::Single);
        let zero = with_sign(
            &literal(Float::zero(format)),
            &format!("(and {side}sign{own} (fp.isNegative {value}))"),
        );
        format!("(ite (and {side}flush{own} (fp.isSubnormal {value})) {zero} {value})")
    }

    fn node(&mut self, id: Id) -> Option<()> {
        let ty = self.ty(id);
        let kind = &self.claim.nodes[id].kind;
        let vector = format!("(_ BitVec {})", self.width(id));
        let sort = match ty.format() {
            Some(format) => format!(
                "(_ FloatingPoint {})",
                shape(*FORMATS.iter().find(|&&known| known == format)?)
            ),
            None => vector.clone(),
        };
        let operands = self.claim.operands(id);
        let inherited = any(operands.iter().map(|operand| format!("p{operand}")));
        let from_bits = ty
            .format()
            .map_or(format!("b{id}"), |format| format!("((_ to_fp {}) b{id})", shape(format)));
        let given = |bits: Option<String>, poison: Option<&str>| {
            (bits, from_bits.clone(), poison.map(String::from))
        };
        let mut open = ["true", "true", "false"].map(String::from);
        let (bits, value, poison) = match (kind, operands) {
            (Kind::Variable(_), _) => given(None, None),
            (Kind::Constant(..), _) => given(None, Some("false")),
            (Kind::Value(Datum::Float(x)), _) => {
                given(Some(bit_vector(self.width(id), x.bits())), Some("false"))
            }
            (Kind::Value(Datum::Int(x)), _) => {
                given(Some(bit_vector(x.width(), x.unsigned())), Some("false"))
            }
            (Kind::Value(datum), _) => given(None, Some(&(*datum == Datum::Poison).to_string())),
            (Kind::IsClass(x, classes), _) => given(
                Some(format!("(ite {} #b1 #b0)", self.is_in(*x, *classes)?)),
                Some(&inherited),
            ),
            (Kind::Apply(Operation::Op(Op::Select), _), &[c, x, y]) => {
                let pick = |part| format!("(ite (= v{c} #b1) {part}{x} {part}{y})");
                open = ["s", "k", "q"].map(pick);
                (Some(pick("b")), pick("v"), Some(format!("(or p{c} {})", pick("p"))))
            }
            (Kind::Apply(Operation::Op(Op::BitCast), _), &[x]) => {
                let Some(format) = self.ty(x).format() else {
                    return self.finish(
                        id,
                        &sort,
                        given(Some(format!("v{x}")), Some(&inherited)),
                        open,
                    );
                };
                self.define(&format!("c{id}"), &vector, None);
                self.assert(&format!("(= ((_ to_fp {}) c{id}) v{x})", shape(format)));
                given(Some(format!("(ite (fp.isNaN v{x}) b{x} c{id})")), Some(&inherited))
            }
            (
                Kind::Apply(
                    head @ (Operation::Op(Op::FNeg)
                    | Operation::Math(MathFn::Fabs | MathFn::Copysign)),
                    _,
                ),
                &[x, ..],
            ) => {
                let (negative, value, fixed) = match head {
                    Operation::Op(_) => (
                        format!("(not {})", self.sign(x)),
                        format!("(fp.neg v{x})"),
                        format!("s{x}"),
                    ),
                    Operation::Math(MathFn::Fabs) => {
                        ("false".into(), format!("(fp.abs v{x})"), "true".into())
                    }
                    _ => (
                        self.sign(operands[1]),
                        with_sign(&format!("v{x}"), &self.sign(operands[1])),
                        "true".into(),
                    ),
                };
                open = [fixed, format!("k{x}"), format!("q{x}")];
                let bits = format!(
                    "(concat (ite {negative} #b1 #b0) ((_ extract {} 0) b{x}))",
                    self.width(id) - 2
                );
                (Some(bits), value, Some(inherited))
            }
            (Kind::Apply(head, _), _) => {
                let (value, poison) = self.arithmetic(id, "RNE")?;
                let signalling = operands.iter().filter_map(|&x| {
                    Some(format!("(and (fp.isNaN v{x}) (or q{x} {}))", self.signals(x)?))
                });
                let may_signal = if *head == Operation::Math(MathFn::Canonicalize) {
                    "false".into()
                } else {
                    any(signalling)
                };
                open = ["false".into(), "false".into(), may_signal];
                let value =
                    if id < self.first_copy { self.flushed("out", &value, ty) } else { value };
                (None, value, Some(format!("(or {inherited} {poison})")))
            }
        };
        self.finish(id, &sort, (bits, value, poison), open)
    }

    fn finish(
        &mut self,
        id: Id,
        sort: &str,
        (bits, value, poison): (Option<String>, String, Option<String>),
        open: [String; 3],
    ) -> Option<()> {
        self.define(&format!("b{id}"), &format!("(_ BitVec {})", self.width(id)), bits.as_deref());
        self.define(&format!("v{id}"), sort, Some(&value));
        self.define(&format!("p{id}"), "Bool", poison.as_deref());
        for (part, value) in ["s", "k", "q"].iter().zip(&open) {
            self.define(&format!("{part}{id}"), "Bool", Some(value));
        }
        if let Some(format) = self.ty(id).format().filter(|_| open[1] == "false") {
            self.assert(&format!("(fp.isNaN ((_ to_fp {}) b{id}))", shape(format)));
            self.assert(&format!("(=> {} q{id})", self.signals(id)?));
        }
        Some(())
    }

    /// The value of a node before its output is flushed, and when it makes poison of its own.
    fn arithmetic(&self, id: Id, round: &str) -> Option<(String, String)> {
        let Kind::Apply(head, operands) = &self.claim.nodes[id].kind else { return None };
        let values: Vec<_> =
            operands.iter().map(|&x| self.flushed("in", &format!("v{x}"), self.ty(x))).collect();
        let x = &values[0];
        let y = &values[values.len().min(2) - 1];
        let ty = self.ty(id);
        let width = self.width(id);
        let from = self.width(operands[0]);
        let to = ty.format().map(shape).unwrap_or_default();
        let mut poison = "false".to_owned();
        let value = match *head {
            Operation::FCmp(predicate) => {
                let outcomes = [
                    (FloatPredicate::EQUAL, format!("(fp.eq {x} {y})")),
                    (FloatPredicate::GREATER, format!("(fp.gt {x} {y})")),
                    (FloatPredicate::LESS, format!("(fp.lt {x} {y})")),
                    (FloatPredicate::UNORDERED, format!("(fp.isNaN {x}) (fp.isNaN {y})")),
                ];
                let wanted =
                    outcomes.into_iter().filter(|outcome| predicate.outcomes() & outcome.0 != 0);
                format!("(ite {} #b1 #b0)", any(wanted.map(|outcome| outcome.1)))
            }
            Operation::ICmp(IntPredicate::Eq) => format!("(bvcomp {x} {y})"),
            Operation::ICmp(IntPredicate::Ne) => format!("(bvnot (bvcomp {x} {y}))"),
            Operation::ICmp(predicate) => {
                format!("(ite (bv{} {x} {y}) #b1 #b0)", <&str>::from(predicate))
            }
            Operation::Op(Op::FRem) => math(MathFn::Fmod, &values, ty.format()?, round)?,
            // On magnitudes, so that products which differ only in signs are one term.
            Operation::Op(op @ (Op::FMul | Op::FDiv)) if round == "RNE" => {
                let [left, right] =
                    [0, 1].map(|index| self.flushed("in", &self.magnitude(operands[index]), ty));
                let negative = format!("(xor (fp.isNegative {x}) (fp.isNegative {y}))");
                with_sign(&format!("(fp.{} RNE {left} {right})", &op.name()[1..]), &negative)
            }
            Operation::Op(op) if op.is_float_binary() => {
                format!("(fp.{} {round} {x} {y})", &op.name()[1..])
            }
            Operation::Op(op) if op.is_int_binary() => {
                if op.is_int_division() {
                    poison = format!("(= {y} (_ bv0 {width}))");
                } else if matches!(op, Op::Shl | Op::LShr | Op::AShr) {
                    poison = format!("(bvugt {y} {})", bit_vector(width, (width - 1).into()));
                }
                format!("(bv{} {x} {y})", op.name())
            }
            Operation::Op(Op::Trunc) => format!("((_ extract {} 0) {x})", width - 1),
            Operation::Op(Op::ZExt) => format!("((_ zero_extend {}) {x})", width - from),
            Operation::Op(Op::SExt) => format!("((_ sign_extend {}) {x})", width - from),
            Operation::Op(Op::FPExt | Op::FPTrunc) => format!("((_ to_fp {to}) {round} {x})"),
            Operation::Op(Op::SIToFP) => {
                format!("((_ to_fp {to}) {round} ((_ sign_extend 1) {x}))")
            }
            Operation::Op(Op::UIToFP) => format!("((_ to_fp_unsigned {to}) {round} {x})"),
            Operation::Op(op @ (Op::FPToSI | Op::FPToUI)) => {
                let signed = op == Op::FPToSI;
                let span = 2f64.powi(width as i32);
                let [low, high] = if signed { [-span / 2.0, span / 2.0] } else { [0.0, span] }
                    .map(|bound| literal(Float::from_f64(Format::Double, bound)));
                let whole = format!("((_ to_fp 11 53) RNE (fp.roundToIntegral RTZ {x}))");
                poison = format!("(not (and (fp.leq {low} {whole}) (fp.lt {whole} {high})))");
                format!("((_ fp.to_{}bv {width}) RTZ {x})", if signed { 's' } else { 'u' })
            }
            Operation::Math(function) => math(function, &values, ty.format()?, round)?,
            Operation::Op(_) | Operation::Intrinsic(_) => return None,
        };
        Some((value, poison))
    }

    fn need(&self, need: Need) -> Option<String> {
        let (id, holds) = match need {
            Need::Flag(flag) => return FastMath::FACTS.contains(flag).then(|| flag.to_string()),
            Need::Settled(holds) => return Some(holds.to_string()),
            Need::Ieee => return Some("(not (or inflush0 inflush1 outflush0 outflush1))".into()),
            Need::Device => return Some("true".into()),
            Need::Flushes | Need::Accuracy(_) => return None,
            Need::Defined(id) => return Some(format!("(not p{id})")),
            Need::Never(id, classes) => (id, format!("(not {})", self.is_in(id, classes)?)),
            Need::Holds(id) => (id, format!("(= v{id} #b1)")),
            Need::Sign(id, negative) => (id, format!("(= {} {negative})", self.sign(id))),
            Need::Integral(id) => (id, format!("(= v{id} (fp.roundToIntegral RTZ v{id}))")),
            Need::Exact(id) => match (self.arithmetic(id, "RTP"), self.arithmetic(id, "RTN")) {
                (Some((up, _)), Some((down, _))) => {
                    (id, format!("(or (= {up} {down}) (fp.eq {up} {down}))"))
                }
                _ => (id, "true".into()),
            },
            Need::Within(id, low, high) => {
                let [low, high] =
                    [low, high].map(|bound| literal(Float::from_f64(Format::Double, bound)));
                let value = format!("((_ to_fp 11 53) RNE v{id})");
                (id, format!("(not (or (fp.lt {value} {low}) (fp.gt {value} {high})))"))
            }
        };
        // The analysis says nothing of poison.
        Some(format!("(or p{id} {holds})"))
    }

    /// Only the outermost instruction has flags: those of the others could only allow more.
    fn refines(&self, source: Id, target: Id) -> Option<String> {
        let Kind::Apply(head, operands) = &self.claim.nodes[source].kind else { return None };
        let seen = if *head == Operation::Op(Op::Select) { &[] } else { &operands[..] };
        let floats = || seen.iter().chain([&source]).filter(|&&id| self.ty(id).is_floating());
        let broken = any(floats()
            .map(|id| format!("(and nnan (fp.isNaN v{id})) (and ninf (fp.isInfinite v{id}))")));
        let mut same = format!("(= v{source} v{target})");
        if let Some(signals) = self.signals(target) {
            let payload = |id| format!("((_ extract {} 0) b{id})", self.width(source) - 2);
            let nan = format!(
                "(and (fp.isNaN v{target}) (=> s{source} (= {} {})) (ite k{source} (= {} {}) (=> {signals} q{source})))",
                self.sign(source),
                self.sign(target),
                payload(source),
                payload(target),
            );
            // The sign of the result follows that of these operands, if they are zeros.
            let signed = match head {
                Operation::Op(Op::FDiv) | Operation::Math(MathFn::Copysign) => &operands[1..],
                _ => &[],
            };
            let zero = any(signed.iter().chain([&source]).map(|id| format!("(fp.isZero v{id})")));
            same = format!(
                "(ite (fp.isNaN v{source}) {nan} (or {same} (and nsz {zero} (= (fp.neg v{source}) v{target}))))"
            );
        }
        Some(format!("(or p{source} {broken} (and (not p{target}) {same}))"))
    }
}

fn math(function: MathFn, values: &[String], format: Format, round: &str) -> Option<String> {
    use MathFn::*;
    let x = &values[0];
    let y = &values[values.len().min(2) - 1];
    let whole = |mode: &str| format!("(fp.roundToIntegral {mode} {x})");
    Some(match function {
        Canonicalize => x.clone(),
        Floor => whole("RTN"),
        Ceil => whole("RTP"),
        Trunc => whole("RTZ"),
        Round => whole("RNA"),
        Roundeven | Rint | Nearbyint => whole("RNE"),
        Sqrt => format!("(fp.sqrt {round} {x})"),
        Fma | Fmuladd => format!("(fp.fma {round} {x} {y} {})", values[2]),
        Fmin | Fmax | Minimum | Maximum | Minimumnum | Maximumnum => {
            let (low, high) =
                if matches!(function, Fmin | Minimum | Minimumnum) { (x, y) } else { (y, x) };
            let nan = if matches!(function, Minimum | Maximum) { x } else { y };
            let below =
                format!("(fp.lt {low} {high}) (and (fp.eq {low} {high}) (fp.isNegative {low}))");
            format!("(ite (or (fp.isNaN {nan}) {below}) {x} {y})")
        }
        Fmod => {
            let nearest = format!("(fp.rem (fp.abs {x}) (fp.abs {y}))");
            let positive = format!(
                "(ite (fp.isNegative {nearest}) (fp.add RNE {nearest} (fp.abs {y})) {nearest})"
            );
            with_sign(&positive, &format!("(fp.isNegative {x})"))
        }
        // Quad holds the product of a double and any power of two that matters.
        Ldexp => {
            let clamped = format!(
                "(ite (bvslt {y} #xfffff000) #xfffff000 (ite (bvsgt {y} #x00001000) #x00001000 {y}))"
            );
            let power =
                format!("(fp #b0 ((_ extract 14 0) (bvadd {clamped} #x00003fff)) (_ bv0 112))");
            format!(
                "((_ to_fp {}) {round} (fp.mul RNE ((_ to_fp 15 113) RNE {x}) {power}))",
                shape(format)
            )
        }
        _ => return None,
    })
}
