NVCC = nvcc
FLAGS = -O2 -std=c++14 -gencode arch=compute_80,code=sm_80 -lineinfo -Xcompiler -Wall,-fPIC -I. -DFACTOR=3

all: whole linked_apart

%.o: %.cu
	$(NVCC) $(FLAGS) -dc $<
%.o: %.cpp
	$(NVCC) $(FLAGS) -MD -MF $*.d -c $< -o $@
%.o: %.c
	$(NVCC) -c $<
libscale.a: scale.o
	$(NVCC) -lib $^ -o $@

whole: main.o launch.o count.o libscale.a
	$(NVCC) -arch=sm_80 main.o launch.o count.o -L. -lscale -lcudart -o $@
device.o: launch.o scale.o
	$(NVCC) -arch=sm_80 -dlink $^ -o $@
linked_apart: main.o launch.o scale.o count.o device.o
	$(NVCC) -arch=sm_80 $^ --output-file $@

-include main.d
