//! Breakpoint conditions that the device evaluates itself, so that a false one costs no stop.
//!
//! The debugger keeps its own copy, and evaluates that in each lane that is reported. So a lane is
//! passed over only when its condition is certainly false, and every doubt is left to the debugger.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use lanewise_simulator::{FlatAddress, LaneMask, Lanes};

use crate::expression::{Bound, Expression, Scope};
use crate::view::View;

#[derive(Debug)]
struct Condition {
    expression: Expression,
    /// Its names are looked up at the first hit. This holds `None` if they cannot be.
    bound: OnceCell<Option<Bound>>,
}

#[derive(Debug, Default)]
pub(crate) struct Conditions(BTreeMap<FlatAddress, Condition>);

impl Conditions {
    pub(crate) fn set(&mut self, address: FlatAddress, expression: Expression) {
        self.0.insert(address, Condition { expression, bound: OnceCell::new() });
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    pub(crate) fn addresses(&self) -> impl Iterator<Item = FlatAddress> {
        self.0.keys().copied()
    }

    /// Of the lanes that have reached a breakpoint, those that the debugger must hear of.
    pub(crate) fn select(&self, view: &View, lanes: Lanes) -> Lanes {
        let Some(condition) = self.bound_for(view, lanes) else { return lanes };
        let kept =
            lanes.iter().filter(|&lane| Scope { view, lane }.holds(condition).unwrap_or(true));
        Lanes { mask: LaneMask(kept.map(|lane| 1 << lane.lane()).sum()), ..lanes }
    }

    fn bound_for(&self, view: &View, lanes: Lanes) -> Option<&Bound> {
        let pc = view.device.lane(lanes.first()).ok()?.pc;
        let Condition { expression, bound } = self.0.get(&pc)?;
        bound.get_or_init(|| expression.bind(view, pc).ok().filter(|it| !it.is_ambiguous)).as_ref()
    }
}
