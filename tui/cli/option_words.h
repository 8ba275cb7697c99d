/* GLib's parser knows fewer spellings of an option than getopt_long does. This brings them all into
 * one that it knows. */
#pragma once

#include "tui/cli/cli.h"

/* Rewrites -j4, -j=4, -j 4, -hj4 and an unambiguous --jo 4 to --jobs=4. `words` begins with the
 * command's name, and `common` has the options that it takes beside its own. An unknown option is
 * an error. */
GStrv option_words_normalize(const Command *command, const GOptionEntry *common, char **words,
                             GError **error);
