//! Compares the analysis with running seeded random loops.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::rc::Rc;

use fastrand::Rng;

use super::{Body, LoopId, Loops, Overlaps, Survey};
use crate::analysis::{Analysis, Objects};
use crate::ir::{Function, IntPredicate, Integer};
use crate::library::{Environment, Library};
use crate::text;

const MOST_ITERATIONS: usize = 256;

/// Touches `size` bytes at `scale * j + offset`, where `j` counts the iterations from 0.
struct Access {
    writes: bool,
    size: i64,
    scale: i64,
    offset: i64,
}

impl Access {
    fn bytes(&self, iteration: i64) -> BTreeSet<i64> {
        let start = self.scale * iteration + self.offset;
        (start..start + self.size).collect()
    }

    fn meets(&self, own: i64, other: &Access, others: i64) -> bool {
        !self.bytes(own).is_disjoint(&other.bytes(others))
    }
}

/// Its counter has 8 bits, so that it often wraps.
struct Sample {
    start: i8,
    step: i8,
    predicate: (&'static str, IntPredicate),
    limit: i8,
    accesses: Vec<Access>,
}

impl Sample {
    fn random(random: &mut Rng) -> Sample {
        use IntPredicate::*;
        let predicates = [
            ("ne", Ne),
            ("slt", Slt),
            ("sle", Sle),
            ("sgt", Sgt),
            ("sge", Sge),
            ("ult", Ult),
            ("ugt", Ugt),
        ];
        let scale = random.i64(-3..=3) * 4;
        let accesses = (0..random.usize(2..5)).map(|_| Access {
            writes: random.bool(),
            size: 1 << random.u32(..4),
            scale,
            offset: random.i64(-40..40),
        });
        Sample {
            accesses: accesses.collect(),
            start: random.i8(..),
            step: [1, 1, -1, 2, -3, 50][random.usize(..6)],
            predicate: predicates[random.usize(..predicates.len())],
            limit: random.i8(..),
        }
    }

    fn text(&self) -> String {
        let Sample { start, step, predicate: (predicate, _), limit, .. } = self;
        let mut body = String::new();
        for (n, Access { writes, size, scale, offset }) in self.accesses.iter().enumerate() {
            let access = if *writes {
                format!("store i{} 0", 8 * size)
            } else {
                format!("%v{n} = load i{}", 8 * size)
            };
            writeln!(
                body,
                "%s{n} = mul i64 %j, {}\n%t{n} = sub i64 %s{n}, {}",
                scale / 2,
                offset % 7
            )
            .unwrap();
            writeln!(body, "%p{n} = getelementptr i16, ptr %base, i64 %t{n}").unwrap();
            writeln!(body, "%q{n} = getelementptr i8, ptr %p{n}, i64 {}", offset + offset % 7 * 2)
                .unwrap();
            writeln!(body, "{access}, ptr %q{n}, align 1").unwrap();
        }
        format!(
            "define void @f(ptr %base) {{\nentry:\nbr label %loop\nloop:
            %i = phi i8 [{start}, %entry], [%next, %loop]
            %j = phi i64 [0, %entry], [%further, %loop]
            {body}
            %further = add i64 %j, 1
            %next = add i8 %i, {step}
            %again = icmp {predicate} i8 %next, {limit}
            br i1 %again, label %loop, label %exit\nexit:\nret void\n}}\n"
        )
    }

    /// The counter in each iteration. One more than the most says that the loop never ends.
    fn counters(&self) -> Vec<i8> {
        let number = |value: i8| Integer::new(8, value as u128);
        let next = |value: &i8| {
            Some(value.wrapping_add(self.step))
                .filter(|&next| self.predicate.1.holds(number(next), number(self.limit)))
        };
        std::iter::successors(Some(self.start), next).take(MOST_ITERATIONS + 1).collect()
    }
}

fn for_each_sample(mut check: impl FnMut(&Sample, &Function, Environment, &Survey)) {
    let random = &mut Rng::with_seed(14);
    for _ in 0..600 {
        let sample = Sample::random(random);
        let parsed = crate::Module::read("sample", sample.text().into()).unwrap();
        let module = parsed.ir();
        let function = text::read_function(module, module.definitions()[0]).unwrap();
        let library = Library::new(module);
        let environment = Environment::new(&library, &function);
        let loops = Rc::new(Loops::new(&function, &function.dominators()));
        let body = Body::whole(&function, &loops, LoopId(0)).unwrap();
        let survey = Survey::new(&function, &environment, &Objects::default(), body, &|_| false);
        check(&sample, &function, environment, &survey.unwrap());
    }
}

#[test]
fn trip_counts_and_strides_are_exact() {
    for_each_sample(|sample, function, _, survey| {
        let count = Some(sample.counters().len()).filter(|&count| count <= MOST_ITERATIONS);
        assert_eq!(
            survey.most_iterations(function),
            count.map(|it| it as u32),
            "{}",
            sample.text()
        );
        for (reference, access) in survey.references.iter().zip(&sample.accesses) {
            assert_eq!(reference.step(), Some(access.scale), "{}", sample.text());
            let distance = access.offset - sample.accesses[0].offset;
            assert_eq!(
                survey.references[0].distance_to(reference),
                Some(distance),
                "{}",
                sample.text()
            );
        }
    });
}

#[test]
fn ranges_hold_in_every_iteration() {
    let mut exact = 0;
    for_each_sample(|sample, function, environment, survey| {
        let counter = survey.body.instructions[0];
        let (low, high) =
            Analysis::new(environment).integer(function, counter, counter).unwrap().signed_range();
        let values: BTreeSet<_> = sample.counters().into_iter().map(i128::from).collect();
        assert!(values.iter().all(|value| (low..=high).contains(value)), "{}", sample.text());
        exact += usize::from(
            values.len() > 1 && (values.first(), values.last()) == (Some(&low), Some(&high)),
        );
    });
    assert!(exact > 50, "only {exact} ranges are tight");
}

#[test]
fn dependences_are_those_that_occur() {
    for_each_sample(|sample, _, _, survey| {
        let all = || survey.references.iter().zip(&sample.accesses);
        for ((moved, first), (passed, second)) in
            all().flat_map(|one| all().map(move |other| (one, other)))
        {
            assert_eq!(survey.may_conflict(moved, passed), first.writes || second.writes);
            for in_own_iteration in [false, true] {
                let nearest =
                    (i64::from(!in_own_iteration)..30).find(|&back| first.meets(back, second, 0));
                let mut overlaps = Overlaps::default();
                let found = overlaps
                    .let_pass(moved, passed, in_own_iteration)
                    .then(|| overlaps.most_iterations());
                let expected =
                    Some(nearest.unwrap_or(MOST_ITERATIONS as i64) as u32).filter(|&it| it > 1);
                assert_eq!(found, expected, "{}", sample.text());
            }
            if Overlaps::default().keep_apart(moved, passed) {
                assert!(
                    (0..30).all(|it| !first.meets(it, second, 0) && !first.meets(0, second, it)),
                    "{}",
                    sample.text()
                );
            }
        }
    });
}
