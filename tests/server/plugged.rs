//! Our server with a plugin file, under a real debugger, the harness or a bare client.

use std::path::Path;
use std::process::Command;

use lanewise_testkit::{Lldb, run};
use serde_json::{Value, json};

use crate::client::{Client, parse};
use crate::support::{FIXED_HOST, LANEWISE, Spawned, serve, symbol};

/// A stock LLDB that starts our server with these plugin files, and runs these commands.
pub(crate) fn lldb(release: Lldb, plugins: &Path, program: &Path, commands: &[&str]) -> Command {
    let mut lldb = Command::new(release.client());
    lldb.env("LLDB_DEBUGSERVER_PATH", LANEWISE).env("LANEWISE_PLUGINS", plugins);
    lldb.args(["--no-lldbinit", "--batch"])
        .args(commands.iter().flat_map(|it| ["-o", it]))
        .arg(program);
    lldb
}

/// Runs a debugger, and checks that it prints each of `sights`, in order.
#[track_caller]
pub(crate) fn shows(debugger: &mut Command, sights: &[&str]) {
    let finished = run(debugger).exits(0);
    let mut rest = finished.stdout.as_str();
    for sight in sights {
        let missing =
            || panic!("{sight:?} is missing from:\n{}\n{}", finished.stdout, finished.stderr);
        rest = rest.split_once(sight).unwrap_or_else(missing).1;
    }
}

/// `PATH`, with this `lanewise` and the system's own Python first.
pub(crate) fn search_path() -> String {
    let rest = std::env::var("PATH").unwrap();
    format!("{}:/usr/bin:{rest}", Path::new(LANEWISE).parent().unwrap().display())
}

/// Runs the harness, with LLDB 24 as its real client. Checks that every case passed, and returns its report.
#[track_caller]
pub(crate) fn certify(manifest: &Path, options: &[&str]) -> Value {
    let mut command = Command::new(LANEWISE);
    command.env("PATH", search_path()).env("LANEWISE_LLDB", Lldb::V24.client());
    command.arg("certify").arg(manifest).args(options);
    let report = parse(&run(command.args(["--timeout", "60", "--format", "json"])).exits(0).stdout);
    let cases = report["cases"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(cases.iter().filter(|it| it["status"] != "passed")),
        [&Value::Null; 0]
    );
    report
}

/// Runs `lanewise` in a folder, and expects success.
#[track_caller]
pub(crate) fn lanewise_in(folder: &Path, arguments: &str) {
    run(Command::new(LANEWISE).current_dir(folder).args(arguments.split(' '))).exits(0);
}

/// A server with one plugin file, whose text is `plugin`, and a client that has initialised it.
pub(crate) struct Plugged {
    pub(crate) server: Spawned,
    pub(crate) host: Client,
    /// The reply to the initialisation.
    pub(crate) actions: Value,
    pub(crate) folder: tempfile::TempDir,
}

impl Plugged {
    /// The host waits until its `go` is set, and then exits.
    pub(crate) fn start(plugin: &Value) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("plugin.yaml"), plugin.to_string()).unwrap();
        let mut command = Command::new(LANEWISE);
        command
            .current_dir(folder.path())
            .env("PATH", search_path())
            .env("LANEWISE_LOG_FILE", "log");
        let (server, host) = serve(
            &mut command,
            &["--plugin=plugin.yaml", "--", FIXED_HOST.to_str().unwrap(), "coprocessor"],
        );
        let mut host = host.greet();
        let actions = parse(&host.ask("jAcceleratorPluginInitialize"));
        Self { server, host, actions, folder }
    }

    /// Reports a hit of the first hook of the file's plugin, which follows the simulator.
    pub(crate) fn hit(&mut self, symbols: Value) -> String {
        let actions = &self.actions[1];
        let name = actions["plugin_name"].as_str().expect("the plugin has initialised");
        self.host.hit("jAcceleratorPlugin", name, &actions["breakpoints"][0], symbols)
    }

    pub(crate) fn connect(&mut self) -> Client {
        Client::dial(&parse(&self.hit(json!([])))["actions"])
    }

    /// Lets the host run to its end, and returns what its debugger was given to print.
    pub(crate) fn finish(&mut self) -> &str {
        assert_eq!(self.host.ask(&format!("M{:x},1:01", symbol(&FIXED_HOST, "go"))), "OK");
        assert_eq!(self.host.ask("c"), "W00");
        &self.host.output
    }
}
