/* One layer of a network, as in spyhop.layers. A row holds its channels in whole words of four. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum kind { DENSE, DEPTHWISE, MAX_POOL, TABLE, HEAD, RHYTHM };
enum { MOST_TAPS = 256, MOST_RHYTHM_TAPS = 1024 };

struct layer_spec {
    uint32_t kind, outputs, taps, stride, dilation;
    uint32_t zero; /* added to a convolution's outputs. In a table: whether each channel has its own */
};

struct scaling {
    int32_t bias, multiplier; /* Q31; in the head, Q24 */
};

struct rhythm_spec {
    uint32_t groups, window, ranges;
};

struct layer {
    const struct layer_spec *spec;
    const struct scaling *scalings;
    const uint8_t *weights; /* in a rhythm, the last lag of each range */
    const struct rhythm_spec *rhythm;
    uint32_t *sums; /* a rhythm's, for each group and lag, over its window less the newest pool */
    uint8_t *rows; /* the last `span` inputs, in a ring */
    uint32_t inputs, span, next, phase;
};

/* The kernels. `taps` points to the input row under each tap, oldest first. */
void dense_u8(const struct layer *layer, const uint8_t *const *taps, uint8_t *scratch, uint8_t *out);
void depthwise_u8(const struct layer *layer, const uint8_t *const *taps, uint8_t *out);
void max_pool_u8(const struct layer *layer, const uint8_t *const *taps, uint8_t *out);
void table_u8(const struct layer *layer, const uint8_t *row, uint8_t *out);
/* On its `first` run, all its input must be alike. */
void rhythm_u8(const struct layer *layer, const uint8_t *const *taps, bool first, uint8_t *out);
int16_t head_u8(const struct layer *layer, const uint8_t *row); /* a logit in 256ths */

static inline uint32_t rhythm_lags(const struct layer *layer) {
    return 2u * layer->weights[layer->rhythm->ranges - 1];
}

/* The values that a dense layer sums, in whole pairs of words. */
static inline uint32_t dense_width(const struct layer *layer) {
    return (layer->spec->taps * layer->inputs + 7) / 8 * 8;
}
