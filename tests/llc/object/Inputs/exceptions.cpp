// Catch clauses, exception specifications and nested cleanups, with inline functions that land in comdats.
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <stdexcept>

struct Noisy {
    int id;
    ~Noisy() { std::printf("~%d ", id); }
};
struct Base {};
struct Derived : Base {};

[[gnu::noinline]] inline void raise(int kind)
{
    Noisy first{kind};
    switch (kind) {
    case 0: return;
    case 1: throw 1;
    case 2: throw Derived();
    case 3: throw std::out_of_range("range");
    case 4: throw 2.5;
    case 5: throw "text";
    default: std::printf("none ");
    }
}

[[gnu::noinline]] inline void narrow(int kind) throw(int, Base, std::exception, double)
{
    Noisy second{10 + kind};
    raise(kind);
}

[[gnu::noinline]] void with_assembly(int kind)
{
    Noisy third{20 + kind};
    try {
        __asm__ volatile("nop");
        narrow(kind);
    } catch (int number) {
        std::printf("int %d ", number);
        raise(0);
        throw;
    }
}

int main()
{
    std::set_unexpected([] { throw 0.5; });
    for (int kind = 0; kind < 7; kind++) {
        try {
            Noisy outer{30 + kind};
            try {
                with_assembly(kind);
            } catch (const Base &) {
                std::printf("base ");
            } catch (const std::exception &error) {
                std::printf("%s ", error.what());
            }
        } catch (double number) {
            std::printf("double %g ", number);
        } catch (...) {
            std::printf("other ");
        }
        std::printf("\n");
    }
}
