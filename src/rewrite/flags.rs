//! Which fast-math flags a rule's result may carry. No rule decides this for itself.

use crate::analysis::fold::Head;
use crate::float::{FastMath, MathFn};
use crate::ir::Op;

/// Whether it may round. Only such instructions, and the outermost, must give a permission, and a
/// result gets the permissions that all of them give.
pub fn rounds(head: Head) -> bool {
    match head {
        Head::Op(op) => op.is_float_binary(),
        Head::Math(math) => !matches!(math, MathFn::Fabs | MathFn::Copysign),
        _ => false,
    }
}

/// Which of `nnan`, `ninf` and `nsz` an instruction may carry, when `known` of them hold of its
/// result. Those then hold of its floating-point operands too.
///
/// A flag speaks of operands as well, so it needs a NaN operand to show in the result, and so on.
pub fn inherited_facts(head: Head, known: FastMath) -> FastMath {
    use MathFn::*;
    let (nnan, ninf, nsz) = (FastMath::NNAN, FastMath::NINF, FastMath::NSZ);
    let if_known = |condition: FastMath, flag: FastMath| {
        if known.contains(condition) { flag } else { FastMath::empty() }
    };
    known
        & match head {
            Head::Op(Op::Select | Op::FNeg | Op::FPExt | Op::FPTrunc)
            | Head::Math(
                Fabs | Floor | Ceil | Trunc | Round | Roundeven | Rint | Nearbyint | Ldexp,
            ) => FastMath::FACTS,
            // An infinite operand gives an infinity or a NaN.
            Head::Op(Op::FAdd | Op::FSub | Op::FMul) | Head::Math(Fma | Fmuladd | Sqrt) => {
                nnan | nsz | if_known(nnan, ninf)
            }
            Head::Math(Sin | Tan | Sinh | Asin | Cbrt | Log | Log2 | Log10 | Cos | Cosh) => {
                nnan | if_known(nnan, ninf)
            }
            // The sign of a zero divisor shows only in an infinity.
            Head::Op(Op::FDiv) => nnan | if_known(ninf, nsz),
            Head::Math(Minimum | Maximum) => nnan | nsz,
            Head::Math(Fmin | Fmax | Minimumnum | Maximumnum) => nsz,
            Head::Math(Exp | Exp2 | Exp10 | Expm1 | Tanh | Atan | Powr | Rsqrt) => nnan,
            _ => FastMath::empty(),
        }
}
