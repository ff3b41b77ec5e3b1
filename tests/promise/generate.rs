//! Random C that has neither a sum over a loop nor an inexact math call.

use fastrand::Rng;

const CONSTANTS: [&str; 14] = [
    "0", "-0.0", "1", "-1", "2", "0.5", "3", "49", "0.1", "1e30", "1e-30", "0x1.8p23", "INFINITY",
    "NAN",
];

/// `$` is a number, `?` a condition, `#` a constant and `@` the name of an earlier helper. C leaves
/// open which zero `fmin` and `fmax` give, so they get one added.
#[rustfmt::skip]
const NUMBERS: &[&str] = &[
    "$ + $", "$ - $", "$ * $", "$ / $", "$ + #", "$ * #", "$ / #", "# / $", "$ * $ + $", "- $",
    "x + $ - x", "x * $ / x", "x - x", "x / x", "x * y + x * z", "$ / z / y", "$ * # * #",
    "fabs($)", "sqrt($)", "1 / sqrt($)", "sqrt(x) * sqrt(x)", "sqrt(y * y)", "floor($)", "rint($)",
    "fma($, $, $)", "fmod($, $)", "ldexp($, 3)", "fmin($, $) + 0", "fmax($, $) + 0",
    "copysign($, numeric($))", "(T)(float)$", "(T)((double)$ * (double)$)", "@($, $, $)",
    "creal(pair($, $) * pair($, $))", "cimag(pair($, $) * pair(#, $))",
    "choose(?, $, $)", "larger($, $)", "smaller($, $)",
];

#[rustfmt::skip]
const CONDITIONS: &[&str] = &[
    "$ < $", "$ >= $", "$ == $", "$ != #", "!($ > 0)", "x != x", "isnan($)", "isinf($)",
    "isfinite($)", "isnormal($)", "signbit(numeric($))", "isunordered($, $)", "__FINITE_MATH_ONLY__",
];

/// Bodies of a loop over `x`, `y` and `z`. `kept` starts as a constant, and is the result.
#[rustfmt::skip]
const LOOPS: &[&str] = &[
    "out[i] = $;",
    "T first = $; x = $; out[i] = first - $;",
    "if (?) out[i] = $;",
    "out[i] = $ / b[7];",
    "T next = $; if (next > kept) kept = next;",
    "kept = smaller($, kept);",
    "kept = fmax(kept, fabs($));",
    "kept *= 1 + fmin(fabs($), (T)0.01);",
    "out[i] = kept = kept * (T)0.75 + fmin(fabs($), (T)9);",
    "if (? && i > 99) break; out[i] = $;",
];

pub const HELPERS: usize = 4;

pub struct Generator {
    random: Rng,
    helpers: usize,
}

impl Generator {
    pub fn new(seed: u64) -> Generator {
        Generator { random: Rng::with_seed(seed), helpers: 0 }
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.usize(..choices.len())]
    }

    fn fill(&mut self, template: &str, depth: usize) -> String {
        let piece = |character| match character {
            '$' if depth == 0 || self.random.u8(..4) == 0 => self.pick(&["x", "y", "z"]).to_owned(),
            '$' => self.nested(NUMBERS, depth - 1),
            '?' => self.nested(CONDITIONS, depth.saturating_sub(1)),
            '#' => format!("(T){}", self.pick(&CONSTANTS)),
            '@' if self.helpers == 0 => "fma".to_owned(),
            '@' => format!("helper{}", self.random.usize(..self.helpers)),
            other => other.to_string(),
        };
        template.chars().map(piece).collect()
    }

    fn nested(&mut self, templates: &[&'static str], depth: usize) -> String {
        let template = self.pick(templates);
        format!("({})", self.fill(template, depth))
    }

    pub fn helper(&mut self) -> String {
        let body = self.fill("$", 2);
        self.helpers += 1;
        format!("static T helper{}(T x, T y, T z) {{ return {body}; }}\n", self.helpers - 1)
    }

    /// One line, which `harness.c` calls.
    pub fn case(&mut self, index: usize) -> String {
        let start = self.fill("#", 0);
        let body = self.fill(LOOPS[index % LOOPS.len()], 3);
        format!("CASE({index}, {start}, {body})\n")
    }
}
