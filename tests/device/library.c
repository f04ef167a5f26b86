// Built twice: as a kernel, and by the host's compiler against its C library. Both must print the same.
#include <math.h>
#include <stdio.h>
#include <string.h>

#ifdef __LANEWISE__
#define MAIN __global__ void library()
#else
#define MAIN int main(void)
#endif

#define COUNT(array) (int)(sizeof array / sizeof *array)
#define EACH(i, array) for (int i = 0; i < COUNT(array); i++)

static volatile float reals[] = {0.0f, -0.0f, 0.3f, -0.75f, 1.0f, 2.5f, -3.5f, 17.25f, 1e-40f, 1e20f, INFINITY, NAN};
static volatile long long wides[] = {1, -1, 7, 1LL << 32, -(1LL << 40) - 3, 0x123456789abcdefLL, 0x7fffffffffffffffLL, 0x1000001000000001LL};

// The host's library need not round correctly, or agree on a NaN's sign.
__attribute__((noinline)) static void show(const char *name, float value) { printf("%s %.4g\n", name, value != value ? NAN : value); }

#define UNARY(name) EACH(i, reals) show(#name, name(reals[i]));
#define BINARY(name) EACH(i, reals) EACH(j, reals) if (i > 1 || j > 1) show(#name, name(reals[i], reals[j]));

static void maths(void) {
    UNARY(sinf) UNARY(cosf) UNARY(tanf) UNARY(asinf) UNARY(acosf) UNARY(atanf)
    UNARY(sinhf) UNARY(coshf) UNARY(tanhf) UNARY(asinhf) UNARY(acoshf) UNARY(atanhf)
    UNARY(expf) UNARY(exp2f) UNARY(exp10f) UNARY(expm1f) UNARY(logf) UNARY(log2f) UNARY(log10f) UNARY(log1pf)
    UNARY(sqrtf) UNARY(cbrtf) UNARY(erff) UNARY(erfcf) UNARY(tgammaf) UNARY(lgammaf) UNARY(fabsf)
    UNARY(floorf) UNARY(ceilf) UNARY(truncf) UNARY(roundf) UNARY(rintf) UNARY(logbf)
    BINARY(powf) BINARY(atan2f) BINARY(hypotf) BINARY(fmodf) BINARY(remainderf) BINARY(fminf) BINARY(fmaxf) BINARY(fdimf)
    EACH(i, reals) {
        int exponent = 0;
        float whole;
        show("frexpf", frexpf(reals[i], &exponent)), show("exponent", exponent);
        show("modff", modff(reals[i], &whole)), show("whole", whole);
        show("ldexpf", ldexpf(reals[i], i - 4));
    }
}

static void wide_integers(void) {
    EACH(i, wides) {
        long long a = wides[i];
        unsigned long long u = a;
        printf("%a %a %lld\n", (float)a, (float)u, (long long)((float)a / 2));
        EACH(j, wides) {
            long long b = wides[j];
            printf("%lld %lld %llu %llu %llx %lld\n", a / b, a % b, u / b, u % b, u * b, a >> (b & 63));
        }
    }
}

static void formats(void) {
    printf("[%5d|%-5d|%05d|%+d|%x|%#X|%o|%u|%hhd|%hu|%%]\n", 42, 42, -42, 42, 255, 255, 8, -1, 200, 70000);
    printf("[%f|%10.3f|%-10.1e|%g|%G|%.0f|%f]\n", 1.5f, -2.25f, 12345.678f, 1e-7f, 1e20f, 2.5f, 0.1);
    printf("[%s|%6s|%-6s|%.2s|%c|%*d|%.*f|%zu]\n", "text", "ab", "ab", "abcdef", 'q', 4, 7, 2, reals[2], sizeof(int));
}

static void copies(void) {
    for (volatile int from = 0; from < 6; from++) {
        char text[24] = "abcdefghijklmnopqrstuvw", copy[24];
        memset(copy, '.', sizeof copy);
        memcpy(copy + from, text + 4, 9 + from);
        memmove(text + 3, text + from, 13);
        memset(text + 16, '#', from);
        printf("%.24s %s %d\n", copy, text, memcmp(text, text + from, 3) < 0);
    }
}

MAIN {
    maths();
    wide_integers();
    formats();
    copies();
}
