//! The report as SARIF 2.1.0, which code review tools and editors read.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::finding::{Finding, Place};
use super::{Report, SCOPE, pretty};
use crate::remark::RemarkKind;

impl Report {
    pub fn sarif(&self) -> String {
        let rules: BTreeSet<_> = self.findings.iter().map(|finding| finding.rule).collect();
        pretty(&json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": { "driver": {
                    "name": "binade",
                    "version": env!("CARGO_PKG_VERSION"),
                    "fullDescription": { "text": SCOPE },
                    "rules": rules.iter().map(|rule| json!({ "id": rule })).collect::<Vec<_>>(),
                }},
                "columnKind": "unicodeCodePoints",
                "results": self.findings.iter().map(|finding| self.result(finding)).collect::<Vec<_>>(),
                "properties": { "summary": self.summary },
            }],
        }))
    }

    fn result(&self, finding: &Finding) -> Value {
        let mut location =
            finding.location.as_ref().map_or(json!({}), |place| self.location(place));
        let function = |name| json!({ "kind": "function", "fullyQualifiedName": name });
        location["logicalLocations"] = finding.functions.iter().map(function).collect();
        let notes = finding.notes().into_iter().map(|(_, note)| format!("; {note}"));
        let message =
            format!("{}: {}{}", finding.label(), finding.message, notes.collect::<String>());
        // In SARIF's messages, brackets make links and braces make placeholders.
        let escapes = [("\\", "\\\\"), ("[", "\\["), ("]", "\\]"), ("{", "{{"), ("}", "}}")];
        let message = escapes.iter().fold(message, |text, (from, to)| text.replace(from, to));
        let related = finding.related.iter().map(|place| self.location(place));
        json!({
            "ruleId": finding.rule,
            "level": if finding.kind == RemarkKind::Skipped { "warning" } else { "note" },
            "message": { "text": message },
            "locations": [location],
            "relatedLocations": related.collect::<Vec<_>>(),
            "properties": { "tags": [finding.label()], "flags": finding.flags, "effect": finding.effect },
        })
    }

    fn location(&self, place: &Place) -> Value {
        let mut physical = json!({ "artifactLocation": { "uri": uri(&place.file) } });
        if place.line > 0 {
            physical["region"] = json!({ "startLine": place.line });
        }
        if let Some(source) = self.sources.get(&place.file)
            && let Some(token) = source.token(place)
        {
            let column = |offset| source.before(place, offset).chars().count() + 1;
            physical["region"]["startColumn"] = column(token.start).into();
            physical["region"]["endColumn"] = column(token.end).into();
        }
        json!({ "physicalLocation": physical })
    }
}

fn uri(path: &str) -> String {
    let encode = |byte: u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    };
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    scheme.to_owned() + &path.bytes().map(encode).collect::<String>()
}
