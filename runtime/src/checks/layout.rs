//! Fills in the linker script, so that an unmapped gap follows each array and an index that strays there faults.

use std::fmt::Write;

use goblin::elf::Elf;

/// A gap is as large as its array, within these limits.
const SMALLEST_GAP: u64 = 1 << 10;
const LARGEST_GAP: u64 = 1 << 16;
/// The shared window has 1 MiB, and the dynamic part may need 100 KiB of that.
const SHARED_ROOM: u64 = 900 << 10;

/// Arrays that lie together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Group {
    Shared,
    Constant,
    ReadOnly,
    Data,
    Zeroed,
}

impl Group {
    const ALL: [Self; 5] = [Self::Shared, Self::Constant, Self::ReadOnly, Self::Data, Self::Zeroed];

    /// How its sections' names start. The script has the same text in a comment, where they belong.
    pub(super) fn prefix(self) -> &'static str {
        match self {
            Self::Shared => ".lw.shared.",
            Self::Constant => ".lw.constant.",
            Self::ReadOnly => ".lw.rodata.",
            Self::Data => ".lw.data.",
            Self::Zeroed => ".bss.lw.array.",
        }
    }
}

/// What the objects hold.
struct Sections<'a> {
    sizes: Vec<(&'a str, u64)>,
    has_dynamic_shared: bool,
}

impl<'a> Sections<'a> {
    fn of(objects: &'a [Vec<u8>]) -> Self {
        let (mut sizes, mut has_dynamic_shared) = (Vec::new(), false);
        for elf in objects.iter().filter_map(|object| Elf::parse(object).ok()) {
            let named = (elf.section_headers.iter())
                .filter_map(|it| Some((elf.shdr_strtab.get_at(it.sh_name)?, it.sh_size)));
            sizes.extend(named.filter(|&(_, bytes)| bytes > 0));
            let mut symbols = elf.syms.iter().filter_map(|it| elf.strtab.get_at(it.st_name));
            has_dynamic_shared |= symbols.any(|name| name == "__lw_dynamic_shared");
        }
        Self { sizes, has_dynamic_shared }
    }

    fn named(&self, prefix: &str) -> impl Iterator<Item = (&'a str, u64)> {
        self.sizes.iter().copied().filter(move |(name, _)| name.starts_with(prefix))
    }

    /// Each array starts on a page, since the loader maps it by itself.
    fn global(&self, group: Group) -> String {
        let place = |(name, bytes): (&str, u64)| {
            let gap = bytes.clamp(SMALLEST_GAP, LARGEST_GAP);
            format!(". = ALIGN(. + {gap}, 0x1000); KEEP(*({name})) . = ALIGN(. + {gap}, 0x1000);\n")
        };
        self.named(group.prefix()).map(place).collect()
    }

    /// The arrays follow the other variables, aligned for any vector as they are on a GPU.
    /// The gaps shrink if they would not leave room for all.
    fn shared(&self) -> String {
        let used: u64 = self.named(".lw.shared").map(|(_, bytes)| bytes + 32).sum();
        let share =
            SHARED_ROOM.saturating_sub(used) / (self.named(".lw.shared").count() as u64 + 1);
        let gap = |bytes: u64| bytes.clamp(SMALLEST_GAP, LARGEST_GAP).min(share) & !15;
        let mut previous = self.sizes.iter().any(|it| it.0 == ".lw.shared").then_some(0);
        let mut text = String::new();
        for (name, bytes) in self.named(Group::Shared.prefix()) {
            let before = previous.replace(bytes).map_or(0, |previous| gap(previous.max(bytes)));
            _ = writeln!(text, ". = ALIGN(. + {before}, 16); KEEP(*({name}))");
        }
        if let Some(previous) = previous.filter(|_| self.has_dynamic_shared) {
            _ = writeln!(text, ". += {};", gap(previous));
        }
        text
    }
}

/// `script` is module.ld, and `objects` are those that hold the program's own code.
pub(crate) fn fill_in(script: &str, objects: &[Vec<u8>]) -> String {
    let sections = Sections::of(objects);
    Group::ALL.into_iter().fold(script.into(), |script: String, group| {
        let arrays =
            if group == Group::Shared { sections.shared() } else { sections.global(group) };
        script.replace(&format!("/* {}* */", group.prefix()), &arrays)
    })
}
