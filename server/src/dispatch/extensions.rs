//! The packets of [`Extension`].

use lanewise_protocol::request::Extension;
use lanewise_protocol::{Dialect, Reply};
use serde_json::{Value, json};

use super::client::Client;
use super::debuggee::Debuggee;
use super::{Outcome, Refusal};
use crate::process::{Kernel, Kernels, ThreadId};

pub(super) fn answer(
    request: Extension,
    client: &Client,
    debuggee: &mut Debuggee,
) -> Outcome<Reply> {
    match (request, client.dialect) {
        // No plugin here asks for symbols outside a hook, so none has anything to do about them.
        (Extension::Symbols(request), Dialect::Fork) => {
            debuggee.target.find_plugin(&request.plugin_name)?;
            Ok(Reply::json(&json!({})))
        }
        (Extension::KernelInfos, Dialect::Fork) => kernel_infos(kernels(debuggee)?),
        (Extension::ThreadExtendedInfo(None), Dialect::Fork) => {
            kernels(debuggee).map(|_| Reply::ok())
        }
        (Extension::ThreadExtendedInfo(Some(thread)), Dialect::Fork) => {
            Ok(Reply::json(&coordinates(debuggee, ThreadId(thread))?))
        }
        _ => Err(Refusal::Unsupported),
    }
}

fn kernels<'a>(debuggee: &'a mut Debuggee) -> Outcome<&'a mut dyn Kernels> {
    debuggee.target.process().ok().and_then(|it| it.kernels()).ok_or(Refusal::Unsupported)
}

/// The two formats are LLDB's, and say how it prints an entry.
fn kernel_infos(kernels: &mut dyn Kernels) -> Outcome<Reply> {
    let entry = |Kernel { id, name, grid, block, .. }| json!({"name": name, "id": id, "args": {"grid_dim": grid, "block_dim": block}});
    Ok(Reply::json(&json!({
        "kernel_infos": kernels.launched_kernels().into_iter().map(entry).collect::<Value>(),
        "summary-format": "launch ${kernel.info.id}: ${kernel.info.name}",
        "info-format": "${kernel.info.name}\n  grid ${kernel.info.args.grid_dim}\n  block ${kernel.info.args.block_dim}\n",
    })))
}

/// The fork takes a key that is left out for unknown.
fn coordinates(debuggee: &mut Debuggee, thread: ThreadId) -> Outcome<Value> {
    let Some(position) = kernels(debuggee)?.grid_position(thread)? else { return Ok(json!({})) };
    let axes = |[x, y, z]: [u32; 3]| json!({"x": x, "y": y, "z": z});
    let mut cuda = json!({
        "grid_id": position.kernel,
        "block_idx": axes(position.block),
        "thread_idx": axes(position.thread),
    });
    if let Some(lane) = debuggee.snapshot().thread(thread).and_then(|it| it.lane) {
        (cuda["lane"], cuda["is_active"]) = (lane.index.into(), lane.active.into());
    }
    Ok(json!({"cuda": cuda}))
}
