/* The register allocator on a mock machine, with random functions that use every kind of constraint. The checker must
 * accept each allocation, and must refuse it once a register is changed. */
#include "codegen/allocate/allocate.h"
#include "codegen/allocate/check.h"
#include "support/random.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { MOCK_OPERATION = M_FIRST_OF_TARGET, MOCK_CONSTANT, MOCK_BRANCH };

/* Single units, and aligned tuples that lie across a word of a RegisterSet. */
enum { SCALARS, TUPLES };
enum { SCALAR_COUNT = 10, FIRST_TUPLE = 48, TUPLE_COUNT = 28, MOST_BLOCKS = 14 };

typedef struct {
    Random random;
    Arena arena, scratch;
    MFunction *machine;
    uint32_t block_count;
    uint32_t dominators[MOST_BLOCKS + 1]; /* A bit for each. */
    IdVec defined[MOST_BLOCKS + 1];
    IdVec usable;
    uint8_t call_clobbers, few_clobbers;
    BlockId block;
    AllocationOptions options;
} Mock;

static uint32_t below(Mock *mock, uint32_t bound)
{
    return (uint32_t)random_below(&mock->random, bound);
}

static void add_edge_once(Mock *mock, BlockId from, BlockId to)
{
    if (!span_contains(SPAN_OF(&machine_block(mock->machine, to)->predecessors), from))
        add_machine_edge(mock->machine, from, to, 0.1f + 0.1f * (float)below(mock, 9));
}

static void find_dominators(Mock *mock)
{
    mock->dominators[1] = 1 << 1;
    for (BlockId id = 2; id <= mock->block_count; id++)
        mock->dominators[id] = UINT32_MAX;
    for (uint32_t round = 0; round < mock->block_count; round++)
        for (BlockId id = 2; id <= mock->block_count; id++)
            for_each (predecessor, &machine_block(mock->machine, id)->predecessors)
                mock->dominators[id] &= mock->dominators[*predecessor] | 1u << id;
}

/* Any graph, irreducible too. */
static void make_blocks(Mock *mock)
{
    MFunction *machine = mock->machine;
    mock->block_count = 1 + below(mock, MOST_BLOCKS);
    for (BlockId id = 1; id <= mock->block_count; id++) {
        vec_push(machine->arena, &machine->order, new_machine_block(machine, 0.05f * (float)(1 << below(mock, 9)), 0));
        if (id > 1)
            add_edge_once(mock, id - 1 - below(mock, (uint32_t)min_unsigned(id - 1, 3)), id);
    }
    for (uint32_t i = below(mock, mock->block_count); i > 0; i--)
        add_edge_once(mock, 1 + below(mock, mock->block_count), 2 + below(mock, mock->block_count - 1));
    find_dominators(mock);
    for (BlockId header = 2; header <= mock->block_count; header++)
        for_each (latch, &machine_block(machine, header)->predecessors)
            if (mock->dominators[*latch] >> header & 1 && !machine_block(machine, header)->loop) {
                for (BlockId id = header; id <= *latch; id++)
                    machine_block(machine, id)->loop = machine->loops.count;
                vec_push(machine->arena, &machine->loops, (MLoop){header, 0, machine->loops.count});
            }
    machine->loops.items[0].last_descendant = machine->loops.count - 1;
}

static VReg shaped(Mock *mock, uint8_t class, uint8_t units)
{
    return new_vreg(mock->machine, class, units, 4 * units);
}

static VReg any_shape(Mock *mock)
{
    return below(mock, 2) ? shaped(mock, SCALARS, 1) : shaped(mock, TUPLES, (uint8_t)(1 + below(mock, 4)));
}

static VReg like(Mock *mock, VReg value)
{
    return shaped(mock, vreg_info(mock->machine, value)->class, vreg_info(mock->machine, value)->units);
}

static VReg as_recipe(Mock *mock, VReg value)
{
    MInst recipe = make_inst(mock->machine, below(mock, 8) ? MOCK_CONSTANT : M_UNDEFINED, OPERANDS(def_operand(value)));
    recipe.reference.kind = below(mock, 2) ? REFERS_TO_CONSTANT : REFERS_TO_NOTHING;
    new_recipe(mock->machine, value, recipe);
    vec_push(&mock->arena, &mock->usable, value);
    return value;
}

/* A value that is defined here, with the shape of `model`. */
static VReg pick_like(Mock *mock, VReg model)
{
    const VRegInfo wanted = *vreg_info(mock->machine, model);
    for (uint32_t tries = 0; mock->usable.count > 0 && tries < 12; tries++) {
        VReg value = mock->usable.items[below(mock, mock->usable.count)];
        if (vreg_info(mock->machine, value)->class == wanted.class &&
            vreg_info(mock->machine, value)->units == wanted.units)
            return value;
    }
    return as_recipe(mock, like(mock, model));
}

static VReg pick(Mock *mock)
{
    return pick_like(mock, any_shape(mock));
}

static VReg pick_scalar(Mock *mock)
{
    return pick_like(mock, shaped(mock, SCALARS, 1));
}

static void define(Mock *mock, VReg value)
{
    vec_push(&mock->arena, &mock->usable, value);
    vec_push(&mock->arena, &mock->defined[mock->block], value);
}

static MInst *append(Mock *mock, uint16_t opcode, const Operand *operands, uint32_t count)
{
    MInstVec *insts = &machine_block(mock->machine, mock->block)->insts;
    vec_push(&mock->arena, insts, make_inst(mock->machine, opcode, operands, count));
    for (uint32_t i = 0; i < count && is_def(operands[i]); i++)
        define(mock, operands[i].value);
    return &vec_last(insts);
}

static Operand plain_use(Mock *mock, VReg value)
{
    Operand use = use_operand(value);
    use.may_be_memory = below(mock, 2);
    use.part = below(mock, 2) ? 0 : below(mock, vreg_info(mock->machine, value)->units);
    return use;
}

static void append_call(Mock *mock)
{
    append(mock, MOCK_OPERATION,
           OPERANDS(fixed_in(0, def_operand(shaped(mock, SCALARS, 1))), fixed_in(1, use_operand(pick_scalar(mock))),
                    fixed_in(2, use_operand(pick_scalar(mock))), fixed_in(8, use_operand(pick_scalar(mock))),
                    fixed_in(FIRST_TUPLE + 2, use_operand(pick_like(mock, shaped(mock, TUPLES, 2)))),
                    plain_use(mock, pick_scalar(mock))))
        ->clobbers = mock->call_clobbers;
}

static void append_tied(Mock *mock)
{
    VReg first = pick(mock), second = pick_like(mock, first);
    Operand tied = tied_operand(first);
    tied.is_commutable = below(mock, 2);
    if (below(mock, 4))
        append(mock, MOCK_OPERATION, OPERANDS(def_operand(like(mock, first)), tied, plain_use(mock, second)));
    else
        append(mock, MOCK_OPERATION,
               OPERANDS(def_operand(like(mock, first)), def_operand(like(mock, first)), tied, tied_operand(second)));
}

static void append_random(Mock *mock)
{
    switch (below(mock, 12)) {
    case 0: append_call(mock); break;
    case 1:
    case 2: append_tied(mock); break;
    case 3: /* Like a shift. */
        append(mock, MOCK_OPERATION,
               OPERANDS(def_operand(shaped(mock, SCALARS, 1)), tied_operand(pick_scalar(mock)),
                        fixed_in(1, use_operand(pick_scalar(mock)))));
        break;
    case 4: /* Like a division. */
        append(mock, MOCK_OPERATION,
               OPERANDS(fixed_in(0, def_operand(shaped(mock, SCALARS, 1))),
                        fixed_in(2, below(mock, 2) ? def_operand(shaped(mock, SCALARS, 1))
                                                   : early_def_operand(shaped(mock, SCALARS, 1))),
                        fixed_in(0, below(mock, 2) ? use_operand(pick_scalar(mock)) : tied_operand(pick_scalar(mock))),
                        plain_use(mock, pick_scalar(mock))));
        break;
    case 5:
        append(mock, MOCK_OPERATION,
               OPERANDS(early_def_operand(any_shape(mock)), def_operand(any_shape(mock)), plain_use(mock, pick(mock))))
            ->clobbers = below(mock, 2) ? mock->few_clobbers : 0;
        break;
    case 6:
        append(mock, M_COLLECT,
               OPERANDS(def_operand(shaped(mock, TUPLES, 4)), use_operand(pick_like(mock, shaped(mock, TUPLES, 1))),
                        use_operand(pick_like(mock, shaped(mock, TUPLES, 1))),
                        use_operand(pick_like(mock, shaped(mock, TUPLES, 2)))));
        break;
    case 7:
        append(mock, M_SPLIT,
               OPERANDS(def_operand(shaped(mock, TUPLES, 2)), def_operand(shaped(mock, TUPLES, 1)),
                        use_operand(pick_like(mock, shaped(mock, TUPLES, 3)))));
        break;
    default:
        append(mock, MOCK_OPERATION,
               OPERANDS(def_operand(any_shape(mock)), plain_use(mock, pick(mock)), immediate_operand(7),
                        plain_use(mock, pick(mock))));
    }
}

static void list_usable(Mock *mock, BlockId block)
{
    mock->block = block;
    mock->usable.count = 0;
    for (BlockId id = 1; id <= block; id++)
        if (mock->dominators[block] >> id & 1)
            for_each (value, &mock->defined[id])
                vec_push(&mock->arena, &mock->usable, *value);
}

static void fill_block(Mock *mock, BlockId id)
{
    MBlock *block = machine_block(mock->machine, id);
    list_usable(mock, id);
    if (id == 1)
        append(mock, M_RECEIVE,
               OPERANDS(fixed_in(1, def_operand(shaped(mock, SCALARS, 1))),
                        fixed_in(FIRST_TUPLE, def_operand(shaped(mock, TUPLES, 2)))));
    for (uint32_t i = block->predecessors.count > 1 ? below(mock, 12) : 0; i > 0; i--) {
        VReg *inputs = arena_array(&mock->arena, block->predecessors.count, sizeof *inputs);
        vec_push(&mock->arena, &block->phis, (MPhi){any_shape(mock), NO_REGISTER, inputs});
        define(mock, vec_last(&block->phis).result);
    }
    for (uint32_t i = below(mock, 20); i > 0; i--)
        append_random(mock);
    if (block->successors.count == 1)
        append(mock, M_JUMP, NULL, 0);
    else
        append(mock, MOCK_BRANCH, OPERANDS(plain_use(mock, pick(mock))));
}

static void make_function(Mock *mock, uint64_t seed)
{
    *mock = (Mock){.random = {seed}};
    MFunction *machine = mock->machine = new_machine_function(&mock->arena, NULL);
    machine->classes[SCALARS] = (RegisterClass){0, SCALAR_COUNT, 1, .has_slow_swap = seed % 2};
    machine->classes[TUPLES] = (RegisterClass){FIRST_TUPLE, TUPLE_COUNT, (uint8_t)(1 << below(mock, 3)), false};
    add_registers(&machine->allocatable, 0, SCALAR_COUNT);
    remove_register(&machine->allocatable, 4);
    add_registers(&machine->allocatable, FIRST_TUPLE, TUPLE_COUNT);
    add_registers(&machine->preserved, 7, 3);
    add_registers(&machine->preserved, FIRST_TUPLE + 20, 8);
    RegisterSet clobbered = {0};
    add_registers(&clobbered, 2, 2);
    mock->few_clobbers = intern_clobbers(machine, &clobbered);
    add_registers(&clobbered, 0, 7);
    add_registers(&clobbered, FIRST_TUPLE, 20);
    mock->call_clobbers = intern_clobbers(machine, &clobbered);

    make_blocks(mock);
    for (BlockId id = 1; id <= mock->block_count; id++)
        fill_block(mock, id);
    for (BlockId id = 1; id <= mock->block_count; id++) {
        list_usable(mock, id);
        for_each (edge, &machine_block(machine, id)->successors)
            for_each (phi, &machine_block(machine, edge->target)->phis)
                phi->inputs[edge->index] = below(mock, 16) ? pick_like(mock, phi->result) : NO_VREG;
    }
}

static void allocate(void *state)
{
    Mock *mock = state;
    allocate_registers(mock->machine, mock->options, &mock->scratch);
}

static void check_scalars(void *state)
{
    Mock *mock = state;
    check_allocation(mock->machine, 1 << SCALARS, &mock->arena);
}

static void must_allocate(Mock *mock, uint64_t seed, uint8_t classes, bool is_quick)
{
    Failure failure;
    mock->options = (AllocationOptions){classes, is_quick, true};
    if (!attempt(allocate, mock, &failure)) {
        print_error("seed %llu: %s\n", (unsigned long long)seed, failure.message);
        assert_true(false);
    }
}

static void every_allocation_is_right(void **state)
{
    (void)state;
    const char *count = getenv("SEEDS");
    for (uint64_t seed = 0; seed < (count ? strtoull(count, NULL, 10) : 1500); seed++) {
        Mock mock;
        make_function(&mock, seed);
        must_allocate(&mock, seed, 1 << SCALARS | 1 << TUPLES, seed % 8 == 7);
        arena_free(&mock.arena);
        arena_free(&mock.scratch);
    }
}

/* As for a GPU. The first run must split no edge, since its blocks would be out of order. */
static void classes_can_be_allocated_apart(void **state)
{
    (void)state;
    uint32_t tested = 0;
    for (uint64_t seed = 0; seed < 500; seed++) {
        Mock mock;
        make_function(&mock, seed);
        must_allocate(&mock, seed, 1 << TUPLES, false);
        if (mock.machine->order.count == mock.block_count) {
            must_allocate(&mock, seed, 1 << SCALARS, false);
            tested++;
        }
        arena_free(&mock.arena);
        arena_free(&mock.scratch);
    }
    assert_true(tested > 100);
}

static Operand *some_scalar_use(Mock *mock)
{
    MInstVec *insts = &machine_block(mock->machine, 1 + below(mock, mock->block_count))->insts;
    MInst *inst = &insts->items[below(mock, insts->count)];
    Operand *use = inst->opcode == MOCK_OPERATION ? &inst->operands[inst->operand_count - 1] : NULL;
    if (!use || use->is_in_memory)
        return NULL;
    const VRegInfo *info = vreg_info(mock->machine, use->value);
    return info->class == SCALARS && !info->recipe ? use : NULL;
}

/* The other register may hold a copy of the same value, so a few changes are harmless. */
static void the_checker_refuses_a_changed_register(void **state)
{
    (void)state;
    uint32_t changed = 0, refused = 0;
    for (uint64_t seed = 0; seed < 600; seed++) {
        Mock mock;
        Failure failure;
        make_function(&mock, seed);
        must_allocate(&mock, seed, 1 << SCALARS, false);
        Operand *use = some_scalar_use(&mock);
        if (use) {
            use->reg = (use->reg + 1 + below(&mock, SCALAR_COUNT - 1)) % SCALAR_COUNT;
            changed++;
            refused += !attempt(check_scalars, &mock, &failure);
        }
        arena_free(&mock.arena);
        arena_free(&mock.scratch);
    }
    assert_true(changed > 100);
    assert_true(refused * 100 >= changed * 90);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_allocation_is_right),
        cmocka_unit_test(classes_can_be_allocated_apart),
        cmocka_unit_test(the_checker_refuses_a_changed_register),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
