/* One function for each parser. It takes any bytes, and aborts if the parser breaks a promise. */
#pragma once

#include <glib.h>

/* These come before the others, and in this order, as there is only one mock call at a time. */
void probe_listing_prepare(void);
void probe_constraints_prepare(void);

void probe_config(const char *data, size_t size);
void probe_model(const char *data, size_t size);
void probe_report(const char *data, size_t size);
void probe_afllive(const char *data, size_t size);
void probe_listing(const char *data, size_t size);
void probe_verdicts(const char *data, size_t size);
void probe_source(const char *data, size_t size);
void probe_names(const char *data, size_t size);
void probe_dictionary(const char *data, size_t size);
void probe_plan(const char *data, size_t size);
void probe_makefile(const char *data, size_t size);

/* The first line is a `fuzz` list for rich_signature(), and the others are `require` lines. */
void probe_constraints(const char *data, size_t size);

/* The same, for a text that the bytes choose. */
void probe_grammar(const char *data, size_t size);

/* Either there is a result, or an error that says something. */
static inline void assert_result_or_message(const void *result, const GError *error)
{
    g_assert_true(result ? !error : error && error->message[0]);
}
