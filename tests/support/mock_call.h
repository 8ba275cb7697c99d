/* A call of a function that exists only as a signature: a frame, and a memory that knows the
 * bounds of each of its objects. There is one at a time. */
#pragma once

#include "core/args/lang/spec.h"
#include "core/args/lang/values.h"

typedef struct {
    const Signature *signature;
    uint8_t *frame;
    ArgSpec *spec;
    ArgValues *host;
    ArgSwaps swaps;
} MockCall;

extern const ArgMemory mock_memory;

MockCall *mock_call_new(const Signature *signature);
void mock_call_free(MockCall *call);

/* A copy of `data` that the memory knows of, until mock_release() or the end of the call. */
void *mock_object(const void *data, size_t size);
void *mock_constant(const void *data, size_t size);
char *mock_string(const char *text);
void mock_release(void *object);

/* Makes a name for `data` that the memory's read_file knows; no file is made. */
char *mock_file(const char *suffix, const void *data, size_t size);

size_t mock_size_of(const void *object);

/* A parameter in the frame, as an lvalue. */
void *mock_param(const MockCall *call, const char *name);
#define PARAM(call, type, name) (*(type *)mock_param(call, #name))

/* Compiles the spec and reads the host's values. `require` may be NULL. */
void mock_call_tag(MockCall *call, const char *fuzz, const char *require);

/* Decodes the input and puts the values into the frame. NULL if the input is skipped. */
ArgValues *mock_call_run(MockCall *call, const void *input, size_t size);

/* Puts the frame and all objects back as they were at mock_call_tag(). */
void mock_call_rewind(MockCall *call);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(MockCall, mock_call_free)
