/* Loads each document of a stream, and dumps it again. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "yaml.h"

static int discard(void *context, unsigned char *buffer, size_t size)
{
    (void)context;
    (void)buffer;
    (void)size;
    return 1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    yaml_parser_t parser;
    yaml_emitter_t emitter;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, data, size);
    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_output(&emitter, discard, NULL);
    yaml_emitter_set_canonical(&emitter, size % 4 == 0);
    yaml_emitter_set_unicode(&emitter, size % 3 == 0);

    /* Dumping a document deletes it. An empty one ends the stream. */
    for (yaml_document_t document; yaml_parser_load(&parser, &document);) {
        int is_last = !yaml_document_get_root_node(&document);
        if (!yaml_emitter_dump(&emitter, &document) || is_last)
            break;
    }
    yaml_emitter_delete(&emitter);
    yaml_parser_delete(&parser);
    return 0;
}
