#include "tests/support/pids.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

pid_t read_pid(int fd)
{
    char text[32] = "";
    for (char *at = text; read(fd, at, 1) == 1 && *at != '\n'; at++)
        continue;
    pid_t pid = (pid_t)strtol(text, NULL, 10);
    g_assert_cmpint(pid, >, 0);
    return pid;
}

Process *start_telling(ProcessSpec spec, Task *task, pid_t *pids, size_t count)
{
    int ends[2];
    g_assert_no_errno(pipe2(ends, O_CLOEXEC));
    g_autofree ProcessFd *fds = g_new(ProcessFd, spec.fd_count + 1);
    for (size_t i = 0; i < spec.fd_count; i++)
        fds[i] = spec.fds[i];
    fds[spec.fd_count++] = (ProcessFd){ends[1], 7};
    spec.fds = fds;
    g_autoptr(GError) error = NULL;
    Process *process = process_start(&spec, task, &error);
    g_assert_no_error(error);
    close(ends[1]);
    for (size_t i = 0; i < count; i++)
        pids[i] = read_pid(ends[0]);
    close(ends[0]);
    return process;
}
