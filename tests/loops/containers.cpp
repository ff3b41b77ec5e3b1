// Loops over containers, with appends, checks and exceptions. Every math call is an exact case.
#include <cmath>
#include <cstdio>
#include <list>
#include <stdexcept>
#include <vector>

using Values = std::vector<double>;
#define TESTED __attribute__((noinline))

static double five_times(double x) { return std::hypot(3 * x, 4 * x) + std::exp2(x); }

TESTED void append(const Values &in, Values &out, size_t most) {
    for (size_t i = 0; i < in.size() && i < most; i++) out.push_back(std::fmod(five_times(std::floor(in[i])), 4));
}

TESTED Values positive(const Values &in) {
    Values out;
    for (size_t i = 0; i < in.size(); i++)
        if (in[i] > 0) out.push_back(five_times(in[i]));
    return out;
}

TESTED void checked(const Values &in, Values &out) {
    for (size_t i = 0; i < in.size(); i++) out.at(i) = five_times(in.at(i));
}

TESTED void accept(double value) {
    if (value == 36) throw std::range_error("too large");
}

TESTED double until_refused(const Values &in) {
    double sum = 0;
    size_t i = 0;
    try {
        for (; i < in.size(); i++) {
            double value = five_times(in[i]);
            accept(value), sum += value;
        }
    } catch (const std::range_error &) {
        return sum + 1000 * i;
    }
    return -sum;
}

TESTED double linked(const std::list<double> &in) {
    double sum = 0;
    for (double value : in) sum += five_times(value);
    return sum;
}

static void print(const Values &values) {
    for (double value : values) std::printf("%a ", value);
    std::printf("\n");
}

int main() {
    for (size_t size = 0; size < 700; size += 1 + size / 4) {
        Values in, out;
        for (size_t i = 0; i < size; i++) in.push_back(i * 7 == size * 5 / 7 * 7 && size % 2 ? 4 : i * i % 7 - 1.0);
        append(in, out, size), print(out);
        // The input grows and moves while it is read.
        append(out, out, 3 * size), print(out);
        print(positive(in));
        out.assign(size * 2 / 3, -1);
        try {
            checked(in, out);
        } catch (const std::out_of_range &) {
            out.push_back(0);
        }
        print(out);
        print({until_refused(in), linked({in.begin(), in.end()})});
    }
}
