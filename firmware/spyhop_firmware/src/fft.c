#include "fft.h"

#include "dsp.h"

enum { ROOT_HALF = 1518500250 }; /* Q31 */

INLINE struct complex add(struct complex a, struct complex b) {
    return (struct complex){a.re + b.re, a.im + b.im};
}
INLINE struct complex sub(struct complex a, struct complex b) {
    return (struct complex){a.re - b.re, a.im - b.im};
}
INLINE struct complex times_minus_i(struct complex a) { return (struct complex){a.im, -a.re}; }

INLINE struct complex rotate(struct complex a, struct complex w) {
    return (struct complex){mul_q31(a.re, w.re) - mul_q31(a.im, w.im),
                            mul_q31(a.re, w.im) + mul_q31(a.im, w.re)};
}

INLINE struct complex eighth_turn(struct complex a) {
    return (struct complex){mul_q31(a.re + a.im, ROOT_HALF), mul_q31(a.im - a.re, ROOT_HALF)};
}

INLINE void dft4(struct complex *out, size_t stride, struct complex a, struct complex b, struct complex c,
                 struct complex d) {
    struct complex even = add(a, c), odd = add(b, d), near = sub(a, c), far = times_minus_i(sub(b, d));
    out[0] = add(even, odd);
    out[stride] = add(near, far);
    out[2 * stride] = sub(even, odd);
    out[3 * stride] = sub(near, far);
}

INLINE struct complex windowed(const int32_t *frame, const int32_t *window, size_t at) {
    return (struct complex){mul_q31(frame[at], window[at]), mul_q31(frame[at + 1], window[at + 1])};
}

INLINE void windowed_dft4(struct complex *out, const int32_t *frame, const int32_t *window, size_t gap) {
    dft4(out, 1, windowed(frame, window, 0), windowed(frame, window, gap), windowed(frame, window, 2 * gap),
         windowed(frame, window, 3 * gap));
}

/* Window, bit reversal and the DFTs of `size` points, which need no table, in one pass. */
INLINE void first_pass(const struct fft *fft, const int32_t *frame, size_t size) {
    const size_t length = fft->length, quarter = length / 4;
    const int32_t *window = fft->window, *end = frame + length / size;
    struct complex *const halves = fft->halves;
    for (size_t reversed = 0; frame != end; frame += 2, window += 2) {
        struct complex *out = halves + reversed, even[4], odd[4];
        windowed_dft4(size == 4 ? out : even, frame, window, quarter);
        if (size == 8) {
            windowed_dft4(odd, frame + quarter / 2, window + quarter / 2, quarter);
            odd[1] = eighth_turn(odd[1]), odd[2] = times_minus_i(odd[2]),
            odd[3] = times_minus_i(eighth_turn(odd[3]));
#pragma GCC unroll 4
            for (int k = 0; k < 4; k++) out[k] = add(even[k], odd[k]), out[k + 4] = sub(even[k], odd[k]);
        }
        for (size_t bit = quarter; !((reversed ^= bit) & bit);) bit /= 2;
    }
}

/* Joins DFTs of `size` points four at a time. In bit-reversed order, the middle two of each four are swapped.
 */
static void join(const struct fft *fft, size_t size) {
    const size_t points = fft->length / 2, turn = fft->length / (4 * size);
    const struct complex *const twiddles = fft->twiddles;
    for (struct complex *z = fft->halves, *end = z + points; z != end; z += 3 * size) {
        dft4(z, size, z[0], z[2 * size], z[size], z[3 * size]);
        z++;
        for (size_t k = turn; k != size * turn; k += turn, z++)
            dft4(z, size, z[0], rotate(z[2 * size], twiddles[k]), rotate(z[size], twiddles[2 * k]),
                 rotate(z[3 * size], twiddles[3 * k]));
    }
}

void fft_transform(const struct fft *fft, const int32_t *frame) {
    size_t size = fft->length & 0x55555555 ? 8 : 4;
    if (size == 8) first_pass(fft, frame, 8);
    else first_pass(fft, frame, 4);
    for (; size < fft->length / 2; size *= 4) join(fft, size);
}

INLINE struct complex bin_of(const struct fft *fft, size_t k) {
    struct complex a = fft->halves[k], b = *(fft->halves + fft->length / 2 - k);
    struct complex even = {half_sum(a.re, b.re), half_difference(a.im, b.im)};
    struct complex odd = {half_sum(a.im, b.im), half_difference(b.re, a.re)};
    return add(even, rotate(odd, fft->twiddles[k]));
}

INLINE int64_t with_power(int64_t power, struct complex bin) {
    power += (int64_t)bin.re * bin.re;
    return power + (int64_t)bin.im * bin.im;
}

uint64_t fft_power(const struct fft *fft, size_t first, size_t end) {
    int64_t power = 0;
    for (size_t k = first; k != end; k++) power = with_power(power, bin_of(fft, k));
    return (uint64_t)power;
}

uint64_t fft_joint_power(const struct fft *real, const struct fft *imaginary, size_t first, size_t end) {
    int64_t power = 0;
    for (size_t k = first; k != end; k++) {
        struct complex a = bin_of(real, k), b = bin_of(imaginary, k);
        power = with_power(power, (struct complex){half_difference(a.re, b.im), half_sum(a.im, b.re)});
    }
    return (uint64_t)power;
}
