// Throws and catches in the ways that the Itanium ABI tells apart, and prints the order of events.
#include <cstdio>

struct Noisy {
    const char *name;
    ~Noisy() { std::printf("destroy %s\n", name); }
};

struct Base {
    int base = 1;
    virtual ~Base() { std::puts("destroy exception"); }
};
struct Other {
    int other = 2;
};
struct Shared {
    int shared = 3;
};
struct Derived : Base, Other, virtual Shared {};

static Noisy global{"global"};

[[gnu::noinline]] static void fail(int how)
{
    static Noisy once{"static"};
    Noisy local{"local"};
    if (how == 0)
        throw 42;
    if (how == 1)
        throw "text";
    throw Derived();
}

int main()
{
    for (int how = 0; how < 3; how++) {
        try {
            try {
                fail(how);
            } catch (const Other &other) {
                std::printf("other %d\n", other.other);
                throw;
            } catch (double) {
                std::puts("wrong");
            }
        } catch (int number) {
            std::printf("number %d\n", number);
        } catch (const char *text) {
            std::printf("pointer %s\n", text);
        } catch (const Shared &shared) {
            std::printf("shared %d\n", shared.shared);
        }
    }
}
