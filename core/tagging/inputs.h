/* Which of the things that a function is handed are its input, and in what form. */
#pragma once

#include "core/program/program.h"
#include "core/tagging/regions.h"

/* A function's input is of the first of these forms that it has any of. */
typedef enum {
    INPUT_BUFFER, /* with a length or an end */
    INPUT_FILE,
    INPUT_STREAM,
    INPUT_STRING_ARRAY,
    INPUT_STRING,
    INPUT_FRAME,       /* of the size that the host's has */
    INPUT_HELD_BUFFER, /* these three lie in a struct */
    INPUT_HELD_STREAM,
    INPUT_HELD_DATA, /* with nothing but its type to say that it is input */
    INPUT_NONE,
} InputForm;

/* What is known of one function. */
typedef struct {
    const Program *program;
    const Function *function;
    unsigned verbs; /* of its name; see words.h */
    const GPtrArray *samples;
    GPtrArray *paths;
    GArray *regions;
} InputEvidence;

/* The function must have a signature. `samples` is of Sample, and is borrowed. */
InputEvidence evidence_gather(const Program *program, const Function *function,
                              const GPtrArray *samples);
void evidence_clear(InputEvidence *evidence);

InputForm input_of_region(const InputEvidence *evidence, const Region *region);

/* For a `FILE *` or a descriptor. */
InputForm input_of_stream(const InputEvidence *evidence, const ArgPath *path);

/* Whether the rest of the struct that holds the region stays true whatever data that has. */
bool region_is_free_of_its_struct(const InputEvidence *evidence, const Region *region);

/* Whether a struct other than the one that holds the region points into its data, or at its end. */
bool region_is_known_to_other_struct(const InputEvidence *evidence, const Region *region);

/* Whether it is a parameter that the function fills with more than one value. */
bool region_is_output_buffer(const InputEvidence *evidence, const Region *region);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(InputEvidence, evidence_clear)
