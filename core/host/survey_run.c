#include "core/host/survey_run.h"

#include "core/base/hash.h"
#include "core/host/cache.h"
#include "core/project/manifest.h"

/* The log, which is aligned as it comes first; the root; the failure; whether that is being
 * overdue; whether the run is partial; the tests; and their owners. */
#define RUN_TYPE "(ayayaybba" HOST_VARIANT_TYPE "au)"
#define RUN_FORMAT "(@ay^ay^aybba" HOST_VARIANT_TYPE "au)"

#define FIRST_FILE "first"
#define LATEST_FILE "latest"
#define NO_OWNER UINT32_MAX

uint64_t survey_plan_hash(const SurveyPlan *plan)
{
    const Host *host = plan->host;
    g_autofree char *text =
        g_strdup_printf("%d\n%s\n%s\n%s\n%.0f", plan->is_suite, host->name, host->command,
                        host->stimulus ? host->stimulus : "", host->seconds * 1000);
    return hash_text(text) + host->guessed;
}

char *survey_plan_folder(const SurveyPlan *plan)
{
    return g_strdup_printf("%s/survey-%016" G_GINT64_MODIFIER "x",
                           workspace_records_folder(plan->workspace), survey_plan_hash(plan));
}

static char *run_path(const SurveyPlan *plan, const char *name)
{
    g_autofree char *folder = survey_plan_folder(plan);
    return g_build_filename(folder, name, NULL);
}

void survey_run_free(SurveyRun *run)
{
    while (run) {
        SurveyRun *earlier = run->earlier;
        g_bytes_unref(run->log);
        g_free(run->root);
        g_ptr_array_unref(run->hosts);
        g_array_unref(run->owners);
        g_free(run->failure);
        g_free(run);
        run = earlier;
    }
}

static uint64_t file_version(const SurveyPlan *plan, const char *name)
{
    g_autofree char *path = run_path(plan, name);
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    return (uint64_t)manifest_nanoseconds(status.st_mtim) + (uint64_t)status.st_size;
}

uint64_t survey_run_version(const SurveyPlan *plan)
{
    return file_version(plan, FIRST_FILE) + file_version(plan, LATEST_FILE);
}

static SurveyRun *load_file(const SurveyPlan *plan, const char *name)
{
    g_autofree char *path = run_path(plan, name);
    g_autoptr(GVariant) kept = cache_read(path, RUN_TYPE);
    if (!kept)
        return NULL;
    SurveyRun *run = g_new0(SurveyRun, 1);
    run->hosts = g_ptr_array_new_with_free_func((GDestroyNotify)host_free);
    run->owners = g_array_new(false, false, sizeof(uint32_t));
    gboolean overdue;
    gboolean is_partial;
    g_autoptr(GVariant) log = NULL;
    g_autoptr(GVariantIter) tests = NULL;
    g_autoptr(GVariantIter) owners = NULL;
    g_variant_get(kept, RUN_FORMAT, &log, &run->root, &run->failure, &overdue, &is_partial, &tests,
                  &owners);
    run->log = g_variant_get_data_as_bytes(log);
    run->overdue = overdue;
    run->is_partial = is_partial;
    if (!*run->failure)
        g_clear_pointer(&run->failure, g_free);
    const Host *host = plan->host;
    if (!plan->is_suite)
        g_ptr_array_add(run->hosts,
                        host_new(host->name, host->command, host->stimulus, host->seconds));
    for (GVariant *test; (test = g_variant_iter_next_value(tests)); g_variant_unref(test))
        g_ptr_array_add(run->hosts, host_from_variant(test));
    for (unsigned i = 0; i < run->hosts->len; i++)
        ((Host *)run->hosts->pdata[i])->guessed = host->guessed;
    for (uint32_t owner; g_variant_iter_next(owners, "u", &owner);)
        g_array_append_val(run->owners, owner);
    return run;
}

static void remove_host(SurveyRun *run, uint32_t host)
{
    g_ptr_array_remove_index(run->hosts, host);
    for (unsigned i = 0; i < run->owners->len; i++) {
        uint32_t *owner = &g_array_index(run->owners, uint32_t, i);
        if (*owner == host)
            *owner = NO_OWNER;
        else if (*owner > host && *owner != NO_OWNER)
            (*owner)--;
    }
}

SurveyRun *survey_run_load(const SurveyPlan *plan)
{
    uint64_t version = survey_run_version(plan);
    g_autoptr(SurveyRun) first = load_file(plan, FIRST_FILE);
    if (!first)
        return NULL;
    SurveyRun *run = load_file(plan, LATEST_FILE);
    for (uint32_t i = first->hosts->len; run && i-- > 0;) {
        if (survey_run_has_host(run, ((const Host *)first->hosts->pdata[i])->name))
            remove_host(first, i);
    }
    if (!run)
        run = g_steal_pointer(&first);
    else if (first->hosts->len > 0)
        run->earlier = g_steal_pointer(&first);
    run->version = version;
    return run;
}

bool survey_run_save(const SurveyRun *run, const SurveyPlan *plan, bool is_first, GError **error)
{
    GVariantBuilder tests;
    GVariantBuilder owners;
    g_variant_builder_init(&tests, G_VARIANT_TYPE("a" HOST_VARIANT_TYPE));
    g_variant_builder_init(&owners, G_VARIANT_TYPE("au"));
    for (unsigned i = 0; i < run->hosts->len; i++)
        g_variant_builder_add_value(&tests, host_to_variant(run->hosts->pdata[i]));
    for (unsigned i = 0; i < run->owners->len; i++)
        g_variant_builder_add(&owners, "u", g_array_index(run->owners, uint32_t, i));
    GVariant *log = g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, run->log, true);
    g_autofree char *path = run_path(plan, is_first ? FIRST_FILE : LATEST_FILE);
    return cache_write(path,
                       g_variant_new(RUN_FORMAT, log, run->root, run->failure ? run->failure : "",
                                     run->overdue, run->is_partial, &tests, &owners),
                       error);
}

bool survey_run_has_host(const SurveyRun *run, const char *name)
{
    for (; run; run = run->earlier) {
        for (unsigned i = 0; i < run->hosts->len; i++) {
            if (g_str_equal(((const Host *)run->hosts->pdata[i])->name, name))
                return true;
        }
    }
    return false;
}
