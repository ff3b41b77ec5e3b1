//! Rules as data. One declaration drives matching, remarks, documentation and evidence.

use crate::float::{Class, FastMath, Format, MathFn};
use crate::ir::{Op, Operation};
use crate::remark::Effect;

#[derive(Debug, Default)]
pub struct Rule {
    pub name: &'static str,
    /// Its file, or for a rule with no pattern, its pass.
    pub topic: &'static str,
    pub summary: String,
    /// The declaration, without its `///` lines.
    pub source: &'static str,
    /// One for each line of patterns and each choice of its `for` clauses. A rule that is
    /// declared in one line, as a part of a pass, has none.
    pub forms: Vec<Form>,
    /// Of a `=> rust` rule: what the instruction that it replaces must meet.
    pub needs: Vec<Vec<Guard>>,
    /// `keeps errno`: the calls in the result set `errno` just as those in the pattern do.
    /// Without it, no call in the pattern may set `errno`.
    pub keeps_errno: bool,
    /// `within N ulp`: the result is at most this far from the true value.
    pub ulp: Option<f32>,
    /// `may grow`: it is worth applying even where the result costs more than what it replaces.
    pub may_grow: bool,
    /// `asks analysis`, of a `=> rust` rule.
    pub asks: bool,
    /// `rounds`, of a rule with no pattern: results may be rounded differently.
    pub rounds: bool,
}

#[derive(Debug)]
pub struct Form {
    pub pattern: Expr,
    /// `None` for `=> rust`: a pass makes the rewrite, and the pattern is an example of it.
    pub result: Option<Expr>,
    /// All must hold, and each does if one of its alternatives does.
    pub needs: Vec<Vec<Guard>>,
    /// `loses errno`: an exception to its rule's `keeps errno`.
    pub loses_errno: bool,
    /// The names that [`Expr`]'s indices stand for.
    #[cfg_attr(not(test), expect(dead_code, reason = "the evidence names its inputs by them"))]
    pub variables: Vec<&'static str>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    /// `x`: any value.
    Variable(usize),
    /// `C`: a number, or a vector of numbers.
    Constant(usize),
    Literal(Literal),
    /// `(fadd x y)`. `s@(...)` names it; `(fpext:x ...)` gives a cast the type of `x`.
    Apply {
        head: Operation,
        operands: Vec<Expr>,
        name: Option<usize>,
        like: Option<usize>,
    },
}

/// Takes its type from its surroundings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    /// `1.0`, `-0.0`, `inf`, rounded to nearest. `nan` matches any quiet NaN.
    Float(f64),
    /// `zero`: matches both zeros, and makes +0.
    Zero,
    /// `2`, `-1`; `true` is -1 and `false` is 0.
    Int(i64),
    /// `signbit`: an integer with only its top bit set. `magnitude` is its complement.
    SignBit,
    Magnitude,
}

/// A requirement, with a meaning both for the matcher and for a prover.
#[derive(Clone, Debug, PartialEq)]
pub enum Guard {
    /// `nnan`, `ninf` or `nsz` on the outermost instruction, the first two also by analysis; or a
    /// permission on that and on every instruction that [`rounds`](super::rounds).
    Flag(FastMath),
    /// `never(x, nan inf)`, in the words of `nofpclass`, or `negative`, `positive`, `below-zero`.
    Never(Expr, Class),
    /// `holds(...)`: a comparison that is true in every lane.
    Holds(Expr),
    /// `exact(...)`: arithmetic on constants, or a conversion from an integer, that does not round.
    Exact(Expr),
    /// `integral(x)`: a whole number, if it is finite.
    Integral(Expr),
    /// `within(x, -1, 1)`: a float, unless it is a NaN, or a signed integer is within these bounds.
    Within(Expr, f64, f64),
    /// `small(n)`: an integer with a bit to spare, so that a sum of two cannot wrap.
    Small(Expr),
    /// `sign-clear(x)` and `sign-set(x)`: the sign bit, of NaNs too.
    Sign(Expr, bool),
    /// `defined(x)`: no poison.
    Defined(Expr),
    /// `type(x, half float)`.
    Type(Expr, Vec<Format>),
    /// `wider(x, y)`: the format of `x` holds every value of the format of `y`.
    Wider(Expr, Expr),
    /// `twice-as-wide(x, y)`: rounding to the format of `x` first never changes how a sum,
    /// product, quotient or square root rounds to that of `y`.
    TwiceAsWide(Expr, Expr),
    /// `ieee`: no format in the pattern has its subnormals flushed.
    Ieee,
    /// `flushes`: all `float` arithmetic takes and gives subnormals as zeros of their sign.
    Flushes,
    /// `fpmath(2.5)`: the outermost instruction's `!fpmath` allows this many ULP.
    Accuracy(f32),
    /// `device`: the call is to OpenCL's or HIP's library, whose specification asks for less accuracy.
    Device,
}

impl Form {
    pub fn creates_instructions(&self) -> bool {
        self.result
            .as_ref()
            .is_none_or(|result| !result.is_constant() && matches!(result, Expr::Apply { .. }))
    }

    /// Whether it needs `guard`, with no alternative.
    pub fn insists_on(&self, guard: &Guard) -> bool {
        self.needs.iter().any(|alternatives| alternatives == std::slice::from_ref(guard))
    }

    /// Every flag that a requirement names.
    pub fn flags(&self) -> FastMath {
        self.needs
            .iter()
            .flatten()
            .filter_map(|guard| if let Guard::Flag(flag) = guard { Some(*flag) } else { None })
            .collect()
    }
}

impl Guard {
    /// What it speaks of, apart from the pattern as a whole.
    pub fn subjects(&self) -> Vec<&Expr> {
        match self {
            Guard::Flag(_) | Guard::Ieee | Guard::Flushes | Guard::Accuracy(_) | Guard::Device => {
                Vec::new()
            }
            Guard::Never(x, _)
            | Guard::Holds(x)
            | Guard::Exact(x)
            | Guard::Integral(x)
            | Guard::Within(x, ..)
            | Guard::Small(x)
            | Guard::Sign(x, _)
            | Guard::Defined(x)
            | Guard::Type(x, _) => vec![x],
            Guard::Wider(x, y) | Guard::TwiceAsWide(x, y) => vec![x, y],
        }
    }
}

impl Rule {
    pub fn is_made_by_rust(&self) -> bool {
        self.forms.first().is_some_and(|form| form.result.is_none())
    }

    /// Whether it may rest on what the analysis knows, and so on the flags of other instructions.
    pub fn asks_analysis(&self) -> bool {
        let asks = |guard: &Guard| match guard {
            Guard::Flag(flag) => (FastMath::NNAN | FastMath::NINF).contains(*flag),
            Guard::Type(..) | Guard::Wider(..) | Guard::TwiceAsWide(..) => false,
            _ => guard.subjects().iter().any(|subject| !subject.is_constant()),
        };
        self.asks || self.forms.iter().flat_map(|form| form.needs.iter().flatten()).any(asks)
    }

    pub fn effect(&self) -> Effect {
        let flags: FastMath = self.forms.iter().map(Form::flags).collect();
        match self.ulp {
            // A reciprocal may overflow where the quotient does not, so no bound holds everywhere.
            Some(bound) if !flags.contains(FastMath::ARCP) => Effect::Bounded(bound),
            _ if self.rounds || flags.intersects(FastMath::PERMISSIONS) => Effect::Rounding,
            _ => Effect::Exact,
        }
    }
}

impl Expr {
    /// Whether it is computed while optimizing.
    pub fn is_constant(&self) -> bool {
        match self {
            Expr::Variable(_) => false,
            Expr::Apply { operands, .. } => operands.iter().all(Expr::is_constant),
            _ => true,
        }
    }
}

impl Operation {
    /// Roughly what it costs, in additions, on any target.
    pub fn weight(self) -> u32 {
        use MathFn::*;
        match self {
            Operation::Math(Pow) => 48,
            Operation::Math(Powr | Pown | Rootn) => 44,
            Operation::Op(Op::FDiv) | Operation::Math(Sqrt | Rsqrt) => 8,
            Operation::Op(Op::FRem) | Operation::Math(Fmod | Remainder | Powi | Hypot) => 16,
            Operation::Math(Fma | Fmuladd | Ldexp) => 2,
            Operation::Math(math) if !math.is_exact() => 16,
            _ => 1,
        }
    }
}
