/* The DFT of a windowed real frame, in 32 bits. The window is scaled so that no stage can overflow. */
#pragma once
#include <stddef.h>
#include <stdint.h>

struct complex {
    int32_t re, im;
};

struct fft {
    size_t length;                  /* of a frame: a power of two, at least 16 */
    const int32_t *window;          /* Q31, at most 0.7 / length either way */
    const struct complex *twiddles; /* Q31: exp(-2πik / length), for k up to 3/4 of length */
    struct complex *halves; /* length / 2: the DFT of the frame's samples, paired as complex numbers */
};

void fft_transform(const struct fft *fft, const int32_t *frame);

/* The power of bins `first` up to `end`, which lie between 1 and length / 2. */
uint64_t fft_power(const struct fft *fft, size_t first, size_t end);

/* A quarter of that power, under the complex window whose two parts gave these transforms. */
uint64_t fft_joint_power(const struct fft *real, const struct fft *imaginary, size_t first, size_t end);
