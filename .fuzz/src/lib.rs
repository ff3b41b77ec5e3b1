//! What both fuzz targets do with an input.

use std::sync::Once;

use binade::{Module, Options};

/// Those outside the default pipeline.
const OTHER_PASSES: &str = "inferattrs,partial-inliner,slp-vectorizer,expand-reductions,\
    amdgpu-propagate-attributes-late,amdgpu-codegenprepare,print<cost-model>";

/// Any input may be refused. What is accepted must optimize to a module that reads back.
pub fn exercise(bytes: &[u8]) {
    // On one thread, coverage is repeatable and no time goes into waking workers.
    static POOL: Once = Once::new();
    POOL.call_once(|| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread();
        pool.build_global().expect("the first pool");
    });

    let verify = Options::default().with_passes("verify").expect("a pass");
    let verified = |bytes: Vec<u8>| {
        let mut module = Module::read("input", bytes)?;
        module.optimize(&verify).map(|_| module)
    };
    let mut module = match verified(bytes.to_vec()) {
        Ok(module) => module,
        Err(error) => return assert!(error.to_string().contains("input")),
    };
    let others = Options::default().with_passes(OTHER_PASSES).expect("passes");
    for options in [Options::default(), others] {
        if let Err(error) = module.optimize(&options.with_remarks()) {
            panic!("a verified module does not optimize: {error}");
        }
    }
    let mut written = Vec::new();
    module.write(&mut written).expect("a vector takes any bytes");
    if let Err(error) = verified(written) {
        panic!("the result does not read back: {error}");
    }
}
