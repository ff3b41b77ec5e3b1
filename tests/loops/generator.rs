//! Random C loops on which both liberties change no bit: sums have only small whole terms, and math
//! calls only exact cases.

use fastrand::Rng;

const PRELUDE: &str = r#"#include <tgmath.h>
#include "loop.h"
static inline T whole(T x) { return x > -8 && x < 8 ? floor(x) : 1; }
static inline T whole_or_nan(T x) { return x != x ? x : whole(x); }
static inline T five_times(T x) { return hypot(3 * x, 4 * x); }
"#;

const LOCALS: &str =
    "T sum = 0, other = 1, lost = 0, kept = 0, most = -INFINITY, least = a == b ? NAN : 2;
    T before = 0, phase = 0;
    long best = -1, size = 0;
    uint64_t random = 88172645463325252u;";

const RESULTS: &str =
    "sum, other, lost, kept, most, least, before, phase, best, size, random % 1000, i";

struct Writer<'r> {
    random: &'r mut Rng,
    stride: u32,
    reach: u32,
    out_stride: u32,
    out_reach: u32,
    has_list: bool,
}

impl Writer<'_> {
    fn choose<'t>(&mut self, options: &[&'t str]) -> &'t str {
        options[self.random.usize(..options.len())]
    }

    /// Fills `$` with a value, `#` with a condition, `@` with an output, and `~` with the stride of `a`.
    fn fill(&mut self, template: &str, depth: u32) -> String {
        let mut text = String::new();
        for character in template.chars() {
            match character {
                '$' => text += &self.value(depth),
                '#' => text += &self.condition(depth),
                '@' => {
                    let place = self.random.u32(..self.out_stride);
                    self.out_reach = self.out_reach.max(place + 1);
                    text += &format!("out[{} * i + {place}]", self.out_stride);
                }
                '~' => {
                    self.reach = self.reach.max(self.stride);
                    text += &self.stride.to_string();
                }
                other => text.push(other),
            }
        }
        text
    }

    fn leaf(&mut self) -> String {
        if self.random.u32(..5) < 2 {
            let place = self.random.u32(..self.stride + u32::from(self.stride == 1));
            self.reach = self.reach.max(place + 1);
            return format!("a[{} * i + {place}]", self.stride);
        }
        let leaves = [
            "b[i]",
            "b[i]",
            "b[i]",
            "b[i]",
            "b[pick[i]]",
            "(T)(i % 7)",
            "(T)pick[i]",
            "(T)((long)i - 200)",
            "(T)((size_t)i + (n % 3 ? 1ul << (n % 3 * 20 + 11) : 200) - 200)",
            "state->scale",
            "before",
            "phase",
            "(T)(random >> 61)",
            "(T)0.5",
            "(pick[i] & 2 ? a : b)[i]",
        ];
        self.choose(&leaves).into()
    }

    fn value(&mut self, depth: u32) -> String {
        if depth == 0 || self.random.u32(..4) == 0 {
            return self.leaf();
        }
        let forms = [
            "($ + $)",
            "($ * $)",
            "($ - $)",
            "($ / divisor)",
            "($ / $)",
            "(1 / sqrt($))",
            "(# ? $ : $)",
            "sqrt(fabs($))",
            "exp2(whole($))",
            "exp2(whole_or_nan($))",
            "log2((T)(1 << (int)fabs(whole($))))",
            "five_times(whole_or_nan($))",
            "fmod($, (T)3)",
            "(T)(pick[i] ? 100 / pick[i] : 0)",
        ];
        let form = self.choose(&forms);
        self.fill(form, depth - 1)
    }

    fn condition(&mut self, depth: u32) -> String {
        let form = self.choose(&[
            "$ > 1",
            "$ < $",
            "$ != 0",
            "pick[i] & 1",
            "!($ <= 3)",
            "((divisor > 0) & ($ > 1))",
            "(n & 1 || $ < 0)",
        ]);
        self.fill(form, depth.min(1))
    }

    fn statement(&mut self) -> String {
        let forms = [
            "@ = $;",
            "@ = $;",
            "@ = $;",
            "if (#) @ = $;",
            "@ += $;",
            "{ T first = a[~ * i], last = a[~ * i + ~ - 1]; @ = first * last; @ = first - (T)i; if (last > most) most = last, best = i; }",
            "{ _Complex T z = __builtin_complex((T)$, (T)$) * __builtin_complex((T)$, (T)exp2(whole($))); @ = __real__ z; @ = __imag__ z; }",
            "{ T value = $; if (#) out[i] = value; else list[i] = value + 1; }",
            "{ T *to = out; if (#) to = list, sum += whole($); to[i] = $; }",
            "{ out[i] = $; if (out[i] < 1) out[i] = 1; if (#) out[i] = 0; }",
            "sum += whole_or_nan($);",
            "sum += whole($) * whole($);",
            "if (#) other -= whole($);",
            "state->sum += whole($);",
            "{ T term = whole($) - lost, next = kept + term; lost = (next - kept) - term, kept = next; }",
            "{ T value = $; if (value > most) most = value; }",
            "{ T value = $; most = most > value ? most : value; }",
            "{ T value = $; if (value >= most) most = value, best = i; }",
            "{ T value = $; if (value < least) least = value, best = i; }",
            "least = fmin(least, $ + 0);",
            "if (#) best = i;",
            "if (#) state->count++;",
            "before = b[i];",
            "before = $;",
            "phase += (T)0.75; if (phase > 4) phase -= 7;",
            "random ^= random << 13, random ^= random >> 7, random ^= random << 17;",
            "state->seed = state->seed * 1664525 + 1013904223; @ = exp2((T)(state->seed >> 29));",
            "state->level = state->level / 2 + $;",
            "bins[(int)fabs(whole($)) % BINS] += exp2(whole($));",
            "if (#) list[size++] = $;",
            "@ = five_times(whole(b[i])), @ = five_times(whole($)), before = five_times(whole(before + b[i]));",
            "note($);",
            "note(exp2(whole(state->samples[i])));",
            "@ = exp2(whole(state->samples[i])); if (#) note(1);",
            "if (b[i] == 4) note($);",
            "if ($ == 4) break;",
            "if (exp2(whole($)) == 8 && b[i] > 3) goto out;",
            "if (#) continue;",
            "if (__builtin_expect(b[i] == 4, 0)) other = 0;",
            "{ T total = 0; for (int d = 0; d <= pick[i] % 3 && d <= pick[i]; d++) total += whole(b[pick[i] - d]); @ = exp2(whole(total)); }",
            "sum += whole(b[i * (long)(divisor > 0)]) * whole($);",
            "out[i * (long)(divisor > 0)] = exp2(whole($));",
        ];
        let form = self.choose(&forms);
        // The list has room for one element in each iteration.
        if form.contains("list") && std::mem::replace(&mut self.has_list, true) {
            return self.statement();
        }
        let depth = self.random.u32(1..=3);
        self.fill(form, depth)
    }
}

impl Writer<'_> {
    /// The body of an outer loop. Its sums are exact in any order.
    fn nest(&mut self) -> String {
        const TAPS: u32 = 6;
        self.reach = self.reach.max(TAPS);
        let before =
            self.choose(&["T total = 0;", "T total = whole(b[i]);", "T total = 0; @ = 1;"]);
        let head = self.choose(&[
            "for (int d = 0; d < n % 7; d++)",
            "for (long d = n % 6; d >= 0; d--)",
            "for (int e = 0; e < n % 3; e++) for (int d = e; d < n % 7; d++)",
        ]);
        let step = self.choose(&[
            "total += whole(a[i + d]) * whole(stop[d % n]);",
            "total = total * (T)0.5 + a[i + d] / divisor;",
            "total = fmax(total, exp2(whole(a[i + d])));",
            "total += whole(b[i] - (T)(i + d));",
            "if (stop[d % n] > 0) total -= whole(a[i + d]);",
            "out[i] += whole(a[i + d]);",
            "{ total += whole(a[i + d]); @ = total; }",
            "total = a[i + d] > total ? a[i + d] : total - 1;",
            "total += whole(a[~ * i + d]) * whole(stop[d]);",
            "if (i + d - 2 >= 0 && i + d - 2 < n) total += whole(b[i + d - 2]);",
            "{ int j = i + d - 3; total += whole(b[j < 0 ? 0 : j >= n ? n - 1 : j]); }",
            "total += whole(b[(i + d) % n]);",
            "total += whole(a[__builtin_abs((int)i - (int)d)]);",
            "if ((unsigned)(i + d - 40) < 100) total += whole(a[i + d]);",
        ]);
        let window = self.choose(&[
            "for (typeof(i) d = i; d < i + n % 7; d++) total += whole(a[d]);",
            "for (long d = i < 3 ? 0 : i - 3; d <= (i + 3 < n ? i + 3 : n - 1); d++) total += whole(b[d]);",
            "for (int d = 0; d < n % 9 && d <= i; d++) total += whole(b[i - d]);",
            "for (const T *at = a + ~ * i; at != a + ~ * i + n % 7; at++) total += whole(*at);",
            "for (long d = n % 99; d-- > 0;) total += whole(b[d]) * (T)(pick[i] & 1);",
            "for (long d = 0; d < i; d++) total += whole(out[d]) * whole(b[d]);",
        ]);
        let after = self.choose(&[
            "@ = total;",
            "@ += total;",
            "@ = five_times(whole(total));",
            "@ = exp2(whole(total));",
            "sum += whole(total);",
            "if (total > most) most = total, best = i;",
            "@ = total + before; before = total;",
            "kept = kept / 2 + total;",
        ]);
        let uneven = self.choose(&[
            "total += b[i]; int d = 0; do total = total * (T)0.5 + 1; while (++d < 9 && total > 2.1);",
            "T z = b[i]; int d; for (d = 0; d < n % 9; d++) { if (!(z * z < 9)) break; z = z * z / divisor - total; } total = d + z;",
            "for (int d = 0; d < 70; d++) { T step = exp2(whole(b[i] - d)); total = total / 2 + step; if (step < 1 || step == 2) break; }",
        ]);
        let inner = match self.random.u32(..4) {
            0 => uneven.into(),
            1 => window.into(),
            _ => format!("{head} {step}"),
        };
        self.fill(&format!("{before} {inner} {after}"), 0)
    }
}

/// A function, and its entry in the table.
fn random_loop(random: &mut Rng, number: usize) -> (String, String) {
    let stride = [1, 1, 1, 2, 3, 4][random.usize(..6)];
    let out_stride = [1, 1, 1, 2, 3][random.usize(..5)];
    let mut writer = Writer { random, stride, reach: 1, out_stride, out_reach: 1, has_list: false };
    let rising = "for (i = 0; i < n; i++) {";
    let heads = [
        rising,
        rising,
        rising,
        "for (i = n; i-- > 0;) {",
        "for (T time = i = 0; time < n; time++, i++) {",
        "for (i = 0; stop[i] != SENTINEL; i++) {",
        "for (i = 0; i < n; i++) { if (stop[i] > 5) break;",
        "for (i = 0; i < n; i++) { if (exp2(floor(stop[i])) > 32) goto out;",
    ];
    let is_nest = number % 3 == 2;
    let head = writer.choose(if is_nest { &heads[..4] } else { &heads });
    let index = writer.choose(&["int", "long", "unsigned", "size_t"]);
    let count = writer.random.usize(1..=3);
    let body: Vec<_> = (0..count).map(|_| writer.statement()).collect();
    let body = if is_nest { writer.nest() } else { body.join("\n        ") };
    let function = format!(
        "static void loop{number}(PARAMETERS) {{
    {LOCALS}
    {index} i;
    {head}
        {body}
    }}
    other += 100;
out:;
    double all[RESULTS] = {{{RESULTS}}};
    for (int k = 0; k < RESULTS; k++) results[k] = all[k];
}}
"
    );
    let Writer { reach, out_reach, .. } = writer;
    let has_sentinel = u8::from(head.contains("stop"));
    (
        function,
        format!("{{loop{number}, {stride}, {reach}, {out_stride}, {out_reach}, {has_sentinel}}}"),
    )
}

/// Defines `TABLE` and `COUNT`.
pub fn source(seed: u64, count: usize) -> String {
    let random = &mut Rng::with_seed(seed);
    let (functions, entries): (String, Vec<_>) =
        (0..count).map(|it| random_loop(random, it)).unzip();
    format!(
        "{PRELUDE}{functions}const Loop TABLE[] = {{{}}};\nconst int COUNT = {count};\n",
        entries.join(",\n")
    )
}
