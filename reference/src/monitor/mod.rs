//! The GPU's own commands, which every client reaches through `monitor`.

mod call;
mod coordinates;
mod listing;
mod memory;
mod saving;
mod steering;

use lanewise_plugin::process::{Error, Result, ThreadId};

use crate::control::Control;
use crate::view::View;
use Run::{Look, Steer};
use call::Call;

struct Command {
    name: &'static str,
    arguments: &'static str,
    purpose: &'static str,
    run: Run,
}

enum Run {
    Look(fn(&mut View, &Call) -> Result<String>),
    /// A command that has a say in the next resume.
    Steer(fn(&mut View, &mut Control, &Call) -> Result<String>),
}

const COMMANDS: &[Command] = &[
    Command {
        name: "kernels",
        arguments: "",
        purpose: "the current kernel, and those queued behind it",
        run: Look(listing::kernels),
    },
    Command {
        name: "blocks",
        arguments: "",
        purpose: "the resident blocks",
        run: Look(listing::blocks),
    },
    Command {
        name: "warps",
        arguments: "",
        purpose: "the warps of the block",
        run: Look(listing::warps),
    },
    Command {
        name: "lanes",
        arguments: "",
        purpose: "the lanes of the block, with like lanes folded into ranges",
        run: Look(listing::lanes),
    },
    Command {
        name: "warp",
        arguments: "[N]",
        purpose: "a warp's active mask, and where its lanes have diverged to",
        run: Look(listing::warp),
    },
    Command {
        name: "barriers",
        arguments: "",
        purpose: "who waits at a barrier, and for whom",
        run: Look(listing::barriers),
    },
    Command {
        name: "focus",
        arguments: "[block X,Y,Z] [thread X,Y,Z]",
        purpose: "move to any resident lane",
        run: Look(steering::focus),
    },
    Command {
        name: "print",
        arguments: "EXPRESSION",
        purpose: "its value in each lane of the warp",
        run: Look(memory::print),
    },
    Command {
        name: "read",
        arguments: "SPACE ADDRESS [COUNT] [TYPE]",
        purpose: "SPACE is global, shared or private; TYPE is u8, u32, i32, f32 or f64",
        run: Look(memory::read),
    },
    Command {
        name: "write",
        arguments: "SPACE ADDRESS TYPE VALUE...",
        purpose: "change memory",
        run: Steer(memory::write),
    },
    Command {
        name: "address",
        arguments: "SPACE ADDRESS",
        purpose: "the flat address that a pointer or a watchpoint needs",
        run: Look(memory::address),
    },
    Command {
        name: "break",
        arguments: "launch [KERNEL] | in [block RANGES] [thread RANGES] | clear | load [off]",
        purpose: "stop at a launch, let only some lanes hit breakpoints, or stop when modules change",
        run: Steer(steering::set_break),
    },
    Command {
        name: "condition",
        arguments: "ADDRESS EXPRESSION | clear",
        purpose: "a breakpoint there passes the lanes in which this is false, until the modules change",
        run: Steer(steering::condition),
    },
    Command {
        name: "check",
        arguments: "races | uninit | sync | pools | leaks | all | off",
        purpose: "stop at a checker's finding, from the next launch on",
        run: Look(steering::check),
    },
    Command {
        name: "back",
        arguments: "[COUNT | line | over | out]",
        purpose: "undo the lane's last instructions, its last line into or over calls, or its function",
        run: Steer(steering::back),
    },
    Command {
        name: "save-core",
        arguments: "[FILE]",
        purpose: "write a core file, for `lanewise debug --core`",
        run: Look(saving::save_core),
    },
    Command {
        name: "hold",
        arguments: "[TEXT]",
        purpose: "make the next resume stop at once, so that LLDB looks again",
        run: Steer(steering::hold),
    },
    Command {
        name: "name",
        arguments: "THREAD...",
        purpose: "the lanes that these thread ids are",
        run: Look(listing::name),
    },
    Command {
        name: "mates",
        arguments: "",
        purpose: "the coordinates, thread id and state of each lane in the warp",
        run: Look(listing::mates),
    },
    Command {
        name: "tabulate",
        arguments: "HEADING VALUE...",
        purpose: "lay out a value for each of the mates, as print does; each word is text in hex",
        run: Look(memory::tabulate),
    },
    Command {
        name: "report",
        arguments: "",
        purpose: "the kind of fault or finding that the device has stopped for, if any",
        run: Look(listing::report),
    },
];

impl Command {
    fn synopsis(&self) -> String {
        format!("{} {}", self.name, self.arguments).trim_end().into()
    }
}

/// Runs a command line, with `thread` selected in the debugger.
pub(crate) fn run(
    view: &mut View,
    control: &mut Control,
    thread: ThreadId,
    line: &str,
) -> Result<String> {
    let words: Vec<_> = line.split_whitespace().collect();
    let words = words.strip_prefix(&["gpu"]).unwrap_or(&words);
    let Some((&name, arguments)) = words.split_first().filter(|(name, _)| **name != "help") else {
        let entry = |it: &Command| format!("{}\n    {}\n", it.synopsis(), it.purpose);
        return Ok(COMMANDS.iter().map(entry).collect());
    };
    let Some(command) = COMMANDS.iter().find(|command| command.name == name) else {
        return Err(Error::other(format!("there is no command `{name}`: try `help`")));
    };
    // The debugger may still have a lane selected from before the focus moved.
    let selected = view.lane(thread).ok().flatten().filter(|lane| view.shows(lane.block));
    let call =
        Call { selected: selected.or(view.stop.focus), arguments, synopsis: command.synopsis() };
    match command.run {
        Look(run) => run(view, &call),
        Steer(run) => run(view, control, &call),
    }
}
