#include "views/flows/seed_editing.h"

#include <string.h>

#include "core/actions/seed_drafts.h"
#include "core/base/files.h"
#include "views/dialogs/menu.h"
#include "views/dialogs/prompt.h"
#include "views/screens/screens.h"

/* It passes from job to job, and is the owner of each. */
typedef struct {
    Workbench *workbench;
    char *point;
    int64_t seed;
    uint32_t branch; /* the block of the blocker that the user is after, or PROGRAM_NONE */
    char *file;      /* to add; NULL for an edit */
    GArray *known;
    uint64_t program;
    SeedDraft *draft;
    SeedRun *run;
    GError *refusal; /* of an edited file */
} SeedJob;

static void clear_job(void *data)
{
    SeedJob *job = data;
    g_free(job->point);
    g_free(job->file);
    g_clear_pointer(&job->known, g_array_unref);
    seed_draft_free(job->draft);
    seed_run_free(job->run);
    g_clear_error(&job->refusal);
}

static void release_job(void *job)
{
    g_atomic_rc_box_release_full(job, clear_job);
}

static void start_job(SeedJob *job, const JobOps *ops, const char *label)
{
    jobs_start(workbench_jobs(job->workbench), ops, job, g_atomic_rc_box_acquire(job), label);
}

static bool run_seed(const JobContext *context, void *data, GError **error)
{
    SeedJob *job = data;
    ActionContext action = job_action_context(context);
    if (!job->draft)
        job->draft = seed_draft_new(&action, context->target, job->point, 0, error);
    if (!job->draft)
        return false;
    job->run = seed_draft_run(&action, job->draft, job->file, job->known,
                              job->file ? error : &job->refusal);
    return job->run || !job->file;
}

static bool is_shown_program(const SeedJob *job)
{
    const Program *program = workbench_session(job->workbench)->program;
    return program && program_id(program) == job->program;
}

static void show_path(const SeedJob *job)
{
    Session *session = workbench_session(job->workbench);
    const SeedRun *run = job->run;
    CoverageFilter filter = {.point = run->point, .seed = run->seed};
    if (run->finding)
        filter = (CoverageFilter){run->point, 0, run->finding->id, run->blocks};
    bool has_gained = run->new_blocks->len > 0;
    uint32_t shown = has_gained || job->branch == PROGRAM_NONE ? run->landmark : job->branch;
    const Block *block = program_block(session->program, shown);
    const Selection place = {.function = program_function(session->program, block->function),
                             .line = block->line,
                             .block = block};
    session_set_coverage_filter(session, filter);
    session_refresh(session);
    workbench_open(job->workbench, &cfg_view, &place);

    g_autofree char *outcome = seed_run_describe(run, session->program);
    g_autofree char *text = g_strjoin("; ", outcome, run->warning, NULL);
    Style style = has_gained && !run->warning ? ROLE_GOOD : ROLE_WARNING;
    workbench_announce(job->workbench, run->finding ? ROLE_BAD : style, text);
}

static void open_editor(void *owner, void *data);

static void edit_again(void *job)
{
    open_editor(job, job);
}

static void take_run(void *owner G_GNUC_UNUSED, void *data)
{
    SeedJob *job = data;
    if (job->refusal) {
        Menu *menu = menu_new(job->workbench, "The seed was not run", job->refusal->message);
        g_clear_error(&job->refusal);
        Line *again =
            menu_add_with_data(menu, 'e', edit_again, g_atomic_rc_box_acquire(job), release_job);
        line_add_text(again, ROLE_TEXT, "edit it again");
        line_add_text(menu_add(menu, 'l', NULL, NULL), ROLE_TEXT,
                      "leave the file, to add it later");
        menu_show(menu);
    } else if (is_shown_program(job)) {
        show_path(job);
    }
}

static void start_run(SeedJob *job)
{
    static const JobOps ops = {.run = run_seed, .done = take_run, .free = release_job};
    start_job(job, &ops, "running the seed");
}

static void open_editor(void *owner G_GNUC_UNUSED, void *data)
{
    SeedJob *job = data;
    const Console *console = workbench_console(job->workbench);
    g_autoptr(GError) error = NULL;
    bool changed;
    console->release(console->data);
    seed_draft_edit(job->draft, workbench_session(job->workbench)->project, &changed, &error);
    console->reclaim(console->data);
    if (error)
        workbench_fail(job->workbench, error);
    else if (changed)
        start_run(job);
    else
        workbench_say(job->workbench, ROLE_FAINT, "the seed is unchanged");
}

static bool write_draft(const JobContext *context, void *data, GError **error)
{
    SeedJob *job = data;
    ActionContext action = job_action_context(context);
    job->draft = seed_draft_new(&action, context->target, job->point, job->seed, error);
    return job->draft && seed_draft_write(job->draft, context->project, error);
}

/* NULL, with a message, if there is no point. */
static SeedJob *job_for_selection(View *view)
{
    Workbench *workbench = view_workbench(view);
    const Session *session = view_session(view);
    CoverageFilter chosen = session->coverage_filter;
    const Blocker *blocker = NULL;
    if (view_ops(view) == &seeds_view)
        chosen = seeds_selected(workbench);
    else
        blocker = selected_blocker(view);
    if (blocker && (!chosen.seed || view_ops(view) == &blockers_view))
        chosen = (CoverageFilter){.point = blocker->point, .seed = blocker_first_seed(blocker)};
    else if (!chosen.point)
        chosen = seeds_selected(workbench);
    if (!chosen.point) {
        workbench_say(workbench, ROLE_WARNING, "seeds belong to points; t tags a function");
        return NULL;
    }
    SeedJob *job = g_atomic_rc_box_new0(SeedJob);
    *job = (SeedJob){.workbench = workbench,
                     .point = g_strdup(chosen.point),
                     .seed = chosen.seed,
                     .branch = blocker ? blocker->block : PROGRAM_NONE,
                     .known = overlay_covered_blocks(session->overall),
                     .program = program_id(session->program)};
    return job;
}

void seed_editing_edit(View *view)
{
    static const JobOps ops = {.run = write_draft, .done = open_editor, .free = release_job};
    SeedJob *job = job_for_selection(view);
    if (!job)
        return;
    start_job(job, &ops, "opening the seed");
    release_job(job);
}

static void add_file(void *data, const char *typed)
{
    SeedJob *job = data;
    if (!*typed)
        return;
    job->file = session_resolve_path(workbench_session(job->workbench), typed);
    start_run(job);
}

static GStrv complete_file(void *data, const char *text, size_t cursor, size_t *start)
{
    const SeedJob *job = data;
    for (*start = cursor; *start > 0 && text[*start - 1] != '/';)
        --*start;
    g_autofree char *typed = g_strndup(text, *start);
    g_autofree char *beginning = g_strndup(text + *start, cursor - *start);
    g_autofree char *folder = session_resolve_path(workbench_session(job->workbench), typed);
    g_auto(GStrv) names = files_list(folder, NULL);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (char **name = names; name && *name; name++) {
        if (!g_str_has_prefix(*name, beginning) || (**name == '.' && !*beginning) ||
            !g_utf8_validate(*name, -1, NULL))
            continue;
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        g_autofree char *word =
            g_strconcat(*name, g_file_test(path, G_FILE_TEST_IS_DIR) ? "/" : "", NULL);
        g_strv_builder_add(words, word);
    }
    return g_strv_builder_end(words);
}

void seed_editing_add(View *view)
{
    static const PromptOps prompt = {.label = "add a seed from the file: ",
                                     .accepted = add_file,
                                     .complete = complete_file,
                                     .free = release_job};
    SeedJob *job = job_for_selection(view);
    if (job)
        prompt_show(view_workbench(view), &prompt, "", job);
}
