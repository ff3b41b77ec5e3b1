//! Square roots and their reciprocals. For `float` the hardware has both to 1 ULP, but it treats
//! subnormal operands as zero.

use super::quotient::residual;
use super::{Lowering, Site, lanes};
use crate::float::{Class, FastMath, Float, FloatPredicate, Format, MathFn};
use crate::ir::{Builder, Intrinsic, Op, Type, Value};

/// Makes every subnormal `float` normal, and has an exact root.
const SCALE: f64 = 4_294_967_296.0;

/// With `afn`, the back end already uses the bare instruction.
pub fn lower_square_root(site: &mut Site) -> Option<Lowering> {
    let root = site.value;
    let ty = site.ty(site.value);
    let x = site.square_root_operand(root).filter(|_| ty.scalar() == Type::FLOAT)?;
    if site.fast_math(root).contains(FastMath::AFN) || !site.permits("amdgpu-sqrt") {
        return None;
    }
    let rescale = site.may_be_subnormal(x).then(|| SCALE.sqrt().recip());
    let value = lanes::map(&mut site.builder(), ty, |b, lane| {
        let x = lanes::get(b, x, lane);
        hardware_root(b, Intrinsic::AmdSqrt, x, rescale)
    });
    Some(Lowering { value, rule: "amdgpu-sqrt" })
}

/// With `rescale`, a subnormal operand is scaled up, and its result multiplied by that.
fn hardware_root(b: &mut Builder, root: Intrinsic, x: Value, rescale: Option<f64>) -> Value {
    let Some(rescale) = rescale else { return b.call_intrinsic(root, &[x]) };
    let smallest_normal = b.float_constant(Type::FLOAT, Float::smallest_normal(Format::Single));
    let is_small = b.fcmp(FloatPredicate::Olt, x, smallest_normal);
    let scale_if_small = |b: &mut Builder, value, factor| {
        let [factor, one] = [factor, 1.0].map(|number| b.f64_constant(Type::FLOAT, number));
        let factor = b.select(is_small, factor, one);
        b.binary(Op::FMul, value, factor)
    };
    let scaled = scale_if_small(b, x, SCALE);
    let root = b.call_intrinsic(root, &[scaled]);
    scale_if_small(b, root, rescale)
}

/// How to compute the `1 / sqrt(x)` of one division.
#[derive(Clone, Copy)]
pub struct InverseRoot {
    pub x: Value,
    /// For `float`, whether `x` may be subnormal. For `double`, whether it may be 0 or infinite.
    needs_guard: bool,
}

impl InverseRoot {
    /// For a division whose divisor is a square root that it may be merged with.
    pub fn of(site: &mut Site) -> Option<InverseRoot> {
        let division = site.value;
        let root = site.operand(site.value, 1);
        let x = site.square_root_operand(root).filter(|_| site.use_count(root) == 1)?;
        let is_loose = |value| {
            site.fast_math(value).contains(FastMath::AFN) || site.allowed_error(value) >= 1.0
        };
        let needs_guard = match site.ty(x).format()? {
            Format::Single if is_loose(division) && is_loose(root) => site.may_be_subnormal(x),
            Format::Double => {
                let mut special = Class::ZERO | Class::POS_INF;
                if !site.keeps_subnormals(Format::Double) {
                    special |= Class::SUBNORMAL;
                }
                if site.fast_math(root).contains(FastMath::NINF) {
                    special -= Class::POS_INF;
                }
                !site.fast_math(division).contains(FastMath::NINF)
                    && site.classes(x).intersects(special)
            }
            _ => return None,
        };
        if !(site.fast_math(division) & site.fast_math(root)).contains(FastMath::CONTRACT) {
            site.miss("amdgpu-rsq");
            return None;
        }
        Some(InverseRoot { x, needs_guard })
    }

    pub fn build(self, b: &mut Builder, lane: u32) -> Value {
        let x = lanes::get(b, self.x, lane);
        if b.ty(x) == Type::FLOAT {
            return hardware_root(b, Intrinsic::AmdRsq, x, self.needs_guard.then(|| SCALE.sqrt()));
        }
        // The estimate y has 23 good bits. With e = 1 - x y^2, the root is y (1 + e/2 + 3e^2/8...).
        let [one, half, three_eighths] =
            [1.0, 0.5, 0.375].map(|it| b.f64_constant(Type::DOUBLE, it));
        let estimate = b.call_intrinsic(Intrinsic::AmdRsq, &[x]);
        let root = b.binary(Op::FMul, x, estimate);
        let error = residual(b, one, root, estimate);
        let step = b.binary(Op::FMul, error, estimate);
        let series = b.call_intrinsic(MathFn::Fma, &[error, three_eighths, half]);
        let refined = b.call_intrinsic(MathFn::Fma, &[step, series, estimate]);
        if !self.needs_guard {
            return refined;
        }
        // For 0 and infinity the estimate is exact, and refining it gives NaN.
        let is_number = b.fcmp(FloatPredicate::Ord, refined, refined);
        b.select(is_number, refined, estimate)
    }
}
