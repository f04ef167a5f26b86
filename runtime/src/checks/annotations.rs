//! The qualifiers that plain C++ lacks, which `lanewise cc`'s header spells as annotations.

use std::collections::{HashMap, HashSet};

use crate::cuda::ir::{self, pattern};

#[derive(Default)]
pub(super) struct Annotations<'a> {
    /// The `__constant__` variables.
    pub(super) constants: HashSet<&'a str>,
    /// Kernels, and their `__launch_bounds__`.
    bounds: Vec<(&'a str, &'a str)>,
}

impl<'a> Annotations<'a> {
    pub(super) fn of(module: &'a str) -> Self {
        let globals = module.lines().filter(|line| line.starts_with('@'));
        let globals = HashMap::<_, _>::from_iter(globals.filter_map(|line| line.split_once(" = ")));
        let list = globals.get("@llvm.global.annotations").copied().unwrap_or_default();
        let definition = |name: &str| globals.get(name).copied().unwrap_or_default();
        // An entry names what is annotated, the text, the file, and then any arguments.
        let (names, mut found) = (Vec::from_iter(ir::names(list)), Self::default());
        for (index, pair) in names.windows(2).enumerate() {
            if definition(pair[1]).contains(r#"c"lanewise.constant\00""#) {
                found.constants.insert(pair[0]);
            } else if definition(pair[1]).contains(r#"c"lanewise.launch_bounds\00""#) {
                let arguments = names.get(index + 3).map_or("", |name| definition(name));
                let threads = pattern!(r"\{ i32 ([0-9]+) \}").captures(arguments);
                found.bounds.extend(threads.map(|it| (pair[0], it.extract::<1>().1[0])));
            }
        }
        found
    }

    /// Gives each bound to the loader, as the value of a symbol.
    pub(super) fn launch_bounds(&self) -> String {
        let symbol = |&(kernel, threads): &(&str, &str)| {
            format!(
                "module asm \".set \\22__lw_launch_bounds.{}\\22, {threads}\"\n",
                ir::bare(kernel)
            )
        };
        self.bounds.iter().map(symbol).collect()
    }
}
