/* The sections and keys of vivo.conf, in one table. It yields the parser's checks, the defaults,
 * the spelling hints and the manual page. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* What a value is, and so the type of its field in config.h. */
typedef enum {
    KEY_TEXT,       /* ConfigValue */
    KEY_LIST,       /* ConfigList: the key may be repeated */
    KEY_FLAG,       /* bool */
    KEY_DISCOVER,   /* unsigned: ConfigDiscover bits */
    KEY_DURATION,   /* int64_t */
    KEY_SIZE,       /* uint64_t */
    KEY_SANITIZERS, /* const char * */
    KEY_UNTIL,      /* ConfigUntil */
    KEY_FAULTS,     /* ConfigFaults */
} ConfigKeyType;

typedef struct {
    const char *name;
    ConfigKeyType type;
    size_t offset;       /* of its field */
    const char *example; /* of a value */
    const char *help;
    const char *fallback; /* the default, or NULL */
    bool required;
    bool per_host; /* it may be written KEY.HOST too */
} ConfigKey;

typedef struct {
    const char *kind;
    const char *name; /* what its name stands for, or NULL if it takes none */
    const char *help;
    const ConfigKey *keys; /* ends with a NULL name */
} ConfigSection;

typedef enum {
    SECTION_PROJECT,
    SECTION_HOST,
    SECTION_POINT,
    SECTION_REVISIONS,
    SECTION_COUNT,
} ConfigSectionId;

extern const ConfigSection config_sections[SECTION_COUNT];
