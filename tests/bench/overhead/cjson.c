#include "subject.h"

/* Declared here, so that this file can be checked without the library's source. */
struct cJSON *cJSON_ParseWithLength(const char *text, size_t size);
void cJSON_Delete(struct cJSON *tree);

bool subject_decode(unsigned char *data, size_t size)
{
    struct cJSON *tree = cJSON_ParseWithLength((const char *)data, size);
    bool parsed = tree != NULL;
    cJSON_Delete(tree);
    return parsed;
}
