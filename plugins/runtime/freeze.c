#include "plugins/runtime/freeze.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "plugins/runtime/arena.h"
#include "plugins/runtime/coverage.h"
#include "plugins/runtime/exit.h"
#include "plugins/runtime/faults.h"
#include "plugins/runtime/leaks.h"
#include "plugins/runtime/maps.h"
#include "plugins/runtime/request.h"
#include "plugins/runtime/run_on.h"
#include "plugins/runtime/sandbox/descriptors.h"
#include "plugins/runtime/sandbox/sandbox.h"
#include "plugins/runtime/sanitizer.h"
#include "plugins/runtime/server.h"
#include "plugins/runtime/shadow.h"
#include "plugins/runtime/stream.h"
#include "plugins/runtime/units.h"
#include "plugins/runtime/watchdog.h"
#include "plugins/wire/message.h"

#define ENGINE_STACK_BYTES ((size_t)256 << 10)
#define WARM_SIZE_MAX 128 /* each size that is in use makes forks slower */

static KEPT_STRUCT
{
    int socket;
    SysContext point;
}
frozen KEPT;

static void announce(bool threaded, const char *problem)
{
    RequestArrival arrival = {.threaded = threaded};
    snprintf(arrival.problem, sizeof arrival.problem, "%s", problem ? problem : "");
    SYS(sendto, frozen.socket, &arrival, sizeof arrival, MSG_NOSIGNAL);
    if (problem)
        sys_exit(0);
}

/* The sanitizer's allocator maps memory for the first block of each size and for its first freed
 * block. Each shadow execution would have to do that anew. */
static void warm_allocator(void)
{
    for (size_t size = 8; asan_present() && size <= WARM_SIZE_MAX; size += size / 8 + 8) {
        void *volatile block = aligned_alloc(8, (size + 7) / 8 * 8);
        free(block);
    }
}

/* The frozen process itself never runs the host's code again: it forks a server for each client,
 * and ends when core hangs up. */
static _Noreturn void await_clients(void)
{
    announce(false, NULL);
    for (;;) {
        ChannelRequest request;
        Message message;
        const int *fds = message_init(&message, &request, sizeof request, CHANNEL_FD_COUNT);
        long got = SYS(recvmsg, frozen.socket, &message.header, 0);
        if (got == -EINTR)
            continue;
        if (got != sizeof request || !message_has_fds(&message, CHANNEL_FD_COUNT))
            sys_exit(0);
        while (SYS(wait4, -1, NULL, WNOHANG | __WALL, NULL) > 0)
            ;
        if (server_fork() == 0) {
            SYS(close, frozen.socket);
            server_run(&request, fds, &frozen.point);
        }
        for (int i = 0; i < CHANNEL_FD_COUNT; i++)
            SYS(close, fds[i]);
    }
}

static bool debugger_attached(void)
{
    static const char field[] = "TracerPid:";
    char text[1024] = "";
    int fd = (int)SYS(open, "/proc/thread-self/status", O_RDONLY);
    SYS(read, fd, text, sizeof text - 1);
    SYS(close, fd);
    const char *found = strstr(text, field);
    return found && strtol(found + sizeof field, NULL, 10) != 0;
}

static void await_debugger(void)
{
    while (!debugger_attached())
        SYS(nanosleep, &((struct timespec){0, 10000000}), NULL);
    __asm__ volatile("int3");
}

static void run_once(void *frame, bool threaded)
{
    SYS(prctl, PR_SET_PTRACER, runtime_request->await_debugger ? PR_SET_PTRACER_ANY : 0);
    announce(threaded, NULL);
    faults_take_over();
    leaks_prepare(frame);
    if (!runtime_request->await_debugger)
        watchdog_start(NULL);
    /* The first calls of a stream are made as it begins, and may crash. */
    bool is_stream = arg_spec_is_stream(request_spec());
    if (runtime_request->await_debugger && is_stream)
        await_debugger();
    shadow_begin(frame, &(ShadowInput){.values = (void *)(runtime_request->payload +
                                                          runtime_request->values_offset)});
    if (runtime_request->await_debugger && !is_stream)
        await_debugger();
}

/* Only a stream needs to see further calls of the point. */
static void prepare_hooks(uintptr_t caller)
{
    run_on_prepare();
    units_disarm(ARMED_LAST_FRAME);
    if (arg_spec_is_stream(request_spec()))
        stream_prepare(caller);
    else
        units_disarm(ARMED_POINT);
    units_set_flags(false, true);
}

void freeze_at_call(void *frame, const ArgValues *host, uintptr_t caller)
{
    bool once = runtime_request->mode == REQUEST_ONCE;
    bool threaded = sys_has_other_threads();
    prepare_hooks(caller);
    descriptors_freeze(threaded);
    frozen.socket = descriptors_adopt(request_connect());
    if (threaded && !once) {
        announce(true, NULL);
        sys_exit(0);
    }
    if (once) {
        request_keep_log(descriptors_adopt(request_open_file(REQUEST_LOG, O_WRONLY | O_APPEND)));
        descriptors_report_to(request_open_file(REQUEST_REPORT, O_WRONLY | O_APPEND));
    } else {
        warm_allocator();
        exit_prepare();
    }
    shadow_prepare(host);
    coverage_prepare();
    if (!maps_freeze())
        announce(threaded, "cannot read /proc/self/maps");
    if (!once || (runtime_request->use_arena && !threaded))
        arena_prepare();
    const char *problem = sandbox_enter(threaded);
    if (problem)
        announce(threaded, problem);
    if (once) {
        run_once(frame, threaded);
        return;
    }
    SYS(rt_sigprocmask, SIG_SETMASK, &(uint64_t){UINT64_MAX}, NULL, sizeof(uint64_t));
    if (!sys_context_save(&frozen.point))
        sys_call_on_stack(await_clients,
                          (char *)sys_reserve(ENGINE_STACK_BYTES) + ENGINE_STACK_BYTES);
    shadow_begin(frame, server_input());
}
