/* Autocorrelation over a sliding window, as spyhop.layers.Rhythm defines it. A group is one word of a row. */
#include "dsp.h"
#include "layer.h"

enum { UNIT = 32, FLOOR = 400 };

/* Adds each lag's products in the pool that ends before `end`, so many `times`. */
static void count(uint32_t *sums, const struct layer *layer, const uint8_t *const *end, size_t channel,
                  int32_t times) {
    const size_t pool = layer->spec->stride;
    const uint8_t *const *earlier = end - pool;
    for (size_t lag = 1, lags = rhythm_lags(layer), back = 0; lag <= lags; lag++) {
        if (lag > back) back += pool, earlier -= pool;
        accumulator sum = accumulator_at(0);
        for (const uint8_t *const *row = earlier; row != earlier + pool; row++)
            sum = dot4(sum, row[0] + channel, row[lag] + channel);
        *sums++ += (uint32_t)(times * accumulated(sum));
    }
}

static uint8_t ratio(uint32_t value, uint32_t usual) { return (uint8_t)MIN(value * UNIT / usual, 255); }

static void describe(const struct layer *layer, const uint32_t *sums, uint8_t *out) {
    const uint32_t steps = layer->rhythm->window * layer->spec->stride, ranges = layer->rhythm->ranges;
    const uint32_t lags = rhythm_lags(layer);
    uint32_t total = 0;
    for (uint32_t at = 0; at < lags / 2; at++) total += sums[at] / steps;
    const uint32_t usual = total / (lags / 2) + FLOOR;
    for (uint32_t range = 0, at = 0; range < ranges; range++) {
        const uint32_t width = layer->weights[range] - at;
        uint32_t highest = 0, all = 0, twice = 0;
        for (; at < layer->weights[range]; at++) {
            const uint32_t r = sums[at] / steps, *near = sums + 2 * at;
            const uint32_t best = MAX(MAX(near[0], near[1]), 2 * at + 2 < lags ? near[2] : 0);
            highest = MAX(highest, r), all += r, twice = MAX(twice, r + best / steps);
        }
        out[range] = ratio(highest, usual);
        out[ranges + range] = ratio(all / width, usual);
        out[2 * ranges + range] = ratio(twice / 2, usual);
    }
}

void rhythm_u8(const struct layer *layer, const uint8_t *const *taps, bool first, uint8_t *out) {
    const size_t pool = layer->spec->stride, lags = rhythm_lags(layer), inputs = layer->inputs;
    const uint8_t *const *end = taps + layer->spec->taps, *const *oldest = taps + lags + pool;
    for (size_t channel = 0; channel < inputs; channel++) {
        uint32_t highest = 0, all = 0;
        for (const uint8_t *const *row = end - pool; row != end; row++)
            highest = MAX(highest, (*row)[channel]), all += (*row)[channel];
        out[channel] = (uint8_t)highest, out[inputs + channel] = (uint8_t)(all / pool);
    }
    for (size_t group = 0; group < layer->rhythm->groups; group++) {
        uint32_t *sums = layer->sums + group * lags;
        count(sums, layer, end, 4 * group, first ? (int32_t)layer->rhythm->window : 1);
        describe(layer, sums, out + 2 * inputs + 3 * layer->rhythm->ranges * group);
        count(sums, layer, oldest, 4 * group, -1);
    }
}
