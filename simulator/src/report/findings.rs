//! The checkers' findings in kernels.

use super::arrays::distance;
use super::deadlock::list;
use super::host::origin_of;
use super::{Report, ReportKind, Reporter, bytes, deed};
use crate::check::{Finding, Problem, Site, Source, Use};
use crate::{LaneId, WARP_SIZE};

impl Reporter<'_> {
    /// Gives `None` if the debug info shows that there is nothing to report.
    pub(crate) fn finding(
        &self,
        &Finding { site: Site { lane, pc }, problem }: &Finding,
    ) -> Option<Report> {
        let locate = |pc| self.module.locate(pc);
        let (kind, other_location, rest) = match problem {
            Problem::Race { operation, size, address, earlier, earlier_operation } => {
                let (deed, place, other) =
                    (deed(operation, size), self.address(address), locate(earlier.pc));
                let (noun, who) = (earlier_operation.noun(), self.name(earlier.lane));
                let rest = format!(
                    "{deed} at {place}, and nothing orders that with the {noun} at {other} by {who}"
                );
                (ReportKind::Race, Some(other), rest)
            }
            Problem::Undefined { usage, origin } => {
                let verb = match usage {
                    Use::Branch => "takes a decision on",
                    Use::Address => "makes an address from",
                    Use::Print => "prints",
                    Use::Result => "stores a result that depends on",
                };
                let (kind, value) = match origin.source {
                    Source::Shuffle => (ReportKind::AbsentLane, "an undefined value"),
                    Source::Memory | Source::Variable => {
                        (ReportKind::Uninitialised, "an unwritten value")
                    }
                };
                let (other, story) = origin_of(self.modules, origin);
                (kind, other, format!("{verb} {value}. {story}"))
            }
            Problem::Heap { operation, size, address, chunk } => {
                let (kind, how) =
                    match chunk.is_freed && (chunk.start..chunk.end()).contains(&address) {
                        true => (ReportKind::FreedBlock, "in the freed".into()),
                        false => (
                            ReportKind::OutsideBlock,
                            distance(address, chunk.start, chunk.end()) + " the",
                        ),
                    };
                let (deed, place, call) =
                    (deed(operation, size), self.address(address), locate(chunk.pc));
                let rest = format!(
                    "{deed} at {place}, {how} {} that `malloc` gave to {call}",
                    bytes(chunk.bytes)
                );
                (kind, Some(call), rest)
            }
            Problem::OutsideRegions { operation, size, address, region } => {
                let near = |(start, end)| {
                    format!(
                        "{} the region of {}",
                        distance(address, start, end),
                        bytes(end - start)
                    )
                };
                let (deed, place) = (deed(operation, size), self.address(address));
                let rest = format!(
                    "{deed} at {place}, {} of its pool",
                    region.map_or("in no region".into(), near)
                );
                (ReportKind::OutsideBlock, None, rest)
            }
            Problem::Forbidden { operation, size, address } => {
                let (deed, place) = (deed(operation, size), self.address(address));
                (
                    ReportKind::Forbidden,
                    None,
                    format!("{deed} at {place}, where the program permits no {}", operation.noun()),
                )
            }
            Problem::OutsideMask { lanes, mask } => {
                let mut rest =
                    format!("calls a warp operation whose mask, {mask:#010x}, leaves it out");
                if lanes.0.count_ones() > 1 {
                    rest += &format!(
                        "; lanes {} of the warp are not in their own masks",
                        list(lanes.lanes())
                    );
                }
                (ReportKind::WarpMask, None, rest)
            }
            Problem::MasksDisagree { mask, other, other_mask } => {
                let (who, place) = (other.lane.thread % WARP_SIZE, locate(other.pc));
                let rest = format!(
                    "calls a warp operation with the mask {mask:#010x}, but lane {who}, which that names, calls \
                     one with the mask {other_mask:#010x} at {place} instead"
                );
                (ReportKind::WarpMask, Some(place), rest)
            }
            // The optimiser may merge an access on the way out with one after the barrier.
            Problem::SkippedBarrier { went_on: true, .. } if !self.module.has_line(pc) => {
                return None;
            }
            Problem::SkippedBarrier { barrier, thread, went_on } => {
                let who = self.name(LaneId { thread, ..lane });
                let how = match went_on {
                    true => format!("goes on to {} without waiting", locate(pc)),
                    false => "has waited before, and this time ends without waiting".into(),
                };
                let rest = format!(
                    "{who} {how} at the __syncthreads at {}, which the rest of its block reaches",
                    locate(barrier)
                );
                return Some(self.report(ReportKind::DivergentBarrier, lane, pc, &rest));
            }
        };
        let report = self.report(kind, lane, pc, &format!("{} {rest}", self.name(lane)));
        Some(Report { other_location, ..report })
    }
}
