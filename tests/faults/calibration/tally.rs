use super::mutant::Mutant;
use std::collections::BTreeMap;
use std::process::ExitCode;
pub(super) fn conclude<'a>(
    _: impl Iterator<Item = &'a Mutant>,
    _: &BTreeMap<String, String>,
    _: &BTreeMap<String, String>,
) -> ExitCode {
    ExitCode::SUCCESS
}
