/* gauge keeps series of sensor readings, and speaks the sensors' protocol. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

typedef struct GaugeSeries GaugeSeries;

/* A series that keeps the last `capacity` readings; NULL unless that is from 1 to 256. */
GaugeSeries *gauge_series_new(unsigned capacity);
void gauge_series_free(GaugeSeries *series);

void gauge_series_add(GaugeSeries *series, int16_t reading);

/* Adds the readings of a packet: a byte each, or 0x80, a count and a byte for a run. Returns 0, or
 * -1 if the packet is cut short. */
int gauge_series_unpack(GaugeSeries *series, const uint8_t *packet, size_t size);

/* Adds the numbers of a text file. */
int gauge_series_read(GaugeSeries *series, FILE *file);

int gauge_series_mean(const GaugeSeries *series);

/* Carries out a request of the sensor's. Returns 0, or -1 if it is unknown or malformed. */
#define GAUGE_PING 0x474e4950U
#define GAUGE_RENAME 0x454d414eU
int gauge_control(uint32_t request, const uint8_t *payload, size_t size);

/* Calls `visit` for each KEY=VALUE of a line, until that returns other than 0. */
typedef int (*GaugeVisitor)(const char *key, long value, void *user);
int gauge_each_setting(const char *line, GaugeVisitor visit, void *user);

typedef struct {
    char unit[8];
    struct {
        int16_t low, high;
    } range;
    const int16_t *corrections;
    size_t n_corrections;
} GaugeScale;

/* Writes a reading with its unit, as snprintf does. */
int gauge_format(const GaugeScale *scale, int16_t reading, char *out, size_t out_size);

/* For an event loop, which passes back the context that came with the timer. */
int gauge_on_alarm(void *context);
int gauge_on_tick(void *context);
