//! Checks that every command has an example, and that every example is a command.

use std::fs;
use std::path::Path;

use clap::Command;

use crate::PROGRAM;

/// The arguments of each `hushmill` command in some shell code, as far as any pipe or comment.
fn command_lines(code: &str) -> Vec<Vec<String>> {
    let voucher = format!("HM1{}", "-00000000".repeat(6));
    let stand_ins = [
        ("\\\n", " "),
        ("$I", "0"),
        ("$j", "1"),
        ("$voucher", &voucher),
        // A fingerprint has check digits, so no made-up one parses.
        ("--confirm $fingerprint", ""),
    ];
    let code = stand_ins.iter().fold(code.to_owned(), |code, (old, new)| code.replace(old, new));
    let lines = code.lines().filter_map(|line| line.trim().strip_prefix("hushmill "));
    let is_argument = |word: &String| !word.starts_with(['|', '>', '&', '#']);
    let arguments = |line| shlex::Shlex::new(line).take_while(is_argument).collect();
    lines.map(arguments).collect()
}

fn assert_parses(place: &str, arguments: &[String]) {
    if let Err(error) = PROGRAM.grammar().no_binary_name(true).try_get_matches_from(arguments) {
        panic!("{place}: hushmill {}\n{error}", arguments.join(" "));
    }
}

fn assert_has_examples(command: &Command, path: &[&str]) {
    let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let examples = command_lines(&help);
    let is_its_own = |example: &Vec<String>| example.iter().take(path.len()).eq(path);
    assert!(examples.iter().any(is_its_own), "`hushmill {}` needs an example", path.join(" "));
    examples.iter().for_each(|example| assert_parses("--help", example));
    for inner in command.get_subcommands() {
        assert_has_examples(inner, &[path, &[inner.get_name()]].concat());
    }
}

#[test]
fn the_help_of_every_command_has_an_example_that_parses() {
    assert_has_examples(&PROGRAM.grammar(), &[]);
}

/// `.ci/examples.py` runs most of these, but not those that need a cluster or a container.
#[test]
fn every_command_in_the_manual_parses() {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let folders = ["docs", "docs/specs", "docs/contributing"].map(|name| checkout.join(name));
    let entries = folders.iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    let pages = entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    let mut commands = 0;
    for page in pages.chain([checkout.join("README.md")]) {
        let text = fs::read_to_string(&page).unwrap();
        for block in text.split("```").skip(1).step_by(2).filter(|it| it.starts_with("sh\n")) {
            for arguments in command_lines(block) {
                assert_parses(&page.display().to_string(), &arguments);
                commands += 1;
            }
        }
    }
    assert!(commands > 30, "only {commands} commands were found");
}
