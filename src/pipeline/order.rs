//! Which pass must precede which in the default pipeline, and why.

use super::Pipeline;

/// Wherever both run, the first run of one comes before the first run of the other.
struct Order {
    earlier: &'static str,
    later: &'static str,
}

const fn before(earlier: &'static str, later: &'static str) -> Order {
    Order { earlier, later }
}

const ORDERS: &[Order] = &[
    // A wrapper is small only once its variables are in registers.
    before("mem2reg", "inline"),
    // `std::pow` and its kin then belong to the line that calls them.
    before("inline", "strict"),
    // Strict code must lose its flags before they are used, or become permissions.
    before("strict", "amdgpu-simplifylib"),
    before("strict", "guard"),
    // The folds would leave no call for the user's choice to apply to.
    before("amdgpu-usenative", "amdgpu-simplifylib"),
    // It uses the `nnan` and `ninf` of a call, which the guard takes.
    before("amdgpu-simplifylib", "guard"),
    // Rules take a flag at its word, and the late passes ask for permissions.
    before("guard", "instcombine"),
    before("guard", "inline-math"),
    before("guard", "pure-calls"),
    before("guard", "complex"),
    // It makes real math calls.
    before("complex", "loops"),
    before("complex", "inline-math"),
    // An exact fold is better than any expansion, and cannot see through one.
    before("instcombine", "inline-math"),
    before("guard", "loops"),
    // It needs to see calls, and makes calls that nothing else can compile.
    before("loops", "inline-math"),
    // Expansions leave unused code behind.
    before("inline-math", "dce"),
    // It is the last to ask for a permission.
    before("inline-math", "revoke"),
];

/// The first order that `pipeline` does not keep.
pub fn broken_by(pipeline: &Pipeline) -> Option<(&'static str, &'static str)> {
    let place = |name| pipeline.0.iter().position(|pass| pass.name == name);
    let is_broken = |order: &&Order| {
        place(order.earlier).zip(place(order.later)).is_some_and(|(earlier, later)| earlier > later)
    };
    ORDERS.iter().find(is_broken).map(|order| (order.earlier, order.later))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pipeline::{Options, Stage};
    use crate::target::Triple;

    fn default_pipelines() -> Vec<Pipeline> {
        let mut pipelines = Vec::new();
        for triple in ["x86_64-unknown-linux-gnu", "amdgcn-amd-amdhsa", "nvptx64-nvidia-cuda"] {
            for stage in [Stage::Whole, Stage::Early, Stage::Late, Stage::LateAlone] {
                for has_profile in [false, true] {
                    let options =
                        Options { stage, has_profile, list_sites: true, ..Options::default() };
                    pipelines.push(Pipeline::of(&options, Triple::parse(triple)));
                }
            }
        }
        pipelines
    }

    #[test]
    fn every_stage_keeps_the_order_on_every_target() {
        default_pipelines().iter().for_each(|pipeline| assert_eq!(broken_by(pipeline), None));
    }

    #[test]
    fn every_order_is_about_two_passes_that_run_together() {
        let pipelines = default_pipelines();
        for Order { earlier, later } in ORDERS {
            let has = |pipeline: &Pipeline, name| pipeline.0.iter().any(|pass| pass.name == name);
            let has_both = |pipeline| has(pipeline, *earlier) && has(pipeline, *later);
            assert!(pipelines.iter().any(has_both), "{earlier} and {later}");
        }
    }

    #[test]
    fn a_wrong_order_is_found() {
        let pipeline = "instcombine,dce,guard".parse().unwrap();
        assert_eq!(broken_by(&pipeline), Some(("guard", "instcombine")));
    }
}
