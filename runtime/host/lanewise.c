/* The host runtime: each call is a request to the device, over a Unix socket.
 * The other end, which documents the messages, is reference/src/host_link.rs. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "lanewise.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#ifndef LANEWISE_EXECUTABLE
#define LANEWISE_EXECUTABLE "lanewise"
#endif

enum { LINK_VERSION = 1, MAX_PAYLOAD = 65536, MAX_ARGS = 1024, MAX_NAME = 4096 };
enum { HELLO, LOAD, UNLOAD, ALLOC, FREE, COPY_IN, COPY_OUT, LAUNCH, SYNC };
/* No lw_status: the payload is text that a kernel printed, and the request must be sent again. */
enum { PRINTED = 255 };

typedef struct {
    uint32_t operation, subject, amount, length;
} request;

typedef struct {
    uint32_t status, value, length;
} reply;

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static int device = -1;
/* A forked child must not talk on its parent's socket. */
static pid_t owner;
static __thread char last_error[2048];

/* A debugger's plugin stops at the hook, and writes the path of its own device's socket here. */
__attribute__((used, visibility("default"))) char lw_device_socket[sizeof((struct sockaddr_un *)0)->sun_path];

__attribute__((used, noinline, visibility("default"))) void lw_debugger_hook(void) {
    __asm__ volatile("" ::: "memory");
}

__attribute__((format(printf, 2, 3))) static lw_status fail(lw_status status, const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(last_error, sizeof last_error, format, values);
    va_end(values);
    fprintf(stderr, "lanewise: %s\n", last_error);
    return status;
}

/* Sends or receives exactly `length` bytes. */
static int transfer(int sending, void *bytes, size_t length) {
    for (char *at = (char *)bytes; length > 0;) {
        ssize_t moved = sending ? send(device, at, length, MSG_NOSIGNAL) : recv(device, at, length, 0);
        if (moved < 0 && errno == EINTR) continue;
        if (moved <= 0) return 0;
        at += moved;
        length -= (size_t)moved;
    }
    return 1;
}

/* One request and its reply. The caller holds `turn`. */
static lw_status exchange(request asked, const void *payload, uint32_t *value, void *data) {
    static char received[MAX_PAYLOAD];
    reply answer;
    if (device < 0 || owner != getpid()) return fail(LW_ERROR_NOT_INITIALIZED, "call lw_init first");
    do {
        int whole = transfer(1, &asked, sizeof asked) && transfer(1, (void *)payload, asked.length) &&
                    transfer(0, &answer, sizeof answer) && answer.length <= MAX_PAYLOAD &&
                    transfer(0, received, answer.length);
        if (!whole) return fail(LW_ERROR_NO_DEVICE, "the device is gone");
        if (answer.status == PRINTED) {
            fwrite(received, 1, answer.length, stdout);
            fflush(stdout);
        }
    } while (answer.status == PRINTED);
    if (answer.status != LW_SUCCESS) return fail((lw_status)answer.status, "%.*s", (int)answer.length, received);
    if (value) *value = answer.value;
    if (data) memcpy(data, received, answer.length);
    return LW_SUCCESS;
}

static lw_status call(request asked, const void *payload, uint32_t *value, void *data) {
    pthread_mutex_lock(&turn);
    lw_status status = exchange(asked, payload, value, data);
    pthread_mutex_unlock(&turn);
    return status;
}

static lw_status join_device(const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int link = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (link < 0 || connect(link, (struct sockaddr *)&address, sizeof address) != 0) {
        lw_status status = fail(LW_ERROR_NO_DEVICE, "cannot reach the device at %s: %s", path, strerror(errno));
        close(link);
        return status;
    }
    device = link;
    return LW_SUCCESS;
}

/* Starts a device of this program's own, which ends when its socket closes. */
static lw_status start_device(void) {
    const char *program = getenv("LANEWISE");
    if (!program) program = access(LANEWISE_EXECUTABLE, X_OK) == 0 ? LANEWISE_EXECUTABLE : "lanewise";
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(LW_ERROR_NO_DEVICE, "cannot make a socket for the device: %s", strerror(errno));

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    /* In a group of its own, the device survives a Ctrl-C that a debugger means for the host. */
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    char *arguments[] = {(char *)program, (char *)"device", NULL};
    int error = posix_spawnp(NULL, program, &files, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    close(ends[1]);
    if (error) {
        close(ends[0]);
        return fail(LW_ERROR_NO_DEVICE, "cannot start the device with %s: %s. Set LANEWISE to the path of lanewise",
                    program, strerror(error));
    }
    device = ends[0];
    return LW_SUCCESS;
}

static lw_status initialize(void) {
    if (device >= 0) close(device);
    device = -1;
    lw_device_socket[0] = '\0';
    lw_debugger_hook();
    const char *path = lw_device_socket[0] ? lw_device_socket : getenv("LANEWISE_DEVICE");
    lw_status status = path ? join_device(path) : start_device();
    if (status != LW_SUCCESS) return status;
    owner = getpid();
    status = exchange((request){HELLO, LINK_VERSION, 0, 0}, NULL, NULL, NULL);
    if (status != LW_SUCCESS) owner = 0;
    return status;
}

lw_status lw_init(void) {
    pthread_mutex_lock(&turn);
    lw_status status = owner == getpid() ? LW_SUCCESS : initialize();
    pthread_mutex_unlock(&turn);
    return status;
}

lw_status lw_module_load(lw_module *module, const char *path) {
    char absolute[PATH_MAX];
    if (!module || !path) return fail(LW_ERROR_REFUSED, "lw_module_load was given a null pointer");
    if (!realpath(path, absolute)) return fail(LW_ERROR_REFUSED, "cannot load %s: %s", path, strerror(errno));
    return call((request){LOAD, 0, 0, (uint32_t)strlen(absolute)}, absolute, module, NULL);
}

lw_status lw_module_unload(lw_module module) {
    return call((request){UNLOAD, module, 0, 0}, NULL, NULL, NULL);
}

static lw_status check_buffer(const char *function, const void *host, size_t bytes) {
    if (!host) return fail(LW_ERROR_REFUSED, "%s was given a null pointer", function);
    if (bytes > UINT32_MAX) return fail(LW_ERROR_REFUSED, "%zu bytes are more than the device can address", bytes);
    return LW_SUCCESS;
}

lw_status lw_alloc(lw_ptr *ptr, size_t bytes) {
    lw_status status = check_buffer("lw_alloc", ptr, bytes);
    return status != LW_SUCCESS ? status : call((request){ALLOC, 0, (uint32_t)bytes, 0}, NULL, ptr, NULL);
}

lw_status lw_free(lw_ptr ptr) {
    return call((request){FREE, ptr, 0, 0}, NULL, NULL, NULL);
}

/* Copies in pieces. Each request names all that is left, so a copy that does not fit is refused before its first byte. */
static lw_status copy(uint32_t operation, lw_ptr ptr, char *host, size_t bytes) {
    if (bytes == 0) return lw_sync();
    int inward = operation == COPY_IN;
    lw_status status = check_buffer(inward ? "lw_copy_to_device" : "lw_copy_to_host", host, bytes);
    for (size_t done = 0; status == LW_SUCCESS && done < bytes; done += MAX_PAYLOAD) {
        uint32_t left = (uint32_t)(bytes - done);
        uint32_t piece = left < MAX_PAYLOAD ? left : MAX_PAYLOAD;
        request asked = {operation, ptr + (uint32_t)done, left, inward ? piece : 0};
        status = call(asked, host + done, NULL, inward ? NULL : host + done);
    }
    return status;
}

lw_status lw_copy_to_device(lw_ptr ptr, const void *source, size_t bytes) {
    return copy(COPY_IN, ptr, (char *)source, bytes);
}

lw_status lw_copy_to_host(void *destination, lw_ptr ptr, size_t bytes) {
    return copy(COPY_OUT, ptr, (char *)destination, bytes);
}

lw_status lw_launch(lw_module module, const char *kernel, lw_dim3 grid, lw_dim3 block, const lw_arg *args, size_t count) {
    if (!kernel || (count > 0 && !args)) return fail(LW_ERROR_REFUSED, "lw_launch was given a null pointer");
    size_t name = strlen(kernel);
    if (count > MAX_ARGS || name > MAX_NAME)
        return fail(LW_ERROR_REFUSED, "a launch takes at most %d arguments, and a name of %d bytes", MAX_ARGS, MAX_NAME);
    lw_dim3 shape[] = {grid, block};
    char payload[sizeof shape + MAX_ARGS * sizeof *args + MAX_NAME];
    char *end = (char *)mempcpy(payload, shape, sizeof shape);
    if (count > 0) end = (char *)mempcpy(end, args, count * sizeof *args);
    end = (char *)mempcpy(end, kernel, name);
    return call((request){LAUNCH, module, (uint32_t)count, (uint32_t)(end - payload)}, payload, NULL, NULL);
}

lw_status lw_sync(void) {
    return call((request){SYNC, 0, 0, 0}, NULL, NULL, NULL);
}

const char *lw_last_error(void) {
    return last_error;
}

lw_arg lw_arg_ptr(lw_ptr value) {
    return (lw_arg){LW_ARG_PTR, {.u32 = value}};
}

lw_arg lw_arg_i32(int32_t value) {
    return (lw_arg){LW_ARG_I32, {.u32 = (uint32_t)value}};
}

lw_arg lw_arg_u32(uint32_t value) {
    return (lw_arg){LW_ARG_U32, {.u32 = value}};
}

lw_arg lw_arg_f32(float value) {
    return (lw_arg){LW_ARG_F32, {.f32 = value}};
}
