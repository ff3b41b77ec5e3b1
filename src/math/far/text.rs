//! The bodies of the functions that mend the results for far angles. They are cold, the same for
//! every call, and use wide integers, so they are written as IR.

use std::fmt::Write as _;

use super::super::coefficients::{COS_OCTANT, QUARTER_PI, SIN_OCTANT, TWO_OVER_PI};
use super::super::numerics::{Fits, two_to};
use crate::float::{Format, MathFn};

const RARELY: &str = r#"!prof !{!"branch_weights", i32 1, i32 1000}"#;

/// A `float` or `double` constant.
fn literal(value: f64) -> String {
    format!("0x{:016X}", value.to_bits())
}

pub fn table() -> String {
    let words = TWO_OVER_PI.map(|word| format!("i64 {}", word.cast_signed()));
    format!("[{}]", words.join(", "))
}

/// Defines `%name` as `%head + %factor * P(%square)`, with the best of `fits`.
fn series(name: &str, head: &str, factor: &str, fits: &Fits) -> String {
    let coefficients = fits.double[fits.double.len() - 1].p;
    let (mut text, mut sum) = (String::new(), literal(coefficients[coefficients.len() - 1]));
    for (power, &coefficient) in coefficients.iter().enumerate().rev().skip(1) {
        _ = writeln!(text, "  %{name}.times{power} = fmul double {sum}, %square");
        sum = format!("%{name}.plus{power}");
        _ = writeln!(text, "  {sum} = fadd double %{name}.times{power}, {}", literal(coefficient));
    }
    _ = writeln!(text, "  %{name}.rest = fmul double {sum}, {factor}");
    text + &format!("  %{name} = fadd double %{name}.rest, {head}")
}

/// `<2 x double> (double %angle)`: the sine and cosine of a finite angle of at least 2^13.
///
/// This is Payne and Hanek's reduction. The angle is `m 2^e`; the bits of 2/pi above `2^(1 - e)`
/// add only whole turns, so the next 192 give the quadrant and 126 bits of the remainder.
pub fn sine_and_cosine(table: &str) -> String {
    let mut window = String::new();
    for word in 0..3 {
        let next = word + 1;
        _ = write!(
            window,
            "
  %address{next} = getelementptr inbounds i64, ptr %address0, i64 {next}
  %word{next} = load i64, ptr %address{next}
  %kept{word} = shl i64 %word{word}, %skipped
  %halved{word} = lshr i64 %word{next}, 1
  %borrowed{word} = lshr i64 %halved{word}, %remaining
  %aligned{word} = or i64 %kept{word}, %borrowed{word}
  %wide{word} = zext i64 %aligned{word} to i128
  %product{word} = mul i128 %wide{word}, %wide_m"
        );
    }
    let mut pieces = String::new();
    for piece in 0..3 {
        // Only the first piece has a sign. Each converts exactly.
        let (shift, mask) = (86 - 43 * piece, if piece == 0 { -1 } else { (1i64 << 43) - 1 });
        let weight = literal(two_to(shift - 127));
        _ = write!(
            pieces,
            "
  %shifted{piece} = ashr i128 %radians, {shift}
  %narrow{piece} = trunc i128 %shifted{piece} to i64
  %digits{piece} = and i64 %narrow{piece}, {mask}
  %whole{piece} = sitofp i64 %digits{piece} to double
  %piece{piece} = fmul double %whole{piece}, {weight}"
        );
    }
    let sine = series("sine", "%r", "%cube", &SIN_OCTANT);
    let cosine = series("cosine", "1.0", "%square", &COS_OCTANT);
    let (one, low_word, quarter_pi) = (1u64 << 52, u64::MAX, QUARTER_PI[0]);
    format!(
        "{{
start:
  %bits = bitcast double %angle to i64
  %fraction = urem i64 %bits, {one}
  %m = or i64 %fraction, {one}
  %wide_m = zext i64 %m to i128
  %top = lshr i64 %bits, 52
  %field = and i64 %top, 2047
  %first_bit = sub i64 %field, 1013
  %first_word = lshr i64 %first_bit, 6
  %skipped = and i64 %first_bit, 63
  %remaining = xor i64 %skipped, 63
  %address0 = getelementptr inbounds i64, ptr @{table}, i64 %first_word
  %word0 = load i64, ptr %address0{window}
  %coarse = shl i128 %product0, 64
  %fine = lshr i128 %product2, 64
  %partial = add i128 %coarse, %product1
  %forward = add i128 %partial, %fine
  %backward = sub i128 0, %forward
  %is_negative = icmp slt i64 %bits, 0
  %turns = select i1 %is_negative, i128 %backward, i128 %forward
  %eighths = lshr i128 %turns, 125
  %octant = trunc i128 %eighths to i8
  %excess = shl i128 %turns, 2
  %high_excess = ashr i128 %excess, 64
  %low_excess = and i128 %excess, {low_word}
  %high_radians = mul i128 %high_excess, {quarter_pi}
  %low_product = mul i128 %low_excess, {quarter_pi}
  %low_radians = lshr i128 %low_product, 64
  %radians = add i128 %high_radians, %low_radians{pieces}
  %rough = fadd double %piece0, %piece1
  %r = fadd double %rough, %piece2
  %square = fmul double %r, %r
  %cube = fmul double %square, %r
{sine}
{cosine}
  %minus_sine = fneg double %sine
  %half = insertelement <2 x double> poison, double %sine, i32 0
  %point = insertelement <2 x double> %half, double %cosine, i32 1
  %turned_half = insertelement <2 x double> poison, double %cosine, i32 0
  %turned = insertelement <2 x double> %turned_half, double %minus_sine, i32 1
  %nearest = add i8 %octant, 1
  %quarter_turn = and i8 %nearest, 2
  %turns_once = icmp ne i8 %quarter_turn, 0
  %upper = select i1 %turns_once, <2 x double> %turned, <2 x double> %point
  %lower = fneg <2 x double> %upper
  %half_turn = and i8 %nearest, 4
  %turns_twice = icmp ne i8 %half_turn, 0
  %result = select i1 %turns_twice, <2 x double> %lower, <2 x double> %upper
  ret <2 x double> %result
}}"
    )
}

/// `T (T %near, T %x)`: `function(x)` if the angle is far, and else `near`.
///
/// It stores the addresses of `variants`, which nothing calls until LLVM has vectorized, so that
/// they live as long as it does and keep their prototypes.
pub fn scalar(
    function: MathFn,
    format: Format,
    limit: f64,
    sine_and_cosine: &str,
    variants: &[String],
) -> String {
    let (ty, limit, width) = (format.name(), literal(limit), format.bits());
    let (infinity, magnitude) = (literal(f64::INFINITY), u64::MAX >> (65 - width));
    let is_double = format == Format::Double;
    let (widen, narrow) = if is_double { ("bitcast", "bitcast") } else { ("fpext", "fptrunc") };
    let value = match function {
        MathFn::Sin => "%sine",
        MathFn::Cos => "%cosine",
        _ => "%tangent",
    };
    let keep = |name| format!("\n  store volatile ptr @{name}, ptr %slot");
    let kept: String = variants.iter().map(keep).collect();
    format!(
        "{{
start:
  %slot = alloca ptr
  %defined = freeze {ty} %x
  %bits = bitcast {ty} %defined to i{width}
  %magnitude = and i{width} %bits, {magnitude}
  %size = bitcast i{width} %magnitude to {ty}
  %is_large = fcmp ogt {ty} %size, {limit}
  %is_finite = fcmp olt {ty} %size, {infinity}
  %is_far = and i1 %is_large, %is_finite
  br i1 %is_far, label %far, label %done, {RARELY}
far:{kept}
  %angle = {widen} {ty} %defined to double
  %pair = call <2 x double> @{sine_and_cosine}(double %angle)
  %sine = extractelement <2 x double> %pair, i32 0
  %cosine = extractelement <2 x double> %pair, i32 1
  %tangent = fdiv double %sine, %cosine
  %result = {narrow} double {value} to {ty}
  ret {ty} %result
done:
  ret {ty} %near
}}"
    )
}

/// The same for a vector: one test of all lanes, and then `scalar` for each. Both freeze `%x`,
/// since a branch on poison is undefined.
pub fn vector(format: Format, lanes: u32, limit: f64, scalar: &str) -> String {
    let (ty, width) = (format.name(), format.bits());
    let (reals, integers) = (format!("<{lanes} x {ty}>"), format!("<{lanes} x i{width}>"));
    let splat = |lane: String| format!("<{}>", vec![lane; lanes as usize].join(", "));
    let magnitude = splat(format!("i{width} {}", u64::MAX >> (65 - width)));
    let limit = splat(format!("{ty} {}", literal(limit)));
    format!(
        "{{
start:
  %defined = freeze {reals} %x
  %bits = bitcast {reals} %defined to {integers}
  %magnitude = and {integers} %bits, {magnitude}
  %size = bitcast {integers} %magnitude to {reals}
  %is_large = fcmp ogt {reals} %size, {limit}
  %mask = bitcast <{lanes} x i1> %is_large to i{lanes}
  %any = icmp ne i{lanes} %mask, 0
  br i1 %any, label %mend, label %done, {RARELY}
mend:
  %lane = phi i32 [ 0, %start ], [ %next, %mend ]
  %so_far = phi {reals} [ %near, %start ], [ %mended, %mend ]
  %old = extractelement {reals} %near, i32 %lane
  %angle = extractelement {reals} %x, i32 %lane
  %new = call {ty} @{scalar}({ty} %old, {ty} %angle)
  %mended = insertelement {reals} %so_far, {ty} %new, i32 %lane
  %next = add i32 %lane, 1
  %more = icmp ult i32 %next, {lanes}
  br i1 %more, label %mend, label %done
done:
  %result = phi {reals} [ %near, %start ], [ %mended, %mend ]
  ret {reals} %result
}}"
    )
}
