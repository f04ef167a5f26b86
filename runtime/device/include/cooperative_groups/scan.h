// Prefix sums over a tile or a coalesced group.
#pragma once

#include "reduce.h"

namespace cooperative_groups {
namespace details {

template <class T, class Operation> __LW_INLINE T scan(const coalesced_group &group, T value, Operation &&operation, bool inclusive) {
    value = scan_lanes(group, value, operation);
    T earlier = group.shfl_up(value, 1);
    return inclusive ? value : group.thread_rank() > 0 ? earlier : T();
}

template <unsigned Size, class T, class Operation>
__LW_INLINE T scan(const tile<Size, true> &group, T value, Operation &&operation, bool inclusive) {
    const tile<32> warp(0, 1);
    const unsigned warps_before = group.thread_rank() / 32;
    value = scan_lanes(warp, value, operation);
    T before = group.across_warps(warp.shfl(value, 31), operation, warps_before);
    if (warps_before > 0) value = operation(before, value);
    T earlier = warp.shfl_up(value, 1);
    return inclusive ? value : __lane_id() > 0 ? earlier : warps_before > 0 ? before : T();
}

} // namespace details

template <class Group, class T, class Operation = plus<T>> __LW_INLINE T inclusive_scan(const Group &group, T value, Operation &&operation = {}) {
    return details::scan(group, value, operation, true);
}

template <class Group, class T, class Operation = plus<T>> __LW_INLINE T exclusive_scan(const Group &group, T value, Operation &&operation = {}) {
    return details::scan(group, value, operation, false);
}

} // namespace cooperative_groups
