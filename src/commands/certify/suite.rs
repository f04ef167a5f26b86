//! The scenarios, goldens and fixtures that the binary carries, and those that a manifest adds.

use std::path::Path;
use std::time::Duration;

use include_dir::{Dir, File, include_dir};
use lanewise_conformance::launch::{KitFile, Launcher};
use lanewise_conformance::manifest::Manifest;
use lanewise_conformance::report::OwnFiles;
use lanewise_conformance::scenario::Suite;
use lanewise_conformance::transcript::Golden;
use lanewise_conformance::yaml::Source;

static SCENARIOS: Dir = include_dir!("$CARGO_MANIFEST_DIR/scenarios");
static GOLDENS: Dir = include_dir!("$CARGO_MANIFEST_DIR/golden");

/// The host fixtures, which `build.rs` compiles.
const PROGRAMS: [KitFile; 3] = [
    ("basic", include_bytes!(concat!(env!("OUT_DIR"), "/basic"))),
    ("threads", include_bytes!(concat!(env!("OUT_DIR"), "/threads"))),
    ("device", include_bytes!(concat!(env!("OUT_DIR"), "/device"))),
];

/// The manifest in a file, or else the reference plugin's.
pub(crate) fn manifest(path: Option<&Path>) -> miette::Result<Manifest> {
    Ok(path.map_or_else(|| Ok(Manifest::reference()), Manifest::load)?)
}

/// A launcher with the built-in fixtures.
pub(crate) fn launcher(manifest: &Manifest, timeout: Duration) -> miette::Result<Launcher> {
    Ok(Launcher::new(manifest, &kit().chain(PROGRAMS).collect::<Vec<_>>(), timeout)?)
}

/// The fixtures' sources, and the prebuilt code objects.
pub(super) fn kit() -> impl Iterator<Item = KitFile<'static>> {
    let files = SCENARIOS.get_dir("fixtures").into_iter().flat_map(Dir::files);
    files.filter_map(|file| Some((file.path().file_name()?.to_str()?, file.contents())))
}

/// The scenarios and goldens that a manifest adds.
pub(crate) fn own_files(manifest: &Manifest) -> miette::Result<OwnFiles> {
    let mut own = OwnFiles::default();
    for folder in &manifest.scenarios {
        own.scenarios.extend(Suite::read_folder(folder)?);
    }
    own.goldens.extend(goldens("reference").filter(|_| manifest.reference_goldens));
    for folder in &manifest.goldens {
        own.goldens.extend(Golden::read_folder(folder)?);
    }
    Ok(own)
}

fn goldens(folder: &str) -> impl Iterator<Item = (String, String)> {
    let files = GOLDENS.get_dir(folder).into_iter().flat_map(Dir::files);
    files.map(|it| {
        (
            format!("golden/{}", it.path().display()),
            String::from_utf8_lossy(it.contents()).into_owned(),
        )
    })
}

/// The built-in suite, with a vendor's own files.
pub(crate) fn suite(own: OwnFiles) -> miette::Result<Suite> {
    let source = |file: &File| {
        let name = Path::new("scenarios").join(file.path());
        let text = file.contents_utf8().filter(|_| name.extension().is_some_and(|it| it == "yaml"));
        Some(Source::new(name.display().to_string(), text?))
    };
    let files = SCENARIOS.dirs().flat_map(Dir::files);
    let mut suite = Suite::load(files.filter_map(source).collect(), own.scenarios)?;
    goldens("contract").try_for_each(|(name, text)| suite.add_built_in_golden(&name, &text))?;
    own.goldens.iter().try_for_each(|(name, text)| suite.add_golden(name, text))?;
    Ok(suite)
}
