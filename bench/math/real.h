/* The format under test, which -DBITS=32 or -DBITS=64 chooses. */
#include <float.h>
#include <stdint.h>

#if BITS == 32
typedef float real;
typedef uint32_t word;
#define MATH(name) __builtin_##name##f
enum { PRECISION = FLT_MANT_DIG, MAX_EXPONENT = FLT_MAX_EXP - 1 };
#else
typedef double real;
typedef uint64_t word;
#define MATH(name) __builtin_##name
enum { PRECISION = DBL_MANT_DIG, MAX_EXPONENT = DBL_MAX_EXP - 1 };
#endif
enum { MIN_EXPONENT = 1 - MAX_EXPONENT };

/* Every case is a loop of this type. `spare` takes the other result of sincos. */
typedef void Loop(int n, const real *a, const real *b, real *out, real *spare);
