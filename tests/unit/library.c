/* The public library as a host uses it: building and walking IR, the JIT, threads, and running out of memory. */
#include "hone.h"

#include <malloc.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <cmocka.h>

/* ---- The linker sends the library's allocations through these. ---- */

static _Thread_local long allocations_left = -1;

static bool is_refused(void)
{
    return allocations_left >= 0 && allocations_left-- == 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier) */
void *__real_reallocarray(void *memory, size_t count, size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);
void *__real_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset);

void *__wrap_reallocarray(void *memory, size_t count, size_t size)
{
    return is_refused() ? NULL : __real_reallocarray(memory, count, size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return is_refused() ? NULL : __real_calloc(count, size);
}

void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    return is_refused() ? NULL : __real_aligned_alloc(alignment, size);
}

void *__wrap_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    return is_refused() ? MAP_FAILED : __real_mmap(address, size, protection, flags, file, offset);
}
/* NOLINTEND(bugprone-reserved-identifier) */

typedef int64_t Unary(int64_t);

/* 1 + 2 + ... + n, with two variables. */
static hone_function *build_triangle(hone_module *module)
{
    hone_type type = hone_function_type(module, HONE_I64, &(hone_type){HONE_I64}, 1, false);
    hone_function *function = hone_define_function(module, hone_declare(module, "triangle", type));
    hone_value left = hone_variable(function, HONE_I64), total = hone_variable(function, HONE_I64),
               zero = hone_zero(module, HONE_I64);
    hone_block test = hone_add_block(function), body = hone_add_block(function), done = hone_add_block(function);
    hone_store(function, hone_argument(function, 0), left);
    hone_store(function, zero, total);
    hone_jump(function, test);
    hone_position_at_end(function, test);
    hone_value now = hone_load(function, HONE_I64, left);
    hone_branch(function, hone_binary(function, "icmp sgt", now, zero), body, done);
    hone_position_at_end(function, body);
    hone_store(function, hone_binary(function, "add", hone_load(function, HONE_I64, total), now), total);
    hone_store(function, hone_binary(function, "sub nsw", now, hone_integer(module, HONE_I64, 1)), left);
    hone_jump(function, test);
    hone_position_at_end(function, done);
    hone_return(function, hone_load(function, HONE_I64, total));
    return function;
}

static hone_value find(hone_function *function, const char *opcode)
{
    for (hone_block block = 0; (block = hone_next_block(function, block));)
        for (hone_value inst = 0; (inst = hone_next_instruction(function, block, inst));)
            if (strcmp(hone_opcode(function, inst), opcode) == 0)
                return inst;
    return 0;
}

static void variables_become_phis_that_can_be_walked_and_changed(void **state)
{
    hone_module *module;
    assert_int_equal(hone_module_new(*state, "built", &module), HONE_OK);
    hone_function *function = build_triangle(module);
    assert_int_equal(hone_verify(module), HONE_OK);
    assert_ptr_equal(hone_next_function(module, NULL), function);
    assert_null(hone_next_function(module, function));
    assert_int_equal(find(function, "alloca"), 0);
    hone_value phi = find(function, "phi"), step = find(function, "sub"), sum = find(function, "add");
    assert_int_not_equal(hone_incoming_block(function, phi, 1), 0);
    assert_int_equal(hone_incoming_block(function, phi, 2), 0);

    unsigned use_count = 0;
    for (hone_use use = {0}; hone_next_use(function, hone_operand(function, step, 0), &use);)
        use_count++;
    assert_int_equal(use_count, 3);

    /* Now it adds every other number, and takes each away. */
    hone_set_operand(function, step, 1, hone_integer(module, HONE_I64, 2));
    hone_position_before(function, sum);
    hone_replace_uses(function, sum,
                      hone_binary(function, "sub", hone_operand(function, sum, 0), hone_operand(function, sum, 1)));
    hone_erase(function, sum);

    hone_jit *jit;
    assert_int_equal(hone_jit_new(*state, NULL, &jit), HONE_OK);
    assert_int_equal(hone_jit_add(jit, module, NULL, NULL), HONE_OK);
    assert_int_equal(((Unary *)hone_jit_lookup(jit, "triangle"))(5), -9);
    assert_int_equal(hone_optimize(module, "default<O2>", NULL), HONE_BAD_USAGE);
    hone_module_free(module);
    hone_jit_free(jit);
}

static void expect_refusal(hone_context *context, hone_module *module, const char *words)
{
    assert_int_not_equal(hone_optimize(module, "default<O2>", NULL), HONE_OK);
    assert_non_null(strstr(hone_error_message(context), words));
    hone_module_free(module);
}

static hone_type deep_type(hone_module *module)
{
    hone_type type = HONE_I8;
    for (int depth = 0; depth < 200000; depth++)
        type = hone_array_type(module, type, 1);
    return type;
}

static void mistakes_are_reported_when_the_module_is_next_used(void **state)
{
    static const char *const words[] = {"not a value", "'sadd' is not", "terminator",   "@triangle",
                                        "still used",  "nested",        "no argument 7"};
    for (unsigned mistake = 0; mistake < sizeof words / sizeof *words; mistake++) {
        hone_module *module;
        assert_int_equal(hone_module_new(*state, "wrong", &module), HONE_OK);
        hone_function *function = build_triangle(module);
        hone_value sum = find(function, "add");
        hone_position_before(function, sum);
        switch (mistake) {
        case 0: hone_binary(function, "add", sum, 99999); break;
        case 1: hone_binary(function, "sadd", sum, sum); break;
        case 2: hone_add_block(function); break;
        case 3: hone_binary(function, "add", hone_argument(function, 0), hone_zero(module, HONE_DOUBLE)); break;
        case 4: hone_erase(function, sum); break;
        case 5: hone_variable(function, deep_type(module)); break;
        default: hone_return(function, hone_argument(function, 7));
        }
        expect_refusal(*state, module, words[mistake]);
    }
}

/* ---- The JIT ---- */

static hone_status add_text(hone_context *context, hone_jit *jit, const char *text, hone_code **code)
{
    hone_module *module;
    hone_status status = hone_read(context, "text", text, strlen(text), 0, &module);
    if (status == HONE_OK)
        status = hone_optimize(module, "default<O2>", NULL);
    if (status == HONE_OK)
        status = hone_jit_add(jit, module, NULL, code);
    hone_module_free(module);
    return status;
}

static void *resolve(void *state, const char *name)
{
    return strcmp(name, "host") == 0 ? state : NULL;
}

static const char provider[] =
    "@host = external dso_local global i64\n@own = thread_local global i64 40\n"
    "@llvm.global_dtors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 1, ptr @leave, ptr null}]\n"
    "define internal void @leave() { store i64 -1, ptr @host  ret void }\n"
    "define i64 @plus_host(i64 %x) { %h = load i64, ptr @host  %r = add i64 %x, %h  ret i64 %r }\n";

static const char user[] =
    "@own = external thread_local global i64\ndeclare i64 @plus_host(i64)\ndeclare i64 @labs(i64) nobuiltin\n"
    "define i64 @next(i64 %x) { %o = load i64, ptr @own  %n = add i64 %o, 1  store i64 %n, ptr @own\n"
    "  %a = call i64 @labs(i64 %x)  %s = add i64 %a, %n  %r = call i64 @plus_host(i64 %s)  ret i64 %r }\n";

static void *call_with_zero(void *function)
{
    return (void *)((Unary *)function)(0);
}

static bool is_anything_writable_and_executable(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    bool is_found = false;
    for (char line[512]; fgets(line, sizeof line, maps);)
        is_found |= strstr(line, " rwx") != NULL;
    fclose(maps);
    return is_found;
}

static void modules_link_to_each_other_and_to_the_host(void **state)
{
    int64_t host = 100;
    hone_jit *jit;
    hone_code *first, *second;
    assert_int_equal(hone_jit_new(*state, &(hone_jit_options){.resolve = resolve, .state = &host}, &jit), HONE_OK);
    assert_int_equal(add_text(*state, jit, user, &second), HONE_BAD_INPUT);
    assert_non_null(strstr(hone_error_message(*state), "cannot find the symbol"));
    assert_int_equal(add_text(*state, jit, provider, &first), HONE_OK);
    assert_int_equal(add_text(*state, jit, provider, NULL), HONE_BAD_INPUT);
    assert_int_equal(add_text(*state, jit, user, &second), HONE_OK);
    assert_false(is_anything_writable_and_executable());

    Unary *next = (Unary *)hone_jit_lookup(jit, "next");
    assert_int_equal(next(-1000), 1141);
    assert_int_equal(next(0), 142);
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, call_with_zero, (void *)next);
    pthread_join(thread, &result);
    assert_int_equal((int64_t)result, 141);

    hone_code_free(second);
    assert_null(hone_jit_lookup(jit, "next"));
    assert_int_equal(host, 100);
    hone_code_free(first);
    assert_int_equal(host, -1);
    assert_int_equal(hone_jit_add_object(jit, "junk", provider, sizeof provider, NULL), HONE_BAD_INPUT);
    hone_jit_free(jit);
}

/* ---- Threads and memory ---- */

static hone_status build_and_run(void)
{
    int64_t host = 0;
    hone_context *context = hone_context_new(1);
    hone_module *module = NULL;
    hone_jit *jit = NULL;
    hone_status status = context ? hone_module_new(context, "built", &module) : HONE_OUT_OF_MEMORY;
    if (status == HONE_OK) {
        build_triangle(module);
        status = hone_optimize(module, "default<O2>", NULL);
    }
    if (status == HONE_OK)
        status = hone_write(module, HONE_BITCODE, NULL, NULL);
    if (status == HONE_OK)
        status = hone_jit_new(context, &(hone_jit_options){.resolve = resolve, .state = &host}, &jit);
    if (status == HONE_OK)
        status = hone_jit_add(jit, module, NULL, NULL);
    if (status == HONE_OK)
        status = add_text(context, jit, provider, NULL);
    if (status == HONE_OK && ((Unary *)hone_jit_lookup(jit, "triangle"))(100) != 5050)
        status = HONE_INTERNAL_ERROR;
    hone_jit_free(jit);
    hone_module_free(module);
    hone_context_free(context);
    return status;
}

static void *build_many_times(void *failure_count)
{
    for (int i = 0; i < 20; i++)
        *(int *)failure_count += build_and_run() != HONE_OK;
    return NULL;
}

static void contexts_are_independent(void **state)
{
    (void)state;
    pthread_t threads[4];
    int failure_counts[4] = {0};
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, build_many_times, &failure_counts[i]);
    for (int i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(failure_counts[i], 0);
    }
}

/* Under AddressSanitizer every small piece is an allocation, so it takes a sample of them; it finds the leaks too. */
static void each_allocation_may_fail(void **state)
{
#ifdef __SANITIZE_ADDRESS__
    enum { STRIDE = 7 };
#else
    enum { STRIDE = 1 };
#endif
    (void)state;
    long failing = 0;
    size_t before = mallinfo2().uordblks;
    for (;; failing += STRIDE) {
        allocations_left = failing;
        hone_status status = build_and_run();
        if (allocations_left >= 0) {
            allocations_left = -1;
            assert_int_equal(status, HONE_OK);
            break;
        }
        assert_int_equal(status, HONE_OUT_OF_MEMORY);
    }
    assert_true(failing > 30);
    assert_true(mallinfo2().uordblks < before + (16 << 10)); /* malloc keeps a few small blocks at hand. */
}

static int open_context(void **state)
{
    return !(*state = hone_context_new(1));
}

static int close_context(void **state)
{
    hone_context_free(*state);
    return 0;
}

static void add_offset(void *sum, const hone_place *place)
{
    *(size_t *)sum += place->offset;
}

static void a_search_sees_the_line_after_a_byte_order_mark(void **context)
{
    static const char text[] = "\xEF\xBB\xBF@first = global i8 0\n";
    size_t offsets = 0;
    hone_query query = {.kind = HONE_FIND_DEFINITIONS};
    assert_int_equal(hone_search(*context, "marked", text, strlen(text), &query, add_offset, &offsets), HONE_OK);
    assert_int_equal(offsets, strstr(text, "first") - text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variables_become_phis_that_can_be_walked_and_changed),
        cmocka_unit_test(mistakes_are_reported_when_the_module_is_next_used),
        cmocka_unit_test(modules_link_to_each_other_and_to_the_host),
        cmocka_unit_test(contexts_are_independent),
        cmocka_unit_test(a_search_sees_the_line_after_a_byte_order_mark),
        cmocka_unit_test(each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
