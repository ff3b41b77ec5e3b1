//! `min(x - floor(x), just under 1)` is one instruction, except that `minnum` turns the NaN that an
//! infinite or NaN `x` gives into the constant, and the instruction does not.

use super::{Lowering, Site, lanes};
use crate::float::{Class, FastMath, Float, Format, MathFn};
use crate::ir::{Intrinsic, Op, Value};

/// How many selects above the minimum are searched for tests of `x`.
const MAX_GUARDS: usize = 3;

pub fn lower(site: &mut Site) -> Option<Lowering> {
    let minimum = site.value;
    let ty = site.ty(site.value);
    let propagates_nan = match site.intrinsic(minimum)? {
        MathFn::Minimum => true,
        MathFn::Fmin | MathFn::Minimumnum => false,
        _ => return None,
    };
    let format = ty.format()?;
    let is_supported = match format {
        Format::Half => site.gpu.has_16_bit_instructions(),
        Format::Single | Format::Double => site.gpu.has_reliable_fract(),
        _ => false,
    };
    let &[first, second] = site.call_arguments(minimum) else { return None };
    let (difference, limit) =
        if site.is_constant(first) { (second, first) } else { (first, second) };
    let is_limit = site.as_float(limit) == Some(Float::one(format).next_down());
    if !is_supported || !is_limit || site.op(difference) != Op::FSub {
        return None;
    }
    let [x, floor] = [0, 1].map(|index| site.operand(difference, index));
    if site.intrinsic(floor) != Some(MathFn::Floor) || site.call_arguments(floor) != [x] {
        return None;
    }

    let flags = site.fast_math(minimum) | site.fast_math(difference);
    let mut differing = match propagates_nan || flags.contains(FastMath::NNAN) {
        true => Class::empty(),
        false => site.classes(x) & (Class::NAN | Class::INF),
    };
    differing -= Class::ruled_out_by(site.fast_math(floor) | site.fast_math(difference));
    let guards =
        std::iter::successors(guard(site, minimum, x), |&(select, _)| guard(site, select, x));
    if !guards.take(MAX_GUARDS).fold(differing, |classes, (_, passed)| classes & passed).is_empty()
    {
        site.miss("amdgpu-fract");
        return None;
    }
    let value = lanes::map(&mut site.builder(), ty, |b, lane| {
        let x = lanes::get(b, x, lane);
        b.call_intrinsic(Intrinsic::AmdFract, &[x])
    });
    Some(Lowering { value, rule: "amdgpu-fract" })
}

/// The select that is the only user of `value`, and the classes of `x` for which it chooses that.
fn guard(site: &Site, value: Value, x: Value) -> Option<(Value, Class)> {
    let select = site.users(value).next().filter(|&user| site.op(user) == Op::Select)?;
    let test = site.analysis.class_test(site, site.operand(select, 0))?;
    let passed = test.given(site.operand(select, 1) == value);
    (test.value == x && site.use_count(value) == 1).then_some((select, passed))
}
