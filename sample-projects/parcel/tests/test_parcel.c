/* The library's own tests. They pass: none of them meets one of its bugs. */
#include "../src/parcel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)

static void expect(int holds, const char *condition, int line)
{
    if (!holds) {
        fprintf(stderr, "%s:%d: expected %s\n", __FILE__, line, condition);
        exit(1);
    }
}

static void test_round_trip(void)
{
    static const uint8_t zeros[40];
    uint8_t buf[256];
    parcel_writer writer;
    parcel contents;
    EXPECT(parcel_write_begin(&writer, buf, sizeof buf) == PARCEL_OK);
    EXPECT(parcel_write_entry(&writer, "a", (const uint8_t *)"abc", 3) == PARCEL_OK);
    EXPECT(parcel_write_entry(&writer, "b", zeros, sizeof zeros) == PARCEL_OK);
    EXPECT(parcel_write_label(&writer, "to=you") == PARCEL_OK);

    EXPECT(parcel_parse(buf, writer.len, &contents) == PARCEL_OK);
    EXPECT(contents.entry_count == 2);
    EXPECT(memcmp(parcel_find(&contents, "b")->data, zeros, sizeof zeros) == 0);
    EXPECT(parcel_entry_checksum(&contents, 0) == 0x4c27);
    parcel_clear(&contents);
    EXPECT(parcel_parse(buf, writer.len - 1, &contents) == PARCEL_TRUNCATED);
}

static void test_labels(void)
{
    const char *text = "a\\=b=c\\td";
    parcel_label label;
    EXPECT(parcel_parse_label(text, strlen(text), &label) == PARCEL_OK);
    EXPECT(strcmp(label.key, "a=b") == 0 && strcmp(label.value, "c\td") == 0);
    EXPECT(parcel_parse_label("no value", 8, &label) == PARCEL_CORRUPT);
}

static void test_deltas(void)
{
    const uint8_t steps[] = {'a', 1, 1};
    uint8_t out[3];
    EXPECT(parcel_unpack(PARCEL_DELTA, steps, sizeof steps, out, sizeof out) == PARCEL_OK);
    EXPECT(memcmp(out, "abc", sizeof out) == 0);
}

int main(void)
{
    test_round_trip();
    test_labels();
    test_deltas();
    puts("all tests passed");
    return 0;
}
