/* The format under test, which -DBITS=32 or -DBITS=64 chooses. */
#include <float.h>
#include <stdint.h>

#if BITS == 32
typedef float real;
typedef uint32_t word;
#define MATH(name) __builtin_##name##f
#define C23(name) name##f
enum { PRECISION = FLT_MANT_DIG, MAX_EXPONENT = FLT_MAX_EXP - 1 };
#else
typedef double real;
typedef uint64_t word;
#define MATH(name) __builtin_##name
#define C23(name) name
enum { PRECISION = DBL_MANT_DIG, MAX_EXPONENT = DBL_MAX_EXP - 1 };
#endif
enum { MIN_EXPONENT = 1 - MAX_EXPONENT };

/* A NaN that stands for the C library's result, where there is no library. */
#define FROM_LIBRARY MATH(nan)("0x1b")

/* Every case is a loop of this type. `spare` takes the other result of sincos. */
typedef void Loop(int n, const real *a, const real *b, real *out, real *spare);
