#include "core/campaign/point_inputs.h"

#include <string.h>

#include "core/args/lang/spec.h"
#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/base/quantity.h"
#include "core/campaign/dictionary_file.h"
#include "core/campaign/similar_files.h"
#include "core/program/dictionary.h"
#include "core/project/packed_files.h"
#include "core/reach/closure.h"
#include "core/tagging/later_calls.h"
#include "plugins/wire/channel.h"

#define TOKENS_MAX 4096
#define LARGE_SEED_BYTES (32U << 10)
#define MAP_SLACK 4096 /* for code behind indirect calls that no one has seen yet */
#define MAP_GROUP 16
#define MAP_SIZE_MAX (1U << 23)

static void add_seed(PointInputs *inputs, const char *origin, GBytes *values)
{
    Seed *seed = g_new0(Seed, 1);
    seed->origin = g_strdup(origin);
    seed->values = values;
    seed->blocks = g_array_new(false, false, sizeof(uint32_t));
    g_ptr_array_add(inputs->seeds, seed);
}

/* What comes before the buffer in the input for a host's call, such as flags. */
static GBytes *encode_other_values(const PointInputs *inputs)
{
    const ArgValues *host = host_call_values(inputs->recording->calls->pdata[0]);
    g_autoptr(GBytes) input = arg_values_encode(inputs->point->spec, host, host);
    size_t size;
    const uint8_t *data = g_bytes_get_data(input, &size);
    ArgValue buffer;
    if (!arg_values_find_bytes(host, &buffer) || buffer.size == 0 || buffer.size >= size ||
        memcmp(data + size - buffer.size, buffer.data, buffer.size) != 0)
        return NULL;
    return g_bytes_new(data, size - buffer.size);
}

/* A file is the fuzzer's input, which for a buffer or a string is just its content. `head`, unless
 * it is NULL, goes before that. */
static void add_content(PointInputs *inputs, const char *origin, GBytes *head, GBytes *content)
{
    g_autoptr(GByteArray) input =
        head ? g_bytes_unref_to_array(g_bytes_ref(head)) : g_byte_array_new();
    g_byte_array_append(input, g_bytes_get_data(content, NULL), (guint)g_bytes_get_size(content));
    ArgValues *values =
        arg_values_decode(inputs->point->spec, host_call_values(inputs->recording->calls->pdata[0]),
                          input->data, MIN(input->len, CHANNEL_INPUT_MAX));
    if (values)
        add_seed(inputs, origin, g_bytes_new_take(values, arg_values_size(values)));
}

static bool add_file(PointInputs *inputs, const char *origin, GBytes *head, const char *path,
                     GError **error)
{
    g_autoptr(GPtrArray) files = packed_read_files(path, CHANNEL_INPUT_MAX, error);
    for (unsigned i = 0; files && i < files->len; i++)
        add_content(inputs, origin, head, files->pdata[i]);
    return files != NULL;
}

typedef struct {
    PointInputs *inputs;
    Task *task;
} SeedWalk;

static FilesVerdict visit_user_file(const FilesEntry *entry, void *data, GError **error)
{
    const SeedWalk *walk = data;
    if (task_cancelled(walk->task, error))
        return FILES_FAIL;
    if (entry->name[0] == '.')
        return FILES_SKIP;
    if (g_file_test(entry->path, G_FILE_TEST_IS_REGULAR) &&
        !add_file(walk->inputs, "user", NULL, entry->path, error))
        return FILES_FAIL;
    return FILES_CONTINUE;
}

static bool refuse_value(const ConfigValue *value, GError **error)
{
    g_prefix_error(error, CONFIG_FILE_NAME ":%u: ", value->line);
    if (error && *error)
        (*error)->code = VIVO_ERROR_USAGE;
    return false;
}

static bool add_user_seeds(PointInputs *inputs, const Project *project, const ConfigList *paths,
                           Task *task, GError **error)
{
    for (size_t i = 0; i < paths->count; i++) {
        g_autofree char *path =
            g_canonicalize_filename(paths->items[i].text, project_root(project));
        bool ok;
        if (g_file_test(path, G_FILE_TEST_IS_DIR))
            ok = files_walk(path, visit_user_file, &(SeedWalk){inputs, task}, error);
        else
            ok = add_file(inputs, "user", NULL, path, error);
        if (!ok)
            return refuse_value(&paths->items[i], error);
    }
    return true;
}

/* So that the campaign's main thread need not ask the store about each. */
static void drop_repeated_seeds(PointInputs *inputs)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    g_autoptr(GPtrArray) all = inputs->seeds;
    inputs->seeds = g_ptr_array_new_full(all->len, (GDestroyNotify)seed_free);
    for (unsigned i = 0; i < all->len; i++) {
        const Seed *seed = all->pdata[i];
        if (g_hash_table_contains(known, seed->values))
            continue;
        g_hash_table_add(known, seed->values);
        g_ptr_array_add(inputs->seeds, g_steal_pointer(&all->pdata[i]));
    }
}

static bool gather_seeds(PointInputs *inputs, const Project *project, const ConfigPoint *tagged,
                         Task *task, GError **error)
{
    g_autoptr(Store) store = store_open(project_state_folder(project), error);
    const Program *program = target_program(inputs->point->target);
    inputs->seeds = store ? corpus_seeds(store, inputs->point->name, program, 0, error) : NULL;
    if (!inputs->seeds)
        return false;
    for (unsigned i = inputs->seeds->len; i-- > 0;) {
        GBytes *stored = ((Seed *)inputs->seeds->pdata[i])->values;
        g_autoptr(ArgValues) sound =
            arg_values_load(g_bytes_get_data(stored, NULL), g_bytes_get_size(stored), NULL);
        if (!sound)
            g_ptr_array_remove_index(inputs->seeds, i);
    }
    for (unsigned i = 0; i < inputs->recording->seeds->len; i++)
        add_seed(inputs, "host", g_bytes_ref(inputs->recording->seeds->pdata[i]));
    g_autoptr(GPtrArray) similar = similar_files_find(inputs->point, inputs->recording);
    g_autoptr(GBytes) head = encode_other_values(inputs);
    for (unsigned i = 0; i < similar->len; i++)
        add_file(inputs, "tree", head, similar->pdata[i], NULL);
    if (!add_user_seeds(inputs, project, &tagged->seeds, task, error))
        return false;
    drop_repeated_seeds(inputs);
    return true;
}

/* Takes `text`. */
static void add_warning(PointInputs *inputs, char *text)
{
    g_autofree char *earlier = inputs->warning;
    g_autofree char *added = text;
    inputs->warning = earlier ? g_strjoin("; ", earlier, added, NULL) : g_steal_pointer(&added);
}

static size_t buffer_size(const ArgValues *values)
{
    ArgValue buffer;
    return values && arg_values_find_bytes(values, &buffer) ? buffer.size : 0;
}

/* Cutting a large file down seldom leaves a valid one, so a small one helps. */
static void warn_of_large_seeds(PointInputs *inputs)
{
    size_t least = SIZE_MAX;
    for (unsigned i = 0; i < inputs->seeds->len; i++) {
        const Seed *seed = inputs->seeds->pdata[i];
        least = MIN(least, buffer_size(g_bytes_get_data(seed->values, NULL)));
    }
    g_autoptr(ArgValues) shortest =
        arg_values_decode(inputs->point->spec, host_call_values(inputs->recording->calls->pdata[0]),
                          (const uint8_t *)"", 0);
    if (least == SIZE_MAX || least < buffer_size(shortest) + LARGE_SEED_BYTES)
        return;
    g_autofree char *size = quantity_format_size(least);
    add_warning(inputs, g_strdup_printf("the smallest seed of %s has %s, and large seeds are slow; "
                                        "vivo makes shorter ones, but a small sample helps: `vivo "
                                        "seeds %s --add FILE`",
                                        inputs->point->name, size, inputs->point->name));
}

static bool gather_dictionary(PointInputs *inputs, const Project *project, const ConfigList *paths,
                              const GArray *functions, GError **error)
{
    g_autoptr(GPtrArray) tokens = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (size_t i = 0; i < paths->count; i++) {
        g_autofree char *path =
            g_canonicalize_filename(paths->items[i].text, project_root(project));
        unsigned before = tokens->len;
        if (!dictionary_file_read(path, tokens, error))
            return refuse_value(&paths->items[i], error);
        if (tokens->len == before)
            add_warning(inputs, g_strdup_printf(CONFIG_FILE_NAME
                                                ":%u: the dictionary %s has no token; write each "
                                                "on a line of its own, as \"text\"",
                                                paths->items[i].line, paths->items[i].text));
    }
    if (arg_spec_is_stream(inputs->point->spec))
        g_ptr_array_add(tokens, g_bytes_new(ARG_STREAM_SEPARATOR, ARG_STREAM_SEPARATOR_SIZE));
    g_autoptr(GPtrArray) constants = program_dictionary(
        target_program(inputs->point->target), (const uint32_t *)functions->data, functions->len);
    for (unsigned i = 0; i < constants->len && i < TOKENS_MAX; i++)
        g_ptr_array_add(tokens, g_bytes_ref(constants->pdata[i]));
    inputs->dictionary = dictionary_file_format(tokens);
    return true;
}

/* A function has fewer counters than blocks, and brings those of its neighbours along in the groups
 * at both its ends. */
static uint32_t map_size_for(const Point *point, const GArray *functions)
{
    const Program *program = target_program(point->target);
    uint64_t all = program_n_blocks(program) + (uint64_t)MAP_GROUP * program_n_functions(program);
    uint64_t size = point_runs_on(point) ? all : MAP_SLACK;
    for (unsigned i = 0; i < functions->len; i++)
        size += program_function(program, g_array_index(functions, uint32_t, i))->n_blocks +
                2 * MAP_GROUP;
    return (uint32_t)MIN((MIN(size, all) / 64 + 2) * 64, MAP_SIZE_MAX);
}

static char *check_hosts(const Point *point, const Recording *recording)
{
    for (unsigned i = 0; i < recording->calls->len; i++) {
        const HostCall *call = recording->calls->pdata[i];
        ArgLine broken;
        if (!args_check(point->spec, host_call_values(call), host_call_values(call), &broken))
            return g_strdup_printf(CONFIG_FILE_NAME
                                   ":%u: a call that host \"%s\" makes itself breaks "
                                   "`%s`, so its seed is changed to fit",
                                   broken.line, call->host, broken.text);
    }
    return NULL;
}

static void add_function(GArray *functions, bool *listed, uint32_t function)
{
    if (!listed[function])
        g_array_append_val(functions, function);
    listed[function] = true;
}

static void add_functions(GArray *functions, bool *listed, const GArray *more)
{
    for (unsigned i = 0; i < more->len; i++)
        add_function(functions, listed, g_array_index(more, uint32_t, i));
}

/* Those that see the input, the likeliest first. Much of a program has nothing to do with it. */
static GArray *find_functions(const Point *point, const Recording *recording, const GArray *callees)
{
    const Program *program = target_program(point->target);
    GArray *functions = g_array_new(false, false, sizeof(uint32_t));
    g_autofree bool *listed = g_new0(bool, program_n_functions(program));
    if (!arg_spec_is_input(point->spec))
        add_functions(functions, listed, callees);
    for (unsigned i = 0; i < recording->blocks->len; i++) {
        const Block *block = program_block(program, g_array_index(recording->blocks, uint32_t, i));
        if (program_function(program, block->function)->is_library)
            add_function(functions, listed, block->function);
    }
    add_functions(functions, listed, callees);
    return functions;
}

static char *check_end(const Point *point)
{
    const Program *program = target_program(point->target);
    if (point_runs_on(point) || target_driver(point->target, point->name))
        return NULL;
    return later_calls_warning(program, target_survey(point->target),
                               program_function(program, point->function));
}

PointInputs *point_inputs_new(const Project *project, Config *config, Point *point,
                              InputsExtent extent, Task *task, GError **error)
{
    g_autoptr(PointInputs) inputs = g_atomic_rc_box_new0(PointInputs);
    inputs->point = point_ref(point);
    inputs->config = config_ref(config);
    if (extent == INPUTS_BRIEF)
        inputs->recording = recording_new_brief(point, task, error);
    else
        inputs->recording = recording_new(point, NULL, task, error);
    if (!inputs->recording)
        return NULL;
    inputs->warning = check_hosts(point, inputs->recording);
    const ConfigPoint *tagged = config_find_point(config, point->name);
    g_autoptr(GArray) callees =
        closure_functions(target_program(point->target),
                          survey_indirect_calls(target_survey(point->target)), point->function);
    g_autoptr(GArray) functions = find_functions(point, inputs->recording, callees);
    if (!gather_seeds(inputs, project, tagged, task, error) ||
        !gather_dictionary(inputs, project, &tagged->dictionaries, functions, error))
        return NULL;
    if (!inputs->warning)
        inputs->warning = check_end(point);
    warn_of_large_seeds(inputs);
    inputs->is_callee = g_new0(bool, program_n_functions(target_program(point->target)));
    for (unsigned i = 0; i < callees->len; i++)
        inputs->is_callee[g_array_index(callees, uint32_t, i)] = true;
    inputs->map_size = map_size_for(point, functions);
    return g_steal_pointer(&inputs);
}

PointInputs *point_inputs_ref(PointInputs *inputs)
{
    return g_atomic_rc_box_acquire(inputs);
}

static void point_inputs_clear(void *data)
{
    PointInputs *inputs = data;
    point_unref(inputs->point);
    config_unref(inputs->config);
    recording_unref(inputs->recording);
    g_clear_pointer(&inputs->seeds, g_ptr_array_unref);
    g_clear_pointer(&inputs->dictionary, g_bytes_unref);
    g_free(inputs->is_callee);
    g_free(inputs->warning);
}

void point_inputs_unref(PointInputs *inputs)
{
    if (inputs)
        g_atomic_rc_box_release_full(inputs, point_inputs_clear);
}

uint64_t point_inputs_digest(const Point *point, const Config *config)
{
    const ConfigPoint *tagged = config_find_point(config, point->name);
    return config_list_hash(config_list_hash(point->digest, &tagged->seeds), &tagged->dictionaries);
}
