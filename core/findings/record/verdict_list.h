/* What vivo.verdicts says, and which findings it says it of.
 *
 * The file must hold in a store that has never seen the finding, where other inputs come first and
 * lines have moved. So an entry has no id or line number to go by, but describes each crash. */
#pragma once

#include "core/store/finding_rows.h"

#define VERDICT_LIST_VERSION "1"

typedef struct {
    char *signature; /* group_signature() */
    char *path;      /* the functions of group_path_frames(): "u16 < header < parse" */
    char *code;      /* the hashes of the cause's line and its neighbours; empty if unknown */
} ListedCrash;

typedef struct {
    char *name; /* the id that the finding had where it was marked */
    unsigned line;
    bool given; /* false for "auto", which keeps a similar entry from applying */
    FindingState state;
    char *note;         /* or NULL */
    GPtrArray *crashes; /* of ListedCrash; never empty */
} ListedVerdict;

/* Of ListedVerdict. A usage error names the line. */
GPtrArray *verdict_list_parse(GBytes *text, GError **error);

/* Of ListedCrash: one for each path of a loaded finding. */
GPtrArray *verdict_list_describe(const Finding *finding);

/* The entry that decides a loaded finding, or NULL. Each input goes by the entry that describes it
 * best. Where those disagree, the one that hides least decides. */
const ListedVerdict *verdict_list_find(const GPtrArray *list, const Finding *finding);

/* Whether the entry was written for this finding, rather than for one like it. */
bool listed_verdict_is_for(const ListedVerdict *entry, const Finding *finding);

/* Its state's name, or "auto". */
const char *listed_verdict_name(const ListedVerdict *entry);

/* Makes an error that config_syntax.h has set speak of this file. */
void verdict_list_claim_error(GError **error);
