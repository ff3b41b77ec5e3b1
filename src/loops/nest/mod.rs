//! Vectorizes an outer loop: each lane is one of its iterations, and all go through the inner loops
//! together. No sum changes its order, so this needs no liberty.
//!
//! An inner loop must run alike in every iteration, and read neighbouring elements or the same one.
//! Or it only computes, and a lane that is done repeats its last round until all are.
//! A [`chunk`] keeps its stores until its end, so it can give up at any point.

mod chunk;
mod parts;

use parts::{Check, back_edges, parallel_part, serial_part};

use super::Site;
use super::clone::Slice;
use super::code::Code;
use super::gate::{Gate, Repairs, Terms};
use super::hints::{self, Wish};
use super::machine::bits_of;
use super::operations::expansion;
use super::order::reordering;
use crate::analysis::loops::{Reference, Spacing, Survey};
use crate::guard::permission::may_split;
use crate::ir::{Function, IntPredicate, Op, Value};
use crate::pipeline::Context;
use crate::target::allow_vector_width;

pub struct Plan {
    spacing: Spacing,
    /// What runs on all lanes at once.
    slice: Slice,
    /// What depends on the iteration before. It runs lane by lane at the end of a chunk.
    serial: Vec<Value>,
    /// The phis of the header that `serial` starts from.
    carried: Vec<Value>,
    /// One for each place that an iteration writes.
    stores: Vec<Reference>,
    /// The expanded calls that run on vectors.
    pub calls: Vec<Value>,
    /// The branches that repeat an inner loop.
    back_edges: Vec<Value>,
    /// The lanes of each loop, the widest first.
    widths: Vec<u32>,
    /// The most iterations that the original runs sooner than a last chunk does.
    longest_rest: u32,
    /// Whether an iteration may run twice, so that the last chunk can overlap the one before.
    is_repeatable: bool,
    vector_bits: u32,
    terms: Terms,
}

impl Plan {
    /// With `has_streams`, the inner loops on vectors of their own beat a nest on one register.
    pub fn new(
        function: &Function,
        context: &Context,
        site: &Site,
        survey: &Survey,
        has_streams: bool,
    ) -> Option<Plan> {
        let body = &survey.body;
        let back_edges = back_edges(function, survey);
        let is_plain = survey.exits.open.is_empty()
            && !survey.exits.counted.is_empty()
            && survey.stalls.is_empty()
            && body
                .blocks
                .iter()
                .filter_map(|&it| function.terminator(it))
                .all(|it| matches!(function.op(it), Op::Br | Op::Switch))
            && back_edges.iter().all(|&branch| hints::wish(function, branch) == Wish::None)
            && survey.references.iter().all(|reference| reference.pointer.is_some());
        let spacing = Spacing::new(function, survey).filter(|_| is_plain)?;
        let (carried, serial) = serial_part(function, survey)?;
        let check = Check { function, context, site, survey, spacing: &spacing };
        let serial_inputs: Vec<_> = (serial.iter().flat_map(|&at| function.operands(at)).copied())
            .chain(carried.iter().map(|&phi| body.next_of(function, phi)))
            .filter(|value| !serial.contains(value) && !carried.contains(value))
            .collect();
        let parallel = parallel_part(function, survey, &serial_inputs);
        let uneven: Vec<_> = spacing.uneven(function).collect();
        let fits = parallel.iter().all(|&at| check.runs_on_lanes(at))
            && uneven.iter().all(|chain| check.only_computes(chain))
            && serial_inputs.iter().all(|&value| spacing.is_same(value) || check.has_lanes(value));
        let stores = check.stores().filter(|_| fits)?;
        let overlaps = reordering(function, site, survey, &survey.references).ok()?;

        let vectors: Vec<_> =
            parallel.iter().copied().filter(|&at| spacing.of(at).is_none()).collect();
        let expanded = |&at: &Value| expansion(function, context, &site.machine, at);
        let calls: Vec<_> = vectors.iter().copied().filter(|at| expanded(at).is_some()).collect();
        let repeated = || vectors.iter().filter(|&&at| check.is_repeated(at));
        repeated().find(|&&at| super::computes_floats(function, at))?;
        let asks_for_speed = !calls.is_empty()
            || vectors.iter().any(|&at| {
                function.ty(at).is_floating() && may_split(function, context.options, at)
            });
        // Wide vectors may slow the clock, which is a risk only for those who ask for speed to take.
        let vector_bits = if site.machine.is_underused && !asks_for_speed {
            256
        } else {
            site.machine.vector_bits
        };
        let types = vectors.iter().map(|&at| function.ty(at)).filter(|ty| ty.is_floating());
        let lanes = vector_bits / types.map(bits_of).max()?.max(32);

        // Several registers hide the latency of a sum, and share the work on addresses.
        let cost: usize = repeated().map(|at| expanded(at).map_or(1, |(_, cost)| cost)).sum();
        let kept = repeated().filter(|&&at| function.op(at) == Op::Phi).count() as u32;
        let wanted = match cost {
            _ if site.is_one_of_many => 1,
            0..24 if uneven.is_empty() => 4,
            0..120 => 2,
            _ => 1,
        };
        let trips = survey.most_iterations(function).unwrap_or(u32::MAX);
        let most = overlaps.most_iterations().min(trips);
        let registers = wanted.min((site.machine.registers / 2 / kept.max(1)).max(1));
        let widest = lanes << registers.ilog2();
        let mut widths = vec![widest, if has_streams { widest.min(2 * lanes) } else { lanes }];
        widths.retain(|&width| width <= most);
        widths.dedup();

        let loads = survey.references.iter().filter(|it| !it.writes);
        let at_risk: Vec<_> =
            loads.filter(|load| survey.writers().any(|it| survey.may_conflict(load, it))).collect();
        // Those of the others may come before a store that changes them.
        let is_kept_apart = |load: &&Reference| load.path.is_none() || load.step() == Some(0);
        let is_repeatable = carried.is_empty() && at_risk.iter().all(is_kept_apart);
        let terms = Terms {
            overlaps,
            bounded: Vec::new(),
            window: *widths.first()?,
            shortest_pause: *widths.last()?,
            fewest: (*widths.last()?).into(),
            most: None,
            pauses: spacing.has_guesses() || at_risk.iter().any(|load| load.course().is_none()),
            warms_up: false,
            speculates: uneven.iter().any(|chain| chain.blocks.len() > 1),
            shares_with_llvm: false,
            spared: None,
        };
        let slice = Slice::new(function, body, parallel.into_iter().collect());
        Some(Plan {
            spacing,
            slice,
            serial,
            carried,
            stores,
            calls,
            back_edges,
            longest_rest: terms.fewest as u32 / if has_streams { 2 } else { 8 },
            widths,
            is_repeatable,
            vector_bits,
            terms,
        })
    }

    pub fn lanes(&self) -> u32 {
        self.terms.window
    }

    pub fn carry_out(
        &self,
        function: &mut Function,
        site: &Site,
        survey: &Survey,
        repairs: &mut Repairs,
    ) {
        allow_vector_width(function, self.vector_bits);
        let code = &mut Code::before(function, site.back_edge);
        let gate = Gate::open(code, survey, &site.blocks, &site.machine, &self.terms);
        let none = code.number(0);
        let done = code.variable_from(none);
        for (position, &lanes) in self.widths.iter().enumerate() {
            let after = code.block();
            let is_long = code.compare(IntPredicate::Uge, gate.count, lanes.into());
            code.require(is_long, after);
            let head = code.fall_into_block();
            let index = code.get(done);
            let left = code.binary(Op::Sub, gate.count, index);
            let rest = self.widths.get(position + 1).unwrap_or(&self.longest_rest);
            let fewest = if self.is_repeatable { rest + 1 } else { lanes };
            let pays = code.compare(IntPredicate::Uge, left, fewest.into());
            code.require(pays, after);
            let last = code.with(Op::Sub, gate.count, lanes.into());
            let index = if self.is_repeatable { code.least(index, last) } else { index };
            // A narrower chunk may still fit before an edge.
            chunk::write(code, self, &gate, lanes, index, after);
            let index = code.with(Op::Add, index, lanes.into());
            code.set(done, index);
            let back_edge = code.jump(head);
            gate.describe(code, back_edge, &hints::FINISHED);
            code.enter(after);
        }
        let done = code.get(done);
        gate.close(code, done, repairs);
    }
}
