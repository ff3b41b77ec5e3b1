//! The functions whose results are exact, and so need no permission.

use super::super::formula::{Bits, Operand, Real};
use super::super::numerics::{Whole, two_to};
use super::super::screen::Span;
use crate::float::MathFn;
use crate::ir::{IntPredicate, Intrinsic, Op};

/// `(|x| - n |y|, |y|)`, for a whole `n` that is next to the quotient, and even if that is a tie.
fn nearest_rest<'f>(x: Real<'f>, y: Real<'f>) -> (Real<'f>, Real<'f>) {
    let f = x.formula;
    // Within these, the quotient cannot overflow.
    let reach = two_to(f.max_exponent() / 2);
    f.require(&[(x, Span::magnitudes_below(reach)), (y, Span::magnitudes(1.0 / reach, reach))]);
    let [a, b] = [x, y].map(|value| value.screened(1.0).abs());
    // Without FMA, its products with the halves of `b` must be exact.
    let quotient_bits = f.by_fma(f.precision() - 2, f.precision() / 2);
    let quotient = (a / b).within(Span::magnitudes_below(two_to(quotient_bits)));
    let n = Whole::nearest(quotient, 1.0).value;
    let parts = if f.by_fma(true, false) { vec![b] } else { b.halves() };
    (parts.into_iter().fold(a, |rest, part| n.mul_add(-part, rest)), b)
}

pub fn fmod<'f>(x: Real<'f>, y: Real<'f>) -> Real<'f> {
    let (rest, b) = nearest_rest(x, y);
    rest.except(rest.below(0.0), rest + b).with_sign_of(x)
}

pub fn remainder<'f>(x: Real<'f>, y: Real<'f>) -> Real<'f> {
    let (rest, b) = nearest_rest(x, y);
    rest.except(rest.abs().above(b * 0.5), rest - b.with_sign_of(rest)).times_sign_of(x)
}

/// Three steps by normal powers of two. The largest comes last, so only that one can round.
pub fn ldexp<'f>(x: Real<'f>, exponent: Bits<'f>) -> Real<'f> {
    let f = x.formula;
    let width = f.build(|builder| builder.ty(exponent.value).int_width()).expect("an integer");
    let mut left = exponent.resized(Op::SExt, width.max(32));
    let powers = [(); 3].map(|()| {
        let step = left.extreme(Intrinsic::SMax, f.min_exponent());
        let step = step.extreme(Intrinsic::SMin, f.max_exponent());
        left = left - step;
        let field = (step + f.max_exponent()).resized(Op::ZExt, f.setting.format.bits());
        (field << f.fraction_bits()).real()
    });
    powers.into_iter().rev().fold(x, |product, power| product * power)
}

pub fn frexp(x: Real<'_>) -> (Real<'_>, Bits<'_>) {
    let f = x.formula;
    let position = f.fraction_bits();
    let all_ones = f.bits_of(f64::INFINITY);
    let is_subnormal = (x.bits() & all_ones).compare(IntPredicate::Eq, 0);
    let lifted = x.replaced(!is_subnormal, 0.0) * two_to(f.precision());
    let bits = x.except(is_subnormal, lifted).bits();
    let field = bits & all_ones;
    let stays = field.compare(IntPredicate::Eq, 0) | field.compare(IntPredicate::Eq, all_ones);

    let fraction = ((bits ^ field) | f.bits_of(0.5)).real();
    let exponent = ((field >> position) - (f.max_exponent() - 1)).resized(Op::SExt, 32);
    let exponent = is_subnormal.select_bits(exponent - f.precision(), exponent);
    (fraction.except(stays, x), stays.select_bits(0.like(exponent), exponent))
}

/// `floor`, `ceil`, `trunc`, `round`, `rint` or `nearbyint`, each right in any rounding mode.
pub fn to_whole(x: Real, function: MathFn) -> Real {
    let f = x.formula;
    if f.setting.instructions.rounds {
        return x.call(function, &[]);
    }
    let least_whole = two_to(f.fraction_bits());
    let is_whole = !x.abs().bits().below(f.bits_of(least_whole));
    let small = x.replaced(is_whole, 0.0);
    let small = if matches!(function, MathFn::Trunc | MathFn::Round) { small.abs() } else { small };
    let shifter = f.constant(least_whole).with_sign_of(small);
    let near = (small + shifter) - shifter;
    let one_if = |case| f.constant(1.0).only_if(case);
    let floor = || near - one_if(near.above(small));
    let whole = match function {
        MathFn::Floor | MathFn::Trunc => floor(),
        MathFn::Ceil => near + one_if(near.below(small)),
        MathFn::Round => floor() + one_if(!(small - floor()).below(0.5)),
        _ => near,
    };
    whole.with_sign_of(x).except(is_whole, x)
}
