//! A loaded code object.

mod call_site;
mod class;
mod id;
mod image;
mod names;
mod pieces;
mod places;
mod source;
mod unwind;

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

pub use call_site::CallSite;
pub(crate) use class::Class;
pub use id::ModuleId;
use image::Image;
pub(crate) use image::Symbol;
pub use source::Location;
use source::Source;
use unwind::Unwinder;

use crate::isa::Code;
use crate::limits::{DEFAULT_DYNAMIC_SHARED_BYTES, MODULE_BYTES, SHARED_BYTES};
use crate::memory::GlobalMemory;
use crate::{Error, FlatAddress, Result};

/// A loaded code object. One slide moves all of it, so its debug info holds for code, globals and shared variables.
pub struct Module {
    id: ModuleId,
    path: PathBuf,
    elf: Vec<u8>,
    image: Image,
    source: Option<Source>,
    unwinder: Unwinder,
    barrier_places: OnceLock<Arc<HashMap<u32, u64>>>,
    pub(crate) code: Code,
}

impl Module {
    /// Reads a code object and maps it where `place` finds room for that many bytes.
    pub(crate) fn load(
        id: ModuleId,
        path: &Path,
        memory: &mut GlobalMemory,
        place: impl FnOnce(u32) -> Option<u32>,
    ) -> Result<Self> {
        let elf = read(path).map_err(|cause| Error::Unreadable { path: path.into(), cause })?;
        let bad = |cause| Error::BadModule { path: path.into(), cause };
        let parsed = image::parse(&elf).map_err(bad)?;
        let span = parsed.span().map_err(bad)?;
        let slide = place(span).ok_or_else(|| Error::TooManyModules(path.into()))?;
        let (image, regions) = parsed.relocate(slide).map_err(bad)?;
        regions.into_iter().for_each(|region| memory.map(region));
        let source = Source::new(|section| parsed.contents(section));
        let section = parsed.contents(".debug_frame").unwrap_or_default().into();
        let (unwinder, barrier_places) =
            (Unwinder { section, is_64_bit: image.is_64_bit }, OnceLock::new());
        let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
        Ok(Self {
            id,
            path,
            code: decode(&image, memory),
            image,
            source,
            unwinder,
            barrier_places,
            elf,
        })
    }

    /// Its number.
    pub fn id(&self) -> ModuleId {
        self.id
    }

    /// The absolute path of its file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file's contents when it was loaded.
    pub fn elf(&self) -> &[u8] {
        &self.elf
    }

    /// Whether it is RV64 code, and not RV32.
    pub fn is_64_bit(&self) -> bool {
        self.image.is_64_bit
    }

    /// Where its lowest address lies.
    pub fn base(&self) -> FlatAddress {
        FlatAddress(self.image.base)
    }

    /// What was added to each address in the file.
    pub fn slide(&self) -> u32 {
        self.image.reserved.start
    }

    /// Its kernels' names, as in the source.
    pub fn kernels(&self) -> impl Iterator<Item = &str> {
        self.kernel_symbols().map(|symbol| symbol.name.as_str())
    }

    pub(crate) fn reserved(&self) -> &Range<u32> {
        &self.image.reserved
    }

    /// Decodes the instructions again, after a debugger has written to them.
    pub(crate) fn refresh(&mut self, memory: &GlobalMemory) {
        self.code = decode(&self.image, memory);
    }

    fn kernel_symbols(&self) -> impl Iterator<Item = &Symbol> {
        self.image.symbols.iter().filter(|symbol| symbol.is_kernel)
    }

    /// The symbol of the kernel that starts at `entry`.
    pub(crate) fn kernel_at(&self, entry: u32) -> Option<&str> {
        Some(&self.kernel_symbols().find(|symbol| symbol.range.start == entry)?.linkage_name)
    }

    pub(crate) fn set_path(&mut self, path: PathBuf) {
        self.path = path;
    }

    /// Finds a kernel by its full name or symbol, or without namespace and template arguments if that is unambiguous.
    pub(crate) fn kernel(&self, name: &str) -> Result<&Symbol> {
        // The CUDA runtime launches by symbol, thousands of times.
        let by_symbol = self.kernel_symbols().find(|symbol| symbol.linkage_name == name);
        if let Some(kernel) = by_symbol.filter(|_| name.starts_with("_Z")) {
            return Ok(kernel);
        }
        let mut found: Vec<_> =
            self.kernel_symbols().filter(|symbol| symbol.is_called(name)).collect();
        if found.is_empty() {
            found = self.kernel_symbols().filter(|symbol| symbol.short_name() == name).collect();
        }
        let distance = |symbol: &&Symbol| strsim::damerau_levenshtein(name, symbol.short_name());
        let nearest = self
            .kernel_symbols()
            .min_by_key(distance)
            .filter(|it| distance(it) <= 1 + name.len() / 3);
        let hint = match (&found[..], nearest) {
            ([only], _) => return Ok(only),
            ([], Some(nearest)) => format!("did you mean `{}`?", nearest.name),
            ([], None) if self.kernels().next().is_none() => {
                "it has no `__global__` function (a template needs an explicit instantiation)"
                    .into()
            }
            ([], None) => format!("its kernels are {}", Vec::from_iter(self.kernels()).join(", ")),
            _ => {
                let choices = found
                    .iter()
                    .map(|symbol| format!("`{}` ({})", symbol.name, symbol.linkage_name));
                format!("choose one of {}", Vec::from_iter(choices).join(", "))
            }
        };
        Err(Error::NoSuchKernel { path: self.path.clone(), name: name.into(), hint })
    }

    /// The parameters of the kernel that starts at `entry`, if the debug info gives them.
    pub(crate) fn parameters(&self, entry: u32) -> Option<Vec<(String, Class)>> {
        self.source.as_ref()?.parameters(entry - self.slide())
    }

    pub(crate) fn shared_window(&self, dynamic_bytes: Option<u32>) -> Result<Range<u32>> {
        let fixed = self.image.shared.clone();
        let Some(dynamic) = self.image.dynamic_shared else { return Ok(fixed) };
        let room = fixed.start + SHARED_BYTES - dynamic;
        match dynamic_bytes.unwrap_or(DEFAULT_DYNAMIC_SHARED_BYTES.min(room)) {
            bytes if bytes <= room => Ok(fixed.start..dynamic + bytes),
            bytes => Err(Error::BadLaunch(format!(
                "{bytes} bytes of dynamic shared memory exceed the {room} that are free"
            ))),
        }
    }

    pub(crate) fn shared_start(&self) -> u32 {
        self.image.shared.start
    }

    /// Where `extern __shared__` arrays start, if there are any.
    pub(crate) fn dynamic_shared(&self) -> Option<u32> {
        self.image.dynamic_shared
    }

    /// The most lanes that a kernel's block may have, if it says.
    pub(crate) fn launch_bound(&self, kernel: &Symbol) -> Option<u32> {
        let mut bounds = self.image.launch_bounds.iter();
        bounds.find(|(name, _)| *name == kernel.linkage_name).map(|&(_, lanes)| lanes)
    }

    /// The variables in the shared window, in order. Other kernels' are left out, so that an index that strays there faults.
    pub(crate) fn shared_parts(&self, kernel: &Symbol, window: &Range<u32>) -> Vec<Range<u32>> {
        let is_foreign = |variable: &Symbol| {
            !variable.is_local_to(kernel)
                && self.kernel_symbols().any(|other| variable.is_local_to(other))
        };
        let variables = self
            .image
            .symbols
            .iter()
            .filter(|symbol| self.image.shared.contains(&symbol.range.start));
        let own = variables
            .filter(|variable| !is_foreign(variable))
            .map(|variable| variable.range.clone());
        let dynamic = self.image.dynamic_shared.map(|start| start..window.end);
        let mut parts =
            Vec::from_iter(own.chain(dynamic).map(|it| it.start..it.end.min(window.end)));
        parts.retain(|part| !part.is_empty());
        parts.sort_by_key(|part| part.start);
        parts.dedup_by(|later, earlier| later.start < earlier.end);
        parts
    }

    pub(crate) fn symbol(&self, name: &str) -> Option<&Symbol> {
        self.image.symbols.iter().find(|symbol| symbol.is_called(name))
    }

    pub(crate) fn locate(&self, pc: u32) -> Location {
        let function = self
            .image
            .symbols
            .iter()
            .find(|symbol| symbol.is_function && symbol.range.contains(&pc));
        // Optimised code has stretches with no line. The line before is the best guess.
        let start = function.map_or(pc, |function| function.range.start);
        let line = self.source.as_ref().and_then(|source| {
            (start..=pc)
                .rev()
                .step_by(4)
                .take(64)
                .find_map(|pc| source.line(pc.checked_sub(self.slide())?))
        });
        let (file, line) = line.unzip();
        Location {
            address: FlatAddress(pc),
            function: function.map(|it| it.name.clone()),
            file,
            line,
        }
    }
}

/// Stops one byte beyond the limit, which is enough to refuse the file.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    let (file, most) = (File::open(path)?, u64::from(MODULE_BYTES) + 1);
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(most) as usize);
    file.take(most).read_to_end(&mut bytes).map(|_| bytes)
}

fn decode(image: &Image, memory: &GlobalMemory) -> Code {
    let mut text = vec![0; image.text.len()];
    if let Some(region) = memory.holding(image.text.start) {
        region.bytes.read(image.text.start - region.start, &mut text);
    }
    let functions = image.symbols.iter().filter(|symbol| symbol.is_function);
    Code::new(image.text.start, &text, image.is_64_bit, functions.map(|symbol| symbol.range.start))
}
