#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "check.h"

namespace cg = cooperative_groups;

__device__ int sum_through_memory(cg::thread_group group, int *scratch, int value) {
    int rank = group.thread_rank();
    for (int half = group.size() / 2; half > 0; half /= 2) {
        scratch[rank] = value;
        group.sync();
        if (rank < half) value += scratch[rank + half];
        group.sync();
    }
    return value;
}

__global__ void tiles() {
    __shared__ int scratch[128];
    cg::thread_block block = cg::this_thread_block();
    cg::invoke_one(block, [](int value) { scratch[5] = value; }, 9);
    block.barrier_wait(block.barrier_arrive());
    assert(cg::invoke_one_broadcast(cg::tiled_partition<8>(block), [] { return scratch[5]; }) == 9);
    block.sync();
    int rank = block.thread_rank();
    assert(rank == threadIdx.y * 16 + threadIdx.x && block.size() == 128 && block.group_index().x == blockIdx.x);
    int whole = sum_through_memory(block, scratch, rank), part = sum_through_memory(cg::tiled_partition(block, 8), scratch + rank / 8 * 8, 1);
    assert((rank > 0 || whole == 127 * 64) && (rank % 8 > 0 || part == 8));

    cg::thread_block_tile<16> tile = cg::tiled_partition<16>(block);
    assert(tile.thread_rank() == rank % 16 && tile.meta_group_rank() == rank / 16 && tile.meta_group_size() == 8);
    assert(tile.shfl(rank, 3) == rank / 16 * 16 + 3 && tile.shfl_down(make_double2(rank, 1), 1).x == rank + (rank % 16 < 15));
    assert(tile.ballot(rank % 2) == 0xaaaa && tile.any(rank == 20) == (rank / 16 == 1) && tile.match_any(rank / 8) == 0xffu << (rank & 8));
    assert(cg::reduce(tile, 0.5, cg::plus<double>()) == 8 && cg::reduce(tile, rank, cg::greater<int>()) == (rank | 15));
    assert(cg::inclusive_scan(tile, 2) == 2 * (rank % 16 + 1) && cg::exclusive_scan(tile, 2) == 2 * (rank % 16));
    assert(cg::tiled_partition<4>(tile).meta_group_rank() == rank % 16 / 4);

    auto large = cg::tiled_partition<64>(block);
    assert(cg::reduce(large, rank, cg::plus<int>()) == (rank < 64 ? 2016 : 6112) && large.shfl(rank, 40) == rank / 64 * 64 + 40);
    assert(cg::inclusive_scan(large, 1) == rank % 64 + 1 && cg::exclusive_scan(large, 1) == rank % 64 && large.all(rank < 100) == (rank < 64));

    auto odd = cg::binary_partition(cg::tiled_partition<32>(block), rank % 2);
    assert(odd.size() == 16 && odd.thread_rank() == rank % 32 / 2);
    if (rank % 32 % 3 == 0) {
        cg::coalesced_group active = cg::coalesced_threads();
        assert(active.size() == 11 && active.thread_rank() == rank % 32 / 3 && active.shfl(rank % 32, 2) == 6);
        assert(cg::reduce(active, 1, cg::plus<int>()) == 11 && active.ballot(rank % 32 == 9) == 8);
    }
}

// In each round, every thread takes its value from another block.
__global__ void rotate(int *values, int rounds) {
    cg::grid_group grid = cg::this_grid();
    assert(grid.is_valid());
    for (int round = 0; round < rounds; round++) {
        int next = values[(grid.thread_rank() + blockDim.x) % grid.size()];
        grid.sync();
        values[grid.thread_rank()] = next;
        cg::sync(grid);
    }
}

int main() {
    RUN(tiles<<<2, dim3(16, 8)>>>());
    int blocks, processors, rounds = 3;
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, rotate, 64, 0));
    OK(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
    blocks *= processors;
    int *values = managed<int>(64 * blocks);
    for (int i = 0; i < 64 * blocks; i++) values[i] = i;
    void *arguments[] = {&values, &rounds};
    FAILS(cudaErrorCooperativeLaunchTooLarge, cudaLaunchCooperativeKernel((void *)rotate, blocks + 1, 64, arguments));
    RUN(cudaLaunchCooperativeKernel((void *)rotate, blocks, 64, arguments));
    for (int i = 0; i < 64 * blocks; i++) CHECK(values[i] == (i + 3 * 64) % (64 * blocks));
    puts("ok");
}
