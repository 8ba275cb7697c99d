/* Parses a document, prints it in each way, copies and compares it, and minifies the text. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "cJSON.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cJSON *json = cJSON_ParseWithLength((const char *)data, size);
    if (!json)
        return 0;
    free(cJSON_PrintUnformatted(json));
    free(cJSON_PrintBuffered(json, 1, 1));
    cJSON *copy = cJSON_Duplicate(json, 1);
    cJSON_Compare(json, copy, 1);
    cJSON_Delete(copy);
    cJSON_Delete(json);

    char *text = strndup((const char *)data, size);
    cJSON_Minify(text);
    free(text);
    return 0;
}
