#include "plugins/keeper/descendants.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    pid_t pid;
    pid_t parent;
    bool ended;
} ProcessEntry;

static bool read_process(ProcessEntry *process, int proc, const char *name)
{
    char text[512];
    snprintf(text, sizeof text, "%s/stat", name);
    int fd = openat(proc, text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t size = read(fd, text, sizeof text - 1);
    close(fd);
    text[size > 0 ? size : 0] = '\0';
    /* "PID (NAME) STATE PARENT ...", where the name may hold anything. */
    const char *fields = strrchr(text, ')');
    if (!fields || strlen(fields) < 5)
        return false;
    process->pid = (pid_t)strtol(text, NULL, 10);
    process->parent = (pid_t)strtol(fields + 4, NULL, 10);
    process->ended = fields[2] == 'Z' || fields[2] == 'X';
    return true;
}

/* Not every kernel has /proc/PID/task/TID/children, so this reads all processes. */
static ProcessEntry *list_processes(size_t *count)
{
    ProcessEntry *processes = NULL;
    size_t room = 0;
    DIR *proc = opendir("/proc");
    *count = 0;
    for (const struct dirent *entry; proc && (entry = readdir(proc));) {
        if (*count == room) {
            room = 2 * room + 256;
            ProcessEntry *larger = reallocarray(processes, room, sizeof *processes);
            if (!larger)
                break;
            processes = larger;
        }
        if (entry->d_name[0] >= '1' && entry->d_name[0] <= '9')
            *count += read_process(&processes[*count], dirfd(proc), entry->d_name);
    }
    if (proc)
        closedir(proc);
    return processes;
}

/* Moves the children of `parent` to the front part, of which `found` are there already. */
static size_t gather_children(ProcessEntry *processes, size_t count, size_t found, pid_t parent,
                              pid_t spared)
{
    for (size_t i = found; i < count; i++) {
        if (processes[i].parent == parent && processes[i].pid != spared) {
            ProcessEntry child = processes[i];
            processes[i] = processes[found];
            processes[found++] = child;
        }
    }
    return found;
}

size_t descendants_signal(int signal, pid_t spared)
{
    size_t count;
    ProcessEntry *processes = list_processes(&count);
    size_t found = gather_children(processes, count, 0, getpid(), spared);
    size_t living = 0;
    for (size_t i = 0; i < found; i++) {
        found = gather_children(processes, count, found, processes[i].pid, spared);
        living += kill(processes[i].pid, signal) == 0 && !processes[i].ended;
    }
    free(processes);
    return living;
}
