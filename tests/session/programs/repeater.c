/* Launches kernels again and again, and prints what its parent, which runs the device, holds every 500 launches. */
#include <dirent.h>
#include <lanewise.h>
#include <stdio.h>
#include <unistd.h>

static int count_entries(const char *folder) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", getppid(), folder);
    DIR *listing = opendir(path);
    int count = 0;
    while (readdir(listing)) count++;
    closedir(listing);
    return count;
}

static void print_footprint(void) {
    char line[256];
    int kibibytes;
    snprintf(line, sizeof line, "/proc/%d/status", getppid());
    FILE *status = fopen(line, "r");
    while (fgets(line, sizeof line, status))
        if (sscanf(line, "RssAnon: %d", &kibibytes) == 1)
            printf("footprint %d %d %d\n", count_entries("fd"), count_entries("task"), kibibytes);
    fclose(status);
}

/* Returns whether anything went wrong. */
static int launch_fifty(void) {
    lw_module module;
    if (lw_module_load(&module, "kernels.elf")) return 1;
    for (int i = 0; i < 50; i++) {
        int value = i;
        lw_ptr buffer;
        if (lw_alloc(&buffer, 65536) || lw_copy_to_device(buffer, &value, sizeof value)) return 1;
        lw_arg argument = lw_arg_ptr(buffer);
        if (lw_launch(module, "count", (lw_dim3){2, 1, 1}, (lw_dim3){64, 1, 1}, &argument, 1)) return 1;
        if (lw_copy_to_host(&value, buffer, sizeof value) || lw_free(buffer) || value != i + 128) return 1;
    }
    return lw_module_unload(module);
}

int main(void) {
    if (lw_init() || launch_fifty() || launch_fifty()) return 1;
    print_footprint();
    for (int round = 1; round <= 30; round++) {
        if (launch_fifty()) return 1;
        if (round % 10 == 0) print_footprint();
    }
    return 0;
}
