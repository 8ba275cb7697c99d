#include "core/findings/proof/delivery.h"

#include <string.h>

#include "core/args/lang/spec.h"
#include "core/findings/proof/host_command.h"

#define DELIVERIES_MAX 8
#define PART_MIN 4 /* fewer bytes are in a file by chance */

typedef struct {
    const ReplaySetup *setup;
    const Target *target;
    const Host *host;
    GBytes *own; /* what the host passed at the call */
    GBytes *crashing;
    GPtrArray *found;
} Search;

Delivery *delivery_copy(const Delivery *delivery)
{
    Delivery *copy = g_new(Delivery, 1);
    *copy = (Delivery){delivery->host, g_strdup(delivery->path), g_bytes_ref(delivery->file),
                       g_strdup(delivery->command)};
    return copy;
}

void delivery_free(Delivery *delivery)
{
    if (!delivery)
        return;
    g_free(delivery->path);
    g_bytes_unref(delivery->file);
    g_free(delivery->command);
    g_free(delivery);
}

/* A server takes its input from clients, and does not end by itself. */
static const Host *find_host(const Target *target, const char *name)
{
    const Host *host = survey_find_host(target_survey(target), name);
    return host && host->seconds == 0 && !host->stimulus ? host : NULL;
}

bool deliveries_may_exist(const Target *target, const FindingInput *input)
{
    const Host *host = find_host(target, input->host);
    if (!host || target_driver(target, input->point) || input->report->failed.number)
        return false;
    g_autoptr(GPtrArray) paths = survey_host_inputs(target_survey(target), host);
    return paths->len > 0 || arg_list_is_input(input->fuzz);
}

static void add_deliveries(const Search *search, const char *path, GBytes *file)
{
    g_autoptr(GPtrArray) commands = host_commands_replacing(search->target, search->host, path);
    for (guint i = 0; i < commands->len && search->found->len < DELIVERIES_MAX; i++) {
        Delivery delivery = {search->host, (char *)path, file, commands->pdata[i]};
        g_ptr_array_add(search->found, delivery_copy(&delivery));
    }
}

/* As it was when the host began; NULL if that is not known. */
static GBytes *read_content(const Search *search, const char *path)
{
    g_autofree char *whole = g_canonicalize_filename(path, target_tree(search->target));
    const char *source = *path ? whole : search->host->input;
    for (guint i = 0; i < search->host->changes->len; i++) {
        const TreeChange *change = search->host->changes->pdata[i];
        if (change->kind == TREE_PUT_FILE && g_str_equal(change->path, path))
            source = change->source;
    }
    g_autoptr(GMappedFile) file = source ? g_mapped_file_new(source, false, NULL) : NULL;
    return file && g_mapped_file_get_length(file) > 0 ? g_mapped_file_get_bytes(file) : NULL;
}

/* How much of `rest`, which begins with the host's own bytes, the whole stream took. The recording
 * has each stream as a seed. */
static size_t measure_own_bytes(const Search *search, const char *rest, size_t size)
{
    size_t longest = g_bytes_get_size(search->own);
    if (!arg_spec_is_stream(search->setup->point->spec))
        return longest;
    const GPtrArray *seeds = search->setup->recording->seeds;
    for (guint i = 0; i < seeds->len; i++) {
        g_autoptr(GBytes) joined =
            raw_bytes(replay_setup_raw(search->setup), g_bytes_get_data(seeds->pdata[i], NULL));
        size_t length = joined ? g_bytes_get_size(joined) : 0;
        if (length > longest && length <= size &&
            memcmp(g_bytes_get_data(joined, NULL), rest, length) == 0)
            longest = length;
    }
    return longest;
}

static GBytes *concatenate(const char *before, size_t before_size, GBytes *middle,
                           const char *after, size_t after_size)
{
    GString *text = g_string_new_len(before, (gssize)before_size);
    g_string_append_len(text, g_bytes_get_data(middle, NULL), (gssize)g_bytes_get_size(middle));
    return g_string_free_to_bytes(g_string_append_len(text, after, (gssize)after_size));
}

static void add_if_origin(const Search *search, const char *path, GBytes *content)
{
    size_t size;
    const char *data = g_bytes_get_data(content, &size);
    size_t own_size;
    const char *own = g_bytes_get_data(search->own, &own_size);
    const char *start = own_size >= MIN(size, PART_MIN) ? memmem(data, size, own, own_size) : NULL;
    if (!start)
        return;
    size_t before = (size_t)(start - data);
    size_t after = size - before - measure_own_bytes(search, start, size - before);
    g_autoptr(GBytes) spliced =
        concatenate(data, before, search->crashing, data + size - after, after);
    add_deliveries(search, path, spliced);
    if (after == 0)
        return;
    /* A host that reads in blocks passes a short one only at the end. */
    g_autoptr(GBytes) cut = concatenate(data, before, search->crashing, "", 0);
    add_deliveries(search, path, cut);
}

/* The shell may have filled the standard input from a file. Otherwise nothing is known of what came
 * before and after the host's own bytes. */
static void search_standard_input(const Search *search)
{
    guint before = search->found->len;
    g_autoptr(GPtrArray) files = host_command_files(search->target, search->host);
    for (guint i = 0; i < files->len; i++) {
        g_autoptr(GBytes) content = read_content(search, files->pdata[i]);
        g_autofree char *path =
            g_build_filename(target_tree(search->target), files->pdata[i], NULL);
        if (content && !g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))
            add_if_origin(search, files->pdata[i], content);
    }
    if (search->found->len == before || search->setup->call->input)
        add_deliveries(search, "", search->crashing);
}

static void search_path(const Search *search, const char *path)
{
    g_autoptr(GBytes) content = read_content(search, path);
    if (content)
        add_if_origin(search, path, content);
    else if (*path)
        add_deliveries(search, path, search->crashing); /* the command itself has made it */
    else
        search_standard_input(search);
}

static void search_all_paths(const Search *search)
{
    g_autoptr(GPtrArray) paths = survey_host_inputs(target_survey(search->target), search->host);
    for (guint i = 0; i < paths->len && search->found->len < DELIVERIES_MAX; i++) {
        const char *path = paths->pdata[i];
        g_autoptr(GBytes) content = read_content(search, path);
        /* Of files that are gone, only those that it was given are worth a guess. */
        if (content || !*path || host_command_names(search->target, search->host, path))
            search_path(search, path);
    }
}

GPtrArray *deliveries_find(const ReplaySetup *setup, const ArgValues *values)
{
    GPtrArray *found = g_ptr_array_new_with_free_func((GDestroyNotify)delivery_free);
    const Target *target = setup->point->target;
    g_autoptr(GBytes) own = raw_bytes(replay_setup_raw(setup), replay_setup_host_values(setup));
    g_autoptr(GBytes) crashing = raw_bytes(replay_setup_raw(setup), values);
    Search search = {setup, target, find_host(target, setup->call->host), own, crashing, found};
    if (!search.host || !own || !crashing)
        return found;
    const char *path = setup->call->input;
    if (path && (*path || !search.host->command))
        add_deliveries(&search, path, crashing);
    else if (path)
        search_standard_input(&search);
    else if (!g_bytes_equal(own, crashing) || arg_spec_is_stream(setup->point->spec))
        search_all_paths(&search);
    return found;
}
