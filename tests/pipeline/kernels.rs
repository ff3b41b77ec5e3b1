//! Random C functions of loops over memory, whose results the two liberties leave predictable.

use std::fmt::Write;

use fastrand::Rng;

/// `@` marks what each use fills in anew: `@x` an expression, `@p` a condition, `@o` an element to
/// write, `@w` a term whose sums are exact, `@f` a math call, `@v` the statement's own variable.
#[derive(Clone, Copy)]
struct Statement {
    start: &'static str,
    body: &'static str,
}

const fn plain(body: &'static str) -> Statement {
    Statement { start: "", body }
}

/// Its variable starts as `start`, and is a result.
const fn carrying(start: &'static str, body: &'static str) -> Statement {
    Statement { start, body }
}

const STATEMENTS: &[Statement] = &[
    plain("@o = @x;"),
    plain("@o = @x / s;"),
    plain("if (@p) @o = @x;"),
    plain("if (@p) @o = @x; else @o = @x;"),
    plain("if (@p) continue;"),
    plain("if (c[i] > (T)6.9) break;"),
    plain("if (@x != @x && index[i] == 3) { results[0] = i; goto done; }"),
    plain("bins[index[i]] += @w;"),
    plain("bins[0] += @w;"),
    plain("{ T t = 0; for (int j = 0; j < index[i]; j++) t += whole[i + j]; @o = t; }"),
    plain("{ T pair[2] = {@x, @x}; @o = pair[index[i] & 1]; }"),
    plain("{ T low = @x, high = @x; order(&low, &high); @o = high - low; }"),
    plain("near[i] = @f;"),
    plain("near[i] = @f;"),
    plain("near[i] = @f; @o = @x;"),
    plain("if (@p) near[i] = @f;"),
    plain("{ T t = @x; near[2 * i] = F(sin)(t); near[2 * i + 1] = F(cos)(t); }"),
    plain("seed = seed * 1664525 + 1013904223; near[i] = F(log)((T)(seed >> 8) + 2);"),
    plain("total += F(exp)(-F(fabs)(clamp(@x)));"),
    carrying("0", "@v += @w;"),
    carrying("-0.0", "@v -= @w;"),
    carrying("whole[0]", "if (@p) @v += @w;"),
    carrying("0", "@v += @w; if (@v > 90) break;"),
    carrying("0", "{ T y = index[i] - lost, t = @v + y; lost = (t - @v) - y; @v = t; }"),
    carrying("s", "@v += @x; a[2 * LONGEST + i] -= @v;"),
    carrying("s", "@v = @v * (T)0.5 + @x;"),
    carrying("1", "@v *= clamp(@x);"),
    carrying("s", "@o = @v; @v = @x;"),
    carrying("0", "@v += (T)0.7; if (@v > 3) @v -= (T)6.2; near[i] = F(sin)(@v);"),
    carrying("s", "{ T t = @x; if (t > @v) @v = t; }"),
    carrying("INFINITY", "{ T t = @x; @v = @v < t ? @v : t; }"),
    carrying("-INFINITY", "{ T t = @x; if (t >= @v) { @v = t; where = i; } }"),
    // C does not order the two zeros, and adding +0 leaves only one.
    carrying("1", "@v = F(fmin)(@v, @x + 0);"),
    carrying("0", "@v = F(fmax)(@v, F(fabs)(@x));"),
    carrying("0", "if (@p) @v = @x;"),
];

const HEADS: &[&str] = &[
    "for (long i = 0; i < n; i++)",
    "for (int i = 0; i < n; i++)",
    "for (unsigned long i = 0; i != n; i++)",
    "for (long i = n - 1; i >= 0; i--)",
    "for (long i = 1; i < n; i += 2)",
    "for (long i = 0; c[i] != SENTINEL; i++)",
    "for (long i = 0; i < 2 * LONGEST && c[i] != SENTINEL; i++)",
    "for (int pass = 0; pass < 2; pass++) for (long i = pass; i < n; i++)",
];

const WRITTEN: &[&str] =
    &["a[i]", "a[i]", "a[i]", "b[i]", "a[i + 1]", "a[2 * i]", "b[n - i]", "a[index[i]]"];
const READ: &[&str] = &[
    "a[i]",
    "b[i]",
    "b[i]",
    "c[i]",
    "c[i]",
    "c[i + 1]",
    "(a - 1)[i]",
    "(b - 5)[i]",
    "b[3 * i]",
    "b[index[i]]",
    "b[0]",
    "s",
    "(T)i",
    "(T)index[i]",
];
const CONSTANTS: &[&str] = &["(T)0", "(T)-0.0", "(T)1", "(T)-1", "(T)2", "(T)3", "(T)0.1"];
const FORMS: &[&str] = &[
    "(@x + @x)",
    "(@x - @x)",
    "(@x * @x)",
    "(@x + @k)",
    "(@x * @k)",
    "(@x / @k)",
    "(@x / @x)",
    "(-@x)",
    "(@p ? @x : @x)",
    "F(fabs)(@x)",
    "F(sqrt)(@x)",
    "F(floor)(@x)",
    "(T)((double)@x * 0.3)",
    "clamp(@x)",
    "blend(@x, @x)",
];
const CONDITIONS: &[&str] = &[
    "(@x < @x)",
    "(@x >= @k)",
    "!(@x > @k)",
    "(@x == @k)",
    "isnan(@x)",
    "isfinite(@x)",
    "(index[i] & 1)",
];
const TERMS: &[&str] = &["whole[i]", "whole[i] * whole[i + 1]", "whole[2 * i] * index[i]"];
const CALLS: &[&str] = &[
    "F(exp)(@x)",
    "F(exp2)(@x)",
    "F(expm1)(@x)",
    "F(log)(@x)",
    "F(log1p)(@x)",
    "F(sin)(@x)",
    "F(cos)(@x)",
    "F(tan)(@x)",
    "F(tanh)(@x)",
    "F(atan)(@x)",
    "F(cbrt)(@x)",
    "F(erf)(@x)",
    "F(atan2)(@x, @x)",
    "F(pow)(@x, @x)",
    // LLVM itself makes arithmetic of some other powers.
    "F(pow)(@x, 3)",
    "F(pow)(@x, (T)-0.7)",
];

const HELPERS: &str = "#include \"kernel.h\"
#define HELPERS(T) \\
  static inline T clamp_##T(T x) { return x < -2 ? -2 : x > 2 ? 2 : x; } \\
  static inline T blend_##T(T x, T y) { return x + (y - x) / 4; } \\
  static inline void order_##T(T *x, T *y) { if (*y < *x) { T t = *x; *x = *y; *y = t; } }
HELPERS(float)
HELPERS(double)
#define JOIN(name, suffix) name##suffix
#define TYPED(name, T) JOIN(name, T)
#define clamp TYPED(clamp_, T)
#define blend TYPED(blend_, T)
#define order TYPED(order_, T)
#define F(name) TYPED(name, SUFFIX)
";

/// How deeply expressions nest.
const DEPTH: u32 = 3;

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

fn fill(template: &str, variable: &str, depth: u32, random: &mut Rng) -> String {
    let mut pieces = template.split('@');
    let mut text = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let (hole, rest) = piece.split_at(1);
        let choices = match hole {
            "x" if depth >= DEPTH || random.bool() => READ,
            "x" => FORMS,
            "k" => CONSTANTS,
            "p" => CONDITIONS,
            "o" => WRITTEN,
            "w" => TERMS,
            "f" => CALLS,
            "v" => &[variable],
            _ => panic!("@{hole}"),
        };
        text += &fill(pick(random, choices), variable, depth + 1, random);
        text += rest;
    }
    text
}

fn body(random: &mut Rng) -> String {
    let mut before =
        "  T lost = 0, total = 0;\n  long where = -1;\n  uint32_t seed = n;\n".to_owned();
    let mut loops = String::new();
    let mut after =
        "done:\n  *rough = total;\n  results[1] = where;\n  results[2] = seed >> 16;\n".to_owned();
    let mut result = 2;
    for _ in 0..random.usize(1..=2) {
        writeln!(loops, "  {} {{", pick(random, HEADS)).unwrap();
        for _ in 0..random.usize(1..=3) {
            let statement = pick(random, STATEMENTS);
            result += 1;
            let variable = format!("v{result}");
            if !statement.start.is_empty() {
                writeln!(before, "  T {variable} = {};", statement.start).unwrap();
                writeln!(after, "  results[{result}] = {variable};").unwrap();
            }
            writeln!(loops, "    {}", fill(statement.body, &variable, 0, random)).unwrap();
        }
        loops += "  }\n";
    }
    before + &loops + &after
}

/// A file that lists its kernels in an array named by the macro `TABLE`.
pub fn generate(count: usize, random: &mut Rng) -> String {
    let mut text = HELPERS.to_owned();
    let mut table = String::new();
    for index in 0..count {
        let [ty, suffix, member] =
            pick(random, &[["float", "f", "single"], ["double", "", "wide"]]);
        let may_overlap = random.bool();
        let qualifier = if may_overlap { "" } else { "restrict" };
        writeln!(text, "\n#define T {ty}\n#define SUFFIX {suffix}").unwrap();
        writeln!(text, "static void kernel{index}(PARAMETERS(T, {qualifier})) {{").unwrap();
        writeln!(text, "{}}}\n#undef T\n#undef SUFFIX", body(random)).unwrap();
        let may_overlap = u8::from(may_overlap);
        writeln!(table, "  {{.{member} = kernel{index}, .may_overlap = {may_overlap}}},").unwrap();
    }
    text + &format!(
        "\nconst struct Kernel TABLE[] = {{\n{table}}};\nconst int TYPED(TABLE, _count) = {count};\n"
    )
}
