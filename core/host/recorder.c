#include "core/host/recorder.h"

#include <string.h>
#include <unistd.h>

#include "core/args/lang/values.h"
#include "core/base/hash.h"
#include "core/host/launch.h"
#include "core/host/log.h"

#define SEEDS_MAX 4096
#define LOOK_EVERY_US 50000

/* The calls that one host makes from one stack. */
typedef struct {
    uint64_t stack_hash;
    char *stack;
    uint64_t name_hash; /* of the stack's functions, and which of the places with those it is */
    uint32_t index;
    uint32_t n_calls;
    bool inlined;
} Place;

typedef struct {
    RecordedCalls *recorded;
    const Point *point;
    const Host *host;
    const char *root;
    GHashTable *places; /* by stack hash */
    GHashTable *namesakes;
} Reading;

void host_call_free(HostCall *call)
{
    if (!call)
        return;
    g_free(call->key);
    g_free(call->host);
    g_free(call->stack);
    g_bytes_unref(call->values);
    g_free(call);
}

static void ranked_call_free(void *data)
{
    host_call_free(((RankedCall *)data)->call);
    g_free(data);
}

static void place_free(void *data)
{
    g_free(((Place *)data)->stack);
    g_free(data);
}

void recorded_calls_init(RecordedCalls *recorded)
{
    *recorded = (RecordedCalls){
        .calls = g_ptr_array_new_with_free_func(ranked_call_free),
        .seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
        .known = g_hash_table_new(g_bytes_hash, g_bytes_equal),
        .blocks = g_array_new(false, false, sizeof(uint32_t)),
    };
}

void recorded_calls_clear(RecordedCalls *recorded)
{
    g_ptr_array_unref(recorded->calls);
    g_hash_table_unref(recorded->known);
    g_ptr_array_unref(recorded->seeds);
    g_array_unref(recorded->blocks);
    g_free(recorded->last_end);
}

/* Adds the program's frames at "OFFSET MODULE". The first of a stack is the point's. */
static void add_frames(const Reading *reading, const char *line, GString *stack,
                       uint64_t *name_hash, bool *inlined)
{
    char *module;
    uint64_t offset = g_ascii_strtoull(line, &module, 16);
    if (*module++ != ' ')
        return;
    const Target *target = reading->point->target;
    if (g_path_is_absolute(module) && !files_relative(reading->root, module) &&
        !files_relative(target_tree(target), module))
        return;
    g_autoptr(GArray) frames =
        symbolizer_frames(target_symbolizer(target), log_module(reading->root, module), offset);
    for (unsigned i = 0; i < frames->len; i++) {
        const SourceFrame *frame = &g_array_index(frames, SourceFrame, i);
        if (frame->index == PROGRAM_NONE || !frame->function)
            continue;
        if (!stack->len)
            *inlined = frame->is_inlined;
        g_string_append_printf(stack, "%s %s:%u\n", frame->function,
                               frame->file ? frame->file : "?", frame->line);
        *name_hash = hash_bytes(*name_hash, frame->function, strlen(frame->function));
    }
}

static Place *find_place(Reading *reading, const LogCall *logged, const char *text)
{
    Place *place = g_hash_table_lookup(reading->places, &logged->stack_hash);
    if (place)
        return place;
    g_autofree char *copy = g_strndup(text, logged->stack_size);
    g_auto(GStrv) lines = g_strsplit(copy, "\n", -1);
    GString *stack = g_string_new(NULL);
    uint64_t names = hash_text(reading->host->name);
    bool inlined = true; /* the safe guess */
    for (char **line = lines; *line; line++)
        add_frames(reading, *line, stack, &names, &inlined);
    size_t namesakes =
        GPOINTER_TO_SIZE(g_hash_table_lookup(reading->namesakes, GSIZE_TO_POINTER(names)));
    g_hash_table_insert(reading->namesakes, GSIZE_TO_POINTER(names),
                        GSIZE_TO_POINTER(namesakes + 1));
    place = g_new(Place, 1);
    *place = (Place){logged->stack_hash,
                     g_string_free(stack, false),
                     hash_bytes(names, &namesakes, sizeof namesakes),
                     g_hash_table_size(reading->places),
                     0,
                     inlined};
    g_hash_table_insert(reading->places, &place->stack_hash, place);
    return place;
}

/* The first calls of each place, and then ever rarer ones, so that late states are among them. */
static uint32_t rank_call(Place *place, const LogCall *logged)
{
    uint32_t before = place->n_calls++;
    if (before < 3)
        return place->index + before;
    uint32_t ordinal = logged->ordinal;
    return place->index + (ordinal & (ordinal - 1) ? 32 + before : g_bit_storage(ordinal));
}

static void read_call(Reading *reading, LogCursor body)
{
    RecordedCalls *recorded = reading->recorded;
    const LogCall *logged = log_take(&body, sizeof *logged);
    const char *stack = logged ? log_take(&body, logged->stack_size) : NULL;
    ArgValues *values = stack ? arg_values_load(body.at, body.left, NULL) : NULL;
    if (!values)
        return;
    Place *place = find_place(reading, logged, stack);
    HostCall *call = g_new(HostCall, 1);
    *call = (HostCall){
        .key = g_strdup_printf("%012" G_GINT64_MODIFIER "x-%u", place->name_hash >> 16,
                               logged->ordinal),
        .host = g_strdup(reading->host->name),
        .stack = g_strdup(place->stack),
        .values = g_bytes_new_take(values, arg_values_size(values)),
        .threaded = logged->threaded,
        .inlined = place->inlined,
        .stack_hash = logged->stack_hash,
        .values_hash = logged->values_hash,
        .ordinal = logged->ordinal,
        .repeat = logged->repeat,
    };
    RankedCall *ranked = g_new(RankedCall, 1);
    *ranked = (RankedCall){call, rank_call(place, logged)};
    g_ptr_array_add(recorded->calls, ranked);
    if (recorded->seeds->len < SEEDS_MAX && !g_hash_table_contains(recorded->known, call->values)) {
        g_hash_table_add(recorded->known, call->values);
        g_ptr_array_add(recorded->seeds, g_bytes_ref(call->values));
    }
}

static void read_launch(RecordedCalls *recorded, const Point *point, const Host *host,
                        const Launch *launch)
{
    g_autoptr(GHashTable) places =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, place_free);
    g_autoptr(GHashTable) namesakes = g_hash_table_new(NULL, NULL);
    Reading reading = {recorded, point, host, launch_root(launch), places, namesakes};
    g_autoptr(GBytes) log = request_folder_log(launch_request_folder(launch));
    LogCursor cursor = log_cursor(log);
    for (LogRecord record; log_next(&cursor, &record);) {
        if (record.kind == LOG_CALL)
            read_call(&reading, record.body);
    }
    g_autoptr(GArray) before = recorded->blocks;
    g_autoptr(GArray) added = log_blocks(target_program(point->target), log);
    recorded->blocks = blocks_union(before, added);
}

/* The rest of the host's run does not matter once all calls that the survey saw have returned. */
static bool follow(Launch *launch, const Point *point, uint64_t expected, LaunchEvent *event,
                   GError **error)
{
    const RuntimeRequest *request = request_folder_request(launch_request_folder(launch));
    unsigned seen = 0;
    for (int connection; launch_wait(launch, LOOK_EVERY_US, event, &connection, error);) {
        if (*event == LAUNCH_CONNECTED)
            close(connection);
        else if (*event != LAUNCH_QUIET ||
                 (point->until != POINT_UNTIL_EXIT && request->calls == seen &&
                  !request->open_calls && seen >= MIN(expected, REQUEST_CALLS_MAX)))
            return true;
        seen = request->calls;
    }
    return false;
}

bool recorded_calls_add_host(RecordedCalls *recorded, const Point *point, uint32_t host_index,
                             Task *task, GError **error)
{
    const Survey *survey = target_survey(point->target);
    const Host *host = survey_host(survey, host_index);
    RequestPlan plan = {.mode = REQUEST_RECORD, .point = point};
    g_autoptr(Launch) launch = launch_new(target_workspace(point->target), host, &plan,
                                          target_host_limit(point->target, host), task, error);
    LaunchEvent event;
    if (!launch || !follow(launch, point, survey_host_calls(survey, host_index, point->function),
                           &event, error))
        return false;
    launch_stop(launch);
    const RuntimeRequest *request = request_folder_request(launch_request_folder(launch));
    recorded->n_calls += request->calls;
    recorded->n_unreadable += request->unreadable_calls;
    if (!request->calls) {
        g_autofree char *end = launch_describe_end(launch, event);
        g_free(recorded->last_end);
        recorded->last_end = g_strdup_printf("Host \"%s\" %s", host->name, end);
    }
    read_launch(recorded, point, host, launch);
    return true;
}
