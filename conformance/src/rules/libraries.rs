//! A plugin's library lists tell one consistent story.

use std::collections::BTreeMap;

use serde_json::Value;

use super::findings::{Check, require};
use super::text::quote;

/// The loaded entries, by path: one container file may hold several code objects.
type Loaded = BTreeMap<String, Vec<Value>>;

#[derive(Debug, Default)]
pub(super) struct Libraries {
    /// Unknown until the first full list.
    loaded: Option<Loaded>,
    /// Nothing has run since the last list.
    current: bool,
}

impl Libraries {
    pub(super) fn may_have_changed(&mut self) {
        self.current = false;
    }

    pub(super) fn update(&mut self, entries: &[Value], full: bool) -> Check {
        let current = std::mem::replace(&mut self.current, true);
        let (before, mut loaded) = match (self.loaded.take(), full) {
            (before, true) => (before.filter(|_| current), Loaded::new()),
            (Some(loaded), false) => (None, loaded),
            (None, false) => return Ok(()),
        };
        for entry in entries {
            apply(&mut loaded, entry, full)?;
        }
        let loaded = self.loaded.insert(loaded);
        let Some(before) = before else { return Ok(()) };
        if let Some(path) = before.keys().find(|path| !loaded.contains_key(*path)) {
            return Err(format!(
                "the full list lacks {}, and no list has unloaded it",
                quote(path)
            ));
        }
        match loaded.keys().find(|path| !before.contains_key(*path)) {
            Some(path) => {
                Err(format!("the full list has {}, which no list has loaded", quote(path)))
            }
            None => Ok(()),
        }
    }
}

fn apply(loaded: &mut Loaded, entry: &Value, full: bool) -> Check {
    let path = entry["pathname"].as_str().unwrap_or_default();
    let images = loaded.entry(path.to_owned()).or_default();
    if entry["load"] == true {
        require!(!images.contains(entry), "{} is loaded a second time", quote(path));
        images.push(entry.clone());
        return Ok(());
    }
    require!(full || !images.is_empty(), "{} is unloaded, but is not loaded", quote(path));
    let same_place = |image: &Value| {
        ["load_address", "file_offset"]
            .iter()
            .all(|key| entry[key].is_null() || image[key] == entry[key])
    };
    if !images.is_empty() {
        images.remove(images.iter().position(same_place).unwrap_or(0));
    }
    if images.is_empty() {
        loaded.remove(path);
    }
    Ok(())
}
