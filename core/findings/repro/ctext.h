/* Values as C source. */
#pragma once

#include "core/args/lang/values.h"
#include "core/args/type.h"

/* The #include lines and the helper functions that `code` needs. */
char *ctext_prelude(const char *code);

/* A string literal of any bytes, in pieces of a readable length. */
char *ctext_bytes(const uint8_t *data, size_t size);

/* Scalar `index` of a value, as a constant. */
char *ctext_scalar(const ArgValue *value, size_t index);

/* An expression that yields a value with one instance, in memory of its own; NULL for an array
 * within a struct. */
char *ctext_value(const ArgValues *values, const ArgValue *value);

/* Appends statements that give every fuzzed value its place, but for parameters themselves unless
 * `parameters`. False if some value cannot be written in C. */
bool ctext_assign(GString *code, const char *indent, const Signature *signature,
                  const ArgValues *values, bool parameters);
