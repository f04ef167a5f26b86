/* The host program of the real sessions. With no argument it does one of everything that a debugger has to follow. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

volatile int counter, handled, released, word = 1234;
char text[32] = "plain";
static pthread_barrier_t met;

static volatile long kept;

void mark(int value) {
    kept = value;
}

void in_worker(long index) {
    kept = index;
}

int add(int a, int b) { return a + b; }
double half(double x) { return x / 2; }

int tick(int round) {
    int doubled = 2 * round;
    counter += doubled;
    return doubled;
}

static void on_signal(int number) { handled = number; }

/* The main thread is past `mark` before a worker gets to `in_worker`, and all three are alive at both. */
static void *worker(void *index) {
    pthread_setname_np(pthread_self(), index ? "second" : "first");
    pthread_barrier_wait(&met);
    pthread_barrier_wait(&met);
    if (index) in_worker((long)index);
    pthread_barrier_wait(&met);
    return 0;
}

static void use_threads(void) {
    pthread_t workers[2];
    pthread_barrier_init(&met, 0, 3);
    for (long i = 0; i < 2; i++) pthread_create(&workers[i], 0, worker, (void *)i);
    pthread_barrier_wait(&met);
    mark(1);
    pthread_barrier_wait(&met);
    pthread_barrier_wait(&met);
    for (int i = 0; i < 2; i++) pthread_join(workers[i], 0);
}

static int reap(pid_t child) {
    int status = 0;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static int use_children(void) {
    pid_t child = fork();
    if (!child) mark(-1), _exit(4);
    int sum = reap(child);
    if (!(child = vfork())) _exit(5);
    return sum + reap(child);
}

static void *linger(void *unused) {
    /* Bounded, in case the debugger dies. */
    for (int i = 0; i < 6000 && !released; i++) usleep(10000);
    return unused;
}

static int await_release(void) {
    pthread_t other;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    pthread_create(&other, 0, linger, 0);
    puts("ready");
    fflush(stdout);
    linger(0);
    pthread_join(other, 0);
    return released;
}

int main(int count, char **words) {
    const char *mode = count > 1 ? words[1] : "";
    if (!strcmp(mode, "wait")) return await_release();
    if (!strcmp(mode, "again")) return mark(4), 42;
    if (!strcmp(mode, "launched")) {
        const char *greeting = getenv("GREETING");
        mark(count == 3 && !strcmp(words[2], "two") && greeting && !strcmp(greeting, "hello"));
        return *(volatile int *)8;
    }
    for (int round = 1; round <= 3; round++) tick(round);
    mark(word + text[2]);
    use_threads();
    signal(SIGUSR1, on_signal);
    signal(SIGALRM, on_signal);
    raise(SIGALRM);
    raise(SIGUSR1);
    mark(handled);
    mark(use_children());
    ((int (*)(char *))dlsym(dlopen("libresolv.so.2", RTLD_NOW), "ns_get16"))(text);
    execl("/proc/self/exe", words[0], "again", NULL);
}
