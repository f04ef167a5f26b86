# An ordinary CUDA Makefile. With no GPU: make NVCC="lanewise cuda"
NVCC ?= nvcc
NVCCFLAGS ?= -O2 -lineinfo -arch=sm_80

app: main.o sum.o
	$(NVCC) $(NVCCFLAGS) $^ -o $@

%.o: %.cu sum.h
	$(NVCC) $(NVCCFLAGS) -c $< -o $@
