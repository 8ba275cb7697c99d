#include "core/host/host_choice.h"

#define HOSTS_MAX 32

/* Hosts that make this many calls of instrumented functions take about a second. */
#define CALLS_A_SECOND 2e7
#define SECONDS_MAX 8.0

/* A host with threads is fuzzed by forking, which is about this much slower. */
#define THREADS_SLOWDOWN 10

typedef struct {
    uint32_t host;
    bool is_configured;
    uint64_t calls; /* of the point */
    double seconds;
    bool starts_threads;
    GArray *functions; /* that it reaches, and no chosen host does */
} Candidate;

static void candidate_clear(void *candidate)
{
    g_array_unref(((Candidate *)candidate)->functions);
}

static void add_functions_after_inputs(Candidate *candidate, const Survey *survey)
{
    const GPtrArray *readers = survey_readers(survey);
    for (unsigned i = 0; i < readers->len; i++) {
        const InputReader *reader = readers->pdata[i];
        if (reader->host == candidate->host)
            g_array_append_vals(candidate->functions, reader->functions->data,
                                reader->functions->len);
    }
}

static Candidate describe_host(const Point *point, uint32_t host)
{
    static const char *const thread_starters[] = {"pthread_create", "thrd_create", NULL};
    const Survey *survey = target_survey(point->target);
    const Program *program = target_program(point->target);
    Candidate candidate = {
        .host = host,
        .is_configured = survey_host(survey, host)->command != NULL,
        .calls = survey_host_calls(survey, host, point->function),
        .functions = g_array_new(false, false, sizeof(uint32_t)),
    };
    bool is_input = arg_spec_is_input(point->spec);
    for (uint32_t i = 0; i < program_n_functions(program); i++) {
        uint64_t calls = survey_host_calls(survey, host, i);
        if (!calls)
            continue;
        const Function *function = program_function(program, i);
        candidate.seconds += (double)calls / CALLS_A_SECOND;
        candidate.starts_threads |= program_calls_any(program, function, thread_starters);
        if (!is_input && function->is_library)
            g_array_append_val(candidate.functions, i);
    }
    if (is_input)
        add_functions_after_inputs(&candidate, survey);
    return candidate;
}

static double new_functions_a_second(const Candidate *candidate)
{
    double rate = candidate->functions->len / (1 + candidate->seconds);
    return candidate->starts_threads ? rate / THREADS_SLOWDOWN : rate;
}

/* Those of vivo.conf, then those that add most of the library, then those that call most. */
static bool is_better(const Candidate *a, const Candidate *b)
{
    if (a->is_configured != b->is_configured)
        return a->is_configured;
    if (a->functions->len || b->functions->len)
        return new_functions_a_second(a) > new_functions_a_second(b);
    return a->calls > b->calls;
}

static unsigned find_best(const GArray *candidates)
{
    unsigned best = 0;
    for (unsigned i = 1; i < candidates->len; i++) {
        if (is_better(&g_array_index(candidates, Candidate, i),
                      &g_array_index(candidates, Candidate, best)))
            best = i;
    }
    return best;
}

static void drop_reached(GArray *functions, const bool *reached)
{
    for (unsigned i = functions->len; i-- > 0;) {
        if (reached[g_array_index(functions, uint32_t, i)])
            g_array_remove_index_fast(functions, i);
    }
}

static void note_reached(GArray *candidates, const GArray *functions, bool *reached)
{
    for (unsigned i = 0; i < functions->len; i++)
        reached[g_array_index(functions, uint32_t, i)] = true;
    for (unsigned i = 0; i < candidates->len; i++)
        drop_reached(g_array_index(candidates, Candidate, i).functions, reached);
}

static GArray *find_candidates(const Point *point, const char *only)
{
    const Survey *survey = target_survey(point->target);
    GArray *candidates = g_array_new(false, false, sizeof(Candidate));
    g_array_set_clear_func(candidates, candidate_clear);
    for (uint32_t i = 0; i < survey_host_count(survey); i++) {
        if (!survey_host_calls(survey, i, point->function) ||
            (only && !g_str_equal(only, survey_host(survey, i)->name)))
            continue;
        Candidate candidate = describe_host(point, i);
        g_array_append_val(candidates, candidate);
    }
    return candidates;
}

GArray *host_choice_for(const Point *point, const char *only)
{
    g_autoptr(GArray) candidates = find_candidates(point, only);
    g_autofree bool *reached = g_new0(bool, program_n_functions(target_program(point->target)));
    GArray *hosts = g_array_new(false, false, sizeof(uint32_t));
    double seconds = 0;
    while (candidates->len > 0 && hosts->len < HOSTS_MAX) {
        unsigned index = find_best(candidates);
        const Candidate *best = &g_array_index(candidates, Candidate, index);
        if (best->is_configured || hosts->len == 0 || seconds + best->seconds <= SECONDS_MAX) {
            seconds += best->seconds;
            g_array_append_val(hosts, best->host);
            note_reached(candidates, best->functions, reached);
        }
        g_array_remove_index(candidates, index);
    }
    return hosts;
}
