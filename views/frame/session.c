#include "views/frame/session.h"

#include "core/base/hash.h"
#include "core/findings/record/paths.h"

#include <inttypes.h>
#include <string.h>

enum {
    POLL_MS = 500,
    /* Coverage is read again only after this many times the processor time that it last took, so
     * watching a campaign costs about 1% of a core more. Past a long wait, it may cost 2%. */
    COOLDOWN_FACTOR = 100,
    LEAST_COOLDOWN_FACTOR = 50,
    LONG_WAIT_US = 30 * G_USEC_PER_SEC,
    /* The polls count towards the cost, so alone they could put it off for ever. */
    LONGEST_WAIT_US = 300 * G_USEC_PER_SEC,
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
} SessionState;

/* One reading of what is cheap to read. */
typedef struct {
    uint64_t store_revision;
    Config *config;
    char *problem;
    Status *status;
    GPtrArray *findings; /* NULL if the store has not changed */
} Poll;

static void exchange_coverage_snapshot(SessionState *state, CoverageSnapshot *snapshot)
{
    SWAP(state->session.overall, snapshot->overall);
    SWAP(state->session.overlay, snapshot->overlay);
    SWAP(state->session.blockers, snapshot->blockers);
    SWAP(state->session.indirect_calls, snapshot->indirect_calls);
    SWAP(state->progress, snapshot->progress);
}

static void take_coverage_snapshot(void *owner, void *data)
{
    SessionState *state = owner;
    Session *session = &state->session;
    CoverageSnapshot *snapshot = data;
    if (!snapshot->overall)
        return;
    if (state->coverage_problem)
        session_refresh(session);
    g_clear_pointer(&state->coverage_problem, g_free);
    Changes changes = session->program ? CHANGED_COVERAGE : CHANGED_ALL;
    exchange_coverage_snapshot(state, snapshot);
    state->coverage_revision = snapshot->revision;
    if (!session->program) {
        session->target = state->target;
        session->program = target_program(state->target);
        session->sources = sources_new(target_tree(state->target));
    }
    state->listener(state->listener_data, changes);
}

static void note_problem(void *owner, const GError *error)
{
    SessionState *state = owner;
    g_free(state->session.problem);
    state->session.problem = g_strdup(error->message);
    state->listener(state->listener_data, 0);
}

/* It stays on show, and the reading is tried again, until that succeeds. */
static void note_coverage_problem(void *owner, const GError *error)
{
    SessionState *state = owner;
    g_free(state->coverage_problem);
    state->coverage_problem = g_strdup(error->message);
    state->coverage_stale = true;
    note_problem(state, error);
}

static const JobOps coverage_snapshot_job = {.reader = true,
                                             .run = coverage_snapshot_read,
                                             .done = take_coverage_snapshot,
                                             .failed = note_coverage_problem,
                                             .free = coverage_snapshot_free};

static void start_coverage_snapshot(SessionState *state, bool forced)
{
    if (!state->target || !state->session.config)
        return;
    CoverageSnapshot *snapshot = g_new0(CoverageSnapshot, 1);
    *snapshot =
        (CoverageSnapshot){.coverage_filter = coverage_filter_copy(state->session.coverage_filter),
                           .revision = state->coverage_revision,
                           .forced = forced || !state->session.program || state->coverage_problem};
    state->coverage_stale = false;
    state->cooldown_start_us = g_get_monotonic_time();
    state->cooldown_cost_us = jobs_reader_time_us(state->jobs);
    jobs_start(state->jobs, &coverage_snapshot_job, state, snapshot, NULL);
}

static bool has_cooled_down(const SessionState *state)
{
    int64_t cost = jobs_reader_time_us(state->jobs) - state->cooldown_cost_us;
    int64_t waited = g_get_monotonic_time() - state->cooldown_start_us;
    int64_t wait = MAX(MIN(cost * COOLDOWN_FACTOR, LONG_WAIT_US), cost * LEAST_COOLDOWN_FACTOR);
    return waited >= MIN(wait, LONGEST_WAIT_US) || !session_campaign_runs(&state->session);
}

static void free_poll(void *data)
{
    Poll *poll = data;
    g_clear_pointer(&poll->config, config_unref);
    g_clear_pointer(&poll->status, status_free);
    g_clear_pointer(&poll->findings, g_ptr_array_unref);
    g_free(poll->problem);
    g_free(poll);
}

static bool read_poll(const JobContext *context, void *data, GError **error)
{
    Poll *poll = data;
    g_autoptr(GError) problem = NULL;
    poll->config = project_load_config(context->project, &problem);
    if (!poll->config) {
        poll->problem = g_strdup(problem->message);
        if (!context->config)
            return true;
        poll->config = config_ref(context->config);
    }
    uint64_t known = poll->store_revision;
    poll->store_revision = store_revision(context->store);
    if (poll->store_revision != known &&
        !(poll->findings = findings_list_apart(context->store, NULL, error)))
        return false;
    poll->status = status_read(context->project, poll->config, context->store, error);
    return poll->status != NULL;
}

/* Of all that a list shows, but for the counts, which change all the time. */
static uint64_t hash_findings(const GPtrArray *findings)
{
    uint64_t hash = 0;
    for (unsigned i = 0; i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        g_autofree char *remarks = finding_remarks(finding);
        g_autofree char *text = g_strdup_printf("%s %d %d %u %s %s", finding->id, finding->state,
                                                finding->category, finding->line, remarks,
                                                finding_note(finding) ? finding_note(finding) : "");
        hash = hash_bytes(hash, text, strlen(text));
    }
    return hash;
}

static void take_poll(void *owner, void *data)
{
    SessionState *state = owner;
    Session *session = &state->session;
    Poll *poll = data;
    Changes changes = CHANGED_STATUS;
    SWAP(session->problem, poll->problem);
    if (!session->problem)
        session->problem = g_strdup(state->coverage_problem);
    SWAP(session->status, poll->status);
    if (poll->config &&
        (!session->config || config_hash(session->config) != config_hash(poll->config))) {
        SWAP(session->config, poll->config);
        jobs_set_context(state->jobs, session->project, session->config, state->target);
        changes |= CHANGED_CONFIG;
    }
    if (poll->findings) {
        uint64_t hash = hash_findings(poll->findings);
        changes |= hash != state->findings_hash ? CHANGED_FINDINGS : 0;
        SWAP(session->findings, poll->findings);
        state->findings_hash = hash;
        state->store_revision = poll->store_revision;
        state->coverage_stale = true;
    }
    if (changes & CHANGED_CONFIG)
        start_coverage_snapshot(state, true);
    else if (state->coverage_stale && has_cooled_down(state) &&
             !jobs_running(state->jobs, &coverage_snapshot_job, state))
        start_coverage_snapshot(state, false);
    state->listener(state->listener_data, changes);
}

static const JobOps poll_job = {
    .reader = true, .run = read_poll, .done = take_poll, .failed = note_problem, .free = free_poll};

void session_refresh(Session *session)
{
    SessionState *state = (SessionState *)session;
    Poll *poll = g_new0(Poll, 1);
    poll->store_revision = state->store_revision;
    jobs_start(state->jobs, &poll_job, state, poll, NULL);
}

static gboolean on_clock(void *data)
{
    SessionState *state = data;
    if (!jobs_running(state->jobs, &poll_job, state))
        session_refresh(&state->session);
    return G_SOURCE_CONTINUE;
}

Session *session_new(Jobs *jobs, SessionListener listener, void *data)
{
    SessionState *state = g_new0(SessionState, 1);
    *state = (SessionState){.session.findings = g_ptr_array_new(),
                            .jobs = jobs,
                            .listener = listener,
                            .listener_data = data,
                            .store_revision = UINT64_MAX};
    return &state->session;
}

void session_open(Session *session, Project *project)
{
    SessionState *state = (SessionState *)session;
    session->project = project_ref(project);
    jobs_set_context(state->jobs, project, NULL, NULL);
    state->timer = g_timeout_add(POLL_MS, on_clock, state);
    session_refresh(session);
}

/* What borrows the program goes before it does. */
static void release_program(SessionState *state, bool announce)
{
    Session *session = &state->session;
    CoverageSnapshot *old = g_new0(CoverageSnapshot, 1);
    jobs_drop(state->jobs, &coverage_snapshot_job, state);
    exchange_coverage_snapshot(state, old);
    coverage_filter_clear(&session->coverage_filter);
    g_clear_pointer(&session->sources, sources_free);
    session->target = NULL;
    session->program = NULL;
    if (announce)
        state->listener(state->listener_data, CHANGED_ALL);
    coverage_snapshot_free(old);
    g_clear_pointer(&state->target, target_unref);
}

void session_adopt(Session *session, Target *target)
{
    SessionState *state = (SessionState *)session;
    release_program(state, session->program != NULL);
    state->target = target ? target_ref(target) : NULL;
    jobs_set_context(state->jobs, session->project, session->config, target);
    start_coverage_snapshot(state, true);
}

void session_free(Session *session)
{
    SessionState *state = (SessionState *)session;
    g_clear_handle_id(&state->timer, g_source_remove);
    release_program(state, false);
    jobs_drop(state->jobs, NULL, state);
    g_clear_pointer(&session->status, status_free);
    g_clear_pointer(&session->config, config_unref);
    g_clear_pointer(&session->project, project_unref);
    g_ptr_array_unref(session->findings);
    g_free(session->folder);
    g_free(session->problem);
    g_free(state->coverage_problem);
    g_free(state);
}

void session_set_coverage_filter(Session *session, CoverageFilter coverage_filter)
{
    CoverageFilter copy = coverage_filter_copy(coverage_filter);
    coverage_filter_clear(&session->coverage_filter);
    session->coverage_filter = copy;
    start_coverage_snapshot((SessionState *)session, true);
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
    const SessionState *state = (const SessionState *)session;
    if (!state->progress)
        return NULL;
    return g_hash_table_lookup(state->progress, point);
}

const ConfigPoint *session_point_of(const Session *session, const Function *function)
{
    if (!function)
        return NULL;
    return graph_model_point_of(session->config, session->program, function);
}

const Function *session_function(const Session *session, const char *name, const char *file)
{
    if (!session->program || !name)
        return NULL;
    return program_find_in(session->program, name, file);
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

char *session_resolve_path(const Session *session, const char *typed)
{
    if (g_str_has_prefix(typed, "~/"))
        return g_build_filename(g_get_home_dir(), typed + strlen("~/"), NULL);
    return g_canonicalize_filename(typed, session->folder);
}
