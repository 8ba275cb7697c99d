/* A plan while it is written: what planner.c, arguments*.c, members.c and feeding.c share. */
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

/* It has no arguments yet. */
PlannedCall planned_call_new(const PlanDraft *draft, const Function *function,
                             const Sample *sample);
void planned_call_clear(PlannedCall *site);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlannedCall, planned_call_clear)

/* These texts live as long as the draft. The second is a name that nothing else has. */
#define draft_format(draft, ...) text_format_in((draft)->texts, __VA_ARGS__)
const char *draft_name(PlanDraft *draft, const char *preferred);

void draft_add(PlanDraft *draft, const char *line);
const char *draft_spell_call(PlanDraft *draft, const PlannedCall *site);

/* Whether an earlier trial has crashed in it. */
bool draft_avoids(const PlanDraft *draft, const Function *function);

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

/* The parameter through which a parser takes its input one byte at a time, or PARAM_NONE. */
int feeding_byte_param(const PlanDraft *draft, const PlannedCall *site);

/* Writes the loop over those bytes. Such a parser has many results for going on, so only a negative
 * one is taken for an error. */
void feeding_write_bytes(PlanDraft *draft, const PlannedCall *site, int param);

/* For a function that works on what a parser of single bytes has left in the object. */
void feeding_add_bytes(PlanDraft *draft, const char *kind, const char *object,
                       const Function *user);

/* Writes a call for each line of the key. False if the function takes no such key. */
bool feeding_write_keys(PlanDraft *draft, const PlannedCall *site);

/* An empty table shows little to a function that looks something up in it. */
void feeding_add_keys(PlanDraft *draft, const char *kind, const char *object, const Function *user);
