#include "core/fleet/relay.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/process.h"
#include "core/base/strings.h"
#include "core/base/ticker.h"
#include "core/campaign/status.h"
#include "core/store/requests.h"

#define FORMAT_VERSION 1
#define ASK_EVERY_US 400000
#define SILENCE_US ((int64_t)20 * G_USEC_PER_SEC) /* after which a machine counts as lost */
#define LONGEST_LINE (1 << 20)

struct Relay {
    const Project *project;
    Ticker *ticker;
    GMutex lock; /* of all below */
    MachineStatus *status;
    Store *store;     /* these two are NULL without a connection */
    Process *process; /* ssh */
    int socket;
    GString *received;
    int64_t asked_at; /* 0 unless an answer is due */
};

/* Appends what `fd` has, and blocks if that is nothing. False at its end. */
static bool receive(int fd, GString *received)
{
    char buffer[4096];
    ssize_t count = read(fd, buffer, sizeof buffer);
    if (count > 0)
        g_string_append_len(received, buffer, count);
    return count > 0 && received->len < LONGEST_LINE;
}

/* NULL until a line is complete. */
static char *take_line(GString *received)
{
    const char *end = memchr(received->str, '\n', received->len);
    if (!end)
        return NULL;
    char *line = g_strndup(received->str, end - received->str);
    g_string_erase(received, 0, end + 1 - received->str);
    return line;
}

static char *format_requests(const ControlRequests *requests)
{
    json_t *points = json_array();
    for (char **point = requests->paused_points; !requests->only_here && *point; point++)
        json_array_append_new(points, json_string(*point));
    json_auto_t *object =
        json_pack("{si sb so so?}", "version", FORMAT_VERSION, "paused",
                  requests->paused && !requests->only_here, "paused_points", points, "focus",
                  requests->focus ? json_string(requests->focus) : NULL);
    return json_dumps(object, JSON_COMPACT);
}

static ControlRequests *parse_requests(const char *line, GError **error)
{
    json_auto_t *object = json_loads(line, 0, NULL);
    if (json_integer_value(json_object_get(object, "version")) != FORMAT_VERSION) {
        error_set(error, VIVO_ERROR_USAGE,
                  "this is no request of `vivo fuzz --on`; install the same vivo on both machines");
        return NULL;
    }
    ControlRequests *requests = g_new(ControlRequests, 1);
    *requests =
        (ControlRequests){.paused = json_is_true(json_object_get(object, "paused")),
                          .paused_points = g_new0(char *, 1),
                          .focus = g_strdup(json_string_value(json_object_get(object, "focus")))};
    const json_t *points = json_object_get(object, "paused_points");
    for (size_t i = 0; i < json_array_size(points); i++) {
        const char *point = json_string_value(json_array_get(points, i));
        if (point)
            strings_append(&requests->paused_points, point);
    }
    return requests;
}

/* Takes `status`, whose executions are those since the last. */
static void publish(Relay *relay, MachineStatus *status)
{
    status->execs += relay->status->execs;
    machine_status_free(relay->status);
    relay->status = status;
    machine_status_write(relay->project, status);
}

static void publish_state(Relay *relay, const char *state, const char *activity)
{
    publish(relay, machine_status_new(relay->status->name, state, activity));
}

static void disconnect(Relay *relay)
{
    files_close(&relay->socket);
    g_clear_pointer(&relay->process, process_free);
    g_clear_pointer(&relay->store, store_free);
    g_string_truncate(relay->received, 0);
    relay->asked_at = 0;
}

/* False if the connection has ended. A login script may print lines of its own. */
static bool take_answers(Relay *relay)
{
    while (poll(&(struct pollfd){relay->socket, POLLIN, 0}, 1, 0) > 0) {
        if (!receive(relay->socket, relay->received))
            return false;
    }
    for (char *line; (line = take_line(relay->received)); g_free(line)) {
        MachineStatus *status = machine_status_parse(relay->status->name, line);
        if (!status)
            continue;
        publish(relay, status);
        relay->asked_at = 0;
    }
    return true;
}

static bool ask(Relay *relay)
{
    g_autoptr(ControlRequests) requests = requests_read(relay->store, NULL);
    if (!requests)
        return true;
    g_autofree char *text = format_requests(requests);
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    relay->asked_at = g_get_monotonic_time();
    ssize_t sent = send(relay->socket, line, strlen(line), MSG_NOSIGNAL | MSG_DONTWAIT);
    return sent == (ssize_t)strlen(line);
}

static void tick(void *data)
{
    Relay *relay = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&relay->lock);
    if (!relay->process)
        return;
    if (!take_answers(relay) || (!relay->asked_at && !ask(relay))) {
        disconnect(relay);
        publish_state(relay, "lost", NULL);
    } else if (relay->asked_at && g_get_monotonic_time() - relay->asked_at > SILENCE_US) {
        publish_state(relay, "lost", NULL);
    }
}

Relay *relay_new(const Project *project, const char *login)
{
    Relay *relay = g_new(Relay, 1);
    *relay = (Relay){.project = project,
                     .status = machine_status_new(login, "starting", "copying the project"),
                     .socket = -1,
                     .received = g_string_new(NULL)};
    g_mutex_init(&relay->lock);
    machine_status_write(project, relay->status);
    relay->ticker = ticker_new(ASK_EVERY_US, tick, relay);
    return relay;
}

void relay_free(Relay *relay)
{
    ticker_free(relay->ticker);
    if (relay->process) {
        take_answers(relay);
        publish_state(relay, "stopped", NULL);
    }
    disconnect(relay);
    machine_status_free(relay->status);
    g_string_free(relay->received, true);
    g_mutex_clear(&relay->lock);
    g_free(relay);
}

bool relay_connect(Relay *relay, const char *const *argv, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&relay->lock);
    if (relay->process && !g_str_equal(relay->status->state, "lost"))
        return true;
    disconnect(relay);
    publish_state(relay, "starting", NULL);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_set_errno(error, "cannot make a socket");
    g_auto(AutoFd) other_end = ends[1];
    relay->socket = ends[0];
    const ProcessFd fds[] = {{other_end, STDIN_FILENO}, {other_end, STDOUT_FILENO}};
    relay->store = store_open(project_state_folder(relay->project), error);
    if (relay->store)
        relay->process = process_start(
            &(ProcessSpec){.argv = argv, .fds = fds, .fd_count = G_N_ELEMENTS(fds)}, NULL, error);
    return relay->process != NULL;
}

void relay_note_loss(Relay *relay)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&relay->lock);
    disconnect(relay);
    publish_state(relay, "lost", NULL);
}

/* The other end. */
typedef struct {
    const Project *project;
    Store *store;
    Config *config; /* the last that parsed */
    json_t *execs;  /* by point, as of the last answer */
} RelayServer;

static const char *state_of(const Status *status)
{
    if (status->stopping)
        return "stopped";
    if (status->paused)
        return "paused";
    if (!status->running || (status->rate == 0 && status->activity))
        return "starting";
    return "fuzzing";
}

static void add_figures(RelayServer *server, const GPtrArray *points, MachineStatus *answer)
{
    for (unsigned i = 0; i < points->len; i++) {
        const PointStatus *point = points->pdata[i];
        const json_t *known = json_object_get(server->execs, point->name);
        if (known)
            answer->execs += point->execs - MIN((uint64_t)json_integer_value(known), point->execs);
        json_object_set_new(server->execs, point->name, json_integer((json_int_t)point->execs));
        if (point->rate > 0)
            json_object_set_new(answer->rates, point->name, json_real(point->rate));
    }
}

static char *answer_line(RelayServer *server, const char *line, GError **error)
{
    g_autoptr(ControlRequests) requests = parse_requests(line, error);
    if (!requests || !requests_follow(server->store, requests, error))
        return NULL;
    /* A vivo.conf that is being edited may not parse. The campaign goes on meanwhile. */
    g_autoptr(Config) config = project_load_config(server->project, NULL);
    if (config) {
        g_clear_pointer(&server->config, config_unref);
        server->config = g_steal_pointer(&config);
    }
    g_autoptr(Status) status = status_read(server->project, server->config, server->store, error);
    if (!status)
        return NULL;
    g_autoptr(MachineStatus) answer = machine_status_new("", state_of(status), status->activity);
    add_figures(server, status->points, answer);
    add_figures(server, status->candidates, answer);
    g_autofree char *text = machine_status_format(answer);
    return g_strconcat(text, "\n", NULL);
}

static bool serve_lines(RelayServer *server, int input, int output, Task *task, GError **error)
{
    g_autoptr(GString) received = g_string_new(NULL);
    struct pollfd fds[] = {{input, POLLIN, 0}, {task_cancel_fd(task), POLLIN, 0}};
    while (!task_cancelled(task, error)) {
        g_autofree char *line = take_line(received);
        if (!line) {
            if (poll(fds, G_N_ELEMENTS(fds), -1) > 0 && fds[0].revents && !receive(input, received))
                return true;
            continue;
        }
        g_autofree char *answer = answer_line(server, line, error);
        if (!answer)
            return false;
        if (!files_write_all(output, answer, strlen(answer)))
            return error_set_errno(error, "cannot answer");
    }
    return false;
}

bool relay_serve(const Project *project, int input, int output, Task *task, GError **error)
{
    g_autoptr(Store) store = store_open(project_state_folder(project), error);
    Config *config = store ? project_load_config(project, error) : NULL;
    if (!config)
        return false;
    json_auto_t *execs = json_object();
    RelayServer server = {project, store, config, execs};
    bool ok = serve_lines(&server, input, output, task, error);
    config_unref(server.config);
    return ok;
}
