#include "spectrum.h"

#include "dsp.h"

enum { OCTAVE_Q6 = 24660 };                   /* a doubling of power is 385.3 logs */
enum { MOST_SHIFT = 30, MOST_OCTAVES = 168 }; /* which keep a log within 16 bits */

static uint32_t windows_of(const struct spectrum_spec *spec) { return spec->sweeps ? 2u * spec->sweeps : 1; }

static bool tables_are_safe(const struct spectrum *spectrum) {
    const size_t length = spectrum->fft.length, bands = spectrum->spec->bands;
    bool safe = spectrum->bins[0] >= 1 && spectrum->bins[bands] <= length / 2;
    for (size_t band = 0; band < bands; band++) safe &= spectrum->bins[band] <= spectrum->bins[band + 1];
    const int32_t most = (int32_t)(INT32_MAX / 10 * 7 / length), *windows = spectrum->fft.window;
    for (size_t i = 0; i < length * windows_of(spectrum->spec); i++)
        safe &= -most <= windows[i] && windows[i] <= most;
    for (size_t i = 0; i < length / 4 * 3; i++) {
        struct complex w = spectrum->fft.twiddles[i];
        safe &= (uint64_t)((int64_t)w.re * w.re) + (uint64_t)((int64_t)w.im * w.im) < 1ull << 62;
    }
    for (size_t i = 0; i < LOG_ENTRIES; i++)
        safe &= within(spectrum->mantissa_logs[i], 1, OCTAVE_Q6 / 64 + 1);
    return safe;
}

bool spectrum_load(struct spectrum *spectrum, struct loader *loader, bool scaled) {
    const struct spectrum_spec *spec = spectrum->spec = loader_take(loader, sizeof *spec);
    if (!spec || !within(spec->frame, 16, 4096) || spec->frame & (spec->frame - 1)) return false;
    if (!within(spec->hop, 1, spec->frame) || !within(spec->bands, 1, 512)) return false;
    if (spec->sweeps > MOST_SWEEPS) return false;
    struct fft *fft = &spectrum->fft;
    fft->length = spec->frame;
    fft->window = loader_take(loader, windows_of(spec) * spec->frame * sizeof(int32_t));
    fft->twiddles = loader_take(loader, spec->frame / 4 * 3 * sizeof(struct complex));
    spectrum->bins = loader_take(loader, (spec->bands + 1) * sizeof(uint16_t));
    spectrum->mantissa_logs = loader_take(loader, LOG_ENTRIES * sizeof(uint16_t));
    fft->halves = arena_take(&loader->arena, spec->frame * sizeof(int32_t));
    spectrum->frame = arena_take(&loader->arena, spec->frame * sizeof(int32_t));
    if (scaled) spectrum->scaled = arena_take(&loader->arena, spec->frame * sizeof(int32_t));
    if (spec->sweeps) spectrum->imaginary = arena_take(&loader->arena, spec->frame * sizeof(int32_t));
    loader->work += spec->frame * (50 + 30 * windows_of(spec)) + spec->bands * 120;
    return fft->window && fft->twiddles && spectrum->bins && spectrum->mantissa_logs &&
           tables_are_safe(spectrum);
}

/* Decimation leaves a quiet sea far under one bit of the converter, where the FFT's rounding would show. */
static int scale_up(const int32_t *frame, int32_t *scaled, size_t length) {
    uint32_t bits = 1;
    for (size_t i = 0; i < length; i++) bits |= (uint32_t)(frame[i] ^ frame[i] >> 31);
    int shift = leading_zeros(bits) - 1;
    for (size_t i = 0; i < length; i++) scaled[i] = (int32_t)((uint32_t)frame[i] << shift);
    return shift;
}

INLINE uint16_t log_of(uint64_t power, int octaves, const uint16_t *mantissa_logs) {
    if (!power) return SILENT;
    uint32_t high = (uint32_t)(power >> 32), low = (uint32_t)power;
    if (high) octaves += 32;
    else high = low, low = 0;
    int zeros = leading_zeros(high);
    uint32_t mantissa = high << zeros | low >> 1 >> (31 - zeros);
    return (uint16_t)((MIN(MAX(octaves + 31 - zeros, 0), MOST_OCTAVES) * OCTAVE_Q6 >> 6) +
                      mantissa_logs[mantissa >> 23 & 0xFF]);
}

static void measure_sweeps(const struct spectrum *spectrum, const int32_t *frame, int octaves,
                           uint16_t *logs) {
    const size_t bands = spectrum->spec->bands, sweeps = spectrum->spec->sweeps;
    const uint16_t *bins = spectrum->bins;
    struct fft real = spectrum->fft, imaginary = real;
    imaginary.halves = spectrum->imaginary;
    for (size_t sweep = 0; sweep < sweeps; sweep++, real.window += 2 * real.length) {
        imaginary.window = real.window + real.length;
        fft_transform(&real, frame);
        fft_transform(&imaginary, frame);
        for (size_t band = sweep; band < bands; band += sweeps)
            logs[band] = log_of(fft_joint_power(&real, &imaginary, bins[band], bins[band + 1]), octaves + 2,
                                spectrum->mantissa_logs);
    }
}

void spectrum_measure(struct spectrum *spectrum, uint16_t *logs) {
    const struct fft fft = spectrum->fft;
    int shift = spectrum->scaled ? scale_up(spectrum->frame, spectrum->scaled, fft.length) : 0;
    const int32_t *frame = spectrum->scaled ? spectrum->scaled : spectrum->frame;
    const int octaves = 2 * (MOST_SHIFT - shift - spectrum->gain);
    if (spectrum->spec->sweeps) {
        measure_sweeps(spectrum, frame, octaves, logs);
        return;
    }
    fft_transform(&fft, frame);
    const uint16_t *bins = spectrum->bins, *mantissa_logs = spectrum->mantissa_logs;
    for (size_t band = 0, bands = spectrum->spec->bands; band < bands; band++)
        logs[band] = log_of(fft_power(&fft, bins[band], bins[band + 1]), octaves, mantissa_logs);
}

void spectrum_hop(struct spectrum *spectrum) {
    spectrum->filled -= spectrum->spec->hop;
    for (size_t i = 0; i < spectrum->filled; i++)
        spectrum->frame[i] = spectrum->frame[i + spectrum->spec->hop];
}
