/* A model image: a checksummed header, then each track's tables. docs/serial.md has every byte. */
#pragma once
#include "result.h"
#include "track.h"

enum { IMAGE_MAGIC = 0x48595053, IMAGE_FORMAT = 2, MOST_TRACKS = 4 };

struct image {
    uint32_t magic;
    uint32_t crc; /* of all that follows it */
    uint32_t bytes, format, rate_hz, tracks;
};

/* Says whether an image of at most `room` bytes would run, with `used` bytes of the arena already taken. */
enum result image_check(const struct image *image, size_t room, const struct port *port, uint64_t used);

/* Only for an image that has passed. */
void image_load(const struct image *image, const struct port *port, struct arena *arena,
                struct track *tracks);
