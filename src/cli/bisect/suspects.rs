//! All that can be made strict, and the groups in which it is tried.

use std::collections::{BTreeMap, BTreeSet};

use crate::cli::trial::{Record, Trial};
use crate::float::FastMath;
use crate::guard::strict::{Role, Scope};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Suspect {
    /// `-ffast-math` on a link makes the program flush subnormals to zero.
    Flushing,
    /// One flag of one line.
    Flag(Scope, FastMath),
}

pub type Suspects = BTreeSet<Suspect>;

#[derive(Clone, Copy, strum::IntoStaticStr, strum::EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum Level {
    File,
    Function,
    Line,
    Flag,
}

/// What is known of each line.
#[derive(Default)]
pub struct Lines {
    functions: BTreeMap<Scope, String>,
    roles: BTreeMap<Scope, Role>,
    system_files: BTreeSet<Option<String>>,
}

impl Lines {
    /// Gives the suspects of one job.
    pub fn learn(&mut self, record: &Record) -> Suspects {
        let mut suspects =
            Suspects::from_iter(record.source.is_none().then_some(Suspect::Flushing));
        for site in &record.sites {
            suspects.extend(site.flags.iter().map(|flag| Suspect::Flag(site.scope.clone(), flag)));
            self.system_files.extend(site.is_system.then(|| site.scope.path.clone()));
            let role = self.roles.entry(site.scope.clone()).or_default();
            *role = site.role.max(*role);
            if let Some(name) = &site.function {
                // Of a template's instances, the same one each time.
                let known =
                    self.functions.entry(site.scope.clone()).or_insert_with(|| name.clone());
                *known = name.min(known).clone();
            }
        }
        suspects
    }

    pub fn function(&self, scope: &Scope) -> Option<&str> {
        self.functions.get(scope).map(String::as_str)
    }

    /// Earlier groups are tried without first, so of two that would each do, the later is blamed.
    pub fn groups(&self, suspects: &Suspects, level: Level) -> Vec<Suspects> {
        let mut groups = BTreeMap::<_, Suspects>::new();
        for suspect in suspects {
            let depth = level as u8;
            let key = match suspect {
                Suspect::Flushing => None,
                Suspect::Flag(scope, flag) => Some((
                    (!self.system_files.contains(&scope.path), &scope.path),
                    (depth >= Level::Function as u8).then(|| self.function(scope)),
                    (depth >= Level::Line as u8).then(|| (self.roles.get(scope), scope)),
                    // Denying `contract` also keeps a sum whole, but takes more away.
                    (depth >= Level::Flag as u8).then_some((*flag == FastMath::REASSOC, flag)),
                )),
            };
            groups.entry(key).or_default().insert(suspect.clone());
        }
        groups.into_values().collect()
    }
}

/// The flags of each line.
pub fn by_line(suspects: &Suspects) -> BTreeMap<Scope, FastMath> {
    let mut lines = BTreeMap::<_, FastMath>::new();
    for suspect in suspects {
        if let Suspect::Flag(scope, flag) = suspect {
            *lines.entry(scope.clone()).or_default() |= *flag;
        }
    }
    lines
}

pub fn trial(strict: &Suspects) -> Trial {
    let scopes = by_line(strict).into_iter().collect();
    Trial { scopes, keeps_subnormals: strict.contains(&Suspect::Flushing) }
}
