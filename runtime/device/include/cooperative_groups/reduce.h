// Reductions over a tile or a coalesced group.
#pragma once

#include "../cooperative_groups.h"

namespace cooperative_groups {

#define __LW_OPERATION(name, value) \
    template <class T> struct name { \
        __LW_MEMBER T operator()(T a, T b) const { return value; } \
    };
__LW_OPERATION(plus, a + b)
__LW_OPERATION(less, b < a ? b : a)
__LW_OPERATION(greater, a < b ? b : a)
__LW_OPERATION(bit_and, a & b)
__LW_OPERATION(bit_or, a | b)
__LW_OPERATION(bit_xor, a ^ b)
#undef __LW_OPERATION

namespace details {

template <class Group, class T, class Operation> __LW_INLINE T scan_lanes(const Group &group, T value, Operation &&operation) {
    for (unsigned by = 1; by < group.size(); by *= 2) {
        T earlier = group.shfl_up(value, by);
        if (group.thread_rank() >= by) value = operation(earlier, value);
    }
    return value;
}

template <unsigned Size, class T, class Operation> __LW_INLINE T combine(const tile<Size, false> &group, T value, Operation &&operation) {
    for (unsigned bit = Size / 2; bit > 0; bit /= 2) value = operation(value, group.shfl_xor(value, bit));
    return value;
}

template <unsigned Size, class T, class Operation> __LW_INLINE T combine(const tile<Size, true> &group, T value, Operation &&operation) {
    return group.across_warps(combine(tile<32>(0, 1), value, operation), operation);
}

template <class T, class Operation> __LW_INLINE T combine(const coalesced_group &group, T value, Operation &&operation) {
    return group.shfl(scan_lanes(group, value, operation), group.size() - 1);
}

} // namespace details

template <class Group, class T, class Operation>
__LW_INLINE auto reduce(const Group &group, T value, Operation &&operation) -> decltype(operation(value, value)) {
    return details::combine(group, (decltype(operation(value, value)))value, operation);
}

} // namespace cooperative_groups
