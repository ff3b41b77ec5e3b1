//! Adds strict entries to a `binade.toml`, and keeps all that the user wrote there.

use std::path::Path;

use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, value};

use super::{Settings, VERSION};
use crate::Error;
use crate::cli::files;
use crate::float::FastMath;
use crate::guard::strict::Scope;

pub struct NewEntry {
    pub scope: Scope,
    pub flags: FastMath,
    pub source: Option<String>,
}

impl NewEntry {
    /// For the file at `settings`, which its own is relative to.
    fn table(&self, settings: &Path) -> Table {
        let folder = settings.parent().and_then(|folder| folder.canonicalize().ok());
        let relative = |path: &String| {
            let inside = Path::new(path).strip_prefix(folder.as_ref()?).ok()?;
            Some(inside.display().to_string())
        };
        let Scope { path, function, line } = &self.scope;
        let fields = [
            ("file", path.as_ref().map(|path| value(relative(path).unwrap_or(path.clone())))),
            ("function", function.as_ref().map(value)),
            ("line", line.map(|line| value(i64::from(line)))),
            ("source", self.source.as_deref().map(|source| value(source.trim()))),
            ("flags", Some(value(Array::from_iter(self.flags.keywords())))),
        ];
        fields.into_iter().filter_map(|(key, item)| Some((key, item?))).collect()
    }
}

/// The text that [`add_entries`] would add.
pub fn render(path: &Path, entries: &[NewEntry]) -> String {
    let mut document = DocumentMut::new();
    append(&mut document, path, entries);
    document.to_string().trim_start().to_owned()
}

pub fn add_entries(path: &Path, entries: &[NewEntry]) -> Result<(), Error> {
    let old =
        if path.exists() { Settings::read(path)?.text } else { format!("version = {VERSION}\n") };
    let mut document =
        old.parse().map_err(|error| Error::new(&path.display().to_string(), error))?;
    append(&mut document, path, entries);
    let ending = if old.contains("\r\n") { "\r\n" } else { "\n" };
    let new: String = document.to_string().lines().flat_map(|line| [line, ending]).collect();
    files::replace(path, |out| out.write_all(new.as_bytes()))
}

fn append(document: &mut DocumentMut, path: &Path, entries: &[NewEntry]) {
    let tables = entries.iter().map(|entry| entry.table(path));
    if let Some(inline) = document.get_mut("strict").and_then(Item::as_array_mut) {
        return inline.extend(tables.map(Table::into_inline_table));
    }
    let list = document.entry("strict").or_insert(ArrayOfTables::new().into());
    let mut list = std::mem::take(list).into_array_of_tables().unwrap_or_default();
    for mut table in tables {
        // Comments at the end of the file stay with what they follow.
        let comments = document.trailing().as_str().unwrap_or_default();
        table.decor_mut().set_prefix(format!("{comments}\n"));
        document.set_trailing("");
        list.push(table);
    }
    document["strict"] = list.into();
}
