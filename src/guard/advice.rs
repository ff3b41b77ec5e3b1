//! Takes back the advice that following would not help, and says what stands in the way instead.

use std::iter::successors;

use rustc_hash::FxHashMap;

use super::marks::KEPT_ON_GPUS;
use super::permission::LIBERTIES;
use super::{pragmas, strict};
use crate::float::FastMath;
use crate::ir::Module;
use crate::pipeline::Options;
use crate::remark::{Location, Remark, RemarkKind};
use crate::target::Triple;
use crate::text::ReadError;

/// The pass whose rules read flags as LangRef means them, where others read permissions.
const RULES: &str = "instcombine";

fn flags_of(words: &[&str]) -> FastMath {
    words.iter().filter_map(|word| FastMath::from_keyword(word)).collect()
}

/// Drops the missed rewrites that need a flag which the guard would take away again.
pub fn drop_unreachable(remarks: &mut Vec<Remark>, options: &Options, triple: Triple) {
    if !options.is_guarded() {
        return;
    }
    remarks.retain(|remark| {
        let reachable = match remark.pass {
            _ if triple.is_gpu() => KEPT_ON_GPUS,
            RULES => FastMath::CONTRACT,
            _ => LIBERTIES | FastMath::CONTRACT,
        };
        remark.kind != RemarkKind::Missed || reachable.contains(flags_of(&remark.flags))
    });
}

/// The liberties that a missed rewrite asks for.
pub fn wanted_by(remark: &Remark) -> FastMath {
    if remark.kind == RemarkKind::Missed {
        flags_of(&remark.flags) & LIBERTIES
    } else {
        FastMath::empty()
    }
}

/// Where a liberty is missed, names the entry that denies it or, if it was asked for, the pragma.
/// `remarks` are those of all stages.
pub fn name_denials(remarks: &mut [Remark], options: &Options) {
    let mut protected = FxHashMap::<_, Vec<_>>::default();
    for remark in remarks.iter().filter(|remark| remark.kind == RemarkKind::Protected) {
        let entry = (remark.rule == strict::RULE).then(|| remark.message.clone());
        let denied =
            super::permission::denied_by(flags_of(&remark.flags) | flags_of(&remark.lacks));
        for place in remark.location.iter().chain(&remark.related) {
            protected.entry(spot(place)).or_default().push((denied, entry.clone()));
        }
    }
    for remark in remarks {
        let wanted = wanted_by(remark);
        let places = remark.location.iter().chain(&remark.related);
        let mut causes = places.filter_map(|place| protected.get(&spot(place))).flatten();
        match causes.find(|(denied, _)| denied.intersects(wanted)) {
            Some((_, Some(entry))) => blame(remark, entry),
            None if options.front_end_marks.is_some_and(|asked| asked.intersects(wanted)) => {
                blame_pragma(remark);
            }
            _ => {}
        }
    }
}

/// Names the pragmas that would deny a liberty, were it asked for. `marked` is the same source from
/// a front end that was asked for both.
pub fn name_pragmas(remarks: &mut [Remark], marked: &Module) -> Result<(), ReadError> {
    let mut denials = FxHashMap::<_, FastMath>::default();
    for (place, denied) in pragmas::denials(marked)? {
        *denials.entry(spot(&place)).or_default() |= denied;
    }
    for remark in remarks {
        let frames = successors(remark.location.as_ref(), |frame| frame.inlined_at.as_deref());
        let denied: FastMath =
            frames.filter_map(|frame| denials.get(&spot(frame))).copied().collect();
        if denied.intersects(wanted_by(remark)) {
            blame_pragma(remark);
        }
    }
    Ok(())
}

fn spot(at: &Location) -> (String, u32, u32) {
    (at.file.clone(), at.line, at.column)
}

fn blame_pragma(remark: &mut Remark) {
    let is_sum = !wanted_by(remark).contains(FastMath::AFN);
    let other = if is_sum { " or `#pragma clang fp reassociate(off)`" } else { "" };
    blame(remark, &format!("`#pragma float_control(precise, on)`{other} keeps this code strict"));
}

fn blame(remark: &mut Remark, cause: &str) {
    let subject = remark.message.split(": ").next().unwrap_or_default();
    remark.message = format!("{subject}: {cause}");
    remark.flags.clear();
    remark.lacks.clear();
}
