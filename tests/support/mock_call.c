#include "tests/support/mock_call.h"

#include <string.h>

typedef struct {
    uint8_t *start;
    size_t size;
    bool writable;
    bool released;
    uint8_t *saved;   /* its bytes when the call was tagged; NULL if it is younger */
    GBytes *contents; /* of the file that it names */
} Object;

static GPtrArray *objects;

static void object_free(void *data)
{
    Object *object = data;
    g_free(object->start);
    g_free(object->saved);
    g_clear_pointer(&object->contents, g_bytes_unref);
    g_free(object);
}

static Object *object_new(const void *data, size_t size, bool writable)
{
    Object *object = g_new(Object, 1);
    *object = (Object){g_malloc(MAX(size, 1)), size, .writable = writable};
    /* Not zeros, so that a byte which is never written shows. */
    memset(object->start, 0xbe, size);
    if (data)
        memcpy(object->start, data, size);
    g_ptr_array_add(objects, object);
    return object;
}

static Object *object_at(const void *address)
{
    for (guint i = objects->len; i-- > 0;) {
        Object *object = objects->pdata[i];
        if (!object->released && (uintptr_t)address - (uintptr_t)object->start <= object->size)
            return object;
    }
    return NULL;
}

static size_t extent(const void *address, size_t limit, bool *exact)
{
    const Object *object = object_at(address);
    size_t size = object ? object->start + object->size - (const uint8_t *)address : 0;
    *exact = size <= limit;
    return MIN(size, limit);
}

static bool writable(const void *address, size_t size)
{
    bool exact;
    const Object *object = object_at(address);
    return object && object->writable && extent(address, size, &exact) == size;
}

static void *allocate(size_t size)
{
    return object_new(NULL, size, true)->start;
}

static long read_file(const char *path, void *data, size_t limit)
{
    const Object *object = object_at(path);
    if (!object || !object->contents)
        return -1;
    size_t size = MIN(limit, g_bytes_get_size(object->contents));
    if (size)
        memcpy(data, g_bytes_get_data(object->contents, NULL), size);
    return (long)size;
}

char *mock_file(const char *suffix, const void *data, size_t size)
{
    g_autofree char *name = g_strdup_printf("file-%u%s", objects->len, suffix ? suffix : "");
    Object *object = object_new(name, strlen(name) + 1, true);
    object->contents = g_bytes_new(data, size);
    return (char *)object->start;
}

static char *make_file(const char *like, const void *data, size_t size)
{
    return mock_file(like ? strrchr(like, '.') : NULL, data, size);
}

const ArgMemory mock_memory = {extent, writable, allocate, read_file, make_file};

void *mock_object(const void *data, size_t size)
{
    return object_new(data, size, true)->start;
}

void *mock_constant(const void *data, size_t size)
{
    return object_new(data, size, false)->start;
}

char *mock_string(const char *text)
{
    return mock_constant(text, strlen(text) + 1);
}

void mock_release(void *object)
{
    object_at(object)->released = true;
}

size_t mock_size_of(const void *object)
{
    bool exact;
    return extent(object, SIZE_MAX, &exact);
}

MockCall *mock_call_new(const Signature *signature)
{
    objects = g_ptr_array_new_with_free_func(object_free);
    MockCall *call = g_new0(MockCall, 1);
    call->signature = signature;
    call->frame = memset(allocate(signature->frame_size), 0, signature->frame_size);
    return call;
}

void mock_call_free(MockCall *call)
{
    g_clear_pointer(&objects, g_ptr_array_unref);
    g_free(call->spec);
    g_free(call->host);
    g_free(call);
}

void *mock_param(const MockCall *call, const char *name)
{
    const Field *param = call->signature->params;
    while (!g_str_equal(param->name, name))
        param++;
    return call->frame + param->offset;
}

void mock_call_tag(MockCall *call, const char *fuzz, const char *require)
{
    g_autoptr(GError) error = NULL;
    g_free(call->spec);
    call->spec =
        arg_spec_compile_text(call->signature, fuzz, (const char *[]){require, NULL}, &error);
    g_assert_no_error(error);

    g_autoptr(ArgValues) host = g_malloc(ARG_VALUES_MAX);
    g_assert_true(args_read(call->spec, call->frame, &mock_memory, host));
    g_free(call->host);
    call->host = arg_values_load(host, arg_values_size(host), &error);
    g_assert_no_error(error);
    for (guint i = 0; i < objects->len; i++) {
        Object *object = objects->pdata[i];
        g_free(object->saved);
        object->saved = g_memdup2(object->start, MAX(object->size, 1));
    }
}

ArgValues *mock_call_run(MockCall *call, const void *input, size_t size)
{
    ArgValues *values = arg_values_decode(call->spec, call->host, input, size);
    if (values)
        args_apply(call->spec, call->host, values, call->frame, &mock_memory, &call->swaps);
    return values;
}

void mock_call_rewind(MockCall *call)
{
    (void)call;
    for (guint i = objects->len; i-- > 0;) {
        Object *object = objects->pdata[i];
        if (!object->saved) {
            g_ptr_array_remove_index(objects, i);
            continue;
        }
        if (!object->writable)
            g_assert_cmpmem(object->start, object->size, object->saved, object->size);
        memcpy(object->start, object->saved, object->size);
    }
}
