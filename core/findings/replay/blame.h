/* Whether a crash needs an argument's fuzzed value. It is found by putting the host's back. */
#pragma once

typedef enum {
    BLAME_UNKNOWN,    /* it could not be tested */
    BLAME_UNCHANGED,  /* the value is the host's */
    BLAME_INCIDENTAL, /* it crashes with the host's value too */
    BLAME_NEEDED,
    BLAME_DERIVED, /* a constraint makes it follow a needed one, as a length follows its buffer */
} Blame;
