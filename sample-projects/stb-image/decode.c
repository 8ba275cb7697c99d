/* The host: encodes one small picture as a PNG, a JPEG and a BMP, and decodes each again. */
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
    SIDE = 8,
    CHANNELS = 3,
    JPEG_QUALITY = 80
};

typedef struct {
    unsigned char bytes[4096];
    int size;
} Encoded;

static void append(void *context, void *data, int size)
{
    Encoded *encoded = context;
    if (size <= (int)sizeof encoded->bytes - encoded->size) {
        memcpy(encoded->bytes + encoded->size, data, size);
        encoded->size += size;
    }
}

static bool decode(const char *format, const Encoded *encoded)
{
    int width;
    int height;
    int channels;
    stbi_uc *pixels =
        stbi_load_from_memory(encoded->bytes, encoded->size, &width, &height, &channels, 0);
    if (!pixels) {
        fprintf(stderr, "%s: %s\n", format, stbi_failure_reason());
        return false;
    }
    printf("%s: %d bytes, %dx%d, %d channels\n", format, encoded->size, width, height, channels);
    stbi_image_free(pixels);
    return true;
}

int main(void)
{
    unsigned char picture[SIDE * SIDE * CHANNELS];
    for (size_t i = 0; i < sizeof picture; i++)
        picture[i] = (unsigned char)(i / CHANNELS * (i % CHANNELS + 2));

    static Encoded png;
    static Encoded jpeg;
    static Encoded bmp;
    stbi_write_png_to_func(append, &png, SIDE, SIDE, CHANNELS, picture, SIDE * CHANNELS);
    stbi_write_jpg_to_func(append, &jpeg, SIDE, SIDE, CHANNELS, picture, JPEG_QUALITY);
    stbi_write_bmp_to_func(append, &bmp, SIDE, SIDE, CHANNELS, picture);
    return decode("PNG", &png) && decode("JPEG", &jpeg) && decode("BMP", &bmp) ? 0 : 1;
}
