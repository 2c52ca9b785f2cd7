// Distributions that are drawn by rejection, for $T of float or double. `stream` holds the start
// and the key of random.cl. An element's attempts all use its own counter, each under the next key.

//@ rejection
#include "each_$form"

typedef struct {
    ulong counter;
    ulong key;
} attempts;

// In (0, 1].
$T next_uniform(attempts* own) { return 1 - @random_uniform(own->counter, own->key++); }

$T natural_log($T x) { return @minus_twice_log(x) * (x > 1 ? ($T)0.5f : ($T)-0.5f); }

//@ gamma_distribution
#include "rejection"

// Marsaglia and Tsang's method. A shape below 1 is drawn as one more, and then scaled down.
kernel void draw_gamma(global const ulong* stream, $T shape, $T scale, long count, global $T* out)
{
    const $T d = (shape < 1 ? shape + 1 : shape) - ($T)1 / 3;
    const $T c = 1 / (3 * @root(d));
    FOR_EACH(i, count) {
        attempts own = {stream[0] + i, stream[1]};
        $T cube;
        for (;;) {
            const $T x = @random_normal(own.counter, own.key++);
            const $T v = 1 + c * x;
            const $T u = next_uniform(&own);
            cube = v * v * v;
            if (cube > 0x1p-100f &&
                (u < 1 - ($T)0.0331f * (x * x) * (x * x) ||
                 natural_log(u) < x * x / 2 + d * (1 - cube + natural_log(cube)))) {
                break;
            }
        }
        const $T factor =
            shape >= 1 ? 1 : shape > 0 ? exp(natural_log(next_uniform(&own)) / shape) : 0;
        out[i] = d * cube * factor * scale;
    }
}

//@ count_distributions
#include "rejection"

// Inversion, for a mean below 10. `first` is the chance of 0, and the chance of k + 1 is that of k
// times (rate - k * decline) / (k + 1). This serves Poisson's and the binomial distribution.
kernel void draw_small_counts(global const ulong* stream, double first, double rate, double decline,
                              long most, long base, long step, long count, global long* out)
{
    FOR_EACH(i, count) {
        attempts own = {stream[0] + i, stream[1]};
        double left = next_uniform(&own);
        double chance = first;
        long k = 0;
        while (left > chance) {
            left -= chance;
            chance *= (rate - k * decline) / (k + 1);
            // Rounding can leave something over when all the chances have been taken.
            if (++k > most) {
                left = next_uniform(&own);
                chance = first;
                k = 0;
            }
        }
        out[i] = base + step * k;
    }
}

// log(k!) less Stirling's (k + 1/2) log(k + 1) - (k + 1) + log(2 pi) / 2.
double stirling_rest(double k)
{
    double shifted = k + 1, product = 1;
    for (; shifted < 12; ++shifted) {
        product *= shifted;
    }
    const double r = 1 / (shifted * shifted);
    const double series = (1.0 / 12 - (1.0 / 360 - (1.0 / 1260 - r / 1680) * r) * r) / shifted;
    return product == 1 ? series
                        : series + (shifted - 0.5) * natural_log(shifted) - natural_log(product) -
                              (k + 0.5) * natural_log(k + 1) - (shifted - k - 1);
}

// log(k! / (j! rate^(k - j))), without the large terms that cancel.
double log_factorial_ratio(double k, double j, double rate)
{
    return (j + 0.5) * natural_log((k + 1) / (j + 1)) +
           (k - j) * (natural_log((k + 1) / rate) - 1) + stirling_rest(k) - stirling_rest(j);
}

// Hoermann's transformed rejection with a squeeze, for a mean of 10 or more. `height` scales the
// hat to the chance of `mode`. For Poisson's distribution, `trials` is 0 and `odds` is the mean.
kernel void draw_large_counts(global const ulong* stream, double a, double b, double centre,
                              double squeeze, double height, double mode, double trials,
                              double odds, long base, long step, long count, global long* out)
{
    FOR_EACH(i, count) {
        attempts own = {stream[0] + i, stream[1]};
        double k;
        for (;;) {
            const double u = next_uniform(&own) - 0.5;
            const double v = next_uniform(&own);
            const double margin = 0.5 - fabs(u);
            k = floor((2 * a / margin + b) * u + centre);
            if (margin >= 0.07 && v <= squeeze) {
                break;
            }
            if (k < 0 || k > (trials > 0 ? trials : 0x1p62)) {
                continue;
            }
            const double rest = trials - mode + 1;
            const double log_chance =
                trials > 0 ? -log_factorial_ratio(k, mode, odds * rest) -
                                 log_factorial_ratio(trials - k, trials - mode, rest)
                           : -log_factorial_ratio(k, mode, odds);
            if (natural_log(v * height / (a / (margin * margin) + b)) <= log_chance) {
                break;
            }
        }
        out[i] = base + step * (long)k;
    }
}
