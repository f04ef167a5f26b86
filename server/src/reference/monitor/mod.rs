//! The GPU's own commands, which every client reaches through `monitor`.

mod coordinates;
mod listing;
mod memory;
mod steering;

use lanewise_simulator::LaneId;

use super::gpu::Gpu;
use crate::process::{Error, Monitor, Result, ThreadId};

/// A command takes the selected lane, if there is one, and the words after its name.
type Run = fn(&mut Gpu, Option<LaneId>, &[&str]) -> Result<String>;

/// Each command's name, arguments and purpose.
const COMMANDS: &[(&str, &str, &str, Run)] = &[
    ("kernels", "", "the running kernel, and those queued behind it", listing::kernels),
    ("blocks", "", "the resident blocks", listing::blocks),
    ("warps", "", "the warps of the block", listing::warps),
    ("lanes", "", "the lanes of the block, with like lanes folded into ranges", listing::lanes),
    ("warp", "[N]", "a warp's active mask, and where its lanes have diverged to", listing::warp),
    ("barriers", "", "who waits at a barrier, and for whom", listing::barriers),
    ("focus", "[block X,Y,Z] [thread X,Y,Z]", "move to any resident lane", steering::focus),
    ("print", "EXPRESSION", "its value in each lane of the warp", memory::print),
    (
        "read",
        "SPACE ADDRESS [COUNT] [TYPE]",
        "SPACE is global, shared or private; TYPE is u8, u32, i32 or f32",
        memory::read,
    ),
    ("write", "SPACE ADDRESS TYPE VALUE...", "change memory", memory::write),
    (
        "address",
        "SPACE ADDRESS",
        "the flat address that a pointer or a watchpoint needs",
        memory::address,
    ),
    (
        "break",
        "launch [KERNEL] | in [block RANGES] [thread RANGES] | clear",
        "stop at a launch, or let only some lanes hit breakpoints",
        steering::set_break,
    ),
    (
        "check",
        "races | uninit | off",
        "stop at a checker's finding, from the next launch on",
        steering::check,
    ),
    (
        "back",
        "[COUNT | line]",
        "undo the lane's last instructions, or go back to its previous line",
        steering::back,
    ),
    (
        "hold",
        "[TEXT]",
        "make the next resume stop at once, so that LLDB looks again",
        steering::hold,
    ),
    ("name", "THREAD...", "the lanes that these thread ids are", listing::name),
    ("mates", "", "the coordinates and thread id of each lane in the warp", listing::mates),
];

impl Monitor for Gpu {
    fn run_command(&mut self, thread: ThreadId, line: &str) -> Result<String> {
        let words: Vec<_> = line.split_whitespace().collect();
        let words = words.strip_prefix(&["gpu"]).unwrap_or(&words);
        let Some((&name, arguments)) = words.split_first().filter(|(name, _)| **name != "help")
        else {
            return Ok(help());
        };
        let Some((.., run)) = COMMANDS.iter().find(|command| command.0 == name) else {
            return Err(Error::other(format!("there is no command `{name}`: try `help`")));
        };
        // The debugger may still have a lane selected from before the focus moved.
        let selected = self.lane(thread).ok().flatten().filter(|lane| self.shows(lane.block));
        run(self, selected.or(self.halt.focus), arguments)
    }
}

fn help() -> String {
    let entry = |(name, arguments, purpose, _): &(_, _, _, _)| {
        format!("{}\n    {purpose}\n", format!("{name} {arguments}").trim_end())
    };
    COMMANDS.iter().map(entry).collect()
}

/// The error for arguments that do not fit a command.
fn usage(name: &str) -> Error {
    let arguments =
        COMMANDS.iter().find(|command| command.0 == name).map_or("", |command| command.1);
    Error::other(format!("write: {name} {arguments}").trim_end())
}

fn require(lane: Option<LaneId>) -> Result<LaneId> {
    lane.ok_or(Error::other("no kernel is running"))
}

/// A decimal or `0x` number.
fn number(word: &str) -> Result<u32> {
    let parsed = word
        .strip_prefix("0x")
        .map_or_else(|| word.parse(), |digits| u32::from_str_radix(digits, 16));
    parsed.map_err(|_| Error::other(format!("`{word}` is not a number from 0 to {}", u32::MAX)))
}
