#include "core/findings/replay/fingerprint.h"

#include <string.h>

#include "core/args/lang/spec.h"
#include "core/base/c_tokens.h"
#include "core/base/files.h"
#include "core/base/hash.h"

/* A larger file that a command names counts by its size alone. */
#define MAX_HASHED_BYTES ((off_t)16 << 20)

typedef struct {
    const Program *program;
    const char *tree;
    GPtrArray *callers; /* of Frame: the host's stack at the point */

    /* A function that surely is part of what is tested: the point if that is library code, or else
     * the place of the crash. So a harness or a tool that is a point still counts as the host. NULL
     * if the program lacks it. */
    const Function *subject;
} Sources;

static uint64_t chain_text(uint64_t hash, const char *text)
{
    return text ? hash_bytes(hash, text, strlen(text)) : hash;
}

/* Of the code on some lines of a source, so that comments and layout do not count. */
static uint64_t hash_code(const Sources *sources, const char *file, uint32_t first, uint32_t last)
{
    size_t size = 0;
    g_autofree char *text = files_read_in(sources->tree, file, &size);
    if (!text)
        return 0;
    uint64_t hash = 0;
    CTokenizer tokenizer = c_tokenizer_start(text, size);
    CToken token;
    while (c_tokenizer_next_code(&tokenizer, &token) && token.line <= last) {
        if (token.line >= first)
            hash = hash_bytes(hash, token.text, token.length);
    }
    return hash;
}

static uint64_t hash_function(const Sources *sources, const Function *function)
{
    return hash_code(sources, function->file, function->line, function->last_line);
}

/* In a program with no library, the subject's source stands for one. */
static bool is_library_unit(const Sources *sources, const Unit *unit)
{
    return unit->is_library || (sources->subject && unit->id == sources->subject->unit);
}

/* A unit's id covers its source, its headers and its flags. Here and below, the hashes of a set are
 * added up, so that their order does not count. */
static uint64_t hash_library(const Sources *sources)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    uint64_t sum = 1;
    for (uint32_t m = 0; m < program_n_modules(sources->program); m++) {
        const Module *module = program_module(sources->program, m);
        for (uint32_t i = 0; i < module->n_units; i++) {
            const Unit *unit = module->units[i];
            if (is_library_unit(sources, unit) && g_hash_table_add(seen, (void *)&unit->id))
                sum += unit->id;
        }
    }
    return sum;
}

/* The sources that are linked with `unit`, but for the library's. */
static uint64_t hash_host_units(const Sources *sources, uint64_t unit)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    uint64_t sum = 0;
    for (uint32_t m = 0; m < program_n_modules(sources->program); m++) {
        const Module *module = program_module(sources->program, m);
        if (!module_has_unit(module, unit))
            continue;
        for (uint32_t i = 0; i < module->n_units; i++) {
            const Unit *linked = module->units[i];
            if (!is_library_unit(sources, linked) && g_hash_table_add(seen, (void *)linked->file))
                sum += hash_code(sources, linked->file, 1, UINT32_MAX);
        }
    }
    return sum;
}

static uint64_t hash_host_code(const Sources *sources)
{
    uint64_t sum = 0;
    const Function *outermost = NULL;
    for (guint i = 0; i < sources->callers->len; i++) {
        const Function *function = frame_function(sources->callers->pdata[i], sources->program);
        if (!function || function->is_library || function == sources->subject)
            continue;
        sum += hash_function(sources, function);
        outermost = function;
    }
    if (outermost)
        sum += hash_host_units(sources, outermost->unit);
    return sum;
}

/* The files of the checkout among the words of a command. What the build made is not there. */
static uint64_t hash_named_files(const char *root, const char *command)
{
    g_auto(GStrv) words = g_strsplit_set(command, " \t\n'\"<=;|&()", -1);
    uint64_t sum = 0;
    for (char **word = words; *word; word++) {
        g_autofree char *path = g_canonicalize_filename(*word, root);
        struct stat status;
        if (!files_relative(root, path) || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        size_t size = 0;
        g_autofree char *content = NULL;
        if (status.st_size <= MAX_HASHED_BYTES)
            content = files_read(path, &size, NULL);
        sum += content ? hash_bytes(0, content, size) : (uint64_t)status.st_size;
    }
    return sum;
}

static uint64_t hash_host(const Sources *sources, const FindingInput *input, const Target *target,
                          const Config *config)
{
    const char *root = project_root(workspace_project(target_workspace(target)));
    const ConfigHost *host = config_find_host(config, input->host);
    const ConfigPoint *point = config_find_point(config, input->point);
    uint64_t hash = hash_host_code(sources);
    if (host)
        return hash + hash_named_files(root, host->run.text);
    if (point && point->driver.count)
        return driver_hash(point, hash);
    /* A test's name is its command line. */
    return chain_text(hash + hash_named_files(root, input->host),
                      config_project(config)->tests.text);
}

/* Whether an edit of the frame's function could be a repair. */
static bool may_hold_the_bug(const Sources *sources, const FindingInput *input, const Frame *frame)
{
    if (frame->owner == FRAME_FOREIGN)
        return false;
    if (frame->owner == FRAME_LIBRARY || frame == report_place(input->report))
        return true;
    if (sources->subject && sources->subject->is_library)
        return false;
    if (!frames_have_function(sources->callers, frame->function))
        return true;
    return g_str_equal(frame->function, finding_input_function(input)) &&
           !arg_list_is_input(input->fuzz);
}

/* A function that is gone adds nothing, which is a change too. */
static uint64_t hash_crash(const Sources *sources, const FindingInput *input)
{
    const GPtrArray *stacks[] = {input->report->stack, input->report->allocated,
                                 input->report->freed};
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    uint64_t sum = 0;
    for (size_t s = 0; s < G_N_ELEMENTS(stacks); s++) {
        for (guint i = 0; i < stacks[s]->len; i++) {
            const Frame *frame = stacks[s]->pdata[i];
            if (!may_hold_the_bug(sources, input, frame))
                continue;
            const Function *function = frame_function(frame, sources->program);
            if (function && g_hash_table_add(seen, (void *)function))
                sum += hash_function(sources, function);
        }
    }
    return sum;
}

static const Function *find_subject(const Sources *sources, const FindingInput *input)
{
    const Function *point = program_find_id(sources->program, input->function);
    const Frame *place = report_place(input->report);
    if (!place || (point && point->is_library))
        return point;
    return frame_function(place, sources->program);
}

uint64_t fingerprint_command(const Config *config, const char *host)
{
    const ConfigHost *section = config_find_host(config, host);
    if (!section)
        return 0;
    return chain_text(hash_text(section->run.text), section->stimulus.text);
}

Fingerprint fingerprint_take(const FindingInput *input, const Target *target, const Config *config)
{
    const Program *program = target_program(target);
    g_autoptr(GPtrArray) callers = finding_input_host_frames(input);
    Sources sources = {
        .program = program,
        .tree = target_tree(target),
        .callers = callers,
    };
    sources.subject = find_subject(&sources, input);
    return (Fingerprint){
        .command = fingerprint_command(config, input->host),
        .host = hash_host(&sources, input, target, config),
        .library = hash_library(&sources),
        .crash = hash_crash(&sources, input),
    };
}

const char *fingerprint_doubt(const FindingInput *input, const char *call, const Fingerprint *now)
{
    const Fingerprint *then = &input->fingerprint;
    if (!g_str_equal(call, input->call))
        return "no host makes the call at which it was found, and it does not crash at the others";
    bool is_known = then->library != 0;
    if (!is_known)
        return NULL;
    if (now->command != then->command)
        return "it no longer crashes, but the host's command has changed";
    if (now->crash != then->crash)
        return NULL;
    if (now->host != then->host)
        return "it no longer crashes, but the host has changed and no function of the crash has";
    if (now->library == then->library)
        return "it no longer crashes, but the library has not changed";
    return NULL;
}
