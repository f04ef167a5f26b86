/* The program that the server's tests debug. Its first argument picks what it does. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <immintrin.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

volatile long counter;
volatile int go, handled;
volatile char bytes[16] __attribute__((aligned(8)));
__thread int local = 7;
char *page;
static pthread_barrier_t barrier;
static pthread_t threads[1024];

void mark(long value) {
  __asm__ volatile("" ::"r"(value) : "memory");
}
int add(int a, int b) { return a + b; }
double half(double x) { return x / 2; }
int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
void in_child(void) {}
void start_coprocessor(void) {}
void handler(int signal) { handled = signal; }

static void count_for_ever(void) {
  for (;;)
    counter++;
}

static void *hit_often(void *count) {
  for (long i = 0; i < (long)count; i++)
    mark(i);
  return NULL;
}

static void *idle(void *unused) {
  pthread_barrier_wait(&barrier);
  while (!go)
    pause();
  return unused;
}

static void *await_go(void *unused) {
  pthread_barrier_wait(&barrier);
  while (!go)
    usleep(1000);
  return unused;
}

static void *named(void *unused) {
  pthread_setname_np(pthread_self(), "a-worker");
  local = 9;
  counter = 41;
  mark(1);
  return unused;
}

static void *outlive(void *main_thread) {
  pthread_join((pthread_t)main_thread, NULL);
  mark(2);
  exit(6);
}

static void *exec_again(void *path) {
  execl(path, path, "count", NULL);
  return NULL;
}

static void run_threads(int count, void *(*body)(void *), void *argument, int join) {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 1 << 16);
  for (int i = 0; i < count; i++)
    pthread_create(&threads[i], &small, body, argument);
  for (int i = 0; join && i < count; i++)
    pthread_join(threads[i], NULL);
}

static int reap(pid_t child) {
  int status;
  waitpid(child, &status, 0);
  mark(status);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 100;
}

__attribute__((target("avx"))) static int vectors(void) {
  static const float in[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  float out[8];
  long double extended = 2.5L;
  __asm__ volatile("vmovups %2, %%ymm3; fldt %1; int3; fstpt %1; vmovups %%ymm3, %0"
                   : "=m"(out), "+m"(extended) : "m"(in) : "xmm3");
  printf("%g %g %Lg\n", out[0], out[7], extended);
  return 0;
}

int main(int argc, char **argv) {
#define MODE(name) if (!strcmp(argv[1], name))
  MODE("count") {
    for (int i = 1; i <= 3; i++)
      mark(counter += factorial(i));
    bytes[5] = 1;
    return counter;
  }
  MODE("echo") {
    char line[64] = "", folder[4096];
    for (int i = 2; i < argc; i++)
      printf("[%s]", argv[i]);
    printf(" %s %s tty=%d%d aslr=%d\n", getenv("GREETING"), getcwd(folder, sizeof folder), isatty(0),
           isatty(1), !(personality(0xffffffff) & ADDR_NO_RANDOMIZE));
    if (getenv("READ"))
      fprintf(stderr, "read %s", fgets(line, sizeof line, stdin));
  }
  MODE("spin") {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    pthread_barrier_init(&barrier, NULL, 3);
    run_threads(2, await_go, NULL, 0);
    pthread_barrier_wait(&barrier);
    puts("ready");
    fflush(stdout);
    /* lldb-server sometimes dies when a process exits with threads alive. */
    for (int i = 0; i < 2; i++)
      pthread_join(threads[i], NULL);
    mark(3);
    return 5;
  }
  MODE("signal") {
    signal(atoi(argv[2]), handler);
    raise(atoi(argv[2]));
    mark(handled);
    return handled;
  }
  MODE("segv") *(volatile int *)8 = 1;
  MODE("divide") return 100 / go;
  MODE("illegal") __builtin_trap();
  MODE("abort") abort();
  MODE("vectors") return vectors();
  MODE("thread") {
    run_threads(1, named, NULL, 1);
    mark(2);
  }
  MODE("hits") run_threads(atoi(argv[2]), hit_often, (void *)atol(argv[3]), 1);
  MODE("idle") {
    pthread_barrier_init(&barrier, NULL, atoi(argv[2]));
    run_threads(atoi(argv[2]) - 1, idle, NULL, 0);
    pthread_barrier_wait(&barrier);
    for (;;)
      __asm__ volatile("int3");
  }
  MODE("orphan") {
    run_threads(1, outlive, (void *)pthread_self(), 0);
    pthread_exit(NULL);
  }
  MODE("fork") {
    pid_t child = fork();
    if (!child)
      in_child(), _exit(4);
    return reap(child);
  }
  MODE("vfork") {
    pid_t child = vfork();
    if (!child)
      in_child(), _exit(4);
    return reap(child);
  }
  MODE("spawn") {
    pid_t child;
    posix_spawn(&child, argv[0], NULL, NULL, (char *[]){argv[0], "count", NULL}, environ);
    return reap(child);
  }
  MODE("exec") exec_again(argv[0]);
  MODE("thread-exec") run_threads(1, exec_again, argv[0], 1);
  MODE("dlopen") {
    void *library = dlopen("libm.so.6", RTLD_NOW);
    int root = ((double (*)(double))dlsym(library, "cbrt"))(64);
    dlclose(library);
    mark(root);
    return root;
  }
  MODE("pages") {
    page = mmap((void *)0x10000000, 3 << 12, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    for (int i = 0; i < 2 << 12; i++)
      page[i] = i;
    mprotect(page, 1 << 12, PROT_READ);
    munmap(page + (2 << 12), 1 << 12);
    mark(0);
    __asm__ volatile("int3");
  }
  MODE("bulk") {
    page = mmap((void *)0x10000000, 4 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    for (long i = 0; i < 1 << 20; i++)
      ((int *)page)[i] = random() ^ random() << 16;
    __asm__ volatile("int3");
  }
  MODE("busy") {
    __asm__ volatile("int3");
    count_for_ever();
  }
  MODE("loop") count_for_ever();
  MODE("coprocessor") {
    start_coprocessor();
    while (!go)
      usleep(1000);
  }
  return 0;
}
