//! What the compiler adds so that the device can fault where the source is wrong, and the instructions are not.
//!
//! It works on LLVM's textual IR, and nearly all of it after the optimiser, so that it changes none of its decisions.

mod accesses;
mod alignment;
mod annotations;
mod arrays;
pub(crate) mod layout;
mod locals;
mod variables;

use std::collections::HashSet;

use crate::cuda::ir::{Metadata, pattern};
use accesses::Pointers;
use alignment::{Alignments, NumberArrays};
use annotations::Annotations;
use arrays::Arrays;
use locals::LocalArrays;
use variables::Marks;

/// Writes down what the optimiser would lose.
pub(crate) fn prepare(module: &str) -> String {
    let (mut text, mut lines, arrays) = (String::new(), module.lines(), NumberArrays::of(module));
    while let Some(line) = lines.next() {
        text.extend([line, "\n"]);
        if line.starts_with("define ") {
            let body = Vec::from_iter(lines.by_ref().take_while(|line| *line != "}"));
            let pointers = Pointers::of(&body);
            for line in body {
                text.extend([&arrays.restore(line, &pointers), "\n"]);
                text.extend(variables::mark(line, text.len(), &pointers));
            }
            text += "}\n";
        }
    }
    text
}

/// Adds the checks to an optimised module.
pub(crate) fn instrument(module: &str, is_64_bit: bool) -> String {
    let (metadata, annotations) = (Metadata::of(module), Annotations::of(module));
    let unoptimised: HashSet<_> = (module.lines())
        .filter_map(|line| pattern!(r"^attributes (#[0-9]+) = .* optnone ").captures(line))
        .map(|found| found.extract::<1>().1[0])
        .collect();
    let is_unoptimised = |line: &str| line.split(' ').any(|word| unoptimised.contains(word));

    let mut functions = Vec::new();
    let (mut arrays, mut text) = (Arrays::new(module), String::new());
    let mut lines = module.lines();
    while let Some(line) = lines.next() {
        if line.starts_with("define ") {
            let body = Vec::from_iter(lines.by_ref().take_while(|line| *line != "}"));
            let locals = is_unoptimised(line).then(|| LocalArrays::of(&body, &metadata));
            functions.push((line, body, locals));
        } else {
            text += arrays.place(line, &annotations).as_deref().unwrap_or(line);
            text.push('\n');
        }
    }

    // A pointer to a local array may be used in any function.
    let has_locals = functions.iter().flat_map(|(.., locals)| locals).any(|it| !it.is_empty());
    for (head, body, locals) in &functions {
        let locals = locals.as_ref().filter(|_| has_locals);
        text += &format!("{head}\n");
        add_function(&mut text, body, locals, is_64_bit);
        text += "}\n";
    }
    text + &annotations.launch_bounds()
        + &arrays.element_sizes()
        + &locals::names(functions.iter().flat_map(|it| &it.2))
}

fn add_function(text: &mut String, body: &[&str], locals: Option<&LocalArrays>, is_64_bit: bool) {
    let (pointers, mut alignments) = (Pointers::of(body), Alignments::new(is_64_bit));
    let mut marks = Marks::default();
    for (index, line) in body.iter().enumerate() {
        if marks.is_needless(line, &pointers) {
            continue;
        }
        if !line.starts_with(' ') {
            alignments.start_block();
        }
        let (before, after) = locals.map(|it| it.around(index, line)).unwrap_or_default();
        *text += &before;
        for access in accesses::of(line) {
            let root = pointers.root(access.pointer);
            text.extend(locals.and_then(|_| locals::check(&access, &root)));
            text.extend(alignments.check(&access, &root));
        }
        *text += alignment::of_local_array(line).as_deref().unwrap_or(line);
        text.push('\n');
        *text += &after;
    }
}
