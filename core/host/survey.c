#include "core/host/survey.h"

#include "core/host/log.h"
#include "core/program/blocks.h"
#include "core/program/cover.h"

#define SAMPLE_OBJECTS_MAX 1024

struct Survey {
    const Program *program;
    GPtrArray *runs;
    GPtrArray *hosts;
    GPtrArray *host_calls; /* for each host, a table of counts by function */
    uint64_t *calls;
    GPtrArray **samples; /* by function; NULL where there are none */
    GPtrArray *no_samples;
    GArray *blocks;
    GArray *indirect_calls;
    GPtrArray *processes; /* of InputReader, whatever they did with their inputs */
    GPtrArray *readers;   /* borrowed from those */
    GArray *crashes;
    uint32_t n_processes;
};

/* One run while it is being read. */
typedef struct {
    Survey *survey;
    const SurveyRun *run;
    Symbolizer *symbolizer;
    uint32_t first_host;
    uint32_t first_process;
    GHashTable *open_samples; /* by process and sequence */
    GHashTable *reached;
} Reading;

Survey *survey_new(const Program *program)
{
    Survey *survey = g_new0(Survey, 1);
    survey->program = program;
    survey->runs = g_ptr_array_new_with_free_func((GDestroyNotify)survey_run_free);
    survey->hosts = g_ptr_array_new();
    survey->host_calls = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    survey->calls = g_new0(uint64_t, program_n_functions(program));
    survey->samples = g_new0(GPtrArray *, program_n_functions(program));
    survey->no_samples = g_ptr_array_new();
    survey->blocks = g_array_new(false, false, sizeof(uint32_t));
    survey->indirect_calls = g_array_new(false, false, sizeof(IndirectCall));
    survey->processes = g_ptr_array_new_with_free_func((GDestroyNotify)input_reader_free);
    survey->readers = g_ptr_array_new();
    survey->crashes = g_array_new(false, false, sizeof(CrashedProcess));
    return survey;
}

void survey_free(Survey *survey)
{
    if (!survey)
        return;
    for (uint32_t i = 0; i < program_n_functions(survey->program); i++)
        g_clear_pointer(&survey->samples[i], g_ptr_array_unref);
    g_free(survey->samples);
    g_free(survey->calls);
    g_ptr_array_unref(survey->no_samples);
    g_ptr_array_unref(survey->host_calls);
    g_ptr_array_unref(survey->hosts);
    g_ptr_array_unref(survey->runs);
    g_array_unref(survey->blocks);
    g_array_unref(survey->indirect_calls);
    g_array_unref(survey->crashes);
    g_ptr_array_unref(survey->readers);
    g_ptr_array_unref(survey->processes);
    g_free(survey);
}

static void count_calls(Reading *reading, uint32_t host, uint32_t function, uint64_t calls)
{
    Survey *survey = reading->survey;
    calls += survey_host_calls(survey, host, function);
    survey->calls[function] += calls - survey_host_calls(survey, host, function);
    g_hash_table_insert(survey->host_calls->pdata[host], GUINT_TO_POINTER(function),
                        GSIZE_TO_POINTER(calls));
    g_hash_table_add(reading->reached, GUINT_TO_POINTER(function));
}

static void read_hits(Reading *reading, uint32_t host, LogCursor body)
{
    const Program *program = reading->survey->program;
    g_autoptr(GArray) covered =
        program_cover(program, (const VivoHit *)body.at, body.left / sizeof(VivoHit));
    for (unsigned i = 0; i < covered->len; i++) {
        const BlockCount *block = &g_array_index(covered, BlockCount, i);
        uint32_t function = program_block(program, block->index)->function;
        if (program_function(program, function)->first_block == block->index)
            count_calls(reading, host, function, block->count);
    }
}

/* A process that is killed never logs its counters, but has logged this. */
static void read_reached(Reading *reading, uint32_t host, LogCursor body)
{
    const uint64_t *id = log_take(&body, sizeof *id);
    const Function *function = id ? program_find_id(reading->survey->program, *id) : NULL;
    if (function && !survey_host_calls(reading->survey, host, function->index))
        count_calls(reading, host, function->index, 1);
}

static void *sample_key(const LogRecord *record, uint64_t sequence)
{
    return GSIZE_TO_POINTER((uint64_t)record->process << 32 | (uint32_t)sequence);
}

static bool read_objects(LogCursor *body, SampleObject *objects, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const LogObject *logged = log_take(body, sizeof *logged);
        const uint8_t *bytes = logged ? log_take(body, logged->size) : NULL;
        if (!bytes)
            return false;
        objects[i] =
            (SampleObject){logged->address, logged->extent, logged->exact, logged->names_file,
                           logged->text,    logged->size,   bytes};
    }
    return true;
}

static void read_sample(Reading *reading, uint32_t host, LogRecord *record)
{
    Survey *survey = reading->survey;
    const LogSample *logged = log_take(&record->body, sizeof *logged);
    const Function *function = logged ? program_find_id(survey->program, logged->function) : NULL;
    const uint8_t *frame = function ? log_take(&record->body, logged->frame_size) : NULL;
    if (!frame || logged->n_objects > SAMPLE_OBJECTS_MAX)
        return;
    g_autofree Sample *sample = g_malloc(sizeof *sample + logged->n_objects * sizeof(SampleObject));
    *sample = (Sample){
        .host = survey_host(survey, host)->name,
        .process = reading->first_process + record->process,
        .sequence = logged->sequence,
        .depth = logged->depth,
        .frame = frame,
        .frame_size = logged->frame_size,
        .objects = (SampleObject *)(sample + 1),
        .n_objects = logged->n_objects,
    };
    if (!read_objects(&record->body, (SampleObject *)(sample + 1), logged->n_objects))
        return;
    survey->n_processes = MAX(survey->n_processes, sample->process);
    GPtrArray **samples = &survey->samples[function->index];
    if (!*samples)
        *samples = g_ptr_array_new_with_free_func(g_free);
    g_hash_table_insert(reading->open_samples, sample_key(record, sample->sequence), sample);
    g_ptr_array_add(*samples, g_steal_pointer(&sample));
}

static void read_return(Reading *reading, LogRecord *record)
{
    const LogReturn *logged = log_take(&record->body, sizeof *logged);
    Sample *sample =
        logged ? g_hash_table_lookup(reading->open_samples, sample_key(record, logged->sequence))
               : NULL;
    if (sample && !sample->returned) {
        sample->returned = true;
        sample->result = logged->result;
    }
}

static void read_record(Reading *reading, uint32_t host, LogRecord *record)
{
    Survey *survey = reading->survey;
    if (record->kind == LOG_HITS) {
        read_hits(reading, host, record->body);
    } else if (record->kind == LOG_SAMPLE) {
        read_sample(reading, host, record);
    } else if (record->kind == LOG_RETURN) {
        read_return(reading, record);
    } else if (record->kind == LOG_INDIRECT && record->body.left >= sizeof(LogIndirect)) {
        log_add_indirect(survey->indirect_calls, survey->program, reading->symbolizer,
                         reading->run->root, (const LogIndirect *)record->body.at);
    }
}

static bool find_owner(const Reading *reading, uint32_t process, uint32_t *host)
{
    const GArray *owners = reading->run->owners;
    uint32_t owner = UINT32_MAX;
    if (owners->len == 0)
        owner = 0;
    else if (process < owners->len)
        owner = g_array_index(owners, uint32_t, process);
    *host = reading->first_host + owner;
    return owner < reading->run->hosts->len;
}

static void read_input(const Reading *reading, InputReader *reader, LogCursor body)
{
    const LogInput *logged = log_take(&body, sizeof *logged);
    const char *text = logged ? log_take(&body, logged->path_size) : NULL;
    if (!text)
        return;
    /* A test runner's own pipe, with nothing in it. */
    const Host *host = survey_host(reading->survey, reader->host);
    if (logged->path_size == 0 && !host->command && !host->input)
        return;
    g_autofree char *path = g_strndup(text, logged->path_size);
    input_reader_add_input(reader, reading->run->root, path, logged->named);
}

static void read_for_reader(const Reading *reading, InputReader *reader, LogRecord *record)
{
    if (record->kind == LOG_INPUT) {
        read_input(reading, reader, record->body);
        return;
    }
    if (record->kind == LOG_CRASHED) {
        CrashedProcess crashed = {reader->host, reader->main};
        if (crashed.main != PROGRAM_NONE)
            g_array_append_val(reading->survey->crashes, crashed);
        return;
    }
    const uint64_t *id = log_take(&record->body, sizeof *id);
    const Function *function = id ? program_find_id(reading->survey->program, *id) : NULL;
    if (function)
        input_reader_add_function(reader, function);
}

static void mark_samples_without_input(const Reading *reading, GHashTable *readers_by_process)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, reading->open_samples);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
        Sample *sample = value;
        const InputReader *reader = g_hash_table_lookup(
            readers_by_process, GUINT_TO_POINTER(sample->process - reading->first_process));
        sample->process_reads_nothing = !reader || reader->paths->len == 0;
    }
}

static void find_readers(const Reading *reading)
{
    GPtrArray *processes = reading->survey->processes;
    unsigned first = processes->len;
    g_autoptr(GHashTable) by_process = g_hash_table_new(NULL, NULL);
    LogRecord record;
    uint32_t host;
    for (LogCursor cursor = log_cursor(reading->run->log); log_next(&cursor, &record);) {
        if ((record.kind != LOG_INPUT && record.kind != LOG_REACHED &&
             record.kind != LOG_CRASHED) ||
            !find_owner(reading, record.process, &host))
            continue;
        InputReader *reader = g_hash_table_lookup(by_process, GUINT_TO_POINTER(record.process));
        if (!reader) {
            reader = input_reader_new(host);
            g_hash_table_insert(by_process, GUINT_TO_POINTER(record.process), reader);
            g_ptr_array_add(processes, reader);
        }
        read_for_reader(reading, reader, &record);
    }
    mark_samples_without_input(reading, by_process);
    for (unsigned i = first; i < processes->len; i++) {
        InputReader *reader = processes->pdata[i];
        if (reader->main != PROGRAM_NONE && reader->functions->len > 0)
            g_ptr_array_add(reading->survey->readers, reader);
    }
}

GPtrArray *survey_host_inputs(const Survey *survey, const Host *host)
{
    GPtrArray *paths = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < survey->processes->len; i++) {
        const InputReader *reader = survey->processes->pdata[i];
        if (survey_host(survey, reader->host) != host)
            continue;
        for (unsigned j = 0; j < reader->paths->len; j++) {
            if (g_hash_table_add(seen, reader->paths->pdata[j]))
                g_ptr_array_add(paths, reader->paths->pdata[j]);
        }
    }
    return paths;
}

static void read_run(Survey *survey, const SurveyRun *run, Symbolizer *symbolizer,
                     GHashTable *reached)
{
    g_autoptr(GHashTable) open_samples = g_hash_table_new(NULL, NULL);
    Reading reading = {survey,       run,    symbolizer, survey->hosts->len, survey->n_processes,
                       open_samples, reached};
    for (unsigned i = 0; i < run->hosts->len; i++) {
        g_ptr_array_add(survey->hosts, run->hosts->pdata[i]);
        g_ptr_array_add(survey->host_calls, g_hash_table_new(NULL, NULL));
    }
    LogRecord record;
    uint32_t host;
    for (LogCursor cursor = log_cursor(run->log); log_next(&cursor, &record);) {
        if (find_owner(&reading, record.process, &host))
            read_record(&reading, host, &record);
    }
    for (LogCursor cursor = log_cursor(run->log); log_next(&cursor, &record);) {
        if (record.kind == LOG_REACHED && find_owner(&reading, record.process, &host))
            read_reached(&reading, host, record.body);
    }
    find_readers(&reading);
    g_autoptr(GArray) before = survey->blocks;
    g_autoptr(GArray) added = log_blocks(survey->program, run->log);
    survey->blocks = blocks_union(before, added);
}

uint32_t survey_add_run(Survey *survey, SurveyRun *run, Symbolizer *symbolizer)
{
    g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
    g_ptr_array_add(survey->runs, run);
    if (run->earlier)
        read_run(survey, run->earlier, symbolizer, reached);
    read_run(survey, run, symbolizer, reached);
    return g_hash_table_size(reached);
}

uint32_t survey_host_count(const Survey *survey)
{
    return survey->hosts->len;
}

const Host *survey_host(const Survey *survey, uint32_t host)
{
    return survey->hosts->pdata[host];
}

const Host *survey_find_host(const Survey *survey, const char *name)
{
    for (uint32_t i = 0; i < survey->hosts->len; i++) {
        if (g_str_equal(survey_host(survey, i)->name, name))
            return survey_host(survey, i);
    }
    return NULL;
}

uint64_t survey_calls(const Survey *survey, uint32_t function)
{
    return survey->calls[function];
}

uint64_t survey_host_calls(const Survey *survey, uint32_t host, uint32_t function)
{
    return GPOINTER_TO_SIZE(
        g_hash_table_lookup(survey->host_calls->pdata[host], GUINT_TO_POINTER(function)));
}

const GPtrArray *survey_samples(const Survey *survey, uint32_t function)
{
    return survey->samples[function] ? survey->samples[function] : survey->no_samples;
}

const GArray *survey_blocks(const Survey *survey)
{
    return survey->blocks;
}

const GPtrArray *survey_readers(const Survey *survey)
{
    return survey->readers;
}

const GArray *survey_crashes(const Survey *survey)
{
    return survey->crashes;
}

const GArray *survey_indirect_calls(const Survey *survey)
{
    return survey->indirect_calls;
}
