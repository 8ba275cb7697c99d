#include "core/base/spelling.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    LONGEST_WORD = 256
};

static bool same_letter(char left, char right)
{
    return g_ascii_tolower(left) == g_ascii_tolower(right);
}

/* Insertions, deletions, replacements and swaps of neighbours; letter case is free. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size)
{
    size_t rows[3][LONGEST_WORD + 1] = {0};
    for (size_t j = 0; j <= b_size; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_size; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i - 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_size; j++) {
            size_t replaced = above[j - 1] + !same_letter(a[i - 1], b[j - 1]);
            size_t gap = MIN(above[j], row[j - 1]) + 1;
            row[j] = MIN(replaced, gap);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                row[j] = MIN(row[j], rows[(i - 2) % 3][j - 2] + 1);
        }
    }
    return rows[a_size % 3][b_size];
}

const char *spelling_nearest(const char *word, const char *const *candidates)
{
    size_t size = strlen(word);
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (; candidates && *candidates && size <= LONGEST_WORD; candidates++) {
        size_t other = strlen(*candidates);
        if (other > LONGEST_WORD)
            continue;
        size_t distance = edit_distance(word, size, *candidates, other);
        size_t shorter = MIN(size, other);
        bool near = distance <= (MAX(size, other) + 1) / 3;
        bool abbreviated = shorter >= 3 && g_ascii_strncasecmp(word, *candidates, shorter) == 0;
        if ((near || abbreviated) && distance < least) {
            least = distance;
            nearest = *candidates;
        }
    }
    return nearest;
}

char *spelling_hint(const char *word, const char *const *candidates)
{
    const char *nearest = spelling_nearest(word, candidates);
    if (nearest)
        return g_strdup_printf("; did you mean \"%s\"?", nearest);
    return g_strdup("");
}
