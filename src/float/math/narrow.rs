//! The quick way, for formats that double holds: `pxfm`'s correctly rounded doubles.

use super::Operands;
use crate::float::{Float, Format, MathFn};

/// The rounded result, unless it takes more precision to know it.
pub(super) fn value(function: MathFn, operands: Operands) -> Option<Float> {
    let format = operands.x.format();
    if !Format::Double.holds(format) {
        return None;
    }
    let x = operands.x.to_f64();
    let y = operands.y.to_f64();
    let n = operands.n;
    let double = match function {
        MathFn::Hypot => pxfm::f_hypot(x, y),
        MathFn::Atan2 => pxfm::f_atan2(x, y),
        MathFn::Atan2pi => pxfm::f_atan2pi(x, y),
        MathFn::Pow | MathFn::Powr => pxfm::f_pow(x, y),
        MathFn::Pown | MathFn::Powi => pxfm::f_pow(x, i32::try_from(n).ok()?.into()),
        _ => unary(function)?(x),
    };
    if double.is_nan() {
        return None;
    }
    if format == Format::Double {
        return Some(Float::from_f64(format, double));
    }
    // Rounding twice goes wrong only beside a point halfway between two narrower values.
    let [below, above] = [double.abs().next_down().abs(), double.abs().next_up()]
        .map(|neighbour| Float::from_f64(format, neighbour));
    (below == above).then(|| below.with_sign(double.is_sign_negative()))
}

fn unary(function: MathFn) -> Option<fn(f64) -> f64> {
    Some(match function {
        MathFn::Rsqrt => pxfm::f_rsqrt,
        MathFn::Cbrt => pxfm::f_cbrt,
        MathFn::Exp => pxfm::f_exp,
        MathFn::Exp2 => pxfm::f_exp2,
        MathFn::Exp10 => pxfm::f_exp10,
        MathFn::Expm1 => pxfm::f_expm1,
        MathFn::Log => pxfm::f_log,
        MathFn::Log2 => pxfm::f_log2,
        MathFn::Log10 => pxfm::f_log10,
        MathFn::Log1p => pxfm::f_log1p,
        MathFn::Sin => pxfm::f_sin,
        MathFn::Cos => pxfm::f_cos,
        MathFn::Tan => pxfm::f_tan,
        MathFn::Asin => pxfm::f_asin,
        MathFn::Acos => pxfm::f_acos,
        MathFn::Atan => pxfm::f_atan,
        MathFn::Sinpi => pxfm::f_sinpi,
        MathFn::Cospi => pxfm::f_cospi,
        MathFn::Tanpi => pxfm::f_tanpi,
        MathFn::Asinpi => pxfm::f_asinpi,
        MathFn::Acospi => pxfm::f_acospi,
        MathFn::Atanpi => pxfm::f_atanpi,
        MathFn::Sinh => pxfm::f_sinh,
        MathFn::Cosh => pxfm::f_cosh,
        MathFn::Tanh => pxfm::f_tanh,
        MathFn::Asinh => pxfm::f_asinh,
        MathFn::Acosh => pxfm::f_acosh,
        MathFn::Atanh => pxfm::f_atanh,
        _ => return None,
    })
}
