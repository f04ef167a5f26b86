// What ROCm's headers would give the kernels.
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))

struct Axis {
    unsigned x;
};

#define threadIdx (Axis{__builtin_amdgcn_workitem_id_x()})
#define blockIdx (Axis{__builtin_amdgcn_workgroup_id_x()})
#define blockDim (Axis{__builtin_amdgcn_workgroup_size_x()})
#define gridDim (Axis{__builtin_amdgcn_grid_size_x() / blockDim.x})
#define __syncthreads __builtin_amdgcn_s_barrier
