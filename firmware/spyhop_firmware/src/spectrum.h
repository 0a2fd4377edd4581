/* Cuts first differences into frames, and measures the power in each band. */
#pragma once
#include "fft.h"
#include "loader.h"

enum {
    LOG_BITS = 5,      /* a log is in 32nds of a level, which is 0.25 dB */
    SILENT = 0,        /* the log of no power at all */
    LOG_ENTRIES = 256, /* of the mantissa's table */
    MOST_SWEEPS = 8,
};

struct spectrum_spec {
    uint32_t frame, hop;
    uint16_t bands, sweeps; /* each sweep is a complex window, and the bands take them in turn */
};

struct spectrum {
    const struct spectrum_spec *spec;
    const uint16_t *bins, *mantissa_logs;
    struct fft fft;
    struct complex *imaginary; /* with sweeps, the halves of a second transform */
    int32_t *frame, *scaled; /* `scaled` only where frames are brought up to full scale first */
    uint32_t filled;
    int gain; /* of the sound card, as a power of two, which the logs are rid of */
};

bool spectrum_load(struct spectrum *spectrum, struct loader *loader, bool scaled);

/* Of the full frame. */
void spectrum_measure(struct spectrum *spectrum, uint16_t *logs);
void spectrum_hop(struct spectrum *spectrum);
