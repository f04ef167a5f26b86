//! Who waits where, in a block that can never go on.

use std::collections::BTreeMap;

use super::Reporter;
use crate::WARP_SIZE;

/// More places or runs than this are left out.
const SHOWN: usize = 8;

impl Reporter<'_> {
    pub(super) fn who_waits(&self, block: u64) -> String {
        let warps = &self.core.block(block).expect("a deadlocked block is resident").warps;
        let mut places = BTreeMap::<_, Vec<u32>>::new();
        for (warp, lane) in
            warps.iter().flat_map(|warp| warp.flow.live.lanes().map(move |lane| (warp, lane)))
        {
            let operation = warp.flow.at_sync.iter().find(|it| it.group.lanes.contains(lane));
            let mask = operation.map(|it| warp.value(it.op.rs2, lane as usize) as u32);
            places
                .entry((warp.flow.lane(lane).1, mask))
                .or_default()
                .push(warp.index * WARP_SIZE + lane);
        }
        let mut places = Vec::from_iter(places);
        places.sort_by_key(|(_, threads)| threads[0]);
        let waits = places.iter().take(SHOWN).map(|&((pc, mask), ref threads)| {
            let what = mask.map_or("__syncthreads".into(), |mask| {
                format!("a warp operation with the mask {mask:#010x}")
            });
            let (who, wait) =
                if threads.len() == 1 { ("lane", "waits") } else { ("lanes", "wait") };
            format!(
                "{who} {} {wait} at {what} at {}",
                list(threads.iter().copied()),
                self.module.locate(pc)
            )
        });
        let waits = waits.chain((places.len() > SHOWN).then(|| "more wait elsewhere".into()));
        format!(
            "in block {}, {}",
            self.kernel.info.grid.coordinates(block),
            Vec::from_iter(waits).join(", while ")
        )
    }
}

/// Ascending numbers, as in `0-3,7`.
pub(super) fn list(numbers: impl Iterator<Item = u32>) -> String {
    let numbers = Vec::from_iter(numbers);
    let runs = Vec::from_iter(numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    }));
    runs[..runs.len().min(SHOWN)].join(",") + if runs.len() > SHOWN { " and more" } else { "" }
}
