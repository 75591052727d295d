#include "iodemo/verify/vector.h"

/* 128 bits are part of the base instruction set: SSE2 on x86-64, NEON on aarch64. */
#define VECTOR(name) base_##name
#define VECTOR_WORDS 2
#define VECTOR_TARGET
#include "iodemo/verify/vector_loops.h"

#if defined(__x86_64__)
#define BASE_NAME "sse2"
#elif defined(__aarch64__)
#define BASE_NAME "neon"
#else
#define BASE_NAME "generic"
#endif

static const struct vector_path base = {
    .name = BASE_NAME, .supported = true, .fill = base_fill, .matches = base_matches};

#ifdef __x86_64__
#define VECTOR(name) avx2_##name
#define VECTOR_WORDS 4
#define VECTOR_TARGET __attribute__((target("avx2")))
#include "iodemo/verify/vector_loops.h"

#define VECTOR(name) avx512_##name
#define VECTOR_WORDS 8
#define VECTOR_TARGET __attribute__((target("avx512f")))
#include "iodemo/verify/vector_loops.h"

static struct vector_path avx2 = {.name = "avx2", .fill = avx2_fill, .matches = avx2_matches};
static struct vector_path avx512 = {
    .name = "avx512", .fill = avx512_fill, .matches = avx512_matches};

const struct vector_path *const vector_paths[] = {&avx512, &avx2, &base, NULL};
#else
const struct vector_path *const vector_paths[] = {&base, NULL};
#endif

const struct vector_path *vector_best = &base;

__attribute__((constructor)) static void choose_best(void)
{
#ifdef __x86_64__
    __builtin_cpu_init();
    avx2.supported = __builtin_cpu_supports("avx2");
    avx512.supported = __builtin_cpu_supports("avx512f");
#endif
    for (size_t i = ARRAY_SIZE(vector_paths) - 1; i-- > 0;) {
        if (vector_paths[i]->supported)
            vector_best = vector_paths[i];
    }
}
