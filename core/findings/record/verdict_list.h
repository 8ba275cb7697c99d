/* What vivo.verdicts says. verdict_match.h tells which findings it says it of.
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

/* Of ListedCrash. One that is added has no path or code yet. */
GPtrArray *listed_crashes_new(void);
ListedCrash *listed_crashes_add(GPtrArray *crashes, const char *signature);

/* Its state's name, or "auto". */
const char *listed_verdict_name(const ListedVerdict *entry);

/* Makes an error that config_syntax.h has set speak of this file. */
void verdict_list_claim_error(GError **error);
