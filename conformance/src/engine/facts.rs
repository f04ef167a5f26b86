//! What a case learns away from the wire. Each answer is kept, so that it can be judged again.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::{Value as Json, json};

use crate::image::Image;
use crate::launch::{Bystander, Launcher};
use crate::outcome::Facts;

/// In a question, the name of the host program that the case debugs.
pub(crate) const PROGRAM: &str = "program";

/// The files of one run, each read once.
pub(crate) struct Files<'a> {
    pub(crate) launcher: &'a Launcher,
    images: Mutex<HashMap<PathBuf, Option<Arc<Image>>>>,
}

impl<'a> Files<'a> {
    pub(crate) fn new(launcher: &'a Launcher) -> Self {
        Self { launcher, images: Mutex::default() }
    }

    fn image(&self, path: &Path) -> Option<Arc<Image>> {
        let mut images = self.images.lock().unwrap_or_else(PoisonError::into_inner);
        images.entry(path.to_owned()).or_insert_with(|| Image::read(path).map(Arc::new)).clone()
    }
}

pub(crate) struct FactSource<'a> {
    pub(crate) known: Facts,
    /// `None` when a stored case is judged again.
    files: Option<&'a Files<'a>>,
    program: &'a str,
    bystander: Option<Bystander>,
    askings: usize,
}

impl<'a> FactSource<'a> {
    pub(crate) fn live(files: &'a Files<'a>, program: &'a str) -> Self {
        Self { known: Facts::new(), files: Some(files), program, bystander: None, askings: 0 }
    }

    pub(crate) fn recorded(known: Facts) -> Self {
        Self { known, files: None, program: "", bystander: None, askings: 0 }
    }

    fn ask(&mut self, question: String, find: impl FnOnce(&Files) -> Option<Json>) -> Json {
        let files = self.files;
        self.known
            .entry(question)
            .or_insert_with(|| files.and_then(find).unwrap_or_default())
            .clone()
    }

    /// `file` is [`PROGRAM`], a file of the kit, or a library's absolute path.
    fn ask_image(
        &mut self,
        file: &str,
        question: &str,
        find: impl FnOnce(&Image) -> Option<Json>,
    ) -> Json {
        let fixture = if file == PROGRAM { self.program } else { file };
        self.ask(format!("{file}: {question}"), |files| {
            find(&*files.image(&files.launcher.fixture(fixture))?)
        })
    }

    pub(crate) fn manifest(&mut self) -> Json {
        self.ask("manifest".to_owned(), |files| {
            let manifest = files.launcher.manifest();
            Some(json!({
                "bare": manifest.bare,
                "runs_fixtures": manifest.mentions("program") && !manifest.bare,
                "runs_kernels": manifest.mentions("kernel"),
                "listens": manifest.mentions("port") || manifest.port.is_some() || manifest.mentions("socket") || manifest.connect.is_some(),
                "starts_servers": manifest.connect.is_none(),
                "starts_several": manifest.connect.is_none() && manifest.port.is_none(),
                "starts_empty": manifest.empty_server().is_some(),
                "spaces": manifest.spaces,
                "profiles": manifest.profiles,
                "target_xml": manifest.description,
                "breakpoint_kind": manifest.breakpoint_kind,
                "ram": manifest.ram,
                "attaches": !manifest.companion.is_empty(),
            }))
        })
    }

    /// The byte order of a target that declares none: the manifest's, or else that of what it runs.
    pub(super) fn is_big_endian(&mut self) -> bool {
        let program = self.program;
        let answer = self.ask("big-endian".to_owned(), |files| {
            let manifest = files.launcher.manifest();
            let fixture =
                files.launcher.fixture(if manifest.bare { "kernels.elf" } else { program });
            let image = files.image(&fixture);
            Some((manifest.big_endian || image.is_some_and(|it| it.is_big_endian)).into())
        });
        answer == true
    }

    pub(super) fn image(&mut self, file: &str) -> Json {
        self.ask_image(file, "layout", |image| Some(image.layout.clone()))
    }

    pub(crate) fn symbol(&mut self, file: &str, name: &str) -> Option<u64> {
        self.ask_image(file, &format!("symbol {name}"), |image| Some(image.symbol(name)?.into()))
            .as_u64()
    }

    /// The bytes at a file address, in hex.
    pub(super) fn code(&mut self, file: &str, address: u64, size: u64) -> Option<String> {
        let find = |image: &Image| {
            Some(hex::encode(image.bytes_at(address)?.get(..size as usize)?).into())
        };
        self.ask_image(file, &format!("{size} bytes at {address:#x}"), find)
            .as_str()
            .map(str::to_owned)
    }

    /// The host program's instruction at a file address, or null if we cannot decode its code.
    pub(super) fn instruction(&mut self, address: u64) -> Json {
        self.ask_image(PROGRAM, &format!("instruction at {address:#x}"), |image| {
            image.instruction(address)
        })
    }

    /// The name of the kernels' source, as their debug information has it.
    pub(crate) fn source(&mut self) -> String {
        let name = self.ask_image("kernels.elf", "source", |it| Some(it.source_of("walk")?.into()));
        name.as_str().unwrap_or("kernels.cu").to_owned()
    }

    /// The number of the source's line that is marked `// @NAME`.
    pub(crate) fn mark(&mut self, name: &str) -> Option<u64> {
        let source = self.source();
        let line = self.ask(format!("mark {name}"), |files| {
            let text = fs::read_to_string(files.launcher.fixture(&source)).ok()?;
            Some((text.lines().position(|it| it.ends_with(&format!("// @{name}")))? + 1).into())
        });
        line.as_u64()
    }

    /// The path of the host program.
    pub(super) fn program_path(&mut self) -> Json {
        let program = self.program;
        self.ask("program: path".to_owned(), |it| {
            Some(it.launcher.fixture(program).to_str()?.into())
        })
    }

    /// Asks about a fixture that runs with no debugger. Each asking is a new fact.
    fn ask_bystander(
        &mut self,
        question: &str,
        find: impl FnOnce(&mut Bystander, &Launcher) -> Option<Json>,
    ) -> Json {
        self.askings += 1;
        let mut bystander = self.bystander.take();
        let answer = self.ask(format!("{question} ({})", self.askings), |files| {
            bystander = bystander.take().or_else(|| files.launcher.bystander().ok());
            find(bystander.as_mut()?, files.launcher)
        });
        self.bystander = bystander;
        answer
    }

    /// The path to which a fixture sends its notices.
    pub(super) fn notices(&mut self) -> Json {
        self.ask_bystander("where notices go", |it, _| Some(it.path().to_str()?.into()))
    }

    /// Waits for the fixture's next notice, and says whether it came.
    pub(super) fn noticed(&mut self) -> Json {
        self.ask_bystander("a notice came", |it, launcher| {
            Some(it.await_notice(launcher.timeout()).into())
        })
    }

    /// Starts the host program with no debugger, and gives its id.
    pub(super) fn spawn(&mut self, task: &str) -> Json {
        let program = self.program;
        self.ask_bystander("the id of a new program", |it, launcher| {
            Some(it.spawn(&launcher.fixture(program), task, launcher.startup_timeout())?.into())
        })
    }

    /// The first address of `FILE:LINE`, or of the line of the kernels' source that is marked `// @NAME`.
    pub(super) fn line(&mut self, file: &str, place: &str) -> Option<u64> {
        let (source, line) = match place.rsplit_once(':') {
            Some((source, line)) => (source.to_owned(), line.parse().ok()?),
            None => (self.source(), self.mark(place)?),
        };
        self.ask_image(file, &format!("line {source}:{line}"), |image| {
            Some(image.line(&source, line)?.into())
        })
        .as_u64()
    }
}
