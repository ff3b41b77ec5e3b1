//! Runs a pipeline over a module, functions in parallel, with the same result for any thread count.

use rayon::prelude::*;

use super::table::{Pass, Run, STRICT};
use super::{Context, Options, Pipeline, target_options, unknown};
use crate::guard::fp_options;
use crate::guard::strict;
use crate::ir::{DataLayout, Function, GlobalId, Module, verify};
use crate::library::{Environment, Library};
use crate::remark::Remark;
use crate::target::Triple;
use crate::text::{self, ReadError};

/// What passes have to say.
#[derive(Default)]
pub struct Findings {
    pub remarks: Vec<Remark>,
    /// The output of `print<...>` passes.
    pub printed: String,
    /// Whether `inline-math` asked LLVM to interleave a loop.
    pub has_interleaved_loops: bool,
    pub sites: Vec<strict::Site>,
    /// The strict scopes that hold some floating-point code, by index.
    pub used_scopes: Vec<usize>,
}

impl Findings {
    pub fn append(&mut self, later: Findings) {
        self.remarks.extend(later.remarks);
        self.printed.push_str(&later.printed);
        self.has_interleaved_loops |= later.has_interleaved_loops;
        self.sites.extend(later.sites);
        self.used_scopes.extend(later.used_scopes);
    }
}

/// A module while a pipeline runs over it.
pub struct Session<'s, 'm> {
    pub module: &'s mut Module<'m>,
    pub options: &'s Options,
    pub findings: Findings,
    pass: &'static str,
}

pub fn run(module: &mut Module, options: &Options) -> Result<Findings, ReadError> {
    for (key, value) in [("triple", &options.triple), ("datalayout", &options.data_layout)] {
        value.iter().try_for_each(|value| text::set_target(module, key, value))?;
    }
    let triple = Triple::parse(module.triple);
    if !module.layout.is_given {
        module.layout = DataLayout::parse(triple.default_layout());
    }
    let pipeline = Pipeline::of(options, triple);
    let mut passes: Vec<_> =
        pipeline.0.into_iter().filter(|pass| !matches!(pass.run, Run::Verify)).collect();
    let mut session = Session { module, options, findings: Findings::default(), pass: "verify" };
    session.prepare(!passes.is_empty())?;

    if !options.strictness.is_empty() || options.list_sites {
        // These two use no flag, and bring `std::pow` and its kin to the line that calls them.
        let preparing = passes.iter().take_while(|pass| matches!(pass.name, "mem2reg" | "inline"));
        passes.insert(preparing.count(), &STRICT);
    }
    let is_function_pass = |pass: &Pass| matches!(pass.run, Run::Function(_));
    let mut is_verified = false;
    for group in
        passes.chunk_by(|first, second| is_function_pass(first) && is_function_pass(second))
    {
        session.pass = group[0].name;
        match group[0].run {
            Run::Module(run) => run(&mut session)?,
            _ => session.run_function_passes(group, !std::mem::replace(&mut is_verified, true))?,
        }
    }
    if !is_verified {
        session.run_function_passes(&[], true)?;
    }
    crate::loops::reductions::spare_guarded(&mut session.findings.remarks);
    Ok(session.findings)
}

impl Session<'_, '_> {
    /// Reads each function and gives it to `work`, in parallel. Those that `work` changed are
    /// stored afterwards, so all see the module as it was. Results come in the order of `ids`.
    pub fn map<T: Send>(
        &mut self,
        ids: &[GlobalId],
        work: impl for<'a> Fn(&mut Function<'a>, &mut Context<'a>) -> T + Sync,
    ) -> Result<Vec<T>, ReadError> {
        let module = &*self.module;
        let options = self.options;
        let pass = self.pass;
        let library = self.library();
        let process = |&id: &GlobalId| {
            let mut function = text::read_function(module, id)?;
            let environment = Environment::new(&library, &function);
            let mut context = Context {
                options,
                environment,
                pass,
                findings: Findings::default(),
                missed: Default::default(),
            };
            let result = work(&mut function, &mut context);
            check_own_work(&function, context.pass);
            Ok((
                result,
                context.findings,
                function.changed.then(|| text::print_function(&function)),
            ))
        };
        // Sizes vary by orders of magnitude, so let an idle thread take any single function.
        let processed: Vec<Result<_, ReadError>> =
            ids.par_iter().with_max_len(1).map(process).collect();
        let mut results = Vec::with_capacity(ids.len());
        let mut edits = Vec::new();
        for outcome in processed {
            let (result, findings, edit) = outcome?;
            results.push(result);
            edits.extend(edit);
            self.findings.append(findings);
        }
        text::store(self.module, edits)?;
        Ok(results)
    }

    pub fn library(&self) -> Library<'_> {
        let mut library = Library::new(self.module);
        library.prelink = self.options.prelink;
        library.no_c_library = self.options.no_c_library;
        library.keeps_bits =
            self.options.has_default_passes() && !self.options.no_guard && !library.triple.is_gpu();
        library
    }

    /// Applies the options that are attributes, and drops what any later change would falsify.
    fn prepare(&mut self, may_change: bool) -> Result<(), ReadError> {
        let options = self.options;
        if may_change || options.reprint {
            let holders = text::drop_use_orders(self.module);
            self.map(&holders, |function, _| function.changed = true)?;
        }
        target_options::run(self)?;
        fp_options::run(self)
    }

    fn run_function_passes(
        &mut self,
        passes: &[&'static Pass],
        is_first: bool,
    ) -> Result<(), ReadError> {
        let work = |function: &mut Function, context: &mut Context| {
            function.changed |= context.options.reprint;
            if is_first {
                unknown::report(function, context);
            }
            if passes.is_empty() || context.is_frozen(function) {
                return;
            }
            for pass in passes {
                let Run::Function(run) = pass.run else { continue };
                if function.changed {
                    context.environment = Environment::new(context.environment.library, function);
                }
                context.pass = pass.name;
                run(function, context);
                check_own_work(function, pass.name);
            }
        };
        self.map(&self.module.definitions(), work).map(drop)
    }
}

/// Debug builds, and so all tests, verify what each pass leaves behind.
fn check_own_work(function: &Function, pass: &str) {
    if cfg!(debug_assertions)
        && function.changed
        && let Err(fault) = verify(function)
    {
        panic!(
            "{pass} broke @{}: {} ({:?})",
            function.name,
            fault.message,
            function.data(fault.at)
        );
    }
}
