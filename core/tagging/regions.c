#include "core/tagging/regions.h"

#include "core/tagging/passed.h"
#include "core/tagging/words.h"

#include <string.h>

/* The least evidence on which an integer is taken for a length. */
#define ENOUGH 3
#define BLANK_BYTES 64
#define STRINGS_CHECKED 8
#define RECORD_BYTES_MAX 32

const ArgPath *path_owner(const ArgPath *path)
{
    return path->name[0] == '*' ? path_owner(path->parent) : path->parent;
}

const char *path_own_name(const ArgPath *path)
{
    return path_owner(path) ? path->name + strcspn(path->name, ".>") + 1 : path->name;
}

static const char *last_name(const ArgPath *path)
{
    return path_owner(path) ? path->name + strlen(path_owner(path)->name) : path->name;
}

static void observe(Region *region, const GPtrArray *samples)
{
    bool any_text = false;
    bool has_seen_room = false;
    region->all_text = region->always_ends = region->all_files = region->all_exact = true;
    region->all_like_paths = true;
    for (guint i = 0; i < samples->len; i++) {
        const SampleObject *object = passed_object(samples, i, region->path);
        if (!object)
            continue;
        if (!region->seen++)
            region->smallest = region->extent = object->extent;
        /* Tests often begin with the empty string, which is no room for output. */
        if (!has_seen_room)
            region->starts_blank = object_is_blank(object, 0, BLANK_BYTES);
        has_seen_room |= object->extent > 1;
        if (region->extent != object->extent)
            region->extent = 0;
        region->all_text &= object_is_text(object);
        region->smallest = MIN(region->smallest, object->extent);
        region->always_ends &= object->text >= 0;
        region->all_files &= object->names_file;
        region->all_like_paths &= object_is_like_path(object);
        region->files += object->names_file;
        region->all_exact &= object->exact;
        any_text |= object->text > 0;
    }
    region->all_text &= any_text && region->width == 1;
    region->all_files &= region->seen && region->width == 1;
    region->all_exact &= region->seen > 0;
}

/* How an integer, or a product of two, compares with a region over all samples. */
typedef struct {
    unsigned seen; /* samples in which it is above 0 */
    unsigned exact;
    unsigned like_text;
    unsigned to_the_end; /* samples in which it is -1, beside a text */
    unsigned most;       /* it covers half of the object or more */
    bool too_long;
    bool past_text;
    bool binary; /* it counts bytes that go on after a NUL */
    bool varies;
    int64_t longest;
} Fit;

static Fit fit_length(const Region *region, const ArgPath *length, const ArgPath *factor,
                      const GPtrArray *samples)
{
    Fit fit = {0};
    for (guint i = 0; i < samples->len; i++) {
        const SampleObject *object = passed_object(samples, i, region->path);
        int64_t count = passed_at(samples->pdata[i], length).integer;
        int64_t times = factor ? passed_at(samples->pdata[i], factor).integer : 1;
        fit.to_the_end += object && region->all_text && count == -1;
        if (!object || count <= 0 || times <= 0)
            continue;
        count = MIN(count, G_MAXINT32) * MIN(times, G_MAXINT32);
        int64_t room = object->extent / region->width;
        bool like_text = region->width == 1 && (count == object->text || count == object->text + 1);
        fit.varies |= fit.seen > 0 && count != fit.longest;
        fit.seen++;
        fit.like_text += like_text;
        fit.exact += like_text || (object->exact && (count == room || count + 1 == room));
        fit.most += count >= room / 2;
        fit.too_long |= count > room && object->exact;
        bool past_text = region->all_text && count > object->text + 1;
        fit.past_text |= past_text;
        fit.binary |= past_text && !object_is_blank(object, object->text, count);
        fit.longest = MAX(fit.longest, count);
    }
    return fit;
}

/* 2 if `length` comes right after the pointer, 1 if right before. */
static int adjacency(const ArgPath *pointer, const ArgPath *length)
{
    if (!path_owner(pointer))
        return length->param == pointer->param + 1 ? 2 : length->param + 1 == pointer->param;
    if (length->offset == pointer->offset + pointer->type->size)
        return 2;
    return length->offset < pointer->offset && length->offset + 8 >= pointer->offset;
}

static int weigh_length(const Region *region, const ArgPath *length, const GPtrArray *samples)
{
    const ArgPath *pointer = region->path;
    unsigned hints = words_of_integer(last_name(length));
    unsigned directions =
        (hints | words_of_variable(last_name(pointer))) & (HINT_INPUT | HINT_OUTPUT);
    Fit fit = fit_length(region, length, NULL, samples);
    bool named = hints & HINT_LENGTH;
    bool is_ever_set = fit.seen || (named && fit.to_the_end);
    if (fit.too_long || (region->seen && !is_ever_set) || directions == (HINT_INPUT | HINT_OUTPUT))
        return 0;

    /* Small numbers meet by chance. */
    bool exact = fit.seen && fit.exact == fit.seen && (named || fit.longest >= 4);
    /* Its place alone says too little of what may be an unset result, or a file's flags. */
    if (!exact && ((!named && length->name[0] == '*') || region->all_files))
        return 0;
    /* Beside a string it is where a result goes, as the length of a match does. */
    if (length->name[0] == '*' && region->all_text && !exact)
        return 0;
    /* One small number in an unusual place is the size of something else. */
    if (!path_owner(pointer) && length->param < pointer->param && region->all_exact && !fit.exact &&
        !fit.most && !fit.varies)
        return 0;
    bool related = (named || exact) && words_are_related(last_name(pointer), last_name(length));
    /* As `num_colors` in draw(pixels, width, height, num_colors). */
    bool counts_other_things = !related && name_has_word(last_name(length), " n num nb ");
    if (counts_other_things && fit.seen && !fit.exact && !fit.most && !adjacency(pointer, length))
        return 0;
    bool is_placed = adjacency(pointer, length) > 0;
    bool is_size = strstr(length->type->spelling, "size_t") != NULL;
    /* As `x` in place(x, y, text), if the only text that was seen happens to have x letters. */
    if (region->all_text && !named && !related && !is_placed && !is_size && !fit.varies)
        return 0;
    /* Among a struct's many integers, one is likely to equal some length. */
    if (path_owner(pointer) && !(named && (is_placed || related)) && !(exact && fit.varies) &&
        !(exact && is_placed && !region->all_text))
        return 0;
    /* A name or a message that a struct holds has no length beside it. */
    if (path_owner(pointer) && region->all_text && !fit.like_text && !fit.binary && !related &&
        !(words_of_variable(last_name(pointer)) & (HINT_DATA | HINT_INPUT | HINT_CURSOR)))
        return 0;
    int weight = adjacency(pointer, length) + 4 * exact + 2 * named;
    weight += is_size;
    weight += fit.seen && fit.most == fit.seen && (!region->all_text || fit.binary);
    weight -= fit.past_text && pointer->type->target->is_char && pointer->type->target->is_const &&
              !fit.binary;
    weight += 3 * related;
    if (hints & (HINT_SETTING | HINT_OFFSET | HINT_DESCRIPTOR))
        weight -= named ? 2 : 4;
    /* A struct has many integers that are about something else. */
    return weight - (path_owner(pointer) != NULL);
}

static bool may_count(const Region *region, const ArgPath *length)
{
    return length->type->kind == TYPE_INT && !length->type->is_char &&
           path_owner(length) == path_owner(region->path);
}

typedef struct {
    Region *region;
    const ArgPath *length;
    int weight;
} Pairing;

static int compare_pairings(const void *a, const void *b)
{
    return ((const Pairing *)b)->weight - ((const Pairing *)a)->weight;
}

/* As in fwrite(data, size, count, stream). */
static void find_factor(Region *region, const GPtrArray *paths, const GPtrArray *samples)
{
    for (guint i = 0; !region->length->parent && i < paths->len; i++) {
        const ArgPath *factor = paths->pdata[i];
        if (factor->parent || factor->type->kind != TYPE_INT || factor == region->length ||
            MIN(factor->param, region->length->param) != region->path->param + 1 ||
            MAX(factor->param, region->length->param) != region->path->param + 2 ||
            region->path->type->target->kind != TYPE_VOID)
            continue;
        unsigned hints = words_of_variable(factor->name);
        if (hints == HINT_LENGTH && !fit_length(region, region->length, factor, samples).too_long)
            region->factor = factor;
    }
}

/* As `num_tags` in keep(const uint8_t *tags, int num_tags), with four bytes for each tag. */
static uint64_t find_record_size(const Region *region, const GPtrArray *samples)
{
    const char *name = last_name(region->length);
    g_autoptr(GPtrArray) words = words_split(name);
    if (region->width != 1 || words->len < 2 || !name_has_word(name, " n num nb count cnt ") ||
        name_has_word(name, " byte bytes char chars octet octets len length size "))
        return 0;
    uint64_t size = 0;
    for (guint i = 0; i < samples->len; i++) {
        const SampleObject *object = passed_object(samples, i, region->path);
        int64_t count = passed_at(samples->pdata[i], region->length).integer;
        if (!object || count <= 0)
            continue;
        if (!size)
            size = object->extent / (uint64_t)count;
        if (!object->exact || size < 2 || size > RECORD_BYTES_MAX ||
            object->extent != size * (uint64_t)count)
            return 0;
    }
    return size;
}

static void take_length(Region *region, const ArgPath *length, const GPtrArray *paths,
                        const GPtrArray *samples)
{
    region->length = length;
    find_factor(region, paths, samples);
    Fit fit = fit_length(region, length, region->factor, samples);
    region->length_is_exact = fit.seen && fit.exact == fit.seen;
    if (!region->factor && !region->length_is_exact)
        region->record_size = find_record_size(region, samples);
    region->length_is_loose = region->all_text && !fit.like_text && !fit.binary && !fit.to_the_end;
    region->length_passes_text = fit.past_text;
    region->length_may_be_chance = !fit.varies && !strstr(length->type->spelling, "size_t") &&
                                   !(words_of_integer(last_name(length)) & HINT_LENGTH);
}

static bool holds_strings(const Sample *sample, const SampleObject *array, uint64_t count)
{
    if (count > array->extent / sizeof(uint64_t))
        return false;
    for (uint64_t i = 0; i < MIN(count, STRINGS_CHECKED); i++) {
        uint64_t address;
        memcpy(&address, array->bytes + i * sizeof address, sizeof address);
        const SampleObject *string = sample_object(sample, address);
        if (!string || !object_is_text(string))
            return false;
    }
    return true;
}

/* `char **` with an integer is either an array and its count, or a cursor and what is left. */
static bool counts_strings(const Region *first, const ArgPath *count, const GPtrArray *samples)
{
    int64_t most = 0;
    for (guint i = 0; i < samples->len; i++) {
        const SampleObject *array = passed_object(samples, i, first->path->parent);
        int64_t number = passed_at(samples->pdata[i], count).integer;
        if (number < 0 ||
            (number > 0 && !(array && holds_strings(samples->pdata[i], array, number))))
            return false;
        most = MAX(most, number);
    }
    if (most > 1)
        return true;
    bool is_counted_by_name =
        (words_of_variable(count->name) & HINT_LENGTH) || name_has_word(count->name, " argc ");
    return most == 1 && is_counted_by_name && !(first->hints & (HINT_CURSOR | HINT_OUTPUT)) &&
           !fit_length(first, count, NULL, samples).like_text;
}

static void pair_string_arrays(GArray *regions, const GPtrArray *paths, const GPtrArray *samples,
                               GHashTable *taken)
{
    for (guint i = 0; i < regions->len; i++) {
        Region *first = &g_array_index(regions, Region, i);
        const ArgPath *array = first->path->parent;
        if (first->path->name[0] != '*' || array->parent || !first->path->type->target->is_char)
            continue;
        for (guint j = 0; j < paths->len && !first->n_strings; j++) {
            const ArgPath *count = paths->pdata[j];
            if (!count->parent && may_count(first, count) && adjacency(array, count) > 0 &&
                !(words_of_variable(count->name) & (HINT_SETTING | HINT_OFFSET)) &&
                counts_strings(first, count, samples) && g_hash_table_add(taken, (void *)count))
                first->n_strings = count;
        }
    }
}

/* As `array_len` is in put(const char *key, int *array, size_t array_len). */
static bool is_named_after_other(const GArray *regions, const Region *region, const ArgPath *length)
{
    if (path_owner(length) || words_are_related(region->path->name, length->name))
        return false;
    for (guint i = 0; i < regions->len; i++) {
        const ArgPath *other = g_array_index(regions, Region, i).path;
        if (!other->parent && adjacency(other, length) == 2 &&
            words_are_related(other->name, length->name))
            return true;
    }
    return false;
}

/* The best pairs go first, so a size goes to the error buffer that it fits and not to the string
 * that it stands beside. */
static void pair_lengths(GArray *regions, const GPtrArray *paths, const GPtrArray *samples,
                         GHashTable *taken)
{
    g_autoptr(GArray) pairings = g_array_new(FALSE, FALSE, sizeof(Pairing));
    for (guint i = 0; i < regions->len; i++) {
        Region *region = &g_array_index(regions, Region, i);
        /* An `int *` before a length is most often a result. */
        bool plausible = region->width <= 2 || region->path->type->target->is_const ||
                         (region->hints & (HINT_DATA | HINT_INPUT)) ||
                         region->extent != region->width;
        plausible &= !region->n_strings && !region->end && !region->is_end &&
                     !(region->hints & HINT_CONTEXT) && (region->seen || !samples->len);
        for (guint j = 0; plausible && j < paths->len; j++) {
            const ArgPath *length = paths->pdata[j];
            if (!may_count(region, length) || length->parent == region->path ||
                is_named_after_other(regions, region, length))
                continue;
            Pairing pairing = {region, length, weigh_length(region, length, samples)};
            if (pairing.weight >= ENOUGH)
                g_array_append_val(pairings, pairing);
        }
    }
    g_array_sort(pairings, compare_pairings);

    for (guint i = 0; i < pairings->len; i++) {
        const Pairing *pairing = &g_array_index(pairings, Pairing, i);
        if (!pairing->region->length && g_hash_table_add(taken, (void *)pairing->length))
            take_length(pairing->region, pairing->length, paths, samples);
    }
}

/* Whether the second lies within the first's object in every sample, and past its start in some. */
static bool bounds_object(const Region *first, const Region *last, const GPtrArray *samples)
{
    bool any = false;
    for (guint i = 0; i < samples->len; i++) {
        const SampleObject *object = passed_object(samples, i, first->path);
        uint64_t end = passed_at(samples->pdata[i], last->path).integer;
        if (object &&
            (end < object->address || (object->exact && end - object->address > object->extent)))
            return false;
        any |= object && end > object->address;
    }
    return any || (!samples->len && !path_owner(first->path) && !first->path->parent);
}

/* A cursor is where reading goes on, so it is a better start than the start. */
static int start_merit(const Region *first, const Region *last)
{
    unsigned hints = words_of_variable(last_name(first->path));
    if (first == last || path_owner(first->path) != path_owner(last->path) ||
        first->width != last->width || (hints & HINT_LAST) || first->end)
        return 0;
    if (hints & (HINT_CURSOR | HINT_FIRST))
        return hints & HINT_CURSOR ? 3 : 2;
    return !last->path->parent && first->path->param + 1 == last->path->param;
}

static void pair_ends(GArray *regions, const GPtrArray *samples)
{
    for (guint i = 0; i < regions->len; i++) {
        Region *last = &g_array_index(regions, Region, i), *best = NULL;
        if (!(words_of_variable(last_name(last->path)) & HINT_LAST) || last->path->name[0] == '*')
            continue;
        for (guint j = 0; j < regions->len; j++) {
            Region *first = &g_array_index(regions, Region, j);
            if (start_merit(first, last) > (best ? start_merit(best, last) : 0) &&
                bounds_object(first, last, samples))
                best = first;
        }
        if (best) {
            best->end = last->path;
            last->is_end = true;
        }
    }
}

bool parameter_needs_format(const Type *type, const char *name)
{
    if (type_is_va_list(type))
        return true;
    return type->kind == TYPE_POINTER && type->target->kind == TYPE_UNION &&
           name_has_word(name, " args arguments argv params values vals ");
}

static bool is_format_of_next(const ArgPath *path, const GPtrArray *paths)
{
    for (guint i = 0; !path->parent && path->type->target->is_char && i < paths->len; i++) {
        const ArgPath *next = paths->pdata[i];
        if (!next->parent && next->param == path->param + 1)
            return parameter_needs_format(next->type, next->name);
    }
    return false;
}

GArray *regions_find(const GPtrArray *paths, const GPtrArray *samples)
{
    GArray *regions = g_array_new(FALSE, FALSE, sizeof(Region));
    for (guint i = 0; i < paths->len; i++) {
        const ArgPath *path = paths->pdata[i];
        const Type *target = path->type->target;
        if (path->type->kind != TYPE_POINTER ||
            (target->kind != TYPE_VOID && !type_is_scalar(target)))
            continue;
        Region region = {path, words_of_variable(path_own_name(path)),
                         .width = MAX(target->size, 1)};
        if (is_format_of_next(path, paths))
            region.hints |= HINT_FORMAT;
        observe(&region, samples);
        /* Weighing every pair of a large struct's members would be most of the work. */
        if (!path_owner(path) || region.seen || (region.hints & (HINT_INPUT | HINT_LAST)))
            g_array_append_val(regions, region);
    }
    pair_ends(regions, samples);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL); /* of integers */
    pair_string_arrays(regions, paths, samples, taken);
    pair_lengths(regions, paths, samples, taken);
    return regions;
}
