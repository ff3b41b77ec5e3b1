//! What `binade bisect` and the `binade cc` of its builds tell each other, through a folder.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::float::FastMath;
use crate::guard::strict::{Scope, Site};

pub const FOLDER_VARIABLE: &str = "BINADE_BISECTION";

/// What one build is to keep strict.
#[derive(Default, Serialize, Deserialize)]
pub struct Trial {
    pub scopes: Vec<(Scope, FastMath)>,
    pub keeps_subnormals: bool,
}

/// A job that a trial can change. Paths are absolute.
#[derive(Serialize, Deserialize)]
pub struct Record {
    /// `None` for a link that `-ffast-math` makes flush subnormals.
    pub source: Option<PathBuf>,
    /// All that the job's command leaves behind.
    pub outputs: Vec<PathBuf>,
    pub sites: Vec<Site>,
    pub settings: Option<PathBuf>,
}

pub struct Exchange(PathBuf);

impl Exchange {
    pub fn create(folder: &Path) -> Result<Exchange, Error> {
        let exchange = Exchange(folder.to_owned());
        exchange.io(["records", "objects"]
            .iter()
            .try_for_each(|name| fs::create_dir(folder.join(name))))?;
        Ok(exchange)
    }

    /// Of the bisection that started this process, if one did.
    pub fn inherited() -> Option<Exchange> {
        env::var_os(FOLDER_VARIABLE).map(|folder| Exchange(folder.into()))
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    pub fn announce(&self, trial: &Trial) -> Result<(), Error> {
        self.io(fs::File::create(self.0.join("trial.json")).and_then(|file| save(file, trial)))
    }

    pub fn trial(&self) -> Result<Trial, Error> {
        self.io(load(&self.0.join("trial.json")))
    }

    pub fn record(&self, record: &Record) -> Result<(), Error> {
        // It moves into place when it is whole.
        self.io(tempfile::NamedTempFile::new_in(&self.0).and_then(|file| {
            save(&file, record)?;
            let path = self.0.join("records").join(file.path().file_name().unwrap_or_default());
            Ok(file.persist(path).map(drop)?)
        }))
    }

    /// Those made since the last call.
    pub fn take_records(&self) -> Result<Vec<Record>, Error> {
        let take = |entry: io::Result<fs::DirEntry>| {
            let path = entry?.path();
            load(&path).and_then(|record| fs::remove_file(path).map(|()| record))
        };
        self.io(fs::read_dir(self.0.join("records")).and_then(|entries| entries.map(take).collect()))
    }

    /// Where the object that `recipe` determines is kept between builds.
    pub fn object(&self, recipe: impl Hash) -> PathBuf {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(recipe);
        self.0.join("objects").join(format!("{hash:016x}"))
    }

    fn io<T>(&self, result: io::Result<T>) -> Result<T, Error> {
        let name = self.0.display().to_string();
        result.map_err(|error| {
            Error::new(&name, format!("cannot use the bisection's folder: {error}"))
        })
    }
}

fn save(file: impl Write, value: &impl Serialize) -> io::Result<()> {
    let mut out = BufWriter::new(file);
    serde_json::to_writer(&mut out, value)?;
    out.flush()
}

fn load<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    Ok(serde_json::from_reader(BufReader::new(fs::File::open(path)?))?)
}
