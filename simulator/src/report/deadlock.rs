//! Who waits where, in a block that can never go on.

use std::collections::BTreeMap;

use super::Reporter;
use crate::{LaneState, WARP_SIZE};

impl Reporter<'_> {
    pub(super) fn who_waits(&self, block: u64) -> String {
        let warps = &self.core.block(block).expect("a deadlocked block is resident").warps;
        let mut places = BTreeMap::<_, Vec<(u32, u32)>>::new();
        for (warp, lane) in
            warps.iter().flat_map(|warp| warp.flow.live.lanes().map(move |lane| (warp, lane)))
        {
            let (state, pc) = warp.flow.lane(lane);
            let thread = warp.index * WARP_SIZE + lane;
            let runs = places.entry((pc, state == LaneState::AtBarrier)).or_default();
            match runs.last_mut() {
                Some((_, last)) if *last + 1 == thread => *last = thread,
                _ => runs.push((thread, thread)),
            }
        }
        let mut places = Vec::from_iter(places);
        places.sort_by_key(|(_, runs)| runs[0]);
        let waits = places.iter().map(|&((pc, is_barrier), ref runs)| {
            let what = if is_barrier { "__syncthreads" } else { "a warp operation" };
            format!("{} at {what} at {}", threads_wait(runs), self.module.locate(pc))
        });
        format!(
            "in block {}, {}",
            self.kernel.info.grid.coordinates(block),
            Vec::from_iter(waits).join(", while ")
        )
    }
}

fn threads_wait(runs: &[(u32, u32)]) -> String {
    const SHOWN: usize = 8;
    let run = |&(first, last): &(u32, u32)| {
        if first == last { first.to_string() } else { format!("{first}-{last}") }
    };
    let list = Vec::from_iter(runs.iter().take(SHOWN).map(run)).join(",");
    match runs {
        [(first, last)] if first == last => format!("lane {list} waits"),
        _ if runs.len() > SHOWN => format!("lanes {list} and more wait"),
        _ => format!("lanes {list} wait"),
    }
}
