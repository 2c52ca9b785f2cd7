// A kernel for each job, written for a CPU. The host defines SIDE, the constants of the jobs, and
// WIDTH, which is the device's vector width. A work-item takes a band of BAND rows.

#pragma OPENCL FP_CONTRACT OFF

#define COUNT ((long)SIDE * SIDE)
#define FIRST ((long)get_global_id(0) * BAND * SIDE)
#define LAST (FIRST + BAND * SIDE)
#define ARRAYS(T) global T* restrict c, global const T* restrict a, global const T* restrict b

#if WIDTH == 16
typedef float16 floats;
#define backwards sfedcba9876543210
#else
typedef float8 floats;
#define backwards s76543210
#endif

// Vectors at any address. PoCL cuts vloadn and vstoren into small accesses, but not these.
typedef floats __attribute__((aligned(1))) loose_floats;
typedef uchar16 __attribute__((aligned(1))) loose_bytes;
#define load(from) (*(global const loose_floats*)(from))
#define store(value, to) (*(global loose_floats*)(to) = (value))

kernel void contiguous(ARRAYS(floats))
{
    for (long i = FIRST / WIDTH, last = LAST / WIDTH; i < last; ++i) {
        c[i] = a[i] + SCALE * b[i];
    }
}

kernel void odd_offsets(ARRAYS(float))
{
    const long last = min(LAST, COUNT - 2);
    long i = FIRST;
    if (i == 0) {
        store(load(a + 2) + SCALE * load(b + 3), c + 1);
        i = WIDTH;
    }
    for (; i + WIDTH <= last; i += WIDTH) {
        store(load(a + i + 1) + SCALE * load(b + i + 2), c + i);
    }
    for (; i < last; ++i) {
        c[i] = a[i + 1] + SCALE * b[i + 2];
    }
}

kernel void reversed(ARRAYS(floats))
{
    for (long i = FIRST / WIDTH, last = LAST / WIDTH; i < last; ++i) {
        c[i] = a[i] + SCALE * b[COUNT / WIDTH - 1 - i].backwards;
    }
}

kernel void row(ARRAYS(floats))
{
    for (long start = FIRST / WIDTH, last = LAST / WIDTH; start < last; start += SIDE / WIDTH) {
        for (long x = 0; x < SIDE / WIDTH; ++x) {
            c[start + x] = a[start + x] + SCALE * b[x];
        }
    }
}

kernel void column(ARRAYS(float))
{
    for (long start = FIRST, last = LAST; start < last; start += SIDE) {
        const float addend = SCALE * b[start / SIDE];
        for (long i = start; i < start + SIDE; i += WIDTH) {
            store(load(a + i) + addend, c + i);
        }
    }
}

// Three rounds of taking the even and the odd lanes transpose a block of 8 by 8 in registers.
inline void add_transposed_block(ARRAYS(float))
{
    float8 rows[8];
    #pragma unroll
    for (int k = 0; k < 8; ++k) {
        rows[k] = *(global const float8*)(b + k * SIDE);
    }
    #pragma unroll
    for (int pass = 0; pass < 3; ++pass) {
        float8 next[8];
        #pragma unroll
        for (int k = 0; k < 4; ++k) {
            next[k] = (float8)(rows[2 * k].even, rows[2 * k + 1].even);
            next[k + 4] = (float8)(rows[2 * k].odd, rows[2 * k + 1].odd);
        }
        #pragma unroll
        for (int k = 0; k < 8; ++k) {
            rows[k] = next[k];
        }
    }
    #pragma unroll
    for (int k = 0; k < 8; ++k) {
        *(global float8*)(c + k * SIDE) = *(global const float8*)(a + k * SIDE) + rows[k];
    }
}

kernel void transposed(ARRAYS(float))
{
    const long top = get_global_id(0) * BAND;
    for (long left = 0; left < SIDE; left += BAND) {
        for (long y = top; y < top + BAND; y += 8) {
            for (long x = left; x < left + BAND; x += 8) {
                add_transposed_block(c + y * SIDE + x, a + y * SIDE + x, b + x * SIDE + y);
            }
        }
    }
}

// The row repeats every three vectors.
kernel void narrow_rows(ARRAYS(float))
{
    union {
        float lanes[3 * WIDTH];
        floats vectors[3];
    } pattern;
    for (int k = 0; k < 3 * WIDTH; ++k) {
        pattern.lanes[k] = b[(FIRST + k) % 3];
    }
    const long last = min(LAST, COUNT / 3 * 3);
    long i = FIRST;
    for (; i + 3 * WIDTH <= last; i += 3 * WIDTH) {
        #pragma unroll
        for (int k = 0; k < 3; ++k) {
            store(load(a + i + k * WIDTH) + pattern.vectors[k], c + i + k * WIDTH);
        }
    }
    for (; i < last; ++i) {
        c[i] = a[i] + b[i % 3];
    }
}

kernel void saturate(ARRAYS(uchar16))
{
    for (long i = FIRST / 4, last = LAST / 4; i < last; ++i) {
        c[i] = add_sat(a[i], (uchar16)(BRIGHTENING));
    }
}

kernel void saturate_odd(ARRAYS(uchar))
{
    const long last = min(4 * LAST, 4 * COUNT - 1);
    long i = max(4 * FIRST, 1L);
    for (; i + 16 <= last; i += 16) {
        const uchar16 bytes = *(global const loose_bytes*)(a + i + 1);
        *(global loose_bytes*)(c + i) = add_sat(bytes, (uchar16)(BRIGHTENING));
    }
    for (; i < last; ++i) {
        c[i] = add_sat(a[i + 1], (uchar)(BRIGHTENING));
    }
}

kernel void transcendental(ARRAYS(floats))
{
    for (long i = FIRST / WIDTH, last = LAST / WIDTH; i < last; ++i) {
        c[i] = exp(-a[i] * a[i]) * sin(b[i]) + log(a[i]);
    }
}

inline void diffuse(global float* to, global const float* from)
{
    const floats around = load(from + SIDE) + load(from - SIDE) + load(from + 1) + load(from - 1);
    store(load(from) + DIFFUSION * (around - 4 * load(from)), to);
}

// The first and last vectors of a row overlap their neighbours, so that the others are aligned.
kernel void stencil(ARRAYS(float))
{
    const long last = min(LAST, COUNT - SIDE);
    for (long start = max(FIRST, (long)SIDE); start < last; start += SIDE) {
        diffuse(c + start + 1, a + start + 1);
        for (long i = start + WIDTH; i < start + SIDE - WIDTH; i += WIDTH) {
            diffuse(c + i, a + i);
        }
        diffuse(c + start + SIDE - 1 - WIDTH, a + start + SIDE - 1 - WIDTH);
    }
}

kernel void copy(ARRAYS(floats))
{
    for (long i = FIRST / WIDTH, last = LAST / WIDTH; i < last; ++i) {
        c[i] = a[i];
    }
}
