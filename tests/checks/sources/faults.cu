// Faults, which need no checker. kernels.rs explains the comments.
#define T threadIdx.x

// into_neighbour --block 64 => out of bounds … at @counts: … thread (36,0,0) … `counts`: that is index 36, and it has 36 elements (144 bytes)
// into_neighbour --block 36 => nothing
__global__ void into_neighbour(int *out) {
    __shared__ int counts[36];
    __shared__ int weights[64];
    weights[T] = 5;
    counts[T] = 0; // @counts
    __syncthreads();
    out[T] = weights[T];
}

// before_row --block 16 => at @before_row: … 4 bytes before `second`: that is index -1, and it has 16 elements
__global__ void before_row(int *out) {
    __shared__ int first[16], second[16];
    first[T] = second[T] = T;
    __syncthreads();
    out[T] = second[(int)T - 1]; // @before_row
}

__device__ __noinline__ void clear(volatile float *row, int count) {
    for (int i = 0; i < count; i++) row[i] = 0; // @clear
}
__device__ __forceinline__ void clear_more(float *row, int count) {
    clear(row, count + 1); // @clear_more
    __syncwarp();
}

// through_calls => at @clear: … `tile`: that is index 64, and it has 64 elements … in clear at @clear … in clear_more at @clear_more … in through_calls at @through_calls
__global__ void through_calls(int *out) {
    __shared__ float tile[8][8], other[8][8];
    other[0][T] = 1;
    clear_more(tile[7], 8); // @through_calls
}

// into_dynamic --block 33 --shared 256 => at @into_dynamic: … `fixed`: that is index 32
// into_dynamic --block 32 --shared 0 => at @dynamic: … writes 4 bytes at shared … the dynamic shared memory, of which the launch gave the block 0 bytes
// into_dynamic --block 32 --shared 32 => at @dynamic: … thread (8,0,0) … of which the launch gave the block 32 bytes
__global__ void into_dynamic(int *out) {
    __shared__ int fixed[32];
    extern __shared__ int row[];
    fixed[T] = 1; // @into_dynamic
    __syncthreads();
    row[T] = 2; // @dynamic
}

__device__ int zeroed[8], next_zeroed[8];
__device__ short filled[100] = {1, 2, 3}, next_filled[100] = {4};
__constant__ float weights[4] = {1, 2, 3, 4}, next_weights[4] = {5};
__constant__ int scale = 2;
__device__ const int primes[5] = {2, 3, 5, 7, 11}, squares[5] = {1, 4, 9, 16, 25};

// past_zeroed --block 9 => at @past_zeroed: … global address … `zeroed`: that is index 8, and it has 8 elements (32 bytes)
// past_zeroed --block 8 => nothing
__global__ void past_zeroed(int *out) { zeroed[T] = next_zeroed[0]; } // @past_zeroed
// past_filled --block 101 => `filled`: that is index 100, and it has 100 elements (200 bytes)
__global__ void past_filled(int *out) { out[T] = filled[T] + next_filled[T % 2]; }
// past_constant --block 5 => `weights`: that is index 4, and it has 4 elements
__global__ void past_constant(int *out) { out[T] = weights[T] + next_weights[T % 2]; }
// past_table --block 6 => `primes`: that is index 5, and it has 5 elements
__global__ void past_table(int *out) { out[T] = primes[T] + squares[T % 2]; }
// write_constant => write to read-only memory … at @write_constant: … in `weights`, which kernels can only read
__global__ void write_constant(int *out) { weights[T] = 0; } // @write_constant
// add_to_constant => write to read-only memory … in `scale`
__global__ void add_to_constant(int *out) { atomicAdd(&scale, 1); }

// past_local --arg i32:4 => at @past_local: … private address … `own`: that is index 4, and it has 4 elements (16 bytes) -O0 only
// past_local --arg i32:-30 => `own`: that is index -30 -O0 only
// past_local --arg i32:3 => nothing
__global__ void past_local(int *out, int index) {
    int before[4] = {}, own[4] = {}, after[4] = {};
    own[index] = 1; // @past_local
    *out = before[T] + own[T] + after[T];
}

// lent_local --arg i32:7 => at @clear: … `lent`: that is index 6, and it has 6 elements -O0 only
// lent_local --block 40 --arg i32:6 => nothing
__global__ void lent_local(int *out, int count) {
    float lent[6], other[6];
    clear(other, 6);
    clear(lent, count);
}

// copied_local --arg i32:9 => writes 9 bytes … across the end of `name` -O0 only
__global__ void copied_local(int *out, int count) {
    char name[8];
    __builtin_memcpy(name, out, count);
    *out = name[T];
}

// fill_tail --block 8 --arg i32:2 => misaligned access … at @fill_tail: … writes 16 bytes … 8 past a multiple of 16
// fill_tail --block 8 --arg i32:4 => nothing
__global__ void fill_tail(float *pool, int head) {
    float4 *tail = reinterpret_cast<float4 *>(pool + head);
    tail[T] = make_float4(1, 2, 3, 4); // @fill_tail
}

// read_pair => misaligned access … at @read_pair: … reads 8 bytes
__global__ void read_pair(float *out) {
    float2 pair = ((float2 *)(out + 1))[T]; // @read_pair
    out[8] = pair.x * pair.y;
}

// wide_integer => misaligned access … at @wide_integer: … writes 8 bytes
__global__ void wide_integer(int *out) { ((long long *)(out + 1))[T] = T + (1ll << 40); } // @wide_integer

// shared_vector => misaligned access … reads 16 bytes at shared address
__global__ void shared_vector(int4 *out) {
    __shared__ __align__(16) int cells[16];
    *out = *(int4 *)&cells[T + 1];
}

// shared_to_local => misaligned access … reads 16 bytes at shared address
__global__ void shared_to_local(float *out) {
    __shared__ float cells[16];
    float own[4];
    reinterpret_cast<float4 *>(&own[0])[0] = reinterpret_cast<float4 *>(&cells[T + 2])[0];
    *out = own[0] + own[1] + own[2] + own[3];
}

struct Pair { float a, b; };
__device__ __noinline__ void move(float *to, float *from) { *(float4 *)to = *(float4 *)from; }
// loosely_aligned => nothing
__global__ void loosely_aligned(Pair *out) {
    __shared__ char odd[3];
    __shared__ float cells[16];
    char flag = odd[T];
    float own[4];
    float2 pair;
    move(own, cells);
    memcpy(&pair, &cells[T + 1], sizeof pair);
    *out = *(Pair *)&cells[T + 1];
    out[1] = {pair.x + own[0], pair.y + flag};
}

// three_floats => nothing
__global__ void three_floats(float *out) { *(float3 *)(out + 1) = *(float3 *)(out + 5); }

// narrow --block 256 => impossible launch … 256 lanes … `narrow` allow 128
// narrow --block 128 => nothing
__global__ void __launch_bounds__(128) narrow(int *out) { out[T] = 1; }
// bounded<32> --block 8,9 => impossible launch … 72 lanes … allow 64
template <int N> __global__ void __launch_bounds__(2 * N, 4) bounded(int *out) { out[T] = 1; }
template __global__ void bounded<32>(int *);

// split_masks --block 32 => barrier deadlock … lanes 0-15 wait at a warp operation with the mask 0x0001ffff … lanes 16-31 … 0xffff0001
__global__ void split_masks(int *out) { __syncwarp(T < 16 ? 0x0001ffff : 0xffff0001); }
