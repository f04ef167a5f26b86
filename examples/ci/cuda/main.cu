#include <stdio.h>

#include "sum.h"

int main() {
    const int count = 1000;
    int numbers[count], *values, *total, result = 0;
    for (int i = 0; i < count; i++) numbers[i] = i + 1;

    cudaMalloc(&values, sizeof numbers);
    cudaMalloc(&total, sizeof result);
    cudaMemcpy(values, numbers, sizeof numbers, cudaMemcpyHostToDevice);
    cudaMemset(total, 0, sizeof result);
    sum(values, count, total);
    cudaMemcpy(&result, total, sizeof result, cudaMemcpyDeviceToHost);
    cudaFree(values);
    cudaFree(total);

    printf("sum = %d\n", result);
    return result != count * (count + 1) / 2;
}
