/* Runs a kernel, and then does what its argument says. */
#include <fcntl.h>
#include <lanewise.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char **words) {
    const char *task = count > 1 ? words[1] : "";
    if (strcmp(task, "descriptors") == 0) {
        for (int number = 0; number < 256; number++)
            if (fcntl(number, F_GETFD) >= 0) printf("open %d;", number);
        return puts("end") < 0;
    }

    int ends[2], value = 0;
    lw_module module;
    lw_ptr out;
    lw_dim3 one = {1, 1, 1};
    if (pipe(ends) || lw_init() || lw_module_load(&module, "k.elf") || lw_alloc(&out, 4)) return 1;
    lw_arg argument = lw_arg_ptr(out);
    if (strcmp(task, "chatter") == 0) return lw_launch(module, task, one, one, NULL, 0) || lw_sync();
    if (lw_launch(module, "fill", one, one, &argument, 1) || lw_copy_to_host(&value, out, 4)) return 1;
    printf("value %d\n", value);
    fflush(stdout);

    if (strcmp(task, "wait") == 0) {
        if (fork() == 0) _exit(0);
        int children = 0;
        while (wait(0) > 0) children++;
        close(ends[1]);
        printf("%d child, %zd bytes\n", children, read(ends[0], &value, 1));
    }
    if (strcmp(task, "stay") == 0) {
        creat("arrived", 0600);
        for (;;) pause();
    }
    return 0;
}
