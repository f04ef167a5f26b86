//! The table that tells the host runtime how to launch each kernel, and the limits that a GPU puts on a code object.
//!
//! A kernel's table is the symbol `__lw_kernel.NAME`. Each row is three words: a [`Fact`], an amount and an alignment.

use std::collections::{HashMap, HashSet};

use goblin::elf::Elf;

use super::ir::{self, Function, Metadata, Space, Variable, pattern, size_of};
use crate::Error;

const TABLE: &str = "__lw_kernel.";
const STATIC_SHARED_BYTES: u32 = 48 << 10;
const CONSTANT_BYTES: u64 = 64 << 10;

/// The numbers are those of `kernel_fact` in the runtime's modules.h. The parameters come last, in order.
#[derive(Clone, Copy)]
enum Fact {
    ThreadLimit,
    StaticShared,
    Signed,
    Unsigned,
    Pointer,
    Float,
    Double,
    Structure,
}

/// `amount` has its type before it.
fn row(fact: Fact, amount: String, alignment: &str) -> String {
    format!("i32 {}, {amount}, i32 {alignment}", fact as u32)
}

/// What a module says of its kernels. Clang 14 says it in metadata, and clang 22 on the functions themselves.
pub(super) struct Kernels<'a> {
    annotated: HashSet<&'a str>,
    /// `__launch_bounds__`, by a kernel's name or its group of attributes.
    thread_limits: HashMap<&'a str, &'a str>,
    /// The globals that each function or variable mentions.
    uses: HashMap<&'a str, Vec<&'a str>>,
    shared_types: HashMap<&'a str, &'a str>,
}

impl<'a> Kernels<'a> {
    pub(super) fn of(module: &'a str, metadata: &Metadata<'a>) -> Self {
        let (mut annotated, mut thread_limits) = (HashSet::new(), HashMap::new());
        for node in metadata.nodes().filter(|node| node.starts_with("!{")) {
            let Some(name) = ir::names(node).next() else { continue };
            annotated.extend(node.contains(r#"!"kernel", i32 1"#).then_some(name));
            let limit = pattern!(r#"!"maxntidx", i32 ([0-9]+)"#).captures(node);
            thread_limits.extend(limit.map(|found| (name, found.extract::<1>().1[0])));
        }
        let (mut uses, mut shared_types) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        let mut user = "";
        for line in module
            .lines()
            .filter(|line| !line.starts_with(['!', ';']) && !line.starts_with("declare "))
        {
            let mut names = ir::names(line);
            if line.starts_with('@') || line.starts_with("define ") {
                user = names.next().unwrap_or_default();
            }
            uses.entry(user).or_default().extend(names);
            if let Some(variable) = Variable::parse(line).filter(|it| it.space == Space::Shared) {
                shared_types.insert(variable.name, variable.shared_type());
            }
            if let Some(found) =
                pattern!(r#"^attributes (#[0-9]+) .*"nvvm.maxntid"="([0-9]+)"#).captures(line)
            {
                let (_, [group, limit]) = found.extract();
                thread_limits.insert(group, limit);
            }
        }
        Self { annotated, thread_limits, uses, shared_types }
    }

    pub(super) fn includes(&self, function: &Function) -> bool {
        function.head.contains("ptx_kernel ") || self.annotated.contains(function.name)
    }

    /// The definition of a kernel's table, or else a parameter that cannot be passed.
    pub(super) fn table(&self, kernel: &Function<'a>, suffix: &str) -> Result<String, &'a str> {
        // The device takes it for a `double`, and so would misread the host's.
        if pattern!(r"\(.*\blong double\b").is_match(&ir::demangle(ir::bare(kernel.name))) {
            return Err("long double");
        }
        let limit =
            kernel.tail.split(' ').chain([kernel.name]).find_map(|key| self.thread_limits.get(key));
        let mut rows = vec![row(Fact::ThreadLimit, format!("i32 {}", limit.unwrap_or(&"-1")), "0")];
        rows.extend(
            self.shared_of(kernel.name).map(|kind| row(Fact::StaticShared, size_of(kind), "0")),
        );
        let mut rest = kernel.parameters;
        while !rest.is_empty() {
            let parameter;
            (parameter, rest) = ir::until_unnested(rest.trim_start(), ',');
            rows.push(describe(parameter)?);
        }
        let (name, words) = (ir::bare(kernel.name), 3 * rows.len());
        Ok(format!(
            "@\"{TABLE}{name}{suffix}\" = constant [{words} x i32] [{}], align 4\n",
            rows.join(", ")
        ))
    }

    /// The types of the shared variables that a kernel can reach.
    fn shared_of(&self, kernel: &'a str) -> impl Iterator<Item = &'a str> {
        let (mut reached, mut seen, mut next) = (vec![kernel], HashSet::from([kernel]), 0);
        while let Some(user) = reached.get(next) {
            reached
                .extend(self.uses.get(user).into_iter().flatten().filter(|name| seen.insert(name)));
            next += 1;
        }
        reached.into_iter().filter_map(|name| self.shared_types.get(name).copied())
    }
}

/// For NVIDIA's target, clang gives a kernel one parameter for each of the source's, and passes every struct `byval`.
fn describe(parameter: &str) -> Result<String, &str> {
    if let Some((_, after)) = parameter.split_once(" byval(") {
        let (kind, attributes) = ir::until_unnested(after, ')');
        let alignment = attributes.split(' ').skip_while(|&word| word != "align").nth(1);
        return Ok(row(Fact::Structure, size_of(kind), alignment.unwrap_or("16")));
    }
    let integer = if parameter.contains(" zeroext") { Fact::Unsigned } else { Fact::Signed };
    let (fact, bytes) = match parameter.split(' ').next().unwrap_or_default() {
        _ if parameter.contains('*') => (Fact::Pointer, 8),
        "ptr" => (Fact::Pointer, 8),
        "float" => (Fact::Float, 4),
        "double" => (Fact::Double, 8),
        "i1" | "i8" => (integer, 1),
        "i16" => (integer, 2),
        // RV64 passes every 32-bit integer sign-extended.
        "i32" => (Fact::Signed, 4),
        "i64" => (integer, 8),
        other => return Err(other),
    };
    Ok(row(fact, format!("i32 {bytes}"), "0"))
}

/// Refuses a linked code object that NVIDIA's compiler would refuse for its size.
pub(super) fn check_limits(source: &str, code: &[u8]) -> Result<(), Error> {
    let Ok(elf) = Elf::parse(code) else { return Ok(()) };
    let mut problems = Vec::new();
    // The sections have gaps between their variables.
    let is_constant = |section: usize| {
        let name =
            elf.section_headers.get(section).and_then(|it| elf.shdr_strtab.get_at(it.sh_name));
        name.is_some_and(|name| name.starts_with(".constant"))
    };
    let bytes: u64 =
        elf.syms.iter().filter(|it| is_constant(it.st_shndx)).map(|it| it.st_size).sum();
    if bytes > CONSTANT_BYTES {
        problems.push(format!(
            "{source} has {bytes} bytes of `__constant__` variables, and a GPU has {CONSTANT_BYTES}"
        ));
    }
    for symbol in &elf.syms {
        let name = elf.strtab.get_at(symbol.st_name).and_then(|name| name.strip_prefix(TABLE));
        let (Some(name), Some(section)) = (name, elf.section_headers.get(symbol.st_shndx)) else {
            continue;
        };
        let start = (section.sh_offset + symbol.st_value - section.sh_addr) as usize;
        let words =
            code.get(start..start + symbol.st_size as usize).unwrap_or_default().as_chunks().0;
        let shared =
            words.chunks(3).filter(|row| u32::from_le_bytes(row[0]) == Fact::StaticShared as u32);
        let bytes = shared.fold(0u32, |sum, row| sum.saturating_add(u32::from_le_bytes(row[1])));
        if bytes > STATIC_SHARED_BYTES {
            let name = ir::demangle(name);
            problems.push(format!(
                "{source}: kernel `{name}` has {bytes} bytes of `__shared__` variables, and a GPU allows {STATIC_SHARED_BYTES}: \
                 use `extern __shared__` for more"
            ));
        }
    }
    if problems.is_empty() { Ok(()) } else { Err(Error::unsupported(problems)) }
}
