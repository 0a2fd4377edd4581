#include "network.h"

enum { MOST_CHANNELS = 512, MOST_MULTIPLIER = INT32_MAX - 512 }; /* leaves room to add a zero point */

static bool rhythm_load(struct layer *layer, struct loader *loader) {
    const struct layer_spec *spec = layer->spec;
    const struct rhythm_spec *own = layer->rhythm = loader_take(loader, sizeof *own);
    if (!own || !within(own->groups, 1, layer->inputs / 4) || !within(own->ranges, 1, UINT8_MAX)) return false;
    if (!within(own->window, 1, MOST_RHYTHM_TAPS) || spec->dilation != 1) return false;
    if (!(layer->weights = loader_take(loader, own->ranges))) return false;
    for (size_t range = 0; range < own->ranges; range++)
        if (layer->weights[range] <= (range ? layer->weights[range - 1] : 0)) return false;
    const uint32_t lags = rhythm_lags(layer), figures = 3 * own->groups * own->ranges;
    layer->sums = arena_take(&loader->arena, own->groups * lags * sizeof *layer->sums);
    loader->work += own->groups * lags * (24ull * spec->stride + 100) + 10ull * layer->inputs * spec->stride;
    return lags % spec->stride == 0 && spec->taps == own->window * spec->stride + lags &&
           spec->outputs == 2 * layer->inputs + (figures + 3) / 4 * 4;
}

static bool weights_load(struct layer *layer, struct loader *loader) {
    const struct layer_spec *spec = layer->spec;
    if (spec->taps > (spec->kind >= TABLE ? 1 : MOST_TAPS)) return false;
    const uint32_t window = spec->taps * layer->inputs;
    const struct {
        uint32_t scalings, weights, work;
    } needs[] =
        {
            [DENSE] = {spec->outputs, spec->outputs * dense_width(layer),
                       spec->outputs * dense_width(layer) + 3 * window},
            [DEPTHWISE] = {spec->outputs, window, 5 * window},
            [MAX_POOL] = {0, 0, 3 * window},
            [TABLE] = {0, 256 * (spec->zero ? layer->inputs : 1), 0},
            [HEAD] = {1, window, 7 * window},
        },
      need = needs[spec->kind];
    layer->scalings = loader_take(loader, need.scalings * sizeof(struct scaling));
    layer->weights = loader_take(loader, need.weights);
    if (!layer->scalings || !layer->weights) return false;
    for (size_t i = 0; i < need.scalings; i++)
        if ((uint32_t)layer->scalings[i].multiplier > MOST_MULTIPLIER) return false;
    loader->work += need.work;
    return spec->kind == DENSE || spec->outputs == layer->inputs;
}

static bool layer_load(struct layer *layer, struct loader *loader) {
    const struct layer_spec *spec = layer->spec = loader_take(loader, sizeof *spec);
    if (!spec || spec->kind > RHYTHM || !within(spec->outputs, 4, MOST_CHANNELS) || spec->outputs % 4)
        return false;
    if (!within(spec->taps, 1, MOST_RHYTHM_TAPS) || !within(spec->dilation, 1, 4096)) return false;
    if (!within(spec->stride, 1, 4096) || spec->zero > 255) return false;
    layer->span = (spec->taps - 1) * spec->dilation + 1;
    layer->rows = arena_take(&loader->arena, layer->span * layer->inputs);
    loader->work += 14 * spec->outputs + 40 * spec->taps;
    return spec->kind == RHYTHM ? rhythm_load(layer, loader) : weights_load(layer, loader);
}

bool network_load(struct network *network, struct loader *loader, uint32_t bands) {
    uint32_t inputs = (bands + 3) / 4 * 4, taps = 0, scratch = 0;
    for (struct layer *layer = network->layers; layer != network->layers + MOST_LAYERS; layer++) {
        layer->inputs = inputs;
        if (!layer_load(layer, loader)) return false;
        inputs = layer->spec->outputs;
        taps = MAX(taps, layer->spec->taps);
        if (layer->spec->kind == DENSE) scratch = MAX(scratch, dense_width(layer));
        if (layer->spec->kind == HEAD) {
            network->taps = arena_take(&loader->arena, taps * sizeof(uint64_t)); /* the same on any machine */
            network->scratch = arena_take(&loader->arena, scratch);
            return true;
        }
    }
    return false;
}

static void run(struct network *network, const struct layer *layer, bool first) {
    const struct layer_spec *spec = layer->spec;
    const uint8_t **taps = network->taps;
    const size_t size = layer->span * layer->inputs, gap = spec->dilation * layer->inputs;
    for (size_t tap = 0, count = spec->taps, at = layer->next * layer->inputs; tap < count; tap++) {
        taps[tap] = layer->rows + at;
        if ((at += gap) >= size) at -= size;
    }
    uint8_t *out = layer_input(layer + 1);
    switch (spec->kind) {
    case DENSE: dense_u8(layer, taps, network->scratch, out); break;
    case DEPTHWISE: depthwise_u8(layer, taps, out); break;
    case MAX_POOL: max_pool_u8(layer, taps, out); break;
    case RHYTHM: rhythm_u8(layer, taps, first, out); break;
    default: table_u8(layer, layer->rows, out);
    }
}

void network_settle(struct network *network, uint8_t level) {
    memset(network->layers->rows, level, network->layers->inputs);
    for (struct layer *layer = network->layers; layer->spec->kind != HEAD; layer++) {
        for (size_t row = 1; row < layer->span; row++)
            memcpy(layer->rows + row * layer->inputs, layer->rows, layer->inputs);
        run(network, layer, true);
    }
}

bool network_step(struct network *network, int16_t *logit) {
    struct layer *layer = network->layers;
    for (; layer->spec->kind != HEAD; layer++) {
        if (++layer->next == layer->span) layer->next = 0;
        if (++layer->phase < layer->spec->stride) return false;
        layer->phase = 0;
        run(network, layer, false);
    }
    *logit = head_u8(layer, layer->rows);
    return true;
}
