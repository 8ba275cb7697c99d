#include "core/actions/seeds.h"

#include "core/args/lang/raw_bytes.h"
#include "core/base/files.h"
#include "core/base/hash.h"
#include "core/host/point.h"
#include "core/store/corpus.h"
#include "core/tagging/tag.h"

static bool write_seed(const Point *point, const Seed *seed, const char *folder, GError **error)
{
    g_autoptr(ArgValues) values = arg_values_load(g_bytes_get_data(seed->values, NULL),
                                                  g_bytes_get_size(seed->values), error);
    if (!values)
        return false;
    g_autoptr(ArgValues) adapted = arg_values_adapt(point->spec, values, values, NULL);
    g_autoptr(GBytes) bytes =
        raw_bytes_of_only_buffer((RawContext){point->spec, adapted, G_MAXUINT}, adapted);
    if (!bytes)
        bytes = arg_values_encode(point->spec, adapted, adapted);
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    g_autofree char *name = g_strdup_printf("%06" G_GINT64_FORMAT "-%08x", seed->id,
                                            (unsigned)hash_bytes(0, data, size));
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return files_write(path, data, (gssize)size, error);
}

bool action_write_seeds(const ActionContext *context, const char *point, const char *folder,
                        bool with_culled, WrittenSeeds *written, GError **error)
{
    const ConfigPoint *tagged = tag_find_point(context->project, context->config, point, error);
    g_autoptr(Target) target =
        tagged ? target_open(context->project, context->config, context->task, error) : NULL;
    if (!target)
        return false;
    g_autoptr(Point) compiled = point_new(target, context->config, tagged->name, error);
    if (!compiled)
        return false;
    g_autoptr(GPtrArray) seeds =
        corpus_seeds(context->store, tagged->name, target_program(target), 0, error);
    if (!seeds || !files_make_folder(folder, error))
        return false;
    *written = (WrittenSeeds){0};
    for (guint i = 0; i < seeds->len; i++) {
        const Seed *seed = seeds->pdata[i];
        if (seed->is_culled && !with_culled)
            written->left_out++;
        else if (write_seed(compiled, seed, folder, error))
            written->count++;
        else
            return false;
    }
    return true;
}
