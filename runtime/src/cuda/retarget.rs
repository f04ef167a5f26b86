//! Turns the IR that clang makes for NVIDIA's target, before any optimisation, into IR for the device.
//!
//! Clang's driver offers CUDA for that target alone, and its IR says all that a launch needs: which functions are
//! kernels, what their parameters are, and in which memory each variable lies. Both targets have 64-bit pointers and
//! lay out types alike. Here memory spaces become sections of one flat space.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use regex::{Captures, Regex};

use super::debug_info::{DynamicShared, keep_struct_parameter};
use super::ir::{self, Function, Metadata, NAME_OR_STRING, Space, Variable, pattern};
use super::kernels::Kernels;
use super::undefined;
use crate::Error;

/// What stands for the start of the dynamic shared memory. It is defined in library.c.
const DYNAMIC_SHARED: &str = "@__lw_dynamic_shared";

/// `suffix` makes the names that are private to this source unique, if it will be linked with others.
pub(super) fn retarget(
    module: &str,
    source: &str,
    suffix: &str,
    is_optimised: bool,
) -> Result<String, Error> {
    let metadata = Metadata::of(module);
    let kernels = Kernels::of(module, &metadata);
    let mut rewriter =
        Rewriter { suffix, renamed: HashMap::new(), additions: undefined::DECLARATIONS.into() };
    let (mut lines, mut problems) = (Vec::new(), BTreeSet::new());
    let (mut function_line, mut dynamic_shared) = ("", DynamicShared::default());
    for line in module.lines() {
        let place = |line| metadata.place(line).unwrap_or_else(|| source.into());
        if let Some(variable) = Variable::parse(line) {
            if variable.is_dynamic_shared() {
                dynamic_shared.add(&variable, DYNAMIC_SHARED, suffix);
            }
            lines.push(rewriter.variable(&variable).unwrap_or_else(|| line.into()));
        } else if let Some(function) = Function::parse(line) {
            function_line = line;
            if !kernels.includes(&function) {
                lines.push(line.into());
                continue;
            }
            match kernels.table(&function, suffix) {
                Ok(table) => rewriter.additions += &table,
                Err(kind) => {
                    _ = problems.insert(format!(
                        "{}: a kernel's parameter of the type `{kind}` is not supported",
                        place(line)
                    ))
                }
            }
            lines.push(rewriter.kernel(&function));
        } else if let Some(what) = foreign_instruction(line) {
            let place = place(if line.contains("!dbg") { line } else { function_line });
            problems.insert(format!(
                "{place}: {what} is not supported: the device is not an NVIDIA GPU"
            ));
        } else if !is_optimised && (line.contains("dbg.declare(") || line.contains("#dbg_declare("))
        {
            let kept =
                Function::parse(function_line).and_then(|it| keep_struct_parameter(line, &it));
            lines.push(kept.unwrap_or_else(|| line.into()));
        } else if let Some(defined) = undefined::as_on_a_gpu(line) {
            lines.push(defined);
        } else if line.starts_with("!llvm.dbg.cu = ") {
            lines.push(dynamic_shared.with_own_unit(line));
        } else if line.starts_with("attributes ") {
            let own = pattern!(r#" "(target-cpu|target-features|nvvm\.[a-z]+)"="[^"]*""#)
                .replace_all(line, "");
            lines.push(if is_optimised {
                own.replace(r#" "frame-pointer"="all""#, "")
            } else {
                own.into()
            });
        } else if !["target ", "module asm ", "!nvvm.", ";"]
            .iter()
            .any(|start| line.starts_with(start))
        {
            lines.push(line.into());
        }
    }
    if !problems.is_empty() {
        return Err(Error::unsupported(problems));
    }
    Ok(rewriter.finish(&lines))
}

/// What an instruction needs of a real GPU, if anything. Our own assembly starts with a comment.
fn foreign_instruction(line: &str) -> Option<String> {
    let instruction = line.strip_prefix("  ")?;
    if let Some(found) = pattern!(r#" asm (?:[a-z]+ )*"([^"]*)""#).captures(instruction) {
        let text = &found[1];
        let is_comment = |line: &str| line.is_empty() || line.starts_with("//");
        return (!text.split("\\0A").map(str::trim).all(is_comment)
            && !text.starts_with("#lanewise"))
        .then(|| "inline PTX".into());
    }
    let intrinsic = ir::names(instruction).find_map(|name| name.strip_prefix("@llvm.nvvm."))?;
    Some(format!("the built-in function `__nvvm_{}`", intrinsic.replace('.', "_")))
}

struct Rewriter<'a> {
    suffix: &'a str,
    /// What takes the place of each name, wherever it is used.
    renamed: HashMap<&'a str, String>,
    /// New definitions.
    additions: String,
}

impl<'a> Rewriter<'a> {
    fn make_unique(&mut self, name: &'a str) {
        self.renamed.insert(name, format!("@\"{}{}\"", ir::bare(name), self.suffix));
    }

    fn kernel(&mut self, function: &Function<'a>) -> String {
        self.make_unique(function.name);
        let Function { name, parameters, tail, .. } = function;
        let tail =
            pattern!(r"(#[0-9]+)( comdat(\([^)]*\))?)?").replace(tail, r#"$1 section ".kernels""#);
        // The launch sign-extends each `int`, so the kernel need not.
        let parameters =
            pattern!(r"(^|, )i32 noundef %").replace_all(parameters, "${1}i32 noundef signext %");
        format!("define hidden void {name}({parameters}){tail}")
    }

    /// A variable's new line, unless it needs no more than all lines get.
    fn variable(&mut self, variable: &Variable<'a>) -> Option<String> {
        let Variable { name, linkage, body, tail, .. } = *variable;
        if variable.is_dynamic_shared() {
            // As one name, they are known to overlap.
            self.renamed.insert(name, format!("bitcast ([0 x i8]* {DYNAMIC_SHARED} to {body}*)"));
            return Some(String::new());
        }
        if !variable.is_defined() {
            return None;
        }
        // The optimiser would take an internal variable for one that no other lane, and no host, can touch.
        let is_private = linkage.contains("internal")
            || (name.starts_with("@_Z") && !linkage.contains("hidden"));
        let merging = linkage
            .split(' ')
            .find(|word| word.starts_with("linkonce") || word.starts_with("weak"));
        let merging = if merging.is_some() { "weak_odr " } else { "" };
        let is_visible = variable.space == Space::Shared || variable.is_registered;
        if is_visible && is_private && !tail.contains("comdat") {
            self.make_unique(name);
        }
        if variable.space == Space::Shared {
            let kind = variable.shared_type();
            return Some(format!(
                "{name} = {merging}hidden global {kind} zeroinitializer, section \".lw.shared\"{tail}"
            ));
        }
        if variable.is_managed {
            _ = writeln!(
                self.additions,
                "@\"__lw_managed.{}{}\" = constant i8 1",
                ir::bare(name),
                self.suffix
            );
        }
        // Without `hidden` it is exported, so the linker keeps it for the host even if no kernel uses it.
        let section =
            if variable.space == Space::Constant { ", section \".lw.constant\"" } else { "" };
        is_visible.then(|| {
            format!(
                "{name} = {merging}dso_local externally_initialized global {body}{section}{tail}"
            )
        })
    }

    /// Renames, and drops all mention of memory spaces.
    fn finish(self, lines: &[String]) -> String {
        let spaces = r" addrspace\([0-9]+\)|addrspacecast|ptx_kernel |DW_OP_constu, [0-9]+, DW_OP_swap, DW_OP_xderef(, )?";
        let tokens = Regex::new(&format!(r"{NAME_OR_STRING}|%[-$.0-9A-Z_a-z]+|{spaces}"))
            .expect("the pattern is valid");
        let mut module = String::new();
        for line in lines {
            module += &tokens.replace_all(line, |found: &Captures| match &found[0] {
                "addrspacecast" => "bitcast".into(),
                kept if kept.starts_with(['@', '"', '%']) => {
                    self.renamed.get(kept).map_or(kept, String::as_str).to_owned()
                }
                _ => String::new(),
            });
            module.push('\n');
        }
        if self.additions.contains("__lw_managed.") {
            module += "@__lw_has_managed = weak constant i8 1\n";
        }
        module + &self.additions + DYNAMIC_SHARED + " = external hidden global [0 x i8], align 16\n"
    }
}
