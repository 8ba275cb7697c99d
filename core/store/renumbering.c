#include "core/store/renumbering.h"

#include "core/program/blocks.h"
#include "core/program/checks.h"
#include "core/store/connection.h"

#define PROGRAMS_KEPT 16
#define COUNT_MAX (1U << 20) /* of a function's blocks or checks; more are taken for damage */

/* programs.functions holds one of these for each function, in the order of their numbers. */
typedef struct {
    uint64_t id;
    uint64_t unit;
    uint32_t n_blocks; /* which follow those of the function before */
    uint32_t n_checks; /* likewise */
    uint32_t is_library;
    uint32_t reserved;
} StoredFunction;

typedef struct {
    GArray *numbers[NUMBERED_CHECK + 1]; /* the new one by the old one */
} Renumbering;

static void renumbering_free(void *data)
{
    Renumbering *renumbering = data;
    for (size_t i = 0; renumbering && i < G_N_ELEMENTS(renumbering->numbers); i++)
        g_array_unref(renumbering->numbers[i]);
    g_free(renumbering);
}

/* The number of each function's first check, and after those the number of all. */
static uint32_t *find_first_checks(const Program *program)
{
    uint32_t *first = g_new0(uint32_t, program_n_functions(program) + 1);
    for (uint32_t i = 0; i < program_n_checks(program); i++)
        first[program_check_function(program, program_check(program, i))->index + 1]++;
    for (uint32_t i = 0; i < program_n_functions(program); i++)
        first[i + 1] += first[i];
    return first;
}

bool renumbering_note_program(Store *store, const Program *program, GError **error)
{
    if (store->noted_program == program_id(program))
        return true;
    g_autofree uint32_t *first_checks = find_first_checks(program);
    g_autoptr(GArray) functions = g_array_new(false, false, sizeof(StoredFunction));
    for (uint32_t i = 0; i < program_n_functions(program); i++) {
        const Function *function = program_function(program, i);
        StoredFunction row = {.id = function->id,
                              .unit = function->unit,
                              .n_blocks = function->n_blocks,
                              .n_checks = first_checks[i + 1] - first_checks[i],
                              .is_library = function->is_library};
        g_array_append_val(functions, row);
    }
    g_autoptr(Query) insert = query_new(
        store, "INSERT OR REPLACE INTO programs (id, functions) VALUES (:id, :functions)");
    query_bind(insert, ":id", program_id(program));
    query_bind(insert, ":functions", functions);
    g_autoptr(Query) prune = query_new(
        store, "DELETE FROM programs WHERE number <= (SELECT max(number) FROM programs) - :kept");
    query_bind(prune, ":kept", PROGRAMS_KEPT);
    if (!query_run(insert, error) || !query_run(prune, error))
        return false;
    store->noted_program = program_id(program);
    return true;
}

/* `first` may be PROGRAM_NONE. */
static void add_range(Renumbering *renumbering, Numbered kind, uint32_t first, uint32_t count)
{
    for (uint32_t offset = 0; offset < count; offset++) {
        uint32_t number = first == PROGRAM_NONE ? PROGRAM_NONE : first + offset;
        g_array_append_val(renumbering->numbers[kind], number);
    }
}

static bool is_unchanged(const StoredFunction *stored, const Function *function,
                         const Program *program, const uint32_t *first_checks)
{
    const uint32_t *checks = &first_checks[function->index];
    return function->n_blocks == stored->n_blocks && checks[1] - checks[0] == stored->n_checks &&
           program_find_unit(program, stored->unit);
}

/* False if the library has changed. A host's function that has changed or gone is left out. */
static bool add_function(Renumbering *renumbering, const StoredFunction *stored,
                         const Program *program, const uint32_t *first_checks)
{
    const Function *function = program_find_id(program, stored->id);
    if (!function || !is_unchanged(stored, function, program, first_checks)) {
        if (stored->is_library || stored->n_blocks > COUNT_MAX || stored->n_checks > COUNT_MAX)
            return false;
        add_range(renumbering, NUMBERED_FUNCTION, PROGRAM_NONE, 1);
        add_range(renumbering, NUMBERED_BLOCK, PROGRAM_NONE, stored->n_blocks);
        add_range(renumbering, NUMBERED_CHECK, PROGRAM_NONE, stored->n_checks);
        return true;
    }
    add_range(renumbering, NUMBERED_FUNCTION, function->index, 1);
    add_range(renumbering, NUMBERED_BLOCK, function->first_block, stored->n_blocks);
    add_range(renumbering, NUMBERED_CHECK, first_checks[function->index], stored->n_checks);
    return true;
}

static Renumbering *renumbering_new(const GArray *stored_functions, const Program *program)
{
    Renumbering *renumbering = g_new(Renumbering, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(renumbering->numbers); i++)
        renumbering->numbers[i] = g_array_new(false, false, sizeof(uint32_t));
    g_autofree uint32_t *first_checks = find_first_checks(program);
    for (unsigned i = 0; i < stored_functions->len; i++) {
        if (!add_function(renumbering, &g_array_index(stored_functions, StoredFunction, i), program,
                          first_checks)) {
            renumbering_free(renumbering);
            return NULL;
        }
    }
    return renumbering;
}

static Renumbering *load(Store *store, uint64_t stored, const Program *program)
{
    g_autoptr(Query) query = query_new(store, "SELECT functions FROM programs WHERE id = :id");
    query_bind(query, ":id", stored);
    if (!query_next(query))
        return NULL;
    g_autoptr(GArray) functions = query_array(query, "functions", sizeof(StoredFunction));
    return renumbering_new(functions, program);
}

/* NULL if the stored program is unknown, or has another library. */
static const Renumbering *find(Store *store, uint64_t stored, const Program *program)
{
    if (!store->renumberings)
        store->renumberings = g_hash_table_new_full(NULL, NULL, NULL, renumbering_free);
    if (store->renumbered_to != program_id(program))
        g_hash_table_remove_all(store->renumberings);
    store->renumbered_to = program_id(program);
    if (!g_hash_table_contains(store->renumberings, GSIZE_TO_POINTER(stored)))
        g_hash_table_insert(store->renumberings, GSIZE_TO_POINTER(stored),
                            load(store, stored, program));
    return g_hash_table_lookup(store->renumberings, GSIZE_TO_POINTER(stored));
}

static uint64_t stored_program(const Query *row)
{
    return (uint64_t)query_int(row, "program");
}

bool renumbering_row_holds(Store *store, const Query *row, const Program *program)
{
    return program && (stored_program(row) == program_id(program) ||
                       find(store, stored_program(row), program));
}

static uint32_t look_up(const Renumbering *renumbering, Numbered kind, uint32_t old)
{
    const GArray *numbers = renumbering->numbers[kind];
    return old < numbers->len ? g_array_index(numbers, uint32_t, old) : PROGRAM_NONE;
}

uint32_t renumbering_read_one(Store *store, const Query *row, const Program *program,
                              const char *column, Numbered kind)
{
    if (!renumbering_row_holds(store, row, program))
        return PROGRAM_NONE;
    uint32_t number = (uint32_t)query_int(row, column);
    if (stored_program(row) == program_id(program))
        return number;
    return look_up(find(store, stored_program(row), program), kind, number);
}

GArray *renumbering_read_list(Store *store, const Query *row, const Program *program,
                              const char *column, Numbered kind)
{
    if (!renumbering_row_holds(store, row, program))
        return g_array_new(false, false, sizeof(uint32_t));
    GArray *numbers = query_array(row, column, sizeof(uint32_t));
    if (stored_program(row) == program_id(program))
        return numbers;
    const Renumbering *renumbering = find(store, stored_program(row), program);
    unsigned count = 0;
    for (unsigned i = 0; i < numbers->len; i++) {
        uint32_t number = look_up(renumbering, kind, g_array_index(numbers, uint32_t, i));
        if (number != PROGRAM_NONE)
            g_array_index(numbers, uint32_t, count++) = number;
    }
    g_array_set_size(numbers, count);
    blocks_sort(numbers);
    return numbers;
}
