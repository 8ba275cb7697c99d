/* Packs files into a parcel, and lists or prints what one holds. */
#include "../src/parcel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_FILE = 1 << 16
};

static _Noreturn void fail(const char *subject, const char *cause)
{
    fprintf(stderr, "parcel: %s: %s\n", subject, cause);
    exit(1);
}

static void check(const char *subject, parcel_status status)
{
    if (status != PARCEL_OK)
        fail(subject, parcel_status_text(status));
}

static size_t load(const char *path, uint8_t buf[LARGEST_FILE])
{
    FILE *file = fopen(path, "rb");
    if (!file)
        fail(path, "cannot be read");
    size_t len = fread(buf, 1, LARGEST_FILE, file);
    fclose(file);
    check(path, len < LARGEST_FILE ? PARCEL_OK : PARCEL_TOO_LARGE);
    return len;
}

static void pack(const char *label, char **paths)
{
    static uint8_t output[LARGEST_FILE];
    static uint8_t data[LARGEST_FILE];
    parcel_writer writer;
    check("output", parcel_write_begin(&writer, output, sizeof output));
    check(label, parcel_write_label(&writer, label));
    for (; *paths; paths++) {
        const char *slash = strrchr(*paths, '/');
        size_t size = load(*paths, data);
        check(*paths, parcel_write_entry(&writer, slash ? slash + 1 : *paths, data, size));
    }
    fwrite(output, 1, writer.len, stdout);
}

static void list(const parcel *contents)
{
    printf("%s: %s\n", contents->label.key, contents->label.value);
    for (size_t i = 0; i < contents->entry_count; i++)
        printf("%6zu  %04x  %s\n", contents->entries[i].size, parcel_entry_checksum(contents, i),
               contents->entries[i].name);
}

/* With no `name`, lists all entries. */
static void show(const char *path, const char *name)
{
    static uint8_t buf[LARGEST_FILE];
    parcel contents;
    check(path, parcel_parse(buf, load(path, buf), &contents));
    if (name) {
        const parcel_entry *entry = parcel_find(&contents, name);
        if (!entry)
            fail(name, "no such entry");
        fwrite(entry->data, 1, entry->size, stdout);
    } else {
        list(&contents);
    }
    parcel_clear(&contents);
}

int main(int argc, char **argv)
{
    if (argc >= 3 && strcmp(argv[1], "pack") == 0)
        pack(argv[2], argv + 3);
    else if ((argc == 3 && strcmp(argv[1], "list") == 0) ||
             (argc == 4 && strcmp(argv[1], "cat") == 0))
        show(argv[2], argv[3]);
    else
        fail("usage", "parcel pack KEY=VALUE FILE... | list PARCEL | cat PARCEL NAME");
    return 0;
}
