#include "core/discovery/host_search.h"

#include <string.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/discovery/harnesses.h"
#include "core/discovery/option_search.h"
#include "core/discovery/program_search.h"
#include "core/discovery/sample_files.h"
#include "core/driver_build/host_program.h"
#include "core/host/log.h"
#include "core/project/c_sources.h"
#include "core/project/names.h"

enum {
    HARNESSES_MAX = 12,   /* that are compiled */
    UNBUILT_MAX = 8,      /* other programs that are compiled */
    HELPERS_MAX = 8,      /* sources beside one of those */
    READERS_KEPT_MAX = 6, /* hosts that read a file */
    REFUSING_KEPT_MAX = 2,
    OTHERS_KEPT_MAX = 12,
    LEAST_NEW_PERCENT = 5,   /* of a host's blocks, that no earlier host covers */
    SECONDS_WITH_HOSTS = 10, /* for trying programs, once there is something to fuzz */
    SECONDS_WITHOUT = 40,
    SECONDS_BRIEF = 3, /* for all of a brief search, likewise */
    HARNESSES_BRIEF = 2,
    TOOLS_WITH_OPTIONS_MAX = 2,
    SECONDS_FOR_OPTIONS = 4, /* of each */
};

typedef struct {
    const Workspace *workspace;
    const Config *config;
    const FoundSuite *suite;
    HostSearchKind kind;
    Task *task;
    bool has_left_harnesses;
    bool has_left_programs;
    GPtrArray *sources; /* of CSource */
    GPtrArray *kinds;   /* of SampleKind */
    HostCompiler *compiler;
    Program *program;
    GPtrArray *hosts; /* of FoundHost */

    /* While programs are being tried, by several threads. */
    TimeBudget budget;
    GAsyncQueue *variants; /* of FoundHost, with a mode */
    int has_found;
    int n_untried;
    int n_begun; /* atomic */
    int n_queued;
} HostSearch;

static void host_search_clear(HostSearch *search)
{
    g_ptr_array_unref(search->sources);
    g_ptr_array_unref(search->kinds);
    host_compiler_free(search->compiler);
    g_clear_pointer(&search->program, program_free);
    g_ptr_array_unref(search->hosts);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HostSearch, host_search_clear)

static bool reload_program(HostSearch *search, GError **error)
{
    g_clear_pointer(&search->program, program_free);
    search->program = program_load(workspace_tree(search->workspace), search->task, error);
    return search->program != NULL;
}

/* A second search finds the first one's hosts again, under the same names. */
static void name_uniquely(const HostSearch *search, FoundHost *host)
{
    const Config *taken = search->kind == HOST_SEARCH_AGAIN ? NULL : search->config;
    found_host_name_uniquely(host, taken, search->hosts);
}

static bool config_mentions(const HostSearch *search, const char *path)
{
    for (size_t i = 0; i < config_host_count(search->config); i++) {
        const ConfigHost *host = config_host(search->config, i);
        if (host->guessed && search->kind == HOST_SEARCH_AGAIN)
            continue;
        g_auto(GStrv) words = g_strsplit(host->run.text, " ", -1);
        for (char **word = words; *word; word++) {
            if (g_str_equal(g_str_has_prefix(*word, "./") ? *word + strlen("./") : *word, path))
                return true;
        }
        if (host->sources.count > 0 && g_str_equal(host->sources.items[0].text, path))
            return true;
    }
    return false;
}

/* The plain sources in the folder of a program's own, which it may share with its neighbours. */
static void add_helpers(const HostSearch *search, FoundHost *host)
{
    for (unsigned i = 0; i < search->sources->len && host->sources->len <= HELPERS_MAX; i++) {
        const CSource *source = search->sources->pdata[i];
        g_autofree char *folder = g_path_get_dirname(source->path);
        if (source->role == C_SOURCE_PLAIN && g_str_equal(folder, host->home) &&
            name_is_beside_library(source->path))
            g_ptr_array_add(host->sources, g_strdup(source->path));
    }
}

static bool build_program(const HostSearch *search, const FoundHost *host, GError **error)
{
    g_autofree const char **sources = g_new0(const char *, host->sources->len + 1);
    memcpy(sources, host->sources->pdata, host->sources->len * sizeof *sources);
    return host_compiler_build(search->compiler, host->name, sources, error);
}

static bool neighbour_needs_helpers(const HostSearch *search, const FoundHost *host)
{
    for (unsigned i = 0; i < search->hosts->len; i++) {
        const FoundHost *other = search->hosts->pdata[i];
        if (other->sources->len > 1 && g_str_equal(other->home, host->home))
            return true;
    }
    return false;
}

/* Linking a large library takes seconds, so the likelier way is tried first. */
static bool build_with_or_without_helpers(const HostSearch *search, FoundHost *host, GError **error)
{
    if (neighbour_needs_helpers(search, host)) {
        add_helpers(search, host);
        if (build_program(search, host, NULL))
            return true;
        g_ptr_array_set_size(host->sources, 1);
        return build_program(search, host, error);
    }
    g_autoptr(GError) problem = NULL;
    if (build_program(search, host, &problem))
        return true;
    if (strstr(problem->message, "undefined reference")) {
        add_helpers(search, host);
        if (host->sources->len > 1 && build_program(search, host, NULL))
            return true;
    }
    g_propagate_error(error, g_steal_pointer(&problem));
    return false;
}

/* A source that does not build is no error. */
static bool add_compiled(HostSearch *search, const CSource *source, GError **error)
{
    g_autofree char *stem = g_strndup(source->path, strrchr(source->path, '.') - source->path);
    /* Its folder says more than that name. */
    if (g_str_has_suffix(stem, "/main"))
        stem[strlen(stem) - strlen("/main")] = '\0';
    g_autoptr(FoundHost) host = found_host_new(stem, source->path);
    name_uniquely(search, host);
    g_free(host->executable);
    host->executable = g_build_filename(HOST_PROGRAM_FOLDER, host->name, NULL);
    host->is_harness = source->role == C_SOURCE_HARNESS;
    g_ptr_array_add(host->sources, g_strdup(source->path));
    g_autoptr(GError) problem = NULL;
    bool is_built = build_with_or_without_helpers(search, host, &problem);
    if (!is_built && problem->code != VIVO_ERROR_USAGE) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return false;
    }
    if (!is_built) {
        task_report(search->task, TASK_NOTE, "%s is left out: %s", source->path, problem->message);
        return true;
    }
    if (host->is_harness)
        g_ptr_array_extend_and_steal(
            host->inputs,
            harness_find_corpora(project_root(workspace_project(search->workspace)), source->path));
    g_ptr_array_add(search->hosts, g_steal_pointer(&host));
    return true;
}

/* It is all or none, since a single one's function has a shorter name as a point. */
static bool add_harnesses(HostSearch *search, GError **error)
{
    g_autoptr(GPtrArray) harnesses = g_ptr_array_new();
    for (unsigned i = 0; i < search->sources->len && harnesses->len < HARNESSES_MAX; i++) {
        CSource *source = search->sources->pdata[i];
        if (source->role == C_SOURCE_HARNESS && !config_mentions(search, source->path))
            g_ptr_array_add(harnesses, source);
    }
    search->has_left_harnesses =
        search->kind == HOST_SEARCH_BRIEF && harnesses->len > HARNESSES_BRIEF;
    for (unsigned i = 0; i < harnesses->len && !search->has_left_harnesses; i++) {
        if (!add_compiled(search, harnesses->pdata[i], error))
            return false;
    }
    return true;
}

/* The source that has the program's main(); NULL also if it is a harness, or not the project's. */
static const char *main_source(const HostSearch *search, const Module *module)
{
    const char *found = NULL;
    for (uint32_t i = 0; i < module->n_units; i++) {
        const Unit *unit = module->units[i];
        if (!unit->defines_main)
            continue;
        g_autofree char *path = g_canonicalize_filename(unit->file, program_root(search->program));
        if (c_source_role(path) == C_SOURCE_HARNESS)
            return NULL;
        found = unit->file;
    }
    return found;
}

static SuiteUse use_by_suite(const HostSearch *search, const char *executable)
{
    return (SuiteUse)GPOINTER_TO_INT(g_hash_table_lookup(search->suite->programs, executable));
}

/* A tool that the suite runs may do more on other files, but a test will not. */
static bool is_served_by_suite(const HostSearch *search, const char *executable, const char *source)
{
    SuiteUse use = use_by_suite(search, executable);
    return use == SUITE_USE_BARE || (use == SUITE_USE_WITH_INPUT && source_is_test(source));
}

static void add_built_programs(HostSearch *search)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t i = 0; i < program_n_modules(search->program); i++) {
        const Module *module = program_module(search->program, i);
        const char *source = module->kind == MODULE_EXECUTABLE ? main_source(search, module) : NULL;
        /* Of one program that is linked in several ways, one is enough. */
        if (!source || files_relative(HOST_PROGRAM_FOLDER, module->path) ||
            !name_fits_a_command(module->path) ||
            g_hash_table_contains(search->suite->strays, module->path) ||
            !g_hash_table_add(seen, (char *)source) ||
            is_served_by_suite(search, module->path, source) ||
            config_mentions(search, module->path))
            continue;
        FoundHost *host = found_host_new(module->path, source);
        name_uniquely(search, host);
        g_ptr_array_add(search->hosts, host);
    }
}

static bool is_in_a_program(const HostSearch *search, const char *source)
{
    for (uint32_t i = 0; i < program_n_modules(search->program); i++) {
        const Module *module = program_module(search->program, i);
        if (module->kind != MODULE_EXECUTABLE ||
            files_relative(HOST_PROGRAM_FOLDER, module->path) ||
            g_hash_table_contains(search->suite->strays, module->path))
            continue;
        for (uint32_t j = 0; j < module->n_units; j++) {
            if (g_str_equal(module->units[j]->file, source))
                return true;
        }
    }
    return false;
}

static int seconds_with_hosts(const HostSearch *search)
{
    return search->kind == HOST_SEARCH_BRIEF ? SECONDS_BRIEF : SECONDS_WITH_HOSTS;
}

static TimeBudget new_budget(const HostSearch *search, int seconds)
{
    return time_budget_start(seconds, search->kind == HOST_SEARCH_AGAIN);
}

/* A brief search has one budget for all its steps. */
static void start_budget(HostSearch *search)
{
    if (search->kind == HOST_SEARCH_BRIEF && search->budget.seconds > 0)
        return;
    bool has_hosts = search->suite->log || g_atomic_int_get(&search->has_found);
    search->budget = new_budget(search, has_hosts ? seconds_with_hosts(search) : SECONDS_WITHOUT);
}

static bool is_cut_short(const HostSearch *search)
{
    return search->kind == HOST_SEARCH_BRIEF &&
           (search->has_left_harnesses || time_budget_is_spent(&search->budget));
}

/* Tools and examples come before tests, which are left out if the suite has served. */
static bool add_unbuilt_programs(HostSearch *search, GError **error)
{
    unsigned count = 0;
    start_budget(search);
    for (int tests = 0; tests <= !search->suite->log; tests++) {
        for (unsigned i = 0; i < search->sources->len && count < UNBUILT_MAX; i++) {
            const CSource *source = search->sources->pdata[i];
            if (source->role != C_SOURCE_PROGRAM || source_is_test(source->path) != tests ||
                name_is_for_other_system(source->path) || is_in_a_program(search, source->path) ||
                config_mentions(search, source->path) || time_budget_is_spent(&search->budget))
                continue;
            if (!add_compiled(search, source, error))
                return false;
            count++;
        }
    }
    return true;
}

static void try_program(void *host_data, void *search_data)
{
    FoundHost *host = host_data;
    HostSearch *search = search_data;
    if (!host->is_harness && time_budget_is_spent(&search->budget)) {
        g_atomic_int_inc(&search->n_untried);
        return;
    }
    RunSetting setting = {search->workspace, search->program, search->task};
    task_set_progress(search->task, "%s (%d of %d)", host->executable,
                      g_atomic_int_add(&search->n_begun, 1) + 1, search->n_queued);
    g_auto(GStrv) modes = program_search(&setting, search->kinds, &search->budget, host);
    for (char **mode = modes; *mode && !time_budget_is_spent(&search->budget); mode++) {
        FoundHost *variant = found_host_with_mode(host, *mode);
        g_strfreev(program_search(&setting, search->kinds, &search->budget, variant));
        g_async_queue_push(search->variants, variant);
    }
    if (host->command) {
        g_atomic_int_set(&search->has_found, true);
        g_atomic_int_set(&search->budget.seconds, seconds_with_hosts(search));
    } else if (host->is_harness && !task_cancelled(search->task, NULL)) {
        task_report(search->task, TASK_NOTE, "%s is left out: it fails on a plain input",
                    (const char *)host->sources->pdata[0]);
    }
}

/* As tiffinfo is after libtiff.so. */
static bool is_named_after_a_library(const Program *program, const char *name)
{
    for (uint32_t i = 0; i < program_n_modules(program); i++) {
        g_autofree char *file = g_path_get_basename(program_module(program, i)->path);
        if (!g_str_has_prefix(file, "lib"))
            continue;
        const char *rest = file + strlen("lib");
        g_autofree char *stem = g_strndup(rest, strspn(rest, G_CSET_a_2_z));
        if (*stem && g_str_has_prefix(name, stem))
            return true;
    }
    return false;
}

/* Time may run out, so the likeliest go first: tools that the suite has not run, and of those the
 * library's own, and those that read. */
static int urgency(const HostSearch *search, const FoundHost *host)
{
    bool is_unused = use_by_suite(search, host->executable) == SUITE_USE_NONE;
    bool reads = g_regex_match_simple("dec|read|parse|dump|info|lint|view|load|cat|2|^d|^un",
                                      host->name, G_REGEX_RAW, 0);
    return 8 * !host->is_test + 4 * is_unused + 2 * reads +
           is_named_after_a_library(search->program, host->name);
}

static int compare_urgencies(const void *a, const void *b, void *search)
{
    return urgency(search, *(FoundHost *const *)b) - urgency(search, *(FoundHost *const *)a);
}

/* Tries the hosts from `first` on. Blocks are numbered anew with each program that is added, so
 * what the earlier ones covered is of no use afterwards. */
static bool try_programs(HostSearch *search, unsigned first, GError **error)
{
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    for (unsigned i = first; i < search->hosts->len; i++)
        g_ptr_array_add(queue, search->hosts->pdata[i]);
    g_ptr_array_sort_with_data(queue, compare_urgencies, search);
    start_budget(search);
    search->n_queued += (int)queue->len;
    if (queue->len > 0)
        task_report(search->task, TASK_STEP, "trying the programs as hosts");
    search->variants = g_async_queue_new();
    GThreadPool *pool =
        g_thread_pool_new(try_program, search, (int)g_get_num_processors(), false, NULL);
    for (unsigned i = 0; i < queue->len; i++)
        g_thread_pool_push(pool, queue->pdata[i], NULL);
    g_thread_pool_free(pool, false, true);
    for (FoundHost *variant; (variant = g_async_queue_try_pop(search->variants));)
        g_ptr_array_add(search->hosts, variant);
    g_async_queue_unref(search->variants);
    return !task_cancelled(search->task, error);
}

static int compare_worth(const void *a, const void *b)
{
    const FoundHost *x = *(FoundHost *const *)a;
    const FoundHost *y = *(FoundHost *const *)b;
    if (!x->inputs->len != !y->inputs->len)
        return x->inputs->len ? -1 : 1;
    if (x->succeeds != y->succeeds)
        return x->succeeds ? -1 : 1;
    return (int)y->blocks->len - (int)x->blocks->len;
}

static GArray *blocks_of_suite(const HostSearch *search)
{
    if (!search->suite->log)
        return g_array_new(false, false, sizeof(uint32_t));
    return log_blocks(search->program, search->suite->log);
}

static bool uses_executable(const GPtrArray *hosts, const char *executable)
{
    for (unsigned i = 0; i < hosts->len; i++) {
        if (g_str_equal(((const FoundHost *)hosts->pdata[i])->executable, executable))
            return true;
    }
    return false;
}

/* Of several hosts with one program, the first has its name and its sources. */
static void keep_host(HostSearch *search, FoundHost *host)
{
    if (uses_executable(search->hosts, host->executable)) {
        g_ptr_array_set_size(host->sources, 0);
        g_autofree char *plain_name = host->name;
        host->name = g_strjoin("-", plain_name,
                               host->mode ? host->mode + strspn(host->mode, "-") : NULL, NULL);
        name_uniquely(search, host);
    }
    g_ptr_array_add(search->hosts, host);
}

static void remove_unused_programs(const HostSearch *search, const GPtrArray *dropped)
{
    for (unsigned i = 0; i < dropped->len; i++) {
        const FoundHost *host = dropped->pdata[i];
        if (host && host->sources->len > 0 && !uses_executable(search->hosts, host->executable) &&
            !config_find_host(search->config, host->name))
            host_compiler_remove(search->compiler, host->name);
    }
}

/* Of the hosts from `first` on, keeps those that cover what the better ones do not. A program that
 * reads a file is worth having beside a suite that covers the same, unless the suite runs it.
 * All of `with_options` are kept. */
static void keep_useful(HostSearch *search, unsigned first, GPtrArray *with_options)
{
    g_autoptr(GPtrArray) tried = g_ptr_array_new_with_free_func((GDestroyNotify)found_host_free);
    while (search->hosts->len > first)
        g_ptr_array_add(tried, g_ptr_array_steal_index(search->hosts, first));
    g_ptr_array_sort(tried, compare_worth);
    g_autoptr(GArray) by_hosts = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) by_all = blocks_of_suite(search);
    unsigned n_readers = 0;
    unsigned n_others = 0;
    for (unsigned i = 0; i < tried->len; i++) {
        FoundHost *host = tried->pdata[i];
        bool reads = host->inputs->len > 0;
        bool is_new_reader = reads && use_by_suite(search, host->executable) == SUITE_USE_NONE;
        unsigned n_new = blocks_count_new(host->blocks, is_new_reader ? by_hosts : by_all);
        bool adds = n_new > 0 && n_new * 100 >= host->blocks->len * LEAST_NEW_PERCENT;
        bool has_room = reads ? n_readers < READERS_KEPT_MAX : n_others < OTHERS_KEPT_MAX;
        /* A program that refused every file is a last resort. */
        if (reads && !host->succeeds && n_readers >= REFUSING_KEPT_MAX)
            has_room = false;
        if (!host->command || !(host->is_harness || (adds && has_room)))
            continue;
        if (!host->is_harness) {
            n_readers += reads;
            n_others += !reads;
            blocks_add(&by_hosts, host->blocks);
            blocks_add(&by_all, host->blocks);
        }
        keep_host(search, g_steal_pointer(&tried->pdata[i]));
    }
    for (unsigned i = 0; i < with_options->len; i++)
        keep_host(search, g_steal_pointer(&with_options->pdata[i]));
    remove_unused_programs(search, tried);
}

/* The best of the tools from `first` on, again with options. Even a tool that adds nothing to the
 * suite may do so with those. */
static GPtrArray *try_options(const HostSearch *search, unsigned first)
{
    g_autoptr(GPtrArray) tools = g_ptr_array_new();
    for (unsigned i = first; i < search->hosts->len; i++) {
        FoundHost *host = search->hosts->pdata[i];
        if (host->arguments && host->succeeds)
            g_ptr_array_add(tools, host);
    }
    g_ptr_array_sort(tools, compare_worth);
    RunSetting setting = {search->workspace, search->program, search->task};
    GPtrArray *found = g_ptr_array_new_with_free_func((GDestroyNotify)found_host_free);
    for (unsigned i = 0; i < MIN(tools->len, TOOLS_WITH_OPTIONS_MAX) && !is_cut_short(search);
         i++) {
        const FoundHost *tool = tools->pdata[i];
        task_report(search->task, TASK_STEP, "trying the options of %s", tool->executable);
        TimeBudget budget = new_budget(search, SECONDS_FOR_OPTIONS);
        g_ptr_array_extend_and_steal(found, option_search(&setting, &budget, tool));
    }
    return found;
}

static bool try_and_keep(HostSearch *search, unsigned first, GError **error)
{
    if (!try_programs(search, first, error))
        return false;
    g_autoptr(GPtrArray) with_options = try_options(search, first);
    keep_useful(search, first, with_options);
    return !task_cancelled(search->task, error);
}

static bool something_reads_input(const HostSearch *search)
{
    for (unsigned i = 0; i < search->hosts->len; i++) {
        const FoundHost *host = search->hosts->pdata[i];
        if (host->inputs->len > 0 || host->is_harness)
            return true;
    }
    g_autoptr(GList) uses = g_hash_table_get_values(search->suite->programs);
    return g_list_find(uses, GINT_TO_POINTER(SUITE_USE_WITH_INPUT)) != NULL;
}

static void drop_known_hosts(HostSearch *search)
{
    for (unsigned i = search->hosts->len; i-- > 0;) {
        if (config_find_host(search->config, ((const FoundHost *)search->hosts->pdata[i])->name))
            g_ptr_array_remove_index(search->hosts, i);
    }
}

/* An earlier search takes all of the harnesses or none. */
static bool has_taken_harnesses(const HostSearch *search)
{
    if (search->kind != HOST_SEARCH_AGAIN)
        return false;
    const char *root = project_root(workspace_project(search->workspace));
    for (size_t i = 0; i < config_host_count(search->config); i++) {
        const ConfigHost *host = config_host(search->config, i);
        if (!host->guessed || host->sources.count == 0)
            continue;
        g_autofree char *path = g_build_filename(root, host->sources.items[0].text, NULL);
        if (c_source_role(path) == C_SOURCE_HARNESS)
            return true;
    }
    return false;
}

static bool search_hosts(HostSearch *search, GError **error)
{
    bool has_harnesses = has_taken_harnesses(search);
    if ((!has_harnesses && !add_harnesses(search, error)) || !reload_program(search, error))
        return false;
    /* A campaign should not wait for its harnesses while all programs are tried. */
    if (search->kind == HOST_SEARCH_AGAIN && search->hosts->len > 0) {
        if (!try_and_keep(search, 0, error))
            return false;
        drop_known_hosts(search);
        search->has_left_programs = search->hosts->len > 0;
        if (search->has_left_programs)
            return true;
    }
    add_built_programs(search);
    if (!try_and_keep(search, 0, error))
        return false;
    if (has_harnesses || something_reads_input(search) || is_cut_short(search))
        return true;
    unsigned first = search->hosts->len;
    return add_unbuilt_programs(search, error) && reload_program(search, error) &&
           try_and_keep(search, first, error);
}

GPtrArray *host_search(const Workspace *workspace, const Config *config, const FoundSuite *suite,
                       HostSearchKind kind, bool *is_cut, Task *task, GError **error)
{
    const char *root = project_root(workspace_project(workspace));
    g_auto(HostSearch) search = {
        .workspace = workspace,
        .config = config,
        .suite = suite,
        .kind = kind,
        .task = task,
        .sources = c_sources_scan(root),
        .kinds = sample_kinds_find(root, workspace_tree(workspace)),
        .compiler = host_compiler_new(workspace, task),
        .hosts = g_ptr_array_new_with_free_func((GDestroyNotify)found_host_free),
    };
    if (!search_hosts(&search, error))
        return NULL;
    drop_known_hosts(&search);
    *is_cut = is_cut_short(&search) || search.has_left_programs;
    if (search.n_untried > 0 && !*is_cut)
        task_report(task, TASK_NOTE,
                    "there was no time to try %d more program%s; add one with `vivo init --host`",
                    search.n_untried, text_plural((uint64_t)search.n_untried));
    return g_ptr_array_ref(search.hosts);
}
