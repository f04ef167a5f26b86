//! The fixture kit of one run: the built-in files, with the manifest's own in their place.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use sha2::{Digest, Sha256};

use crate::head::{Fixture, Origin, digest_of_file};

/// A file of the built-in fixture kit: its name and content.
pub type KitFile<'a> = (&'a str, &'a [u8]);

#[derive(Debug)]
pub(super) struct Kit {
    own: Option<PathBuf>,
    unpacked: PathBuf,
    fixtures: Vec<Fixture>,
    /// The host programs that run under another name, each from a folder of its own.
    renamed: BTreeMap<String, PathBuf>,
}

impl Kit {
    pub(super) fn unpack(
        built_in: &[KitFile],
        own: Option<&Path>,
        folder: &Path,
    ) -> io::Result<Self> {
        let mut fixtures = Vec::new();
        for &(name, original) in built_in {
            // The built-in shim loads the code objects beside it, so the manifest's go there too.
            let replacement = own.and_then(|it| fs::read(it.join(name)).ok());
            let content = replacement.as_deref().unwrap_or(original);
            fs::write(folder.join(name), content)?;
            fs::set_permissions(folder.join(name), fs::Permissions::from_mode(0o700))?;
            let origin = match (content == original, original.starts_with(b"\x7fELF")) {
                (true, _) => Origin::BuiltIn,
                (false, true) => Origin::Rebuilt,
                (false, false) => Origin::Edited,
            };
            fixtures.push(Fixture {
                name: name.to_owned(),
                sha256: hex::encode(Sha256::digest(content)),
                origin,
            });
        }
        let entries = own.map(fs::read_dir).transpose()?.into_iter().flatten().flatten();
        for path in entries.map(|it| it.path()).collect::<BTreeSet<_>>() {
            let name = path.file_name().unwrap_or_default().display().to_string();
            if built_in.iter().all(|it| it.0 != name) {
                fixtures.extend(digest_of_file(&path).map(|sha256| Fixture {
                    name,
                    sha256,
                    origin: Origin::Added,
                }));
            }
        }
        Ok(Self {
            own: own.map(Path::to_owned),
            unpacked: folder.to_owned(),
            fixtures,
            renamed: BTreeMap::new(),
        })
    }

    /// Copies each host program to that name, with the code objects beside it.
    pub(super) fn with_program_name(mut self, program_name: Option<&str>) -> io::Result<Self> {
        let Some(program_name) = program_name else { return Ok(self) };
        for name in ["basic", "threads", "device"] {
            let folder = self.unpacked.join(format!("as-{name}"));
            fs::create_dir(&folder)?;
            for object in self.fixtures.iter().filter(|it| it.name.ends_with(".elf")) {
                fs::copy(self.path(&object.name), folder.join(&object.name))?;
            }
            fs::copy(self.path(name), folder.join(program_name))?;
            self.renamed.insert(name.to_owned(), folder.join(program_name));
        }
        Ok(self)
    }

    /// What `{fixtures}` stands for.
    pub(super) fn folder(&self) -> &Path {
        self.own.as_deref().unwrap_or(&self.unpacked)
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        let own = self.own.as_ref().map(|folder| folder.join(name));
        let renamed = self.renamed.get(name).cloned();
        renamed.or(own.filter(|path| path.exists())).unwrap_or_else(|| self.unpacked.join(name))
    }

    pub(super) fn fixtures(&self) -> &[Fixture] {
        &self.fixtures
    }
}
