/* An incremental build leaves objects whose sources are gone, and programs that it did not link
 * again. Their units are known by sources that no longer hash as they did. */
#include "core/program/internal.h"

typedef struct {
    const Program *program;
    GHashTable *hashes;        /* of files, by name */
    GHashTable *current_files; /* those that have a unit which is up to date */
} StaleCheck;

static uint64_t hash_of(StaleCheck *check, const char *file)
{
    void *hash;
    if (!g_hash_table_lookup_extended(check->hashes, file, NULL, &hash)) {
        g_autofree char *path = program_path(check->program, file);
        hash = GSIZE_TO_POINTER(model_hash_file(path));
        g_hash_table_insert(check->hashes, (char *)file, hash);
    }
    return GPOINTER_TO_SIZE(hash);
}

static bool is_current(StaleCheck *check, const LoadedUnit *unit)
{
    const ModelHeader *header = unit->record->header;
    uint64_t hash = hash_of(check, unit->unit.file);
    for (uint32_t i = 0; i < header->headers.count; i++)
        hash += hash_of(check, record_listed_text(unit->record, header->headers, i));
    return hash == header->source_hash;
}

static bool holds_replaced_unit(const StaleCheck *check, const LoadedModule *module)
{
    for (unsigned i = 0; i < module->units->len; i++) {
        const LoadedUnit *unit = module->units->pdata[i];
        if (unit->is_dropped && g_hash_table_contains(check->current_files, unit->unit.file))
            return true;
    }
    return false;
}

/* Builds also delete or rewrite sources that they generated. So an outdated unit stays if nothing
 * has replaced it, and something was made of it that is not outdated otherwise. */
static void keep_if_still_used(const StaleCheck *check, const LoadedModule *module)
{
    if (module->module.kind == MODULE_OBJECT || holds_replaced_unit(check, module))
        return;
    for (unsigned i = 0; i < module->units->len; i++)
        ((LoadedUnit *)module->units->pdata[i])->is_dropped = false;
}

void program_drop_stale(Program *program)
{
    g_autoptr(GHashTable) hashes = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) current_files = g_hash_table_new(g_str_hash, g_str_equal);
    StaleCheck check = {program, hashes, current_files};
    for (unsigned i = 0; i < program->all_units->len; i++) {
        LoadedUnit *unit = program->all_units->pdata[i];
        unit->is_dropped = !is_current(&check, unit);
        if (!unit->is_dropped)
            g_hash_table_add(current_files, (char *)unit->unit.file);
    }
    for (unsigned i = 0; i < program->all_modules->len; i++)
        keep_if_still_used(&check, program->all_modules->pdata[i]);
}
