//! `binade rules`, and the page that it writes. `BINADE_BLESS=1` rewrites the page.

use std::process::{Command, Output};

use serde_json::Value;

fn rules(arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_binade")).arg("rules").args(arguments).output().unwrap()
}

fn text(arguments: &[&str]) -> String {
    let output = rules(arguments);
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_reference_page_is_up_to_date() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/rules.md");
    let page = text(&["--format=markdown"]);
    if std::env::var_os("BINADE_BLESS").is_some() {
        std::fs::write(path, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == page,
        "docs/rules.md is stale; set BINADE_BLESS=1"
    );
}

#[test]
fn the_readme_counts_as_proved_what_holds_for_every_float() {
    let entries: Vec<Value> = serde_json::from_str(&text(&["--format=json"])).unwrap();
    let with_patterns = entries.iter().filter(|entry| entry["declaration"].is_string()).count();
    let evidence = entries.iter().map(|entry| &entry["evidence"]);
    let proved: Vec<_> = evidence.filter(|evidence| evidence["label"] == "proved").collect();
    for evidence in &proved {
        let types = evidence["types"].as_array().unwrap();
        assert!(types.contains(&"float".into()) || *types == ["integers"], "{evidence}");
        assert_eq!(evidence["from_examples"], false);
    }
    let claim = format!("Of {with_patterns} rules, {} are proved", proved.len());
    assert!(include_str!("../README.md").contains(&claim), "README.md should say: {claim}");
}

#[test]
fn text_and_json_list_the_same_rules_and_labels() {
    let entries: Vec<Value> = serde_json::from_str(&text(&["--format=json"])).unwrap();
    let list = text(&[]);
    assert_eq!(list.lines().count(), entries.len());
    for (line, entry) in list.lines().zip(entries) {
        let words: Vec<_> = line.split_whitespace().collect();
        assert_eq!(entry["name"], words[0]);
        assert_eq!(entry["evidence"]["label"].as_str().unwrap_or("none"), words[1]);
    }
}

#[test]
fn a_rule_is_explained_with_the_input_that_needs_its_flag() {
    let explanation = text(&["fadd-zero"]);
    assert!(explanation.contains("Evidence: proved for half, float, double."), "{explanation}");
    assert!(explanation.contains("Without `nsz`: `(fadd x 0.0)` at x = -0.0"), "{explanation}");
}

#[test]
fn an_unknown_name_is_an_error_that_names_the_nearest() {
    let output = rules(&["fadd-zeor"]);
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stderr).unwrap().contains("`fadd-zero`"));
}
