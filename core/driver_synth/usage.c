/* Functions are known by name alone. Static ones that share a name share their uses, which errs on
 * the side of more. */
#include "core/driver_synth/usage.h"

#include <string.h>

#include "core/base/error.h"
#include "core/base/install.h"
#include "core/base/process.h"

#define UNITS_A_RUN 32

typedef struct {
    char *function;
    char *name; /* NULL for a parameter of a function outside the library */
    unsigned uses;
    GArray *passes;
} ParameterUsage;

typedef struct {
    ParameterUsage *to;
    unsigned carried;
} PassedArgument;

struct Usage {
    const Program *program;
    GHashTable *by_position; /* "function position" -> ParameterUsage */
    GHashTable *by_name;     /* "function name" -> the same */
    GHashTable *results;
};

static void parameter_free(void *data)
{
    ParameterUsage *parameter = data;
    g_free(parameter->function);
    g_free(parameter->name);
    g_array_unref(parameter->passes);
    g_free(parameter);
}

static ParameterUsage *parameter_at(Usage *usage, const char *function, const char *position)
{
    g_autofree char *key = g_strjoin(" ", function, position, NULL);
    ParameterUsage *parameter = g_hash_table_lookup(usage->by_position, key);
    if (!parameter) {
        parameter = g_new(ParameterUsage, 1);
        *parameter = (ParameterUsage){g_strdup(function), NULL, 0,
                                      g_array_new(false, false, sizeof(PassedArgument))};
        g_hash_table_insert(usage->by_position, g_steal_pointer(&key), parameter);
    }
    return parameter;
}

static void read_fact(Usage *usage, const char *line)
{
    g_auto(GStrv) fields = g_strsplit(line, "\t", -1);
    guint count = g_strv_length(fields);
    int64_t last = 0;
    if (count)
        last = g_ascii_strtoll(fields[count - 1], NULL, 10);
    if (*line == 'R' && count == 3) {
        g_hash_table_insert(usage->results, g_strdup(fields[1]), g_memdup2(&last, sizeof last));
    } else if (*line == 'P' && count == 5) {
        ParameterUsage *parameter = parameter_at(usage, fields[1], fields[2]);
        parameter->uses |= (unsigned)last;
        if (!parameter->name)
            parameter->name = g_strdup(fields[3]);
        g_hash_table_insert(usage->by_name, g_strjoin(" ", fields[1], fields[3], NULL), parameter);
    } else if (*line == 'C' && count == 6) {
        PassedArgument pass = {parameter_at(usage, fields[3], fields[4]), (unsigned)last};
        g_array_append_val(parameter_at(usage, fields[1], fields[2])->passes, pass);
    }
}

static bool read_units(Usage *usage, const GPtrArray *units, guint first, Task *task,
                       GError **error)
{
    g_autofree char *tool = install_lib_path("vivo-ir");
    const char *argv[UNITS_A_RUN + 3] = {tool, "usage"};
    for (guint i = 0; i < UNITS_A_RUN && first + i < units->len; i++)
        argv[2 + i] = ((const LibraryUnit *)units->pdata[first + i])->bitcode;
    ProcessStatus status;
    g_autofree char *output = NULL;
    if (!process_run(&(ProcessSpec){.argv = argv}, task, &status, &output, error))
        return false;
    if (!process_status_ok(&status)) {
        const char *complaint = strstr(output, "vivo-ir: ");
        if (!complaint)
            complaint = "vivo-ir failed on the library's bitcode; run `vivo doctor`";
        return error_set(error, VIVO_ERROR_ENVIRONMENT, "%s", complaint);
    }
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    for (char **line = lines; *line; line++)
        read_fact(usage, *line);
    return true;
}

static bool propagate_to_callers(const Usage *usage)
{
    bool changed = false;
    GHashTableIter each;
    g_hash_table_iter_init(&each, usage->by_position);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
        ParameterUsage *parameter = value;
        unsigned before = parameter->uses;
        for (guint i = 0; i < parameter->passes->len; i++) {
            const PassedArgument *pass = &g_array_index(parameter->passes, PassedArgument, i);
            unsigned uses = USE_VALUE | USE_ARRAY; /* assumed of a function outside the library */
            if (pass->to->name)
                uses = pass->to->uses;
            parameter->uses |= uses & pass->carried;
        }
        changed |= parameter->uses != before;
    }
    return changed;
}

Usage *usage_new(const Program *program, const Library *library, Task *task, GError **error)
{
    g_autoptr(Usage) usage = g_new(Usage, 1);
    *usage =
        (Usage){program, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, parameter_free),
                g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    const GPtrArray *units = library_units(library);
    for (guint first = 0; first < units->len; first += UNITS_A_RUN) {
        if (!read_units(usage, units, first, task, error))
            return NULL;
    }
    while (propagate_to_callers(usage))
        ;
    return g_steal_pointer(&usage);
}

void usage_free(Usage *usage)
{
    if (!usage)
        return;
    g_hash_table_unref(usage->by_name);
    g_hash_table_unref(usage->by_position);
    g_hash_table_unref(usage->results);
    g_free(usage);
}

static ParameterUsage *find_parameter(const Usage *usage, const Function *function, size_t param)
{
    const Signature *signature = program_signature(usage->program, function);
    g_autofree char *key = g_strjoin(" ", function->name, signature->params[param].name, NULL);
    return g_hash_table_lookup(usage->by_name, key);
}

unsigned usage_of(const Usage *usage, const Function *function, size_t param)
{
    const ParameterUsage *parameter = find_parameter(usage, function, param);
    if (parameter)
        return parameter->uses;
    return USE_READ | USE_VALUE;
}

static void add_constants(const Usage *usage, const Function *function, const char *name,
                          GPtrArray *constants)
{
    const Signature *signature = NULL;
    if (function)
        signature = program_signature(usage->program, function);
    for (uint32_t i = 0; signature && i < function->n_constants; i++) {
        const Constant *constant = &function->constants[i];
        if (constant->param < signature->n_params &&
            g_strcmp0(signature->params[constant->param].name, name) == 0)
            g_ptr_array_add(constants, (void *)constant);
    }
}

GPtrArray *usage_constants(const Usage *usage, const Function *function, size_t param)
{
    GPtrArray *constants = g_ptr_array_new();
    g_autoptr(GPtrArray) reached = g_ptr_array_new();
    ParameterUsage *first = find_parameter(usage, function, param);
    if (first)
        g_ptr_array_add(reached, first);
    for (guint i = 0; i < reached->len; i++) {
        const ParameterUsage *parameter = reached->pdata[i];
        const Function *owner = function;
        if (i > 0)
            owner = program_find(usage->program, parameter->function, NULL);
        add_constants(usage, owner, parameter->name, constants);
        for (guint j = 0; j < parameter->passes->len; j++) {
            const PassedArgument *pass = &g_array_index(parameter->passes, PassedArgument, j);
            if (pass->carried == USE_ANY && pass->to->name &&
                !g_ptr_array_find(reached, pass->to, NULL))
                g_ptr_array_add(reached, pass->to);
        }
    }
    return constants;
}

bool usage_final_result(const Usage *usage, const Function *function, int64_t *result)
{
    const int64_t *known = g_hash_table_lookup(usage->results, function->name);
    if (known)
        *result = *known;
    return known != NULL;
}
