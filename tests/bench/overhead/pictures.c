/* Writes one picture, with gradients and some noise, as picture.png and picture.jpg. */
#include <stb/stb_image_write.h>

#define SIDE 96

int main(void)
{
    static unsigned char pixels[SIDE * SIDE * 3];
    unsigned noise = 1;
    for (unsigned i = 0; i < sizeof pixels; i++) {
        noise = noise * 1103515245 + 12345;
        pixels[i] = i / 3 % SIDE * (i % 3) + i / (3 * SIDE) + (noise >> 28);
    }
    return !stbi_write_png("picture.png", SIDE, SIDE, 3, pixels, 0) ||
           !stbi_write_jpg("picture.jpg", SIDE, SIDE, 3, pixels, 80);
}
