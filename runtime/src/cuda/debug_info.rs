//! Mends two gaps in the debug info that clang gives the device's side.

use std::fmt::Write;

use super::ir::{self, Function, Variable, pattern};

/// Metadata from this number on is ours.
const FIRST_NODE: usize = 1 << 30;

/// A struct parameter is described by the register that points to it, and so is lost once that is reused.
/// For the line that declares one, this gives lines that keep the pointer in the frame, and describe it by that.
pub(super) fn keep_struct_parameter(line: &str, function: &Function) -> Option<String> {
    let declaration = pattern!(
        r"^( +(?:call void @llvm\.dbg\.declare\(metadata |#dbg_declare\())(.+?) (%[-$.0-9A-Z_a-z]+)(, .*!DIExpression\()(\).*)$"
    );
    let (_, [call, pointer, name, variable, end]) = declaration.captures(line)?.extract();
    function.parameters.split([' ', ',']).find(|word| *word == name)?;
    let (slot, slot_type) = (
        format!("%kept.{}", &name[1..]),
        if pointer == "ptr" { "ptr".into() } else { format!("{pointer}*") },
    );
    Some(format!(
        "  {slot} = alloca {pointer}\n  store {pointer} {name}, {slot_type} {slot}\n{call}{slot_type} {slot}{variable}DW_OP_deref{end}"
    ))
}

/// An `extern __shared__` array is only declared, and so has no debug info. This describes each array of numbers as a pointer.
#[derive(Default)]
pub(super) struct DynamicShared {
    definitions: String,
    variables: Vec<String>,
}

impl DynamicShared {
    /// `start` is the address of the dynamic shared memory, and `suffix` makes a name unique.
    pub(super) fn add(&mut self, array: &Variable, start: &str, suffix: &str) {
        // The IR does not say whether an integer is signed.
        let (element, bits, encoding) = match array.body {
            "[0 x float]" => ("float", 32, "float"),
            "[0 x double]" => ("double", 64, "float"),
            "[0 x i8]" => ("char", 8, "signed_char"),
            "[0 x i16]" => ("short", 16, "signed"),
            "[0 x i32]" => ("int", 32, "signed"),
            "[0 x i64]" => ("long", 64, "signed"),
            _ => return,
        };
        let (symbol, node) = (ir::bare(array.name), FIRST_NODE + 1 + self.variables.len());
        let demangled = ir::demangle(symbol);
        let name = demangled.rsplit("::").next().unwrap_or(symbol);
        let base =
            format!("!DIBasicType(name: \"{element}\", size: {bits}, encoding: DW_ATE_{encoding})");
        let pointer =
            format!("!DIDerivedType(tag: DW_TAG_pointer_type, baseType: {base}, size: 64)");
        let variable = format!(
            "!DIGlobalVariable(name: \"{name}\", scope: !{FIRST_NODE}, type: {pointer}, isDefinition: true)"
        );
        _ = writeln!(
            self.definitions,
            "@\"__lw_array.{symbol}{suffix}\" = constant [0 x i8]* {start}, !dbg !{node}"
        );
        _ = writeln!(
            self.definitions,
            "!{node} = !DIGlobalVariableExpression(var: {variable}, expr: !DIExpression())"
        );
        self.variables.push(format!("!{node}"));
    }

    /// Given the line that lists a module's compile units, this adds one for the arrays.
    pub(super) fn with_own_unit(&self, units: &str) -> String {
        if self.variables.is_empty() {
            return units.into();
        }
        format!(
            "{}, !{FIRST_NODE}}}\n!{FIRST_NODE} = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, \
             file: !DIFile(filename: \"<dynamic shared memory>\", directory: \"\"), emissionKind: FullDebug, globals: !{{{}}})\n{}",
            units.trim_end_matches('}'),
            self.variables.join(", "),
            self.definitions
        )
    }
}
