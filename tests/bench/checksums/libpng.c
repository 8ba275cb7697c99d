/* Reads a picture from memory, with all its chunks, and expands it to 8-bit colour. */
#include <stdint.h>
#include <string.h>

#include "png.h"

#define SIDE_MAX 256

typedef struct {
    const uint8_t *data;
    size_t left;
} Source;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_bytes(png_structp png, png_bytep to, size_t size)
{
    Source *source = png_get_io_ptr(png);
    if (size > source->left)
        png_error(png, "cut short");
    memcpy(to, source->data, size);
    source->data += size;
    source->left -= size;
}

static void ignore(png_structp png, png_const_charp message)
{
    (void)png;
    (void)message;
}

static void give_up(png_structp png, png_const_charp message)
{
    (void)message;
    png_longjmp(png, 1);
}

static void read_picture(png_structp png, png_infop info)
{
    static png_byte row[SIDE_MAX * 8];
    png_set_user_limits(png, SIDE_MAX, SIDE_MAX);
    png_set_chunk_malloc_max(png, 1 << 16);
    png_read_info(png, info);
    png_set_gray_to_rgb(png);
    png_set_expand(png);
    png_set_scale_16(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    for (png_uint_32 i = 0; i < passes * png_get_image_height(png, info); i++)
        png_read_row(png, row, NULL);
    png_read_end(png, info);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Source source = {data, size};
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, give_up, ignore);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, &source, read_bytes);
    if (!setjmp(png_jmpbuf(png)))
        read_picture(png, info);
    png_destroy_read_struct(&png, &info, NULL);
    return 0;
}
