#include "core/tagging/passed.h"

#include "core/args/lang/values.h"
#include "core/base/strings.h"

#include <string.h>

#define SHOWN_ELEMENTS 16
#define SHOWN_VALUES 3
#define FRESH_HEAP_BYTE 0xbe /* AddressSanitizer fills new blocks with it */

/* The first word of glibc's FILE. */
#define STREAM_MAGIC 0xfbad
#define STREAM_NO_READS 0x4

static int64_t integer_at(const uint8_t *bytes, const ArgPath *path, size_t size)
{
    unsigned __int128 bits = 0;
    memcpy(&bits, bytes, MIN(size, sizeof bits));
    unsigned unused = 64 - (path->bit_size ? path->bit_size : 8 * MIN(size, 8));
    uint64_t top = (uint64_t)(bits >> path->bit_offset) << unused;
    return path->type->is_signed ? (int64_t)top >> unused : (int64_t)(top >> unused);
}

/* Where a path's bytes start, and how many the sample has from there on. */
static const uint8_t *locate(const Sample *sample, const ArgPath *path, size_t *available)
{
    const uint8_t *base = sample->frame;
    *available = sample->frame_size;
    if (path->indirect) {
        const SampleObject *object = passed_at(sample, path->parent).object;
        base = object ? object->bytes : NULL;
        *available = object ? object->size : 0;
    } else if (path->parent) {
        base = locate(sample, path->parent, available);
    }
    if (!base || path->offset > *available)
        return NULL;
    *available -= path->offset;
    return base + path->offset;
}

PassedValue passed_at(const Sample *sample, const ArgPath *path)
{
    size_t size = path->bit_size ? (path->bit_offset + path->bit_size + 7U) / 8 : path->type->size;
    size_t available;
    const uint8_t *bytes = locate(sample, path, &available);
    if (!bytes || !size || size > available)
        return (PassedValue){0};
    PassedValue passed = {true, bytes, integer_at(bytes, path, size), NULL};
    if (path->type->kind == TYPE_POINTER)
        passed.object = sample_object(sample, passed.integer);
    return passed;
}

const SampleObject *passed_object(const GPtrArray *samples, guint index, const ArgPath *path)
{
    return passed_at(samples->pdata[index], path).object;
}

bool object_is_text(const SampleObject *object)
{
    if (object->text < 0)
        return false;
    size_t length = MIN((uint64_t)object->text, object->size);
    for (size_t i = 0; i < length; i++) {
        if (object->bytes[i] < ' ' && !g_ascii_isspace(object->bytes[i]))
            return false;
    }
    /* The sample may end within a character. */
    const char *end;
    return g_utf8_validate_len((const char *)object->bytes, length, &end) ||
           (length < (uint64_t)object->text && (const char *)object->bytes + length - end < 4);
}

bool object_is_like_path(const SampleObject *object)
{
    if (object->text <= 0 || (uint64_t)object->text >= object->size)
        return false;
    const char *text = (const char *)object->bytes;
    if (strpbrk(text, " \t\n<>{}[]\"="))
        return false;
    const char *dot = strrchr(text, '.');
    return strchr(text, '/') || (dot && g_ascii_isalpha(dot[1]));
}

bool object_is_blank(const SampleObject *object, uint64_t start, uint64_t end)
{
    for (uint64_t i = start; i < MIN(object->size, end); i++) {
        if (object->bytes[i] != 0 && object->bytes[i] != FRESH_HEAP_BYTE)
            return false;
    }
    return true;
}

bool object_is_readable_stream(const SampleObject *object)
{
    uint32_t flags = 0;
    if (object->size >= sizeof flags)
        memcpy(&flags, object->bytes, sizeof flags);
    return flags >> 16 == STREAM_MAGIC && !(flags & STREAM_NO_READS);
}

static ArgValue value_of(const Type *type, ArgKind kind, const uint8_t *bytes, size_t count)
{
    ArgValue value = {.kind = kind, .number = type_number(type), .instances = 1, .data = bytes};
    value.width = MAX(type->size, 1);
    value.count = count;
    value.size = count * value.width;
    return value;
}

static char *describe_object(const Type *type, const SampleObject *object)
{
    if (type_is_stream(type))
        return g_strdup(object_is_readable_stream(object) ? "a stream to read" : "a stream");
    if (type->target->kind != TYPE_VOID && !type_is_scalar(type->target))
        return g_strdup("not NULL");

    size_t width = MAX(type->target->size, 1);
    bool text = width == 1 && object_is_text(object) &&
                (type->target->is_char || (uint64_t)object->text + 1 == object->extent);
    size_t count = text ? (size_t)object->text : object->extent / width;
    size_t shown = MIN(MIN(count, object->size / width), SHOWN_ELEMENTS / width * (1 + text));
    ArgValue value = value_of(type->target, ARG_BUFFER, object->bytes, shown);
    g_autofree char *start = arg_value_format(&value, 0);
    if (shown == count)
        return g_strconcat(start, object->names_file ? " (a file)" : "", NULL);
    if (!text && !object->exact)
        return g_strconcat(start, "...", NULL);
    return g_strdup_printf("%s... (%zu %s)", start, count, width == 1 ? "bytes" : "elements");
}

static char *describe_one(const ArgPath *path, PassedValue passed)
{
    const Type *type = path->type;
    if (type->kind == TYPE_POINTER && !passed.object)
        return g_strdup(passed.integer ? "not NULL" : "NULL");
    if (type->kind == TYPE_POINTER)
        return describe_object(type, passed.object);
    for (size_t i = 0; i < type->n_enumerators; i++) {
        if (type->enumerators[i].value == passed.integer)
            return g_strescape(type->enumerators[i].name, NULL);
    }
    if (type->kind == TYPE_ARRAY && type_is_scalar(type->target)) {
        size_t count = type->target->is_char ? strnlen((const char *)passed.bytes, type->length)
                                             : type->length;
        ArgValue value = value_of(type->target, ARG_ARRAY, passed.bytes, count);
        return arg_value_format(&value, SHOWN_ELEMENTS);
    }
    if (!type_is_scalar(type))
        return NULL;
    if (path->bit_size)
        return g_strdup_printf("%" G_GINT64_FORMAT, passed.integer);
    ArgValue value = value_of(type, ARG_SCALAR, passed.bytes, 1);
    return arg_value_format(&value, 0);
}

static bool is_less(const Type *type, PassedValue a, PassedValue b)
{
    return type->is_signed ? a.integer < b.integer : (uint64_t)a.integer < (uint64_t)b.integer;
}

char *passed_describe(const GPtrArray *samples, const ArgPath *path)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    PassedValue least = {0}, most = {0};
    for (guint i = 0; i < samples->len; i++) {
        PassedValue passed = passed_at(samples->pdata[i], path);
        g_autofree char *text = passed.known ? describe_one(path, passed) : NULL;
        if (!text || strings_contain(texts, text))
            continue;
        g_ptr_array_add(texts, g_steal_pointer(&text));
        if (!least.known || is_less(path->type, passed, least))
            least = passed;
        if (!most.known || is_less(path->type, most, passed))
            most = passed;
    }
    if (path->type->kind == TYPE_INT && texts->len > SHOWN_VALUES) {
        g_autofree char *low = describe_one(path, least), *high = describe_one(path, most);
        return g_strdup_printf("%s..%s", low, high);
    }

    GString *line = g_string_new(NULL);
    guint shown = 0;
    for (; shown < MIN(texts->len, SHOWN_VALUES) && line->len < 24; shown++)
        g_string_append_printf(line, "%s%s", shown ? ", " : "", (char *)texts->pdata[shown]);
    if (shown < texts->len)
        g_string_append_printf(line, " and %u more", texts->len - shown);
    return g_string_free(line, FALSE);
}
