//! Decides a form's requirements, by flag or by analysis.

use super::matcher::{Attempt, Match, Rewriter};
use super::rule::{Expr, Form, Guard, Rule};
use super::rule_named;
use crate::analysis::{Facts, compare_outcomes};
use crate::float::{Class, DenormalMode, FastMath, Format};
use crate::guard::permission::max_ulp;
use crate::ir::{Op, Operation, Value};

impl Rewriter<'_, '_> {
    /// `None` if a requirement fails that no flag would meet, or any at all unless `wants_misses`.
    pub(super) fn weigh(
        &mut self,
        rule: &Rule,
        form: &Form,
        found: &Match,
        wants_misses: bool,
    ) -> Option<Attempt> {
        // An inner call stays where it is, with its `errno`, so using its value costs nothing.
        let replaced =
            if form.creates_instructions() { &found.nodes[..] } else { &found.nodes[..1] };
        let loses_errno = (!rule.keeps_errno || form.loses_errno)
            && replaced.iter().any(|node| node.call.is_some_and(|call| call.sets_errno));
        self.weigh_needs(&form.needs, found, loses_errno, wants_misses)
    }

    /// How the needs of a `=> rust` rule stand at the instruction that it would replace. `None` if
    /// the rule is turned off, or if no flag would help.
    pub fn weigh_rust(&mut self, rule: &Rule, at: Value) -> Option<Attempt> {
        self.options.allows(rule.name).then_some(())?;
        let head = self.view(at).map_or(Operation::Op(self.function.op(at)), |view| view.0);
        let call = self.analysis.math_call(self.function, at);
        let loses_errno = !rule.keeps_errno && call.is_some_and(|call| call.sets_errno);
        self.weigh_needs(&rule.needs, &Match::of_root(at, head, call), loses_errno, true)
    }

    /// The flags by which the rule of this name may replace `at`, if it may. Every rewrite passes
    /// through here before it is made; Rust asks earlier only to save building a result.
    pub fn permit(&mut self, name: &str, at: Value) -> Option<FastMath> {
        let rule = rule_named(name).expect("a declared rule");
        if !rule.is_made_by_rust() {
            return self.options.allows(name).then_some(FastMath::empty());
        }
        self.weigh_rust(rule, at).filter(Attempt::is_allowed).map(|attempt| attempt.used)
    }

    /// A result that is merely as accurate as a library's still has other bits, so on a CPU the
    /// default passes want a liberty for it. Where `errno` does not count, LLVM itself puts the
    /// correctly rounded result in place of such a call.
    pub(super) fn keeps_promise(&self, rule: &Rule, found: &Match, flags: FastMath) -> bool {
        let sets_errno = found.nodes[0].call.is_some_and(|call| call.sets_errno);
        rule.ulp.is_none_or(|bound| {
            !self.analysis.environment.library.keeps_bits
                || bound <= 0.5 && !sets_errno
                || flags.intersects(FastMath::PERMISSIONS)
                || max_ulp(self.function, self.options, found.root())
                    .is_some_and(|limit| bound <= limit)
        })
    }

    fn weigh_needs(
        &mut self,
        needs: &[Vec<Guard>],
        found: &Match,
        loses_errno: bool,
        wants_misses: bool,
    ) -> Option<Attempt> {
        let mut attempt = Attempt { loses_errno, ..Attempt::default() };
        for alternatives in needs {
            if !wants_misses && !attempt.is_allowed() {
                return None;
            }
            match alternatives.iter().find_map(|guard| self.check(guard, found)) {
                Some(used) => attempt.used |= used,
                None => {
                    attempt.lacking |=
                        alternatives.iter().find_map(remedy).filter(|_| wants_misses)?
                }
            }
        }
        (wants_misses || attempt.is_allowed()).then_some(attempt)
    }

    /// The flags by which `guard` holds, if it does.
    fn check(&mut self, guard: &Guard, found: &Match) -> Option<FastMath> {
        let root = found.root();
        let holds = match guard {
            Guard::Flag(flag) => return self.check_flag(*flag, found),
            Guard::Never(subject, classes) => {
                let value = self.evaluate(subject, found, None)?.0;
                let promised = found.promised(self.function, value);
                let by_flag = *classes & Class::ruled_out_by(promised);
                let rest = *classes - Class::ruled_out_by(promised);
                let used = promised
                    .iter()
                    .filter(|&flag| by_flag.intersects(Class::ruled_out_by(flag)))
                    .collect();
                return (rest.is_empty() || self.facts(value, root).never(rest)).then_some(used);
            }
            Guard::Holds(condition) => self.holds(condition, found)?,
            Guard::Exact(subject) => match self.evaluate(subject, found, None)? {
                (value, is_exact) if self.function.is_constant(value) => is_exact,
                (value, _) => self.converts_exactly(value),
            },
            Guard::Integral(subject) => self.facts_of(subject, found)?.integral,
            Guard::Sign(subject, negative) => {
                self.facts_of(subject, found)?.sign() == Some(*negative)
            }
            Guard::Within(subject, low, high) => {
                let value = self.evaluate(subject, found, None)?.0;
                let (least, most) = match self
                    .analysis
                    .integer(self.function, value, root)
                    .map(|facts| facts.signed_range())
                {
                    Some((least, most)) => (least as f64, most as f64),
                    None => self.facts_of(subject, found).map(|facts| (facts.low, facts.high))?,
                };
                *low <= least && most <= *high
            }
            Guard::Small(subject) => {
                let value = self.evaluate(subject, found, None)?.0;
                self.analysis.integer(self.function, value, root)?.sign_bits() >= 2
            }
            Guard::Defined(subject) => {
                let value = self.evaluate(subject, found, None)?.0;
                self.analysis.is_never_poison(self.function, value)
            }
            Guard::Type(subject, formats) => formats.contains(&self.format_of(subject, found)?),
            Guard::Wider(wide, narrow) => {
                self.format_of(wide, found)?.holds(self.format_of(narrow, found)?)
            }
            Guard::TwiceAsWide(wide, narrow) => {
                let wide = self.format_of(wide, found)?;
                let narrow = self.format_of(narrow, found)?;
                wide.precision() >= 2 * narrow.precision() + 2
                    && wide.max_exponent() > 2 * (narrow.max_exponent() + narrow.precision() as i32)
            }
            Guard::Ieee => {
                let function = &*self.function;
                let values = found
                    .nodes
                    .iter()
                    .flat_map(|node| function.operands(node.value))
                    .chain([&root]);
                values
                    .filter_map(|&value| function.ty(value).format())
                    .all(|format| self.analysis.environment.denormals(format) == DenormalMode::IEEE)
            }
            Guard::Flushes => self.analysis.environment.flushes_floats(),
            Guard::Accuracy(bound) => self.function.accuracy(root)? >= *bound,
            Guard::Device => found
                .nodes
                .iter()
                .any(|node| node.call.is_some_and(|call| call.spelling.is_device_library())),
        };
        holds.then_some(FastMath::empty())
    }

    fn check_flag(&self, flag: FastMath, found: &Match) -> Option<FastMath> {
        let function = &*self.function;
        let root = found.root();
        let outermost = function.fast_math(root);
        if FastMath::PERMISSIONS.contains(flag) {
            // Before LLVM 20 a cast can carry no flag, so none is asked of it.
            return (found.permissions(function).contains(flag)
                && (outermost.contains(flag) || function.op(root).is_cast()))
            .then_some(flag);
        }
        if outermost.contains(flag) {
            return Some(flag);
        }
        let classes = Class::ruled_out_by(flag);
        let mut floats = function
            .operands(root)
            .iter()
            .chain([&root])
            .filter(|&&value| function.ty(value).is_floating());
        (flag != FastMath::NSZ && floats.all(|&value| self.facts(value, root).never(classes)))
            .then_some(FastMath::empty())
    }

    pub fn facts(&self, value: Value, at: Value) -> Facts {
        self.analysis.facts(self.function, value, at)
    }

    /// As the arithmetic of `at` sees `value`, with subnormals flushed as the function asks.
    pub fn input_facts(&self, value: Value, at: Value) -> Facts {
        let mode = self
            .function
            .ty(value)
            .format()
            .map(|format| self.analysis.environment.denormals(format).input);
        self.facts(value, at).flushed(mode.unwrap_or_default())
    }

    fn facts_of(&mut self, subject: &Expr, found: &Match) -> Option<Facts> {
        let value = self.evaluate(subject, found, None)?.0;
        let promised = found.promised(self.function, value);
        Some(
            self.facts(value, found.root())
                .under(promised)
                .tightened(self.function.ty(value).format()?),
        )
    }

    fn format_of(&self, subject: &Expr, found: &Match) -> Option<Format> {
        self.infer(subject, found)?.format()
    }

    fn holds(&mut self, condition: &Expr, found: &Match) -> Option<bool> {
        let Expr::Apply { head, operands, .. } = condition else { return None };
        if condition.is_constant() {
            let value = self.evaluate(condition, found, None)?.0;
            return Some(self.function.as_int(self.function.uniform(value)?)?.unsigned() == 1);
        }
        let ty = operands.iter().find_map(|operand| self.infer(operand, found));
        let x = self.evaluate(&operands[0], found, ty)?.0;
        let y = self.evaluate(&operands[1], found, ty)?.0;
        let root = found.root();
        match *head {
            Operation::FCmp(predicate) => Some(
                compare_outcomes(&self.input_facts(x, root), &self.input_facts(y, root))
                    & !predicate.outcomes()
                    == 0,
            ),
            Operation::ICmp(predicate) => self
                .analysis
                .integer(self.function, x, root)?
                .compare(predicate, self.analysis.integer(self.function, y, root)?),
            _ => None,
        }
    }

    /// Whether `value` is a `sitofp` or `uitofp` that never rounds.
    pub fn converts_exactly(&self, value: Value) -> bool {
        let function = &*self.function;
        let op = self.function.op(value);
        let integer = matches!(op, Op::SIToFP | Op::UIToFP)
            .then(|| self.analysis.integer(function, function.operand(value, 0), value))
            .flatten();
        integer.zip(function.ty(value).format()).is_some_and(|(integer, format)| {
            let (low, high) = integer.signed_range();
            let most = if op == Op::SIToFP {
                low.unsigned_abs().max(high.unsigned_abs())
            } else {
                integer.unsigned_range().1
            };
            most.div_ceil(1 << integer.trailing_zeros().min(127)) <= 1 << format.precision()
                && most.checked_ilog2().unwrap_or(0) < format.max_exponent() as u32
        })
    }
}

/// The flags that would make `guard` hold.
fn remedy(guard: &Guard) -> Option<FastMath> {
    match guard {
        Guard::Flag(flag) => Some(*flag),
        Guard::Never(Expr::Variable(_), classes)
            if (Class::NAN | Class::INF).contains(*classes) =>
        {
            Some(
                FastMath::FACTS
                    .iter()
                    .filter(|&flag| classes.intersects(Class::ruled_out_by(flag)))
                    .collect(),
            )
        }
        _ => None,
    }
}
