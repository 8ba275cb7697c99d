/* Decodes the input as frames, and encodes it as samples. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "gsm.h"

#define FRAME_SAMPLES 160

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    gsm_frame frame;
    gsm_signal samples[FRAME_SAMPLES];
    gsm decoder = gsm_create();
    for (size_t at = 0; at + sizeof frame <= size; at += sizeof frame) {
        memcpy(frame, data + at, sizeof frame);
        gsm_decode(decoder, frame, samples);
    }
    gsm_destroy(decoder);

    gsm encoder = gsm_create();
    for (size_t at = 0; at < size; at += sizeof samples) {
        memset(samples, 0, sizeof samples);
        memcpy(samples, data + at, size - at < sizeof samples ? size - at : sizeof samples);
        gsm_encode(encoder, samples, frame);
    }
    gsm_destroy(encoder);
    return 0;
}
