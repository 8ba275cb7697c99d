#include "views/flows/startup.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/campaign/control.h"
#include "core/project/logs.h"
#include "views/flows/campaign.h"
#include "views/flows/first_run.h"
#include "views/flows/startup_pane.h"

typedef enum {
    STAGE_ASKING,  /* there is no project yet */
    STAGE_READING, /* vivo.conf */
    STAGE_BUILDING,
    STAGE_FAILED,
    STAGE_READY,
} StartupStage;

struct Startup {
    Workbench *workbench;
    StartupStage stage;
    char *failure;
    bool wants_campaign;
    bool owns_campaign;
    bool saw_campaign;  /* running, at the last reading */
    bool checked_build; /* against that of the running campaign */
    bool is_reopening;
    int64_t expected_by_us; /* a campaign that was started must have appeared by then, or 0 */
};

enum {
    CAMPAIGN_START_US = 5 * G_USEC_PER_SEC
};

Startup *startup_new(Workbench *workbench)
{
    Startup *startup = g_new0(Startup, 1);
    startup->workbench = workbench;
    return startup;
}

void startup_free(Startup *startup)
{
    g_free(startup->failure);
    g_free(startup);
}

static bool open_project(void *data, const char *folder, GError **error)
{
    Startup *startup = data;
    g_autoptr(Project) project = project_open(folder, error);
    if (!project)
        return false;
    startup->stage = STAGE_READING;
    session_open(workbench_session(startup->workbench), project);
    return true;
}

bool startup_begin(Startup *startup, const char *folder, bool fuzz, GError **error)
{
    startup->wants_campaign = fuzz;
    Session *session = workbench_session(startup->workbench);
    session->folder = g_canonicalize_filename(folder ? folder : ".", NULL);
    g_autofree char *root = project_find_root(folder);
    if (root)
        return open_project(startup, root, error);
    first_run_ask(startup->workbench, session->folder, open_project, startup);
    return true;
}

static void free_target_slot(void *data)
{
    g_clear_pointer((Target **)data, target_unref);
    g_free(data);
}

/* A running campaign's coverage belongs to its own build, however old that is. */
static bool run_build(const JobContext *context, void *data, GError **error)
{
    Target **target = data;
    if (control_running(context->project))
        *target = target_open_built(context->project, context->config, NULL);
    if (*target && target_follows(*target, context->config))
        return true;
    g_clear_pointer(target, target_unref);
    ActionContext action = job_action_context(context);
    *target = action_build_to_extent(&action, SUITE_BEGINNING, error);
    return *target != NULL;
}

static void take_build(void *owner, void *data)
{
    Startup *startup = owner;
    Session *session = workbench_session(startup->workbench);
    Target *target = *(Target **)data;
    startup->stage = STAGE_READY;
    if (target && (!session->target || target_stamp(session->target) != target_stamp(target)))
        workbench_adopt(startup->workbench, target);
}

static void note_failure(void *owner, const GError *error)
{
    Startup *startup = owner;
    bool cancelled = g_error_matches(error, VIVO_ERROR, VIVO_ERROR_CANCELLED);
    g_free(startup->failure);
    startup->failure = g_strdup(cancelled ? "the build was cancelled" : error->message);
    startup->stage = STAGE_FAILED;
    journal_add(workbench_journal(startup->workbench), ROLE_BAD, startup->failure);
}

static void start_build(Startup *startup)
{
    static const JobOps job = {
        .run = run_build, .done = take_build, .failed = note_failure, .free = free_target_slot};
    startup->stage = STAGE_BUILDING;
    jobs_start(workbench_jobs(startup->workbench), &job, startup, g_new0(Target *, 1), "preparing");
}

static bool do_nothing(const JobContext *context G_GNUC_UNUSED, void *data G_GNUC_UNUSED,
                       GError **error G_GNUC_UNUSED)
{
    return true;
}

static void build_when_released(void *startup, void *data G_GNUC_UNUSED)
{
    start_build(startup);
}

/* The build is incremental only if its workspace is free, and the readers hold it until the next
 * of them has run. */
static void release_and_build(Workbench *workbench)
{
    static const JobOps job = {.reader = true, .run = do_nothing, .done = build_when_released};
    Startup *startup = workbench_startup(workbench);
    startup->stage = STAGE_BUILDING;
    startup->is_reopening = false;
    jobs_drop(workbench_jobs(workbench), NULL, startup);
    workbench_adopt(workbench, NULL);
    jobs_start(workbench_jobs(workbench), &job, startup, NULL, NULL);
}

static bool run_reopen(const JobContext *context, void *data, GError **error G_GNUC_UNUSED)
{
    *(Target **)data = target_open_built(context->project, context->config, NULL);
    return true;
}

/* Another program resets the views and closes forms, so it must not come while the user works. */
static bool may_change_program(const Startup *startup)
{
    return !workbench_session(startup->workbench)->program || workbench_is_idle(startup->workbench);
}

static void take_reopened(void *owner, void *data)
{
    Startup *startup = owner;
    startup->is_reopening = false;
    if (may_change_program(startup))
        take_build(startup, data);
    else
        startup->checked_build = false;
}

static const JobOps reopen_job = {
    .needs_no_store = true, .run = run_reopen, .done = take_reopened, .free = free_target_slot};

static bool has_executed(const Status *status)
{
    for (unsigned i = 0; i < status->points->len; i++) {
        if (((const PointStatus *)status->points->pdata[i])->rate > 0)
            return true;
    }
    return false;
}

static void report_lost_campaign(const Startup *startup)
{
    g_autofree char *path = logs_path(workbench_session(startup->workbench)->project, "campaign");
    g_autofree char *tail = files_tail(path, 8);
    g_autoptr(GError) error = NULL;
    error_set(&error, VIVO_ERROR_ENVIRONMENT,
              "the campaign did not start; S tries again. Its log ends:\n%s", tail);
    workbench_fail(startup->workbench, error);
}

/* A campaign builds for itself when it starts, so its program may be newer than the one here. */
static void follow_campaign(Startup *startup, const Session *session)
{
    bool runs = session_campaign_runs(session);
    if (startup->saw_campaign && !runs) {
        startup->owns_campaign = startup->checked_build = false;
        workbench_announce(startup->workbench, ROLE_WARNING,
                           "the campaign has ended; S resumes it");
    }
    startup->saw_campaign = runs;
    if (runs) {
        startup->expected_by_us = 0;
    } else if (startup->expected_by_us && g_get_monotonic_time() > startup->expected_by_us) {
        startup->expected_by_us = 0;
        report_lost_campaign(startup);
    }
    if (!startup->is_reopening && session->target &&
        (target_lacks_proposed_drivers(session->target) || target_has_newer_suite(session->target)))
        startup->checked_build = false;
    if (runs && !startup->checked_build && startup->stage >= STAGE_FAILED &&
        has_executed(session->status) && may_change_program(startup)) {
        startup->checked_build = true;
        startup->is_reopening = true;
        jobs_start(workbench_jobs(startup->workbench), &reopen_job, startup, g_new0(Target *, 1),
                   NULL);
    }
}

static bool run_reclassify(const JobContext *context, void *data G_GNUC_UNUSED, GError **error)
{
    ActionContext action = job_action_context(context);
    return action_refresh(&action, error);
}

static void reread(void *owner, void *data G_GNUC_UNUSED)
{
    session_refresh(workbench_session(((Startup *)owner)->workbench));
}

void startup_notify(Startup *startup, Changes changes)
{
    static const JobOps reclassify_job = {.run = run_reclassify, .done = reread};
    const Session *session = workbench_session(startup->workbench);
    if (!session->status)
        return;
    if (startup->stage == STAGE_READING ||
        (startup->stage == STAGE_FAILED && changes & CHANGED_CONFIG))
        start_build(startup);
    if (changes & CHANGED_STATUS)
        follow_campaign(startup, session);
    if (!session->program)
        return;
    if (changes & CHANGED_CONFIG && !(changes & CHANGED_PROGRAM) &&
        !target_follows(session->target, session->config)) {
        release_and_build(startup->workbench);
        return;
    }
    /* A running campaign does this itself. */
    if (changes & CHANGED_CONFIG && !session_campaign_runs(session))
        jobs_start(workbench_jobs(startup->workbench), &reclassify_job, startup, NULL, NULL);
    if (session_campaign_runs(session)) {
        startup->wants_campaign = false;
    } else if (startup->wants_campaign) {
        startup->wants_campaign = false;
        campaign_start(startup->workbench);
    }
}

void startup_fuzz(Startup *startup)
{
    startup->wants_campaign = true;
    if (startup->stage == STAGE_FAILED)
        start_build(startup);
    else
        startup_notify(startup, 0);
}

void startup_note_campaign(Startup *startup, bool ours)
{
    startup->owns_campaign = ours;
    startup->expected_by_us = ours ? g_get_monotonic_time() + CAMPAIGN_START_US : 0;
}

bool startup_owns_campaign(const Startup *startup)
{
    return startup->owns_campaign;
}

void startup_abandon(const Startup *startup)
{
    const Project *project = workbench_session(startup->workbench)->project;
    if (!startup->owns_campaign || !control_running(project))
        return;
    g_autoptr(Store) store = store_open(project_state_folder(project), NULL);
    if (store)
        control_stop(project, store, NULL, NULL);
}

static void rebuild_and_resume(Workbench *workbench)
{
    release_and_build(workbench);
    workbench_startup(workbench)->wants_campaign = true;
}

void startup_rebuild(View *view)
{
    Workbench *workbench = view_workbench(view);
    if (workbench_startup(workbench)->stage < STAGE_FAILED)
        workbench_say(workbench, ROLE_WARNING, "the project is being built already");
    else if (control_running(view_session(view)->project))
        campaign_stop(workbench, rebuild_and_resume);
    else
        release_and_build(workbench);
}

void startup_draw(const Startup *startup, Area area)
{
    const Session *session = workbench_session(startup->workbench);
    const char *trouble = NULL;
    if (startup->stage == STAGE_FAILED)
        trouble = startup->failure;
    else if (!session->config)
        trouble = session->problem;
    area = area_part(area, 1, 1, area.width - 2, area.height - 1);
    if (trouble)
        startup_pane_draw_trouble(area, trouble);
    else if (startup->stage == STAGE_READY)
        area_text(area, 2, 0, ROLE_FAINT, "Reading the coverage…");
    else
        startup_pane_draw_steps(area, startup->workbench);
}
