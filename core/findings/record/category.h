/* What sets a finding apart in the list. */
#pragma once

#include "core/store/finding_rows.h"

/* Whether a proof settles that a finding with its inputs is a bug, given what the evidence says. It
 * does, unless it is a test that misuses the library. */
bool category_is_proven_bug(const Finding *finding, Leaning leaning);

/* Of a finding with its inputs. */
FindingCategory category_of(const Finding *finding);

/* "bug", "unclear", "limit", "host-code", "invented" or "misuse". */
const char *category_name(FindingCategory category);
