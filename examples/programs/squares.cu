extern "C" __global__ void squares(int *numbers) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int number = numbers[i];
    numbers[i] = number * number;
}
