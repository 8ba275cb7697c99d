#include "core/host/recorder.h"

#include <string.h>
#include <unistd.h>

#include "core/args/lang/values.h"
#include "core/base/hash.h"
#include "core/host/followed.h"
#include "core/host/launch.h"
#include "core/host/log.h"
#include "core/host/stream_calls.h"
#include "core/program/blocks.h"

#define SEEDS_MAX 4096
#define LOOK_EVERY_US 50000
#define LAST_USE_WAIT_US 5000000 /* for a host to be done with the results of its last call */
#define FEW_INPUTS 4

/* The calls that one host makes from one stack. */
typedef struct {
    uint64_t hash;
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
    GHashTable *places; /* by their hash */
    GHashTable *namesakes;
    const RuntimeRequest *request;
    GHashTable *written; /* the numbers of the calls whose file the host has written to */
    GHashTable *streams; /* by CallUse: the values of the stream's calls, as an array of GBytes */
    unsigned n_named;    /* inputs on command lines */
} Reading;

/* A LOG_CALL record. */
typedef struct {
    const LogCall *header;
    char *stack;
    char *path;
    GBytes *values;
} LoggedCall;

static void logged_call_clear(LoggedCall *logged)
{
    g_free(logged->stack);
    g_free(logged->path);
    g_bytes_unref(logged->values);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LoggedCall, logged_call_clear)

HostCall *host_call_copy(const HostCall *call)
{
    HostCall *copy = g_memdup2(call, sizeof *call);
    copy->key = g_strdup(call->key);
    copy->host = g_strdup(call->host);
    copy->stack = g_strdup(call->stack);
    copy->input = g_strdup(call->input);
    g_bytes_ref(copy->values);
    return copy;
}

void host_call_free(HostCall *call)
{
    if (!call)
        return;
    g_free(call->key);
    g_free(call->host);
    g_free(call->stack);
    g_free(call->input);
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
        const Function *function = program_function(target_program(target), frame->index);
        g_string_append_printf(stack, "%s %s:%u\n", function->qualified_name,
                               frame->file ? frame->file : "?", frame->line);
        *name_hash = hash_bytes(*name_hash, frame->function, strlen(frame->function));
    }
}

static Place *find_place(Reading *reading, const LogCall *logged, const char *text)
{
    Place *place = g_hash_table_lookup(reading->places, &logged->place_hash);
    if (place)
        return place;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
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
    *place = (Place){logged->place_hash,
                     g_string_free(stack, false),
                     hash_bytes(names, &namesakes, sizeof namesakes),
                     g_hash_table_size(reading->places),
                     0,
                     inlined};
    g_hash_table_insert(reading->places, &place->hash, place);
    return place;
}

/* The first calls of each place, and then ever rarer ones, so that late states are among them. */
static uint32_t rank_call(Place *place, const LogCall *logged)
{
    uint32_t before = place->n_calls++;
    if (before < 3)
        return place->index + before;
    uint32_t ordinal = logged->place_ordinal;
    return place->index + (ordinal & (ordinal - 1) ? 32 + before : g_bit_storage(ordinal));
}

static bool parse_call(LogCursor body, LoggedCall *logged)
{
    const LogCall *header = log_take(&body, sizeof *header);
    const char *stack = header ? log_take(&body, header->stack_size) : NULL;
    const char *path = stack ? log_take(&body, header->path_size) : NULL;
    ArgValues *values = path ? arg_values_load(body.at, body.left, NULL) : NULL;
    if (!values)
        return false;
    *logged = (LoggedCall){header, g_strndup(stack, header->stack_size),
                           g_strndup(path, header->path_size),
                           g_bytes_new_take(values, arg_values_size(values))};
    return true;
}

void recorded_calls_add_seed(RecordedCalls *recorded, GBytes *values)
{
    if (recorded->seeds->len >= SEEDS_MAX || g_hash_table_contains(recorded->known, values))
        return;
    g_hash_table_add(recorded->known, values);
    g_ptr_array_add(recorded->seeds, g_bytes_ref(values));
}

static StreamEntry find_stream_entry(const Reading *reading, const char *stack)
{
    g_autofree char *first_line = g_strndup(stack, strcspn(stack, "\n"));
    const char *space = strchr(first_line, ' ');
    if (!space)
        return (StreamEntry){0};
    return stream_entry(reading->point, log_module(reading->root, space + 1));
}

/* Also one with a name such as pngtest.c or testxml.c. */
static bool is_test_program(const Function *entry)
{
    g_autofree char *name = g_path_get_basename(entry->file);
    return program_file_is_test(entry->file) || g_str_has_prefix(name, "test") ||
           strstr(name, "test.") != NULL;
}

static bool deals_in_objects(const Signature *signature)
{
    for (size_t i = 0; i < signature->n_params; i++) {
        const Type *type = signature->params[i].type;
        if (type->kind == TYPE_POINTER && type->target->kind == TYPE_POINTER)
            type = type->target;
        if (type_is_object_pointer(type) && !type->target->is_const)
            return true;
    }
    return type_is_object_pointer(signature->result);
}

/* A tool may only have refused its own input, and go on with a better one. */
static bool may_use_other_results(const Point *point, const CallUse *use)
{
    const Program *program = target_program(point->target);
    const Function *holder = program_find_id(program, use->frame);
    const Function *called = program_find_id(program, use->function);
    const Signature *signature = called ? program_signature(program, called) : NULL;
    return holder && !is_test_program(holder) && signature && deals_in_objects(signature);
}

static AfterCall plan_after_call(const Reading *reading, const LoggedCall *logged)
{
    const Point *point = reading->point;
    const Function *function = program_function(target_program(point->target), point->function);
    AfterCall after = {.use = {.frame = logged->header->host_frame, .stream_calls = 1}};
    if (logged->header->use < REQUEST_USES_MAX)
        after.use = reading->request->uses[logged->header->use];
    /* No later call of the library has used the results. */
    if (after.use.function && after.use.count == 0 && !may_use_other_results(point, &after.use))
        after.use.ends_early = true;
    if (point->until == POINT_UNTIL_RETURN)
        after.use.stream_calls = 1;
    if (arg_spec_is_stream(point->spec))
        after.entry = find_stream_entry(reading, logged->stack);

    bool is_input = arg_spec_is_input(point->spec);
    if (is_input && logged->header->named && !is_test_program(function))
        after.role = HOST_ROLE_TOOL;
    else if (is_input || point->until == POINT_UNTIL_LAST_USE)
        after.role = HOST_ROLE_GUEST;
    /* All that a program does with the few files that it was given is about them. */
    if (is_input && logged->header->named && reading->n_named <= FEW_INPUTS)
        after.use = (CallUse){.frame = function->id};
    return after;
}

static void add_call(Reading *reading, const LoggedCall *logged, const char *input)
{
    const LogCall *header = logged->header;
    Place *place = find_place(reading, header, logged->stack);
    HostCall *call = g_new(HostCall, 1);
    *call = (HostCall){
        .key = g_strdup_printf("%012" G_GINT64_MODIFIER "x-%u", place->name_hash >> 16,
                               header->place_ordinal),
        .host = g_strdup(reading->host->name),
        .stack = g_strdup(place->stack),
        .values = g_bytes_ref(logged->values),
        .threaded = header->threaded,
        .inlined = place->inlined,
        .input = g_strdup(input),
        .after = plan_after_call(reading, logged),
        .stack_hash = header->stack_hash,
        .values_hash = header->values_hash,
        .ordinal = header->ordinal,
        .repeat = header->repeat,
    };
    uint32_t rank = rank_call(place, header);
    /* What a program is given comes before what it finds by itself, such as its settings. */
    if (input && header->named)
        rank -= place->index;
    else if (input && reading->n_named > 0)
        rank += FEW_INPUTS;
    RankedCall *ranked = g_new(RankedCall, 1);
    *ranked = (RankedCall){call, rank};
    g_ptr_array_add(reading->recorded->calls, ranked);
}

static void add_to_stream(Reading *reading, const LoggedCall *logged)
{
    void *key = GUINT_TO_POINTER(logged->header->use);
    GPtrArray *calls = g_hash_table_lookup(reading->streams, key);
    if (!calls) {
        calls = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
        g_hash_table_insert(reading->streams, key, calls);
    }
    g_ptr_array_add(calls, g_bytes_ref(logged->values));
}

static void read_call(Reading *reading, LogCursor body)
{
    g_auto(LoggedCall) logged = {0};
    if (!parse_call(body, &logged) ||
        g_hash_table_contains(reading->written, GUINT_TO_POINTER(logged.header->number)))
        return;
    const ArgSpec *spec = reading->point->spec;
    const char *input = NULL;
    if (arg_spec_is_input(spec)) {
        input = input_path_in_tree(reading->root, logged.path, logged.header->named);
        if (!input)
            return;
    }
    if (!logged.header->continues)
        add_call(reading, &logged, input);
    if (arg_spec_is_stream(spec) && logged.header->use < REQUEST_USES_MAX)
        add_to_stream(reading, &logged);
    else
        recorded_calls_add_seed(reading->recorded, logged.values);
}

/* Takes `values`, which may be NULL. */
static void add_joined_seed(RecordedCalls *recorded, ArgValues *values)
{
    if (!values)
        return;
    g_autoptr(GBytes) seed = g_bytes_new_take(values, arg_values_size(values));
    recorded_calls_add_seed(recorded, seed);
}

static void add_stream_seeds(const Reading *reading)
{
    for (unsigned use = 0; use < REQUEST_USES_MAX; use++) {
        const GPtrArray *calls = g_hash_table_lookup(reading->streams, GUINT_TO_POINTER(use));
        if (!calls)
            continue;
        add_joined_seed(reading->recorded, stream_join_as_pieces(reading->point->spec, calls));
        add_joined_seed(reading->recorded, stream_join_as_one(reading->point->spec, calls));
    }
}

/* What must be known of all calls before any is read. */
static void look_over_log(Reading *reading, GBytes *log)
{
    LogCursor cursor = log_cursor(log);
    GHashTable *named = g_hash_table_new(NULL, NULL); /* counts, by process */
    for (LogRecord record; log_next(&cursor, &record);) {
        if (record.kind == LOG_WRITTEN) {
            const uint64_t *number = log_take(&record.body, sizeof *number);
            g_hash_table_add(reading->written, GUINT_TO_POINTER(number ? *number : 0));
        } else if (record.kind == LOG_CALL) {
            const LogCall *call = log_take(&record.body, sizeof *call);
            void *process = GUINT_TO_POINTER(record.process);
            unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(named, process));
            count += call && call->named;
            g_hash_table_insert(named, process, GUINT_TO_POINTER(count));
            reading->n_named = MAX(reading->n_named, count);
        }
    }
    g_hash_table_unref(named);
}

static void read_launch(RecordedCalls *recorded, const Point *point, const Host *host,
                        const Launch *launch)
{
    g_autoptr(GHashTable) places =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, place_free);
    g_autoptr(GHashTable) namesakes = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) streams =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    Reading reading = {
        .recorded = recorded,
        .point = point,
        .host = host,
        .root = launch_root(launch),
        .places = places,
        .namesakes = namesakes,
        .request = request_folder_request(launch_request_folder(launch)),
        .written = written,
        .streams = streams,
    };
    g_autoptr(GBytes) log = request_folder_log(launch_request_folder(launch));
    look_over_log(&reading, log);
    LogCursor cursor = log_cursor(log);
    for (LogRecord record; log_next(&cursor, &record);) {
        if (record.kind == LOG_CALL)
            read_call(&reading, record.body);
    }
    add_stream_seeds(&reading);
    g_autoptr(GArray) before = recorded->blocks;
    g_autoptr(GArray) added = log_blocks(target_program(point->target), log);
    recorded->blocks = blocks_union(before, added);
}

static uint64_t count_surveyed_calls(const Point *point, uint32_t host)
{
    const Survey *survey = target_survey(point->target);
    if (!arg_spec_is_input(point->spec))
        return survey_host_calls(survey, host, point->function);
    uint64_t count = 0;
    const GPtrArray *readers = survey_readers(survey);
    for (unsigned i = 0; i < readers->len; i++) {
        const InputReader *reader = readers->pdata[i];
        if (reader->host == host)
            count += reader->paths->len;
    }
    return MAX(count, 1);
}

/* The rest of the host's run does not matter once it is done with all calls that the survey saw. */
static bool has_shown_all(const Point *point, const RuntimeRequest *request, uint64_t expected,
                          int64_t quiet_us)
{
    if (point->until == POINT_UNTIL_EXIT || request->calls < MIN(expected, REQUEST_CALLS_MAX))
        return false;
    return !request->open_calls || (point_follows_host(point) && quiet_us >= LAST_USE_WAIT_US);
}

static bool follow(Launch *launch, const Point *point, uint64_t expected, LaunchEvent *event,
                   GError **error)
{
    const RuntimeRequest *request = request_folder_request(launch_request_folder(launch));
    unsigned seen = 0;
    int64_t quiet_us = 0;
    for (int connection; launch_wait(launch, LOOK_EVERY_US, event, &connection, error);) {
        quiet_us = request->calls == seen ? quiet_us + LOOK_EVERY_US : 0;
        seen = request->calls;
        if (*event == LAUNCH_CONNECTED)
            close(connection);
        else if (*event != LAUNCH_QUIET ||
                 (quiet_us > 0 && has_shown_all(point, request, expected, quiet_us)))
            return true;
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
    if (!launch || !follow(launch, point, count_surveyed_calls(point, host_index), &event, error))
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

void recorded_calls_merge(RecordedCalls *all, RecordedCalls *more)
{
    for (unsigned i = 0; i < more->calls->len; i++) {
        RankedCall *ranked = more->calls->pdata[i];
        g_ptr_array_add(all->calls, g_memdup2(ranked, sizeof *ranked));
        ranked->call = NULL;
    }
    for (unsigned i = 0; i < more->seeds->len; i++)
        recorded_calls_add_seed(all, more->seeds->pdata[i]);
    g_autoptr(GArray) before = all->blocks;
    all->blocks = blocks_union(before, more->blocks);
    all->n_calls += more->n_calls;
    all->n_unreadable += more->n_unreadable;
    if (more->last_end) {
        g_free(all->last_end);
        all->last_end = g_steal_pointer(&more->last_end);
    }
}

/* A host that makes one call says that it is the last, as with a flag. Calls like it cannot be put
 * before it, unless no host shows what an earlier call looks like. */
void recorded_calls_finish(RecordedCalls *recorded)
{
    bool any_has_several = false;
    for (unsigned i = 0; i < recorded->calls->len; i++) {
        const RankedCall *ranked = recorded->calls->pdata[i];
        any_has_several |= ranked->call->after.use.stream_calls > 1;
    }
    for (unsigned i = 0; any_has_several && i < recorded->calls->len; i++) {
        AfterCall *after = &((RankedCall *)recorded->calls->pdata[i])->call->after;
        if (after->use.stream_calls <= 1)
            after->entry = (StreamEntry){0};
    }
}
