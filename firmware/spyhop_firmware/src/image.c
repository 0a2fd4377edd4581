#include "image.h"

#include "crc32.h"

enum { WORK_A_SECOND = 100000000 }; /* half the processor, so that no image can starve the serial line */

static struct loader loader_of(const struct image *image, struct arena arena) {
    return (struct loader){(const uint8_t *)(image + 1), image->bytes - sizeof *image, arena, 0};
}

enum result image_check(const struct image *image, size_t room, const struct port *port, uint64_t used) {
    const size_t skipped = offsetof(struct image, bytes);
    if (image->magic != IMAGE_MAGIC || image->bytes < sizeof *image || image->bytes > room)
        return IMAGE_DAMAGED;
    if (crc32((const uint8_t *)image + skipped, image->bytes - skipped) != image->crc) return IMAGE_DAMAGED;
    if (!within(image->format, 1, IMAGE_FORMAT)) return IMAGE_VERSION;
    if (image->rate_hz != port->rate_hz) return IMAGE_RATE;
    if (!within(image->tracks, 1, MOST_TRACKS)) return IMAGE_INVALID;
    struct loader loader = loader_of(image, (struct arena){NULL, used});
    struct track track;
    for (size_t i = 0; i < image->tracks; i++)
        if (!track_load(&track, &loader, port->channels)) return IMAGE_INVALID;
    if (loader.left) return IMAGE_INVALID;
    if (loader.arena.used > port->arena_bytes) return IMAGE_TOO_BIG;
    return loader.work > WORK_A_SECOND / port->rate_hz * BLOCK ? IMAGE_TOO_SLOW : OK;
}

void image_load(const struct image *image, const struct port *port, struct arena *arena,
                struct track *tracks) {
    struct loader loader = loader_of(image, *arena);
    for (struct track *track = tracks; track != tracks + image->tracks; track++) {
        track_load(track, &loader, port->channels);
        network_settle(&track->network, (uint8_t)track->background.spec->level);
    }
    *arena = loader.arena;
}
