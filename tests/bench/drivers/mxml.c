/* Loads a document with each of the stock value types, searches it and saves it. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "mxml.h"

static void ignore_error(const char *message)
{
    (void)message;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const mxml_load_cb_t types[] = {MXML_TEXT_CALLBACK, MXML_OPAQUE_CALLBACK,
                                           MXML_INTEGER_CALLBACK, MXML_REAL_CALLBACK};
    char *text = strndup((const char *)data, size);
    mxmlSetErrorCallback(ignore_error);
    mxml_node_t *tree = mxmlLoadString(NULL, text, types[size % 4]);
    if (tree) {
        mxmlFindElement(tree, tree, "a", "b", NULL, MXML_DESCEND);
        free(mxmlSaveAllocString(tree, MXML_NO_CALLBACK));
        mxmlDelete(tree);
    }
    free(text);
    return 0;
}
