/* Uses the host API at its edges, and prints each call that does not return what it should. */
#include <lanewise.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int wrong;
#define EXPECT(value, call) ((call) == (value) ? 0 : (wrong++, printf("line %d: %s\n", __LINE__, #call)))

enum { BYTES = 1000003 };
static char sent[BYTES + 1], received[BYTES + 1];

int main(void) {
    lw_module module;
    lw_ptr buffer;
    lw_dim3 one = {1, 1, 1}, none = {1, 0, 1};
    EXPECT(LW_ERROR_NOT_INITIALIZED, lw_sync());
    EXPECT(LW_SUCCESS, lw_init());
    EXPECT(LW_SUCCESS, lw_init());
    EXPECT(LW_ERROR_REFUSED, lw_module_load(&module, "missing.elf"));
    EXPECT(LW_ERROR_REFUSED, lw_module_load(&module, "calls.c"));
    EXPECT(LW_ERROR_REFUSED, lw_module_load(NULL, "kernels.elf"));
    EXPECT(LW_SUCCESS, lw_module_load(&module, "kernels.elf"));
    EXPECT(LW_ERROR_REFUSED, lw_alloc(&buffer, (size_t)1 << 40));
    EXPECT(LW_SUCCESS, lw_alloc(&buffer, BYTES));

    for (int i = 0; i < BYTES; i++) sent[i] = (char)(i * 7 + i / 256);
    EXPECT(LW_SUCCESS, lw_copy_to_device(buffer, sent, BYTES));
    EXPECT(LW_ERROR_REFUSED, lw_copy_to_device(buffer, received, BYTES + 1));
    EXPECT(LW_SUCCESS, lw_copy_to_host(received, buffer, BYTES));
    EXPECT(0, memcmp(sent, received, BYTES));
    EXPECT(LW_SUCCESS, lw_copy_to_host(received, buffer + 70001, 1));
    EXPECT(sent[70001], received[0]);

    lw_arg args[] = {lw_arg_ptr(buffer), lw_arg_f32(1)};
    EXPECT(LW_ERROR_REFUSED, lw_launch(module, "cuont", one, one, args, 1));
    EXPECT(1, strstr(lw_last_error(), "count") != NULL);
    EXPECT(LW_ERROR_REFUSED, lw_launch(module, "count", none, one, args, 1));
    EXPECT(LW_ERROR_REFUSED, lw_launch(module, "count", one, one, args, 2));

    fflush(stdout);
    int status = -1;
    pid_t child = fork();
    if (child == 0) _exit(lw_sync() != LW_ERROR_NOT_INITIALIZED || lw_init() || lw_sync());
    waitpid(child, &status, 0);
    EXPECT(0, status);

    EXPECT(LW_SUCCESS, lw_free(buffer));
    EXPECT(LW_ERROR_REFUSED, lw_free(buffer));
    EXPECT(LW_SUCCESS, lw_module_unload(module));
    EXPECT(LW_ERROR_REFUSED, lw_launch(module, "count", one, one, args, 1));
    printf("%d wrong\n", wrong);
    return wrong;
}
