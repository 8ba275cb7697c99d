/* Actions on findings in the working tree. An `id` may be any unique prefix. */
#pragma once

#include "core/actions/context.h"
#include "core/findings/analysis/analysis.h"
#include "core/findings/export/export.h"
#include "core/findings/minimize/minimize.h"
#include "core/findings/replay/replay.h"

/* The finding as it is after action_refresh(). */
Finding *action_load_finding(const ActionContext *context, const char *id, GError **error);

/* Returns the finding as it is afterwards. See minimize_finding(). */
Finding *action_minimize(const ActionContext *context, const char *id, MinimizeResult *result,
                         GError **error);

/* Makes the NULL-terminated `others` part of `id`, and returns that as it is afterwards. See
 * finding_join(). */
Finding *action_join(const ActionContext *context, const char *id, const char *const *others,
                     GError **error);

/* Makes one new finding of the paths with these NULL-terminated numbers. With none, it makes one of
 * each bug that was joined, or else of each path. Returns all parts as Findings, the old first. */
GPtrArray *action_split(const ActionContext *context, const char *id, const char *const *numbers,
                        GError **error);

/* See export_finding(). */
bool action_export(const ActionContext *context, const char *id, const char *folder,
                   ExportResult *result, GError **error);

/* A tree that does not build gives the verdict "untestable". */
Replay *action_replay(const ActionContext *context, const char *id, GError **error);

typedef struct {
    Finding *finding;
    Analysis *analysis;
    GPtrArray *sections; /* of Section */
} Explanation;

/* All that can be said of a finding in `target`, which may be NULL. Hosts are run only if it is
 * `thorough`. It neither builds nor refreshes, so that a view can call it for each selection. */
Explanation *explanation_new(const ActionContext *context, const char *id, Target *target,
                             bool thorough, GError **error);
void explanation_free(Explanation *explanation);

typedef enum {
    EXPLAIN_STORED,
    EXPLAIN_AT_ONCE, /* in the last build; what takes over a moment is left out, as `limitation`
                        says */
    EXPLAIN_ALL,     /* in a current build; if the tree does not build, only what is stored */
} ExplainExtent;

Explanation *action_explain(const ActionContext *context, const char *id, ExplainExtent extent,
                            GError **error);

/* Debugging has two steps, since the second needs the terminal. The first builds. See
 * debug_finding() for the second. */
typedef struct DebugSession DebugSession;
DebugSession *action_debug(const ActionContext *context, const char *id, GError **error);
bool debug_session_run(const DebugSession *session, const char *const *gdb_arguments, Task *task,
                       GError **error);
void debug_session_free(DebugSession *session);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Explanation, explanation_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DebugSession, debug_session_free)
