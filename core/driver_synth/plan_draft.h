/* A plan while it is written: what planner.c, arguments.c and members.c share. */
#pragma once

#include "core/base/text.h"
#include "core/driver_synth/planner.h"

typedef struct {
    const Catalog *catalog;
    const HostCallPatterns *patterns;
    const ReplanHints *replan_hints;
    GStringChunk *texts;
    GHashTable *names;
    GPtrArray *lines;
    GPtrArray *endings;   /* the lines that close what is open, last first */
    GPtrArray *making;    /* the kinds that are being made or filled */
    GHashTable *settings; /* by kind: a plain struct that a maker has filled beside its object */
    unsigned loops;
} PlanDraft;

/* A call for which arguments are sought. */
typedef struct {
    const Function *function;
    const Signature *signature;
    const Sample *sample;   /* a host's call, to take values from; or NULL */
    const char **arguments; /* NULL where there is none yet */
    bool takes_input;       /* it has been given a buffer or a string to read */
} PlannedCall;

/* These texts live as long as the draft. The second is a name that nothing else has. */
#define draft_format(draft, ...) text_format_in((draft)->texts, __VA_ARGS__)
const char *draft_name(PlanDraft *draft, const char *preferred);

void draft_add(PlanDraft *draft, const char *line);

/* Writes the calls that make an object for a parameter, and returns the argument. NULL if the
 * library has no way to make one. */
const char *draft_object(PlanDraft *draft, const PlannedCall *site, size_t param);

/* Finds all arguments that the site lacks, writing the steps that those need. */
void arguments_complete(PlanDraft *draft, PlannedCall *site);

/* Whether the input can fill it byte for byte: it holds no pointer. */
bool type_is_plain(const Type *type);

/* Writes steps that give each member of a variable a value from the input. */
void members_fill(PlanDraft *draft, const char *variable, const Type *record);

/* The same for only its input and output buffers, in the manner of `next_in` and `avail_in`. */
void members_feed(PlanDraft *draft, const char *variable, const Type *record);
