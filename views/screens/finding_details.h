/* A finding with all that is known of it so far, and that as a page. */
#pragma once

#include "core/findings/analysis/analysis.h"
#include "views/frame/view.h"

typedef struct {
    char *id;
    bool thorough;    /* hosts were run for the analysis */
    unsigned serial;  /* higher in one that was asked for later */
    Finding *finding; /* from finding_load */
    Analysis *analysis;
    GPtrArray *sections; /* of Section */
} FindingDetails;

/* An empty one, for finding_details_read() to fill in a job. */
FindingDetails *finding_details_new(const char *id, bool thorough);
bool finding_details_read(const JobContext *context, void *data, GError **error);
void finding_details_free(void *data);

unsigned finding_details_last_serial(void);

/* What `vivo show` tells, with stack frames as links. `brief` is for a small pane: it keeps to
 * what decides between a bug and misuse. */
Page *finding_details_page(const FindingDetails *details, const Session *session, int width,
                           bool brief);

/* Its id, state and title. */
Line *finding_details_title(const Finding *finding);
