/* Ids that lead to a finding with another id. Change them through core/findings. */
#pragma once

#include "core/report/report.h"
#include "core/store/store.h"

typedef struct {
    char *id;
    Report *report; /* the crash that it stood for */
} FindingAlias;

/* Of FindingAlias, by id. */
GPtrArray *finding_aliases_read(Store *store, const char *finding, GError **error);

/* Makes `id` lead to `finding`, unless it leads to some finding already. */
bool finding_alias_add(Store *store, const char *id, const char *finding, const Report *report,
                       GError **error);

/* Makes an alias lead to another finding. */
bool finding_alias_move(Store *store, const char *id, const char *finding, GError **error);

bool finding_alias_delete(Store *store, const char *id, GError **error);
