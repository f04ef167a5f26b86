//! Cleans up after a harness that is killed outright, and so runs no destructor.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};

/// Each line of input lists the sessions that are live. Input ends when the harness does.
const SCRIPT: &str = r#"
while read -r sessions; do live=$sessions; done
[ -z "$live" ] || for stat in /proc/[0-9]*/stat; do
    read -r fields < "$stat" || continue
    set -- ${fields##*) }
    case " $live " in *" $4 "*) kill -KILL "${fields%% *}" ;; esac
done
rm -rf -- "$0"
"#;

/// A process that outlasts ours just long enough to end its servers and remove its folder.
#[derive(Debug)]
pub(super) struct Janitor(Mutex<(Child, BTreeSet<u32>)>);

impl Janitor {
    pub(super) fn start(folder: &Path) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", SCRIPT]).arg(folder).process_group(0);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Self(Mutex::new((shell.spawn()?, BTreeSet::new()))))
    }

    /// Says that a server's session has begun, or has ended.
    pub(super) fn note(&self, session: u32, is_live: bool) {
        let (shell, live) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        _ = if is_live { live.insert(session) } else { live.remove(&session) };
        let line: String = live.iter().map(|it| format!("{it} ")).chain(["\n".into()]).collect();
        // Without a janitor, an orderly end still cleans up.
        shell.stdin.iter().for_each(|mut input| _ = input.write_all(line.as_bytes()));
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        let (shell, _) = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        _ = shell.wait();
    }
}
