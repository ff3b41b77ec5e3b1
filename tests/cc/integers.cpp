// No floating point: `binade cc` must make of this just what clang does.
#pragma clang diagnostic ignored "-Wpass-failed"
void outside(int);
__attribute__((warning("called"))) void deprecated();
int table[64];
static const char *const names[] = {"one", "two", "three"};

template <class T> static T clamp(T x, T low, T high) { return x < low ? low : x > high ? high : x; }

struct Shape {
    virtual int area() const { return 0; }
    virtual ~Shape();
};
Shape::~Shape() { outside(0); }

int sum(const int *values, int count, const Shape &shape) {
    int unused, total = shape.area();
    for (int i = 0; i < count; i++) total += clamp(values[i], -9, 9) * 3 + table[i & 63];
    return total;
}

const char *name(int which) {
    switch (which % 5) {
    case 0: deprecated(); return names[which & 1];
    case 3: return names[2];
    default: return nullptr;
    }
}

void insist(int count) {
#pragma clang loop vectorize(enable)
    for (int i = 0; i < count; i++) outside(i);
}

#ifdef __EXCEPTIONS
int attempt() {
    try { outside(1); } catch (...) { return 1; }
    return 0;
}
#endif

int count(int *shared) { return __atomic_add_fetch(shared, 1, __ATOMIC_SEQ_CST); }
