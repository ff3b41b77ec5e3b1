//! Takes back the advice that following would not help, and says what stands in the way instead.

use rustc_hash::FxHashMap;

use super::marks::KEPT_ON_GPUS;
use super::strict;
use crate::float::FastMath;
use crate::pipeline::Options;
use crate::remark::{Location, Remark, RemarkKind};
use crate::target::Triple;

const LIBERTIES: FastMath = FastMath::REASSOC.union(FastMath::AFN);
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

/// Where a liberty was asked for and is missed, names the entry or the pragma that denies it.
/// `remarks` are those of all stages.
pub fn name_denials(remarks: &mut [Remark], options: &Options) {
    let spot = |at: &Location| (at.file.clone(), at.line, at.column);
    let mut protected = FxHashMap::<_, Vec<_>>::default();
    for remark in remarks.iter().filter(|remark| remark.kind == RemarkKind::Protected) {
        let entry = (remark.rule == strict::RULE).then(|| remark.message.clone());
        let denied =
            super::permission::denied_by(flags_of(&remark.flags) | flags_of(&remark.lacks));
        for place in remark.location.iter().chain(&remark.related) {
            protected.entry(spot(place)).or_default().push((denied, entry.clone()));
        }
    }
    for remark in remarks.iter_mut().filter(|remark| remark.kind == RemarkKind::Missed) {
        let lacking = flags_of(&remark.flags) & LIBERTIES;
        let places = remark.location.iter().chain(&remark.related);
        let mut causes = places.filter_map(|place| protected.get(&spot(place))).flatten();
        let cause = match causes.find(|(denied, _)| denied.intersects(lacking)) {
            Some((_, Some(entry))) => entry.as_str(),
            None if options.front_end_marks.is_some_and(|asked| asked.intersects(lacking)) => {
                if lacking.contains(FastMath::AFN) {
                    "`#pragma float_control(precise, on)` keeps this code strict"
                } else {
                    "`#pragma float_control(precise, on)` or `#pragma clang fp reassociate(off)` \
                     keeps this code strict"
                }
            }
            _ => continue,
        };
        let subject = remark.message.split(": ").next().unwrap_or_default();
        remark.message = format!("{subject}: {cause}");
        remark.flags.clear();
        remark.lacks.clear();
    }
}
