//! Runs a pipeline over a module, functions in parallel, with the same result for any thread count.

use rayon::prelude::*;

use super::table::{Pass, Run};
use super::{Context, Options, Pipeline, Stage, target_options, unknown};
use crate::guard::fp_options;
use crate::guard::strict;
use crate::ir::syntax::holds_any;
use crate::ir::{DataLayout, Function, GlobalId, Module, verify};
use crate::library::{Environment, Library};
use crate::remark::Remark;
use crate::simplify::inline::mentions_floats;
use crate::target::Triple;
use crate::text::{self, ReadError};

/// What passes have to say.
#[derive(Default)]
pub struct Findings {
    pub remarks: Vec<Remark>,
    /// The output of `print<...>` passes and of `--print-after`.
    pub printed: String,
    pub sites: Vec<strict::Site>,
    /// The strict scopes that hold some floating-point code, by index.
    pub used_scopes: Vec<usize>,
}

impl Findings {
    pub fn append(&mut self, later: Findings) {
        self.remarks.extend(later.remarks);
        self.printed.push_str(&later.printed);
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
    let Pipeline(passes) = Pipeline::of(options, triple);
    let mut session = Session::new(module, options);
    session.prepare(!passes.is_empty())?;

    let is_shown = |pass: &Pass| options.print_after.iter().any(|name| name == pass.name);
    let is_function_pass = |pass: &Pass| matches!(pass.run, Run::Function(_));
    let shares_reading = |first: &&Pass, second: &&Pass| {
        is_function_pass(first) && is_function_pass(second) && !is_shown(first)
    };
    let mut is_verified = false;
    for group in passes.chunk_by(shares_reading) {
        let last = group[group.len() - 1];
        session.pass = group[0].name;
        if let Run::Module(run) = last.run {
            run(&mut session)?;
        } else {
            let verifies = !is_verified && reads_all(group);
            session.run_function_passes(group, verifies)?;
            is_verified |= verifies;
        }
        if is_shown(last) {
            session.show_module(last);
        }
    }
    if !is_verified {
        session.run_function_passes(&[], true)?;
    }
    crate::standins::reductions::spare_guarded(&mut session.findings.remarks);
    crate::guard::advice::drop_unreachable(&mut session.findings.remarks, options, triple);
    Ok(session.findings)
}

impl<'s, 'm> Session<'s, 'm> {
    pub(super) fn new(module: &'s mut Module<'m>, options: &'s Options) -> Session<'s, 'm> {
        Session { module, options, findings: Findings::default(), pass: "verify" }
    }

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
        library.ignores_errno = self.options.ignores_errno;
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
        verifies: bool,
    ) -> Result<(), ReadError> {
        let work = |function: &mut Function, context: &mut Context| {
            function.changed |= context.options.reprint;
            if verifies {
                unknown::report(function, context);
            }
            if passes.is_empty() || context.is_frozen(function) {
                return;
            }
            let mut attributes = function.header().attributes;
            for pass in passes {
                let Run::Function(run) = pass.run else { continue };
                if attributes != function.header().attributes {
                    attributes = function.header().attributes;
                    context.environment = Environment::new(context.environment.library, function);
                }
                context.pass = pass.name;
                run(function, context);
                check_own_work(function, pass.name);
            }
        };
        let has_clue = |&id: &GlobalId| {
            let body = self.module.global(id).body().unwrap_or_default();
            passes.iter().any(|pass| holds_any(body, pass.clues))
        };
        let mut ids = self.module.definitions();
        // Between clang's halves, the other functions are LLVM's business.
        if self.options.stage != Stage::Whole {
            ids.retain(|&id| mentions_floats(self.module.text_of(id)));
        }
        if !reads_all(passes) {
            ids = ids.into_par_iter().filter(has_clue).collect();
        }
        self.map(&ids, work).map(drop)
    }

    fn show_module(&mut self, pass: &Pass) {
        let printed = &mut self.findings.printed;
        printed.extend(["; IR after ", pass.name, "\n"]);
        printed.extend(self.module.runs());
        if !printed.ends_with('\n') {
            printed.push('\n');
        }
    }
}

fn reads_all(passes: &[&Pass]) -> bool {
    passes.is_empty() || passes.iter().any(|pass| pass.clues.is_empty())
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
