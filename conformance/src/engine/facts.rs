//! What a case learns away from the wire. Each answer is kept, so that it can be judged again.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::{Value as Json, json};

use crate::image::Image;
use crate::launch::Launcher;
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

pub(crate) struct FactBook<'a> {
    pub(crate) known: Facts,
    /// `None` when a stored case is judged again.
    files: Option<&'a Files<'a>>,
    program: &'a str,
}

impl<'a> FactBook<'a> {
    pub(crate) fn live(files: &'a Files<'a>, program: &'a str) -> Self {
        Self { known: Facts::new(), files: Some(files), program }
    }

    pub(crate) fn recorded(known: Facts) -> Self {
        Self { known, files: None, program: "" }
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

    pub(super) fn manifest(&mut self) -> Json {
        self.ask("manifest".to_owned(), |files| {
            let manifest = files.launcher.manifest();
            Some(json!({
                "bare": manifest.bare,
                "runs_fixtures": manifest.mentions("program") && !manifest.bare,
                "runs_kernels": manifest.mentions("kernel"),
                "listens": manifest.mentions("port") || manifest.mentions("socket") || manifest.connect.is_some(),
                "starts_servers": manifest.connect.is_none(),
                "spaces": manifest.spaces,
            }))
        })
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

    /// The first address of `FILE:LINE`, or of the line of `kernels.cu` that is marked `// @NAME`.
    pub(super) fn line(&mut self, file: &str, place: &str) -> Option<u64> {
        let (source, line) = match place.rsplit_once(':') {
            Some((source, line)) => (source, line.parse().ok()?),
            None => {
                let line = self.ask(format!("mark {place}"), |files| {
                    let text = fs::read_to_string(files.launcher.fixture("kernels.cu")).ok()?;
                    Some(
                        (text.lines().position(|it| it.ends_with(&format!("// @{place}")))? + 1)
                            .into(),
                    )
                });
                ("kernels.cu", line.as_u64()?)
            }
        };
        self.ask_image(file, &format!("line {source}:{line}"), |image| {
            Some(image.line(source, line)?.into())
        })
        .as_u64()
    }
}
