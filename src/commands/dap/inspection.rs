//! Requests that look at the stopped program. Most go to the side that their numbers name.

use std::collections::HashMap;

use lanewise_simulator::IDLE_PC;
use serde_json::{Value, json};

use super::ids::{DEVICE_PREFIX, Ids, LaneFrame, Meaning};
use super::program::Program;
use super::stop::IDLE_THREAD;
use super::wire::{Result, Side, items, text};

#[derive(Default)]
pub(super) struct Inspection {
    pub(super) ids: Ids,
    /// The lanes' frames that the editor has been shown, by its numbers.
    frames: HashMap<u64, LaneFrame>,
    /// As the editor last saw them. It needs one to pause, and a running lldb-dap may list none.
    host_threads: Vec<Value>,
}

impl Inspection {
    pub(super) fn answer(
        &mut self,
        program: &mut Program,
        command: &str,
        arguments: &Value,
    ) -> Result<Value> {
        if let Some(Meaning::Warp(frame, variable)) =
            self.ids.meaning(&arguments["variablesReference"])
        {
            return match command {
                "variables" => self.across_warp(program, frame, variable),
                "dataBreakpointInfo" => {
                    Ok(json!({"dataId": null, "description": "Watch it in its lane's Locals."}))
                }
                _ => Err("the Warp scope only shows values: use the lane's Locals".into()),
            };
        }
        match command {
            "threads" => self.threads(program),
            "stackTrace" => self.stack_trace(program, arguments),
            "scopes" => self.scopes(program, arguments),
            "breakpointLocations" => breakpoint_locations(program, arguments),
            _ => self.forward(program, command, arguments),
        }
    }

    /// The lane's frame that a request's `frameId` is, unless it is the host's.
    pub(super) fn lane_frame(&self, arguments: &Value) -> Option<LaneFrame> {
        self.frames.get(&arguments["frameId"].as_u64()?).copied()
    }

    fn forward(
        &mut self,
        program: &mut Program,
        command: &str,
        arguments: &Value,
    ) -> Result<Value> {
        let (side, arguments) = self.ids.for_adapter(arguments.clone());
        let side = side.unwrap_or(Side::Host);
        Ok(self.ids.for_editor(side, program.adapter(side)?.request(command, &arguments)?))
    }

    /// Takes the host's answer to `threads`.
    pub(super) fn note_host_threads(&mut self, reply: &Value) {
        self.host_threads =
            items(&self.ids.for_editor(Side::Host, reply.clone())["threads"]).into();
        for thread in &mut self.host_threads {
            thread["name"] = format!("Host: {}", text(&thread["name"])).into();
        }
    }

    fn threads(&mut self, program: &mut Program) -> Result<Value> {
        if program.is_running() {
            return Ok(json!({"threads": self.host_threads}));
        }
        if let Ok(reply) = program.host.request("threads", &json!({})) {
            self.note_host_threads(&reply);
        }
        let reply = program
            .device
            .as_mut()
            .map(|device| device.request("threads", &json!({})))
            .transpose()?;
        let mut lanes = items(&reply.unwrap_or_default()["threads"]).to_vec();
        lanes.retain(|lane| lane["id"] != IDLE_THREAD);
        // The device lists the lane that stopped first, and the editor would move the rows about.
        lanes.sort_by_key(|lane| lane["id"].as_u64());
        lanes.iter_mut().for_each(|lane| lane["name"] = short_name(text(&lane["name"])).into());
        let lanes = self.ids.for_editor(Side::Device, json!({"threads": lanes}));
        let threads = [&self.host_threads[..], items(&lanes["threads"])].concat();
        Ok(json!({"threads": threads}))
    }

    fn stack_trace(&mut self, program: &mut Program, arguments: &Value) -> Result<Value> {
        let mut reply = self.forward(program, "stackTrace", arguments)?;
        if let Some(Meaning::Adapter(Side::Device, thread)) =
            self.ids.meaning(&arguments["threadId"])
        {
            let indices = arguments["startFrame"].as_u64().unwrap_or(0)..=u64::MAX;
            let ids = items(&reply["stackFrames"]).iter().filter_map(|frame| frame["id"].as_u64());
            self.frames.extend(ids.zip(indices.map(|index| LaneFrame { thread, index })));
            // A lane that has exited stands on an instruction of the device's own, which the editor would disassemble.
            let nowhere = format!("{DEVICE_PREFIX}{:#X}", IDLE_PC.0);
            if let Some(frame) = reply
                .pointer_mut("/stackFrames/0")
                .filter(|it| it["instructionPointerReference"] == nowhere)
            {
                *frame = json!({"id": frame["id"], "name": "(the lane has exited)", "line": 0, "column": 0});
            }
        }
        Ok(reply)
    }

    fn scopes(&mut self, program: &mut Program, arguments: &Value) -> Result<Value> {
        let mut reply = self.forward(program, "scopes", arguments)?;
        if let (Some(frame), Some(scopes)) =
            (self.lane_frame(arguments), reply["scopes"].as_array_mut())
        {
            let reference = self.ids.number(Meaning::Warp(frame, None));
            scopes.insert(
                scopes.len().min(1),
                json!({"name": "Warp", "variablesReference": reference, "expensive": false}),
            );
        }
        Ok(reply)
    }

    fn across_warp(
        &mut self,
        program: &mut Program,
        frame: LaneFrame,
        variable: Option<usize>,
    ) -> Result<Value> {
        let question = json!({"thread": frame.thread, "frame": frame.index, "only": variable});
        let mut rows = program.adapter(Side::Device)?.call("across_warp", question)?;
        for (index, row) in rows.as_array_mut().into_iter().flatten().enumerate() {
            let lanes =
                variable.is_none().then(|| self.ids.number(Meaning::Warp(frame, Some(index))));
            row["variablesReference"] = lanes.unwrap_or(0).into();
            row["presentationHint"] = json!({"attributes": ["readOnly"]});
        }
        Ok(json!({"variables": rows}))
    }
}

/// `blockIdx(x=1 y=0 z=0) threadIdx(x=5 y=2 z=0)` becomes `block 1 thread 5,2`, as `gpu focus` takes it.
/// An editor's list is narrow, and would cut off all that tells lanes apart.
fn short_name(name: &str) -> String {
    let numbers: Vec<_> =
        name.split(|it: char| !it.is_ascii_digit()).filter(|it| !it.is_empty()).collect();
    let point = |axes: &[&str]| axes.join(",").trim_end_matches(",0").to_owned();
    match numbers.split_at_checked(3) {
        Some((block, thread @ [_, _, _])) => {
            format!("block {} thread {}", point(block), point(thread))
        }
        _ => name.into(),
    }
}

fn breakpoint_locations(program: &mut Program, arguments: &Value) -> Result<Value> {
    let mut places = Vec::new();
    for (_, adapter) in program.adapters() {
        places.extend_from_slice(items(
            &adapter.request("breakpointLocations", arguments)?["breakpoints"],
        ));
    }
    places.sort_by_key(|place| (place["line"].as_u64(), place["column"].as_u64()));
    places.dedup();
    Ok(json!({"breakpoints": places}))
}
