/* The commits that bisects have found for findings. */
#pragma once

#include "core/store/store.h"

/* Its text is the repository's: escape it before it is shown. */
typedef struct {
    bool fix;            /* it fixed the crash, rather than introduced it */
    char *result;        /* "commit", "range" or "at-least-since" */
    unsigned candidates; /* how many commits it may be */
    char *commit;        /* the hash of the newest of them, which the rest describes */
    char *subject;
    char *author;
    char *date;
} Culprit;

/* Replaces the finding's last one of that sort. */
bool culprits_save(Store *store, const char *finding, const Culprit *culprit, GError **error);

/* Of Culprit: at most two, the introduction first. */
GPtrArray *culprits_read(Store *store, const char *finding, GError **error);

/* Gives a finding those of another's culprits that are of a sort which it lacks. */
bool culprits_adopt(Store *store, const char *finding, const GPtrArray *others, GError **error);
