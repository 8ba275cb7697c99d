#include "gauge.h"

#include <stdlib.h>

#define CAPACITY_MAX 256
#define RUN_MARK 0x80

struct GaugeSeries {
    int16_t *readings;
    unsigned capacity;
    unsigned next;
    unsigned count;
};

GaugeSeries *gauge_series_new(unsigned capacity)
{
    if (capacity == 0 || capacity > CAPACITY_MAX)
        return NULL;
    GaugeSeries *series = calloc(1, sizeof *series);
    int16_t *readings = calloc(capacity, sizeof *readings);
    if (!series || !readings) {
        free(series);
        free(readings);
        return NULL;
    }
    series->readings = readings;
    series->capacity = capacity;
    return series;
}

void gauge_series_free(GaugeSeries *series)
{
    free(series->readings);
    free(series);
}

void gauge_series_add(GaugeSeries *series, int16_t reading)
{
    series->readings[series->next] = reading;
    series->next = (series->next + 1) % series->capacity;
    if (series->count < series->capacity)
        series->count++;
}

static void add_run(GaugeSeries *series, unsigned length, int16_t reading)
{
    for (unsigned i = 0; i < length; i++)
        series->readings[series->next + i] = reading;
    series->next = (series->next + length) % series->capacity;
    series->count =
        series->count + length < series->capacity ? series->count + length : series->capacity;
}

int gauge_series_unpack(GaugeSeries *series, const uint8_t *packet, size_t size)
{
    for (size_t at = 0; at < size; at++) {
        if (packet[at] != RUN_MARK) {
            gauge_series_add(series, (int8_t)packet[at]);
            continue;
        }
        if (size - at < 3)
            return -1;
        add_run(series, packet[at + 1], (int8_t)packet[at + 2]);
        at += 2;
    }
    return 0;
}

int gauge_series_read(GaugeSeries *series, FILE *file)
{
    char line[32];
    while (fgets(line, sizeof line, file)) {
        char *end;
        long reading = strtol(line, &end, 10);
        if (end == line || reading < INT16_MIN || reading > INT16_MAX)
            return -1;
        gauge_series_add(series, (int16_t)reading);
    }
    return 0;
}

int gauge_series_mean(const GaugeSeries *series)
{
    int sum = 0;
    for (unsigned i = 0; i < series->count; i++)
        sum += series->readings[i];
    return series->count ? sum / (int)series->count : 0;
}
