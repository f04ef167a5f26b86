/* loader [fork] PROGRAM ARGS... | loader LIBRARY.so...: reaches a runtime that it does not link. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int forks = strcmp(argv[1], "fork") == 0, status;
    if (forks && fork()) return wait(&status) < 0 || status;
    if (!strstr(argv[1], ".so")) return execv(argv[1 + forks], argv + 1 + forks);
    for (int i = 1; i < argc; i++) {
        int (*run)(int, char **) = (int (*)(int, char **))dlsym(dlopen(argv[i], RTLD_NOW), "main");
        printf("%s returns %d\n", argv[i], run(3, (char *[]){argv[i], "count", "1"}));
    }
}
