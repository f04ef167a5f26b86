//! The findings that are about the host program's calls, and the story of an undefined value.

use std::collections::BTreeMap;
use std::ops::Range;

use super::address::in_space;
use super::{Report, ReportKind, bytes};
use crate::check::{Origin, Source, Unwritten};
use crate::{CallSite, FlatAddress, Location, Module};

/// Where an undefined value came from, and a sentence that says so.
pub(super) fn origin_of(modules: &[Module], origin: Origin) -> (Option<Location>, String) {
    let Origin { source, pc, address, size, .. } = origin;
    let Some(module) = modules.iter().find(|module| module.reserved().contains(&pc)) else {
        return (None, "It comes from a module that has been unloaded".into());
    };
    let location = module.locate(pc);
    let story = match source {
        Source::Memory => {
            let (size, place) = (bytes(size.into()), in_space(module, address));
            let variable = module
                .variable(address)
                .map_or(String::new(), |it| format!(", in `{}`", it.own_name()));
            format!(
                "It comes from {location}, which reads {size} at {place}{variable}, where nothing had written"
            )
        }
        Source::Variable => format!("It comes from the variable that {location} declares"),
        Source::Shuffle => format!(
            "It comes from {location}, which shuffles from lane {address}, and that lane takes no part"
        ),
    };
    (Some(location), story)
}

/// `rest` follows the line, if that is known.
fn report(kind: ReportKind, location: Option<Location>, address: u32, rest: String) -> Report {
    let place = location.as_ref().map_or("on the host".into(), |location| format!("at {location}"));
    let unknown =
        Location { address: FlatAddress(address), function: None, file: None, line: None };
    let (location, details) = (location.unwrap_or(unknown), format!("{place}: {rest}"));
    Report {
        kind,
        location,
        other_location: None,
        kernel: None,
        stack: Vec::new(),
        launch: None,
        details,
    }
}

/// Who has allocated some bytes.
pub(crate) enum Owner {
    Host(Option<CallSite>),
    /// A kernel's call of `malloc`.
    Kernel(Location),
}

pub(crate) struct Allocation {
    pub(crate) start: u32,
    pub(crate) bytes: u32,
    pub(crate) owner: Owner,
    pub(crate) name: Option<String>,
}

impl Allocation {
    fn location(&self) -> Option<Location> {
        match &self.owner {
            Owner::Host(site) => site.as_ref().map(CallSite::location),
            Owner::Kernel(call) => Some(call.clone()),
        }
    }
}

pub(crate) fn leaks(allocations: impl Iterator<Item = Allocation>) -> Vec<Report> {
    let mut lines = BTreeMap::<_, Vec<_>>::new();
    for allocation in allocations {
        lines
            .entry(allocation.location().map(|it| (it.line, it.to_string())))
            .or_default()
            .push(allocation);
    }
    let leak = |all: Vec<Allocation>| {
        let Allocation { start, bytes: size, ref owner, ref name } = all[0];
        let what = if let Owner::Host(_) = owner { "buffer" } else { "heap block" };
        let name =
            name.as_ref().map_or(String::new(), |name| format!(" `{}`", name.escape_debug()));
        let total: u64 = all.iter().map(|it| u64::from(it.bytes)).sum();
        let rest = match all.len() {
            1 => format!("the {what}{name} of {} at {start:#x} is never freed", bytes(size)),
            count => format!("{count} {what}s of {total} bytes in all are never freed"),
        };
        report(ReportKind::Leak, all[0].location(), start, rest)
    };
    lines.into_values().map(leak).collect()
}

pub(crate) fn unwritten_copy(
    modules: &[Module],
    site: Option<&CallSite>,
    range: Range<u32>,
    unwritten: Unwritten,
) -> Report {
    let Unwritten { bytes: count, first, origin } = unwritten;
    let (offset, were) = (first.start - range.start, if count == 1 { "was" } else { "were" });
    let which = match first {
        _ if first == range => "none was ever written".into(),
        _ if first.len() != count as usize => {
            format!("{count} were never written, the first at offset {offset}")
        }
        _ if first.end == range.end => format!("the last {count} {were} never written"),
        _ => format!("the {count} at offset {offset} {were} never written"),
    };
    let (other_location, story) = origin.map(|origin| origin_of(modules, origin)).unzip();
    let story = story.map_or(String::new(), |story| {
        format!(". A kernel copied an unwritten value there. {story}")
    });
    let rest = format!(
        "the copy to the host reads {} at {:#x}, of which {which}{story}",
        bytes(range.len() as u32),
        range.start
    );
    Report {
        other_location: other_location.flatten(),
        ..report(ReportKind::Uninitialised, site.map(CallSite::location), range.start, rest)
    }
}
