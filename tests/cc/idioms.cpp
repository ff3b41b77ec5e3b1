// Code that -ffast-math breaks, as C++ programs write it. Prints the name of each that is broken.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <vector>

#define APART __attribute__((noinline))

static double number(const char *text) { return std::strtod(text, nullptr); }
static int broken;
static void expect(const char *name, bool holds) {
    if (!holds) std::printf("%s\n", name), broken++;
}

template <class T> struct Kahan {
    T sum{}, lost{};
    Kahan &operator+=(const T &value) {
        T term = value - lost;
        T next = sum + term;
        lost = (next - sum) - term;
        sum = next;
        return *this;
    }
};

struct Triple {
    double x, y, z;
    Triple operator+(const Triple &other) const { return {x + other.x, y + other.y, z + other.z}; }
    Triple operator-(const Triple &other) const { return {x - other.x, y - other.y, z - other.z}; }
};

template <class T> APART T compensated(const std::vector<T> &values) {
    Kahan<T> total;
    for (const T &value : values) total += value;
    return total.sum;
}

template <class T> static std::vector<T> one_large(T large, T small) {
    std::vector<T> values(1025, small);
    values[0] = large;
    return values;
}

APART double neumaier(const std::vector<double> &values) {
    double sum = 0, lost = 0;
    for (double value : values) {
        double large = sum, small = value, next = sum + value;
        if (std::abs(large) < std::abs(small)) std::swap(large, small);
        lost += (large - next) + small;
        sum = next;
    }
    return sum + lost;
}

struct Pair {
    double high, low;
};

static void split(double value, double &high, double &low) {
    double scaled = 134217729.0 * value;
    high = scaled - (scaled - value);
    low = value - high;
}

APART Pair dekker(double a, double b) {
    double a1, a2, b1, b2, product = a * b;
    split(a, a1, a2);
    split(b, b1, b2);
    return {product, ((a1 * b1 - product) + a1 * b2 + a2 * b1) + a2 * b2};
}

APART Pair fused(double a, double b) {
    Pair result;
    result.high = a * b;
    result.low = std::fma(a, b, -result.high);
    return result;
}

template <class T> static T nearest(T value) {
    const T magic = std::copysign(1 / std::numeric_limits<T>::epsilon(), value);
    return value + magic - magic;
}
APART float fraction(float value) { return value - nearest(value); }

APART double reduced(double angle, double turns) {
    return angle - turns * 0x1.921fb544p+0 - turns * 0x1.0b4611a626331p-34;
}

APART double log_of_one_plus(double x) {
    double sum = 1 + x;
    return sum == 1 ? x : std::log(sum) * x / (sum - 1);
}

struct Shape {
    virtual double ratio(double a, double b) const = 0;
};
struct Plain : Shape {
    APART double ratio(double a, double b) const override { return a / b; }
};
APART bool is_undefined(const Shape &shape, double a) { return std::isnan(shape.ratio(a, a)); }

APART long count_finite(const std::vector<float> &values) {
    return std::count_if(values.begin(), values.end(), [](float x) { return std::isfinite(x); });
}
APART bool is_infinity(double x) { return x + x == std::numeric_limits<double>::infinity(); }
APART bool is_beyond(double x) { return std::abs(x * x) > DBL_MAX; }
APART bool is_ordinary(double x) { return x - x == 0; }
APART bool has_hole(const Triple &point) { return point.y != point.y; }
APART bool is_classified(double x) { return std::fpclassify(x) == FP_NAN; }
APART bool has_nan_bits(float x) {
    std::uint32_t bits;
    std::memcpy(&bits, &x, sizeof bits);
    return (bits & 0x7fffffff) > 0x7f800000;
}

APART double least(const std::vector<double> &values) {
    double best = std::numeric_limits<double>::infinity();
    for (double value : values) best = std::min(best, value);
    return best;
}

int main() {
    const double nan = number("nan"), one = number("1"), tiny = number("0x1p-60");
    const double odd = number("0x1.00000004p0"), huge = number("1.7e308");
    expect("Kahan template", compensated(one_large<float>(one, 0x1p-30f)) == 1 + 0x1p-20f);
    expect("Kahan operators", compensated(one_large<Triple>({one, one, one}, {tiny, tiny, tiny})).z == 1 + 0x1p-50);
    expect("Kahan complex", compensated(one_large<std::complex<double>>({one, one}, {tiny, tiny})).imag() == 1 + 0x1p-50);
    expect("Neumaier", neumaier({one, 1e100, one, -1e100}) == 2);
    expect("Dekker", dekker(odd, odd).low == 0x1p-60);
    expect("fused product", fused(odd, odd).low == 0x1p-60);
    expect("magic rounding", fraction(number("2.75")) == -0.25f);
    expect("split constant", reduced(number("0x1.921fb54442d18p+0"), one) < 0);
    expect("log1p", std::abs(log_of_one_plus(number("3e-16")) / 3e-16 - 1) < 1e-9);
    expect("virtual call", is_undefined(Plain(), number("0")));
    expect("isfinite", count_finite({float(nan), float(one), float(number("inf"))}) == 1);
    expect("equal to infinity", is_infinity(huge));
    expect("beyond the largest", is_beyond(huge));
    expect("x - x", !is_ordinary(nan));
    expect("member != member", has_hole({one, nan, one}));
    expect("fpclassify", is_classified(nan));
    expect("bits", has_nan_bits(nan));
    expect("sentinel", std::isinf(least({})) && least({3, one}) == 1);
    return broken != 0;
}
