/* The store's copy of vivo.verdicts, by which the findings' states are derived. */
#pragma once

#include "core/store/store.h"

/* Empty if there is no such file. */
GBytes *verdict_text_read(Store *store, GError **error);
bool verdict_text_write(Store *store, GBytes *text, GError **error);
