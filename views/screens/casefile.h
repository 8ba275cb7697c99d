/* A finding with all that is known of it so far, and that as a page. */
#pragma once

#include "core/findings/analysis.h"
#include "views/frame/view.h"

typedef struct {
    char *id;
    bool thorough;    /* hosts were run for the analysis */
    unsigned edition; /* higher in one that was asked for later */
    Finding *finding; /* from finding_load */
    Analysis *analysis;
    GPtrArray *sections; /* of Section */
} Casefile;

/* An empty one, for casefile_read() to fill in a job. */
Casefile *casefile_new(const char *id, bool thorough);
bool casefile_read(const Work *work, void *data, GError **error);
void casefile_free(void *data);

unsigned casefile_latest_edition(void);

/* What `vivo show` tells, with stack frames as links. `brief` is for a small pane: it keeps to
 * what decides between a bug and misuse. */
Page *casefile_page(const Casefile *casefile, const Session *session, int width, bool brief);

/* Its id, state and title. */
Line *casefile_title(const Finding *finding);
