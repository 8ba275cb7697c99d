#include "views/frame/session.h"

#include "core/base/hash.h"

#include <inttypes.h>
#include <string.h>

enum {
    PULSE_MS = 500,
    /* Coverage is read again only after this many times the processor time that it last took, so
     * watching a campaign costs about 1% of a core more at any size. */
    COOLDOWN_FACTOR = 100,
};

typedef struct {
    Session session; /* first */
    Jobs *jobs;
    SessionListener listener;
    void *listener_data;
    unsigned timer;
    Target *target; /* adopted, and shown once its coverage has been read */
    GHashTable *progress;
    uint64_t store_revision, coverage_revision, findings_hash;
    bool coverage_stale;
    char *coverage_problem; /* why the last reading of coverage failed, or NULL */
    int64_t cooldown_start_us, cooldown_cost_us;
} Watch;

/* One reading of what is cheap to read. */
typedef struct {
    uint64_t store_revision;
    Config *config;
    char *problem;
    Status *status;
    GPtrArray *findings; /* NULL if the store has not changed */
} Pulse;

static void exchange_coverage_snapshot(Watch *watch, CoverageSnapshot *snapshot)
{
    SWAP(watch->session.overall, snapshot->overall);
    SWAP(watch->session.overlay, snapshot->overlay);
    SWAP(watch->session.blockers, snapshot->blockers);
    SWAP(watch->session.indirect_calls, snapshot->indirect_calls);
    SWAP(watch->progress, snapshot->progress);
}

static void take_coverage_snapshot(void *owner, void *data)
{
    Watch *watch = owner;
    Session *session = &watch->session;
    CoverageSnapshot *snapshot = data;
    if (!snapshot->overall)
        return;
    if (watch->coverage_problem)
        session_refresh(session);
    g_clear_pointer(&watch->coverage_problem, g_free);
    Changes changes = session->program ? CHANGED_COVERAGE : CHANGED_ALL;
    exchange_coverage_snapshot(watch, snapshot);
    watch->coverage_revision = snapshot->revision;
    if (!session->program) {
        session->target = watch->target;
        session->program = target_program(watch->target);
        session->sources = sources_new(target_tree(watch->target));
    }
    watch->listener(watch->listener_data, changes);
}

static void note_problem(void *owner, const GError *error)
{
    Watch *watch = owner;
    g_free(watch->session.problem);
    watch->session.problem = g_strdup(error->message);
    watch->listener(watch->listener_data, 0);
}

/* It stays on show, and the reading is tried again, until that succeeds. */
static void note_coverage_problem(void *owner, const GError *error)
{
    Watch *watch = owner;
    g_free(watch->coverage_problem);
    watch->coverage_problem = g_strdup(error->message);
    watch->coverage_stale = true;
    note_problem(watch, error);
}

static const JobOps coverage_snapshot_job = {.reader = true,
                                             .run = coverage_snapshot_read,
                                             .done = take_coverage_snapshot,
                                             .failed = note_coverage_problem,
                                             .free = coverage_snapshot_free};

static void start_coverage_snapshot(Watch *watch, bool forced)
{
    if (!watch->target || !watch->session.config)
        return;
    CoverageSnapshot *snapshot = g_new0(CoverageSnapshot, 1);
    *snapshot =
        (CoverageSnapshot){.coverage_filter = coverage_filter_copy(watch->session.coverage_filter),
                           .revision = watch->coverage_revision,
                           .forced = forced || !watch->session.program || watch->coverage_problem};
    watch->coverage_stale = false;
    watch->cooldown_start_us = g_get_monotonic_time();
    watch->cooldown_cost_us = jobs_reader_time_us(watch->jobs);
    jobs_start(watch->jobs, &coverage_snapshot_job, watch, snapshot, NULL);
}

static bool has_cooled_down(const Watch *watch)
{
    int64_t cost = jobs_reader_time_us(watch->jobs) - watch->cooldown_cost_us;
    int64_t waited = g_get_monotonic_time() - watch->cooldown_start_us;
    /* The pulses count towards the cost, so alone they could put it off for ever. */
    return waited >= MIN(cost * COOLDOWN_FACTOR, 30 * G_USEC_PER_SEC) ||
           !session_campaign_runs(&watch->session);
}

static void free_pulse(void *data)
{
    Pulse *pulse = data;
    g_clear_pointer(&pulse->config, config_unref);
    g_clear_pointer(&pulse->status, status_free);
    g_clear_pointer(&pulse->findings, g_ptr_array_unref);
    g_free(pulse->problem);
    g_free(pulse);
}

static bool read_pulse(const Work *work, void *data, GError **error)
{
    Pulse *pulse = data;
    g_autoptr(GError) problem = NULL;
    pulse->config = project_load_config(work->project, &problem);
    if (!pulse->config) {
        pulse->problem = g_strdup(problem->message);
        if (!work->config)
            return true;
        pulse->config = config_ref(work->config);
    }
    uint64_t known = pulse->store_revision;
    pulse->store_revision = store_revision(work->store);
    if (pulse->store_revision != known &&
        !(pulse->findings = findings_list(work->store, NULL, error)))
        return false;
    pulse->status = status_read(work->project, pulse->config, work->store, error);
    return pulse->status != NULL;
}

/* Of all that a list shows, but for the counts, which change all the time. */
static uint64_t hash_findings(const GPtrArray *findings)
{
    uint64_t hash = 0;
    for (unsigned i = 0; i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        g_autofree char *remarks = finding_remarks(finding);
        g_autofree char *text =
            g_strdup_printf("%s %d %u %s %s", finding->id, finding->state, finding->line, remarks,
                            finding->note ? finding->note : "");
        hash = hash_bytes(hash, text, strlen(text));
    }
    return hash;
}

static void take_pulse(void *owner, void *data)
{
    Watch *watch = owner;
    Session *session = &watch->session;
    Pulse *pulse = data;
    Changes changes = CHANGED_STATUS;
    SWAP(session->problem, pulse->problem);
    if (!session->problem)
        session->problem = g_strdup(watch->coverage_problem);
    SWAP(session->status, pulse->status);
    if (pulse->config &&
        (!session->config || config_hash(session->config) != config_hash(pulse->config))) {
        SWAP(session->config, pulse->config);
        jobs_set_context(watch->jobs, session->project, session->config, watch->target);
        changes |= CHANGED_CONFIG;
    }
    if (pulse->findings) {
        uint64_t hash = hash_findings(pulse->findings);
        changes |= hash != watch->findings_hash ? CHANGED_FINDINGS : 0;
        SWAP(session->findings, pulse->findings);
        watch->findings_hash = hash;
        watch->store_revision = pulse->store_revision;
        watch->coverage_stale = true;
    }
    if (changes & CHANGED_CONFIG)
        start_coverage_snapshot(watch, true);
    else if (watch->coverage_stale && has_cooled_down(watch) &&
             !jobs_running(watch->jobs, &coverage_snapshot_job, watch))
        start_coverage_snapshot(watch, false);
    watch->listener(watch->listener_data, changes);
}

static const JobOps pulse_job = {.reader = true,
                                 .run = read_pulse,
                                 .done = take_pulse,
                                 .failed = note_problem,
                                 .free = free_pulse};

void session_refresh(Session *session)
{
    Watch *watch = (Watch *)session;
    Pulse *pulse = g_new0(Pulse, 1);
    pulse->store_revision = watch->store_revision;
    jobs_start(watch->jobs, &pulse_job, watch, pulse, NULL);
}

static gboolean on_clock(void *data)
{
    Watch *watch = data;
    if (!jobs_running(watch->jobs, &pulse_job, watch))
        session_refresh(&watch->session);
    return G_SOURCE_CONTINUE;
}

Session *session_new(Jobs *jobs, SessionListener listener, void *data)
{
    Watch *watch = g_new0(Watch, 1);
    *watch = (Watch){.session.findings = g_ptr_array_new(),
                     .jobs = jobs,
                     .listener = listener,
                     .listener_data = data,
                     .store_revision = UINT64_MAX};
    return &watch->session;
}

void session_open(Session *session, Project *project)
{
    Watch *watch = (Watch *)session;
    session->project = project_ref(project);
    jobs_set_context(watch->jobs, project, NULL, NULL);
    watch->timer = g_timeout_add(PULSE_MS, on_clock, watch);
    session_refresh(session);
}

/* What borrows the program goes before it does. */
static void release_program(Watch *watch, bool announce)
{
    Session *session = &watch->session;
    CoverageSnapshot *old = g_new0(CoverageSnapshot, 1);
    jobs_drop(watch->jobs, &coverage_snapshot_job, watch);
    exchange_coverage_snapshot(watch, old);
    coverage_filter_clear(&session->coverage_filter);
    g_clear_pointer(&session->sources, sources_free);
    session->target = NULL;
    session->program = NULL;
    if (announce)
        watch->listener(watch->listener_data, CHANGED_ALL);
    coverage_snapshot_free(old);
    g_clear_pointer(&watch->target, target_unref);
}

void session_adopt(Session *session, Target *target)
{
    Watch *watch = (Watch *)session;
    release_program(watch, session->program != NULL);
    watch->target = target ? target_ref(target) : NULL;
    jobs_set_context(watch->jobs, session->project, session->config, target);
    start_coverage_snapshot(watch, true);
}

void session_free(Session *session)
{
    Watch *watch = (Watch *)session;
    g_clear_handle_id(&watch->timer, g_source_remove);
    release_program(watch, false);
    jobs_drop(watch->jobs, NULL, watch);
    g_clear_pointer(&session->status, status_free);
    g_clear_pointer(&session->config, config_unref);
    g_clear_pointer(&session->project, project_unref);
    g_ptr_array_unref(session->findings);
    g_free(session->problem);
    g_free(watch->coverage_problem);
    g_free(watch);
}

void session_set_coverage_filter(Session *session, CoverageFilter coverage_filter)
{
    CoverageFilter copy = coverage_filter_copy(coverage_filter);
    coverage_filter_clear(&session->coverage_filter);
    session->coverage_filter = copy;
    start_coverage_snapshot((Watch *)session, true);
}

char *session_describe_coverage_filter(const Session *session)
{
    const CoverageFilter *coverage_filter = &session->coverage_filter;
    if (coverage_filter->finding)
        return g_strdup_printf("overlay: finding %s", coverage_filter->finding);
    if (coverage_filter->seed)
        return g_strdup_printf("overlay: seed %" PRId64, coverage_filter->seed);
    return g_strdup_printf("overlay: %s",
                           coverage_filter->point ? coverage_filter->point : "all points");
}

bool session_campaign_runs(const Session *session)
{
    return session->status && session->status->running;
}

const PointStatus *session_point_status(const Session *session, const char *name)
{
    for (unsigned i = 0; session->status && i < session->status->points->len; i++) {
        const PointStatus *point = session->status->points->pdata[i];
        if (!g_strcmp0(point->name, name))
            return point;
    }
    return NULL;
}

const Finding *session_finding(const Session *session, const char *id)
{
    for (unsigned i = 0; i < session->findings->len; i++) {
        const Finding *finding = session->findings->pdata[i];
        if (!g_strcmp0(finding->id, id))
            return finding;
    }
    return NULL;
}

const GArray *session_progress(const Session *session, const char *point)
{
    const Watch *watch = (const Watch *)session;
    return watch->progress ? g_hash_table_lookup(watch->progress, point) : NULL;
}

const ConfigPoint *session_point_of(const Session *session, const Function *function)
{
    return function ? graph_model_point_of(session->config, session->program, function) : NULL;
}

const Function *session_function(const Session *session, const char *name, const char *file)
{
    if (!session->program || !name)
        return NULL;
    g_autofree char *qualified = file ? g_strdup_printf("%s:%s", file, name) : NULL;
    const Function *function = qualified ? program_find(session->program, qualified, NULL) : NULL;
    return function ? function : program_find(session->program, name, NULL);
}

const Function *session_function_at(const Session *session, const char *file, unsigned line)
{
    for (uint32_t i = 0; session->program && i < program_n_functions(session->program); i++) {
        const Function *function = program_function(session->program, i);
        if (function->line <= line && line <= function->last_line &&
            g_str_equal(function->file, file))
            return function;
    }
    return NULL;
}

GraphData session_graph_data(const Session *session)
{
    return (GraphData){session->program,        session->sources, session->overlay,
                       session->indirect_calls, session->config,  session->findings};
}
