//! Follows each lesson in `docs/lessons` as a reader would: runs its `console` blocks and applies its `diff` blocks.

use std::path::{Path, PathBuf};
use std::{env, fs};

use lanewise_testkit::{Lldb, run};
use rstest::rstest;

use crate::support::{LANEWISE, Project, assert_shows, repository, typed};

#[rstest]
fn a_lesson_shows_what_happens(#[files("docs/lessons/[0-9]-*.md")] lesson: PathBuf) {
    let name = lesson.file_stem().unwrap().to_str().unwrap();
    let project = Project::copy_of(&format!("examples/lessons/{name}"));
    let text = fs::read_to_string(&lesson).unwrap();
    let blocks: Vec<_> =
        text.split("```").skip(1).step_by(2).map(|it| it.split_once('\n').unwrap()).collect();
    assert!(blocks.iter().any(|(kind, _)| *kind == "diff"), "there is nothing to mend");
    // A block that does not start with a shell's prompt goes on with the session before it.
    for step in blocks.chunk_by(|_, (kind, body)| *kind == "console" && !body.starts_with("$ ")) {
        let body: String = step.iter().map(|(_, body)| *body).collect();
        match step[0].0 {
            "console" => {
                format!("\n{body}").split("\n$ ").skip(1).for_each(|it| check(&project, it))
            }
            "diff" => apply(&project, &body),
            other => panic!("a `{other}` block would go unchecked"),
        }
    }
}

/// Runs a shell command, and expects the lines after it. Those at LLDB's prompt are typed too.
fn check(project: &Project, entry: &str) {
    let (line, shown) = entry.split_once('\n').unwrap_or((entry, ""));
    let commands: Vec<_> = typed(shown, "(lldb) ").flat_map(|command| ["-o", command]).collect();
    let mut shell = project.command("sh");
    shell.arg("-c").arg(format!("{line} \"$@\" 2>&1")).arg("sh");
    if !commands.is_empty() {
        shell.args(["--", "--no-lldbinit", "--batch"]).args(commands);
    }
    let ours = Path::new(LANEWISE).parent().unwrap().display();
    shell.env("PATH", format!("{ours}:{}", env::var("PATH").unwrap()));
    let finished = run(shell.env("LANEWISE_LLDB", Lldb::V22.client()));
    assert_shows(&finished.stdout, shown);
    assert_eq!(finished.code == Some(0), !shown.contains("lanewise: "), "{line}: {finished:?}");
}

/// The first line names a file. The lines that the rest removes must be there exactly once.
fn apply(project: &Project, diff: &str) {
    let (header, lines) = diff.split_once('\n').unwrap();
    let path = project.path(header.strip_prefix("--- ").unwrap());
    let without = |mark| -> String {
        lines
            .split_inclusive('\n')
            .filter(|line| !line.starts_with(mark))
            .map(|it| &it[1..])
            .collect()
    };
    let source = fs::read_to_string(&path).unwrap();
    assert_eq!(source.matches(&without('+')).count(), 1, "{diff}");
    fs::write(path, source.replace(&without('+'), &without('-'))).unwrap();
}

#[test]
fn the_index_lists_every_lesson() {
    let index = fs::read_to_string(repository("docs/lessons/README.md")).unwrap();
    let links = index.split("](").skip(1).filter_map(|rest| rest.split_once(')'));
    let lessons = links.filter(|(link, _)| link.starts_with(|it: char| it.is_ascii_digit()));
    assert_eq!(
        lessons.filter(|(link, _)| repository("docs/lessons").join(link).exists()).count(),
        fs::read_dir(repository("examples/lessons")).unwrap().count()
    );
}
