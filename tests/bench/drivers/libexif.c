/* Loads EXIF data, formats every entry and maker note, and saves it again. */
#include <stdint.h>
#include <stdlib.h>

#include <libexif/exif-data.h>

static void format_entry(ExifEntry *entry, void *context)
{
    (void)context;
    char text[1024];
    exif_entry_get_value(entry, text, sizeof text);
}

static void format_content(ExifContent *content, void *context)
{
    exif_content_foreach_entry(content, format_entry, context);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ExifData *exif = exif_data_new_from_data(data, (unsigned)size);
    if (!exif)
        return 0;
    exif_data_foreach_content(exif, format_content, NULL);
    ExifMnoteData *notes = exif_data_get_mnote_data(exif);
    char text[1024];
    for (unsigned i = 0; notes && i < exif_mnote_data_count(notes); i++)
        exif_mnote_data_get_value(notes, i, text, sizeof text);

    unsigned char *saved = NULL;
    unsigned saved_size = 0;
    exif_data_save_data(exif, &saved, &saved_size);
    free(saved);
    exif_data_unref(exif);
    return 0;
}
