//! A debugger's resume, which names threads, restated in warps.

use std::collections::{BTreeMap, VecDeque};

use lanewise_plugin::process::{Result, Resume};
use lanewise_simulator::{LaneId, LaneMask, Lanes};

use crate::view::View;

pub(crate) struct Plan {
    /// Whether any thread steps, even if that is only the placeholder.
    pub(crate) is_step: bool,
    /// The lanes that step, one entry for each warp.
    pub(crate) stepping: VecDeque<Lanes>,
    /// The lanes that were named to continue, likewise.
    continuing: Vec<Lanes>,
    /// Whether the threads that were not named move too.
    others_move: bool,
}

impl Plan {
    pub(crate) fn new(view: &View, resume: &Resume) -> Result<Self> {
        let named = |step| resume.threads.iter().filter(move |(_, motion)| motion.step == step);
        let lanes = |step| {
            named(step).filter_map(|&(id, _)| view.lane(id).transpose()).collect::<Result<Vec<_>>>()
        };
        let (mut stepping, continuing) = (lanes(true)?, lanes(false)?);
        let others_step = resume.others.is_some_and(|motion| motion.step);
        if others_step && stepping.is_empty() {
            stepping.extend(view.stop.focus);
        }
        Ok(Self {
            is_step: others_step || named(true).next().is_some(),
            stepping: by_warp(&stepping).into(),
            continuing: by_warp(&continuing),
            others_move: resume.others.is_some(),
        })
    }

    /// The lanes that step, if they are of one warp and nothing else moves.
    pub(crate) fn lone_step(&self) -> Option<Lanes> {
        let is_lone = self.stepping.len() == 1 && self.continuing.is_empty() && !self.others_move;
        self.stepping.front().copied().filter(|_| is_lone)
    }

    /// Whether the debugger waits for particular lanes, and not for whatever happens next.
    pub(crate) fn follows_lanes(&self) -> bool {
        self.is_step || !self.others_move && self.continuing.len() == 1
    }

    /// The lanes that continue, if they are of one warp and the debugger holds others back.
    /// Debuggers name every thread to mean "continue" when there are few, so naming all that is shown holds none back.
    pub(crate) fn lone_warp(&self, view: &View) -> Option<Lanes> {
        let &[warp] = &self.continuing[..] else { return None };
        let names_all = || view.shown_lanes().into_iter().eq(warp.iter());
        (!self.others_move && !names_all()).then_some(warp)
    }
}

fn by_warp(lanes: &[LaneId]) -> Vec<Lanes> {
    let mut masks = BTreeMap::<_, u32>::new();
    for lane in lanes {
        *masks.entry((lane.block, lane.warp())).or_default() |= 1 << lane.lane();
    }
    masks
        .into_iter()
        .map(|((block, warp), mask)| Lanes { block, warp, mask: LaneMask(mask) })
        .collect()
}
