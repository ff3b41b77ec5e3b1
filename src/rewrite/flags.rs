//! Which fast-math flags a rule's result may carry. No rule decides this for itself.

use crate::float::{FastMath, MathFn};
use crate::ir::{Op, Operation};

/// Whether it may round. Only such instructions, and the outermost, must give a permission, and a
/// result gets the permissions that all of them give.
pub fn rounds(head: Operation) -> bool {
    match head {
        Operation::Op(op) => op.is_float_binary(),
        Operation::Math(math) => !matches!(math, MathFn::Fabs | MathFn::Copysign),
        _ => false,
    }
}

/// Which of `nnan`, `ninf` and `nsz` an instruction may carry, when `known` of them hold of its
/// result. Those then hold of its floating-point operands too.
///
/// A flag speaks of operands as well, so it needs a NaN operand to show in the result, and so on.
pub fn inherited_facts(head: Operation, known: FastMath) -> FastMath {
    use MathFn::*;
    let nnan = FastMath::NNAN;
    let ninf = FastMath::NINF;
    let nsz = FastMath::NSZ;
    let if_known = |condition: FastMath, flag: FastMath| {
        if known.contains(condition) { flag } else { FastMath::empty() }
    };
    known
        & match head {
            Operation::Op(Op::Select | Op::FNeg | Op::FPExt | Op::FPTrunc)
            | Operation::Math(
                Fabs | Floor | Ceil | Trunc | Round | Roundeven | Rint | Nearbyint | Ldexp,
            ) => FastMath::FACTS,
            // An infinite operand gives an infinity or a NaN.
            Operation::Op(Op::FAdd | Op::FSub | Op::FMul)
            | Operation::Math(Fma | Fmuladd | Sqrt) => nnan | nsz | if_known(nnan, ninf),
            Operation::Math(Sin | Tan | Sinh | Asin | Cbrt | Log | Log2 | Log10 | Cos | Cosh) => {
                nnan | if_known(nnan, ninf)
            }
            // The sign of a zero divisor shows only in an infinity.
            Operation::Op(Op::FDiv) => nnan | if_known(ninf, nsz),
            Operation::Math(Minimum | Maximum) => nnan | nsz,
            Operation::Math(Fmin | Fmax | Minimumnum | Maximumnum) => nsz,
            Operation::Math(Exp | Exp2 | Exp10 | Expm1 | Tanh | Atan | Powr | Rsqrt) => nnan,
            _ => FastMath::empty(),
        }
}
