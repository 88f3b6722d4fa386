#include "pieces.h"

#include "cost.h"
#include "lanes.h"

enum {
    MAX_CUT_DEPTH = 192,
    HALVES = FOLDRY_TRAIT_LOWER | FOLDRY_TRAIT_UPPER,
    /* Flags that keep a piece, and the note of where to find one, apart from all other nodes. */
    FLAG_PIECE = 2 * FOLDRY_TRAIT_UPPER,
    FLAG_NOTE = 2 * FLAG_PIECE
};

typedef struct {
    Dag *dag;
    uint32_t depth;
    int has_failed;
} Cut;

/* Lanes of a node from `first` on. They are wanted in other lanes than its own only if it is a
 * mask, or a cast that takes several steps. */
typedef struct {
    uint32_t first;
    FoldryType type;
} Run;

static NodeId piece_of(Cut *cut, NodeId id, Run run);

static Run make_run(uint32_t first, uint32_t bits, uint32_t lanes) {
    Run run;
    run.first = first;
    run.type = make_type(bits, lanes);
    return run;
}

static int is_whole(const Dag *dag, FoldryType type) {
    return (uint32_t)type.bits * type.lanes == dag->register_bits;
}

static int is_half(const Dag *dag, FoldryType type) {
    return 2U * type.bits * type.lanes == dag->register_bits;
}

static FoldryType doubled(FoldryType type) {
    return make_type(type.bits, 2U * type.lanes);
}

/* ---- Instructions */

static void describe_piece(const Node *piece, FoldryInstruction *instruction) {
    const Shape *shape = &piece->shape;
    instruction_start(instruction, shape->opcode, shape->type);
    instruction->traits = (shape->flags & HALVES) | (piece->traits & FOLDRY_TRAIT_INVARIANT);
    if (shape->opcode >= FOLDRY_OP_MACHINE)
        instruction->rule_type = rule_type_of(shape);
    if (shape->opcode == FOLDRY_OP_SLICE) {
        instruction->first_lane = (uint32_t)shape->detail;
        instruction->lane_step = 1;
    }
    for (; instruction->operand_count < piece->arity; instruction->operand_count++)
        instruction->operands[instruction->operand_count] = 0;
}

/* NO_ID unless the host can build it. */
static NodeId add_piece(Dag *dag, Shape shape, uint32_t arity) {
    shape.flags |= FLAG_PIECE;
    const NodeId id = dag_add(dag, &shape, arity);
    FoldryInstruction instruction;
    describe_piece(&dag->nodes[id], &instruction);
    return id != NO_ID && dag->host->can_build(dag->host->context, &instruction) ? id : NO_ID;
}

static NodeId add_pair(Dag *dag, uint32_t opcode, FoldryType type, NodeId low, NodeId high) {
    Shape shape;
    shape_start(&shape, opcode, type);
    shape.operands[0] = low;
    shape.operands[1] = high;
    return add_piece(dag, shape, 2);
}

static NodeId half_of(Dag *dag, NodeId whole, uint32_t first, FoldryType type) {
    Shape shape;
    shape_start(&shape, FOLDRY_OP_SLICE, type);
    shape.operands[0] = whole;
    shape.detail = first;
    return add_piece(dag, shape, 1);
}

/* A register that holds the piece in that half, at no cost; or NO_ID. */
static NodeId register_around(Dag *dag, NodeId half, int is_upper) {
    const Shape *shape = shape_of(dag, half);
    if (shape->opcode == FOLDRY_OP_CONSTANT)
        return dag_constant(dag, doubled(shape->type), shape->detail);
    if (shape->opcode == FOLDRY_OP_SLICE && (shape->detail > 0) == is_upper)
        return shape->operands[0];
    return dag->nodes[half].traits & FOLDRY_TRAIT_INVARIANT
               ? add_pair(dag, FOLDRY_OP_CONCAT, doubled(shape->type), half, half)
               : NO_ID;
}

/* An instruction that widens can read either half. Any other works on the whole registers, and so
 * does the other half's work too. NO_ID unless all operands of half a register lie alike. */
static NodeId add_in_place(Dag *dag, Shape shape, uint32_t arity, int is_upper) {
    const FoldryType type = shape.type;
    uint32_t halves = 0;
    uint32_t slices = 0;
    for (uint32_t i = 0; i < arity; i++) {
        if (is_half(dag, shape_of(dag, shape.operands[i])->type)) {
            halves++;
            slices += shape_of(dag, shape.operands[i])->opcode == FOLDRY_OP_SLICE;
            shape.operands[i] = register_around(dag, shape.operands[i], is_upper);
        }
    }
    if (is_whole(dag, type)) {
        shape.flags = is_upper ? FOLDRY_TRAIT_UPPER : FOLDRY_TRAIT_LOWER;
        return halves > 0 ? add_piece(dag, shape, arity) : NO_ID;
    }
    if (halves < arity || slices == 0 || is_division(shape.opcode) ||
        !(instruction_traits(dag, shape.opcode) & INSTRUCTION_IS_LANEWISE))
        return NO_ID;
    shape.type = doubled(type);
    if (shape.opcode >= FOLDRY_OP_MACHINE)
        shape.detail = type_detail(doubled(rule_type_of(&shape)));
    return half_of(dag, add_piece(dag, shape, arity), is_upper ? type.lanes : 0, type);
}

static NodeId add_reading_halves(Dag *dag, Shape shape, uint32_t arity) {
    NodeId id = add_in_place(dag, shape, arity, 0);
    id = id != NO_ID ? id : add_in_place(dag, shape, arity, 1);
    return id != NO_ID ? id : add_piece(dag, shape, arity);
}

static int narrows(const Dag *dag, const Shape *half) {
    return half->opcode >= FOLDRY_OP_MACHINE &&
           is_whole(dag, shape_of(dag, half->operands[0])->type);
}

/* An instruction that narrows writes the upper half of the register that holds the lower. */
static NodeId add_writing_halves(Dag *dag, NodeId low, NodeId high) {
    Shape lower = *shape_of(dag, low);
    Shape upper = *shape_of(dag, high);
    const uint32_t arity = dag->nodes[high].arity;
    if (!narrows(dag, &lower) || !narrows(dag, &upper) || arity == FOLDRY_MAX_OPERANDS)
        return NO_ID;
    lower.type = upper.type = doubled(upper.type);
    lower.flags = FOLDRY_TRAIT_LOWER;
    upper.flags = FOLDRY_TRAIT_UPPER;
    for (uint32_t i = arity; i > 0; i--)
        upper.operands[i] = upper.operands[i - 1];
    upper.operands[0] = add_piece(dag, lower, dag->nodes[low].arity);
    return add_piece(dag, upper, arity + 1);
}

static NodeId register_of_halves(Dag *dag, NodeId low, NodeId high) {
    const Shape *lower = shape_of(dag, low);
    const Shape *upper = shape_of(dag, high);
    if (lower->opcode == FOLDRY_OP_SLICE && upper->opcode == FOLDRY_OP_SLICE &&
        lower->operands[0] == upper->operands[0] && lower->detail < upper->detail)
        return lower->operands[0];
    if (lower->opcode == FOLDRY_OP_TRUNC && upper->opcode == FOLDRY_OP_TRUNC)
        return add_pair(dag, FOLDRY_OP_TRUNC, doubled(lower->type), lower->operands[0],
                        upper->operands[0]);
    const NodeId written = add_writing_halves(dag, low, high);
    return written != NO_ID ? written
                            : add_pair(dag, FOLDRY_OP_CONCAT, doubled(lower->type), low, high);
}

/* ---- Cutting */

static NodeId piece_of_operand(Cut *cut, const Node *node, uint32_t index, Run run) {
    return piece_of(cut, chosen_for(cut->dag, node->shape.operands[index]), run);
}

/* One step from lanes of `own_bits` towards those of the run. */
static NodeId resized(Cut *cut, NodeId id, Run run, uint32_t own_bits, uint32_t extension) {
    const uint32_t bits = run.type.bits;
    const uint32_t lanes = run.type.lanes;
    Shape shape;
    shape_start(&shape, bits > own_bits ? extension : (uint32_t)FOLDRY_OP_TRUNC, run.type);
    if (bits > own_bits) {
        shape.operands[0] = piece_of(cut, id, make_run(run.first, bits / 2, lanes));
        return add_reading_halves(cut->dag, shape, 1);
    }
    const uint32_t count = is_whole(cut->dag, run.type) ? 2 : 1;
    const uint32_t each = lanes >> (count - 1);
    for (uint32_t i = 0; i < count; i++)
        shape.operands[i] = piece_of(cut, id, make_run(run.first + i * each, 2 * bits, each));
    return add_piece(cut->dag, shape, count);
}

/* The node's own operation, on a run. A machine instruction may take more lanes than it gives. */
static NodeId operated(Cut *cut, const Node *node, Run run) {
    const int is_machine = node->shape.opcode >= FOLDRY_OP_MACHINE;
    Shape shape = node->shape;
    shape.type = run.type;
    shape.flags = 0;
    shape.detail = is_machine ? type_detail(rule_type_of(&shape)) : 0;
    for (uint32_t i = 0; i < node->arity; i++) {
        const FoldryType own = shape_of(cut->dag, shape.operands[i])->type;
        const uint32_t scale = own.lanes ? quotient(own.lanes, node->shape.type.lanes) : 0;
        const uint32_t bits = !is_mask(own) ? own.bits
                              : is_machine  ? rule_type_of(&shape).bits
                                            : run.type.bits;
        shape.operands[i] = piece_of_operand(
            cut, node, i, make_run(scale * run.first, bits, scale * run.type.lanes));
    }
    return add_reading_halves(cut->dag, shape, node->arity);
}

static NodeId cut_machine(Cut *cut, const Node *node, Run run) {
    const uint32_t each = quotient(node->shape.type.lanes, part_count_of(&node->shape));
    if (run.type.lanes == each)
        return operated(cut, node, run);
    if (run.type.lanes != 2 * each || !is_whole(cut->dag, run.type))
        return NO_ID;
    const NodeId low = operated(cut, node, make_run(run.first, run.type.bits, each));
    return register_of_halves(cut->dag, low,
                              operated(cut, node, make_run(run.first + each, run.type.bits, each)));
}

static NodeId cut_concat(Cut *cut, const Node *node, Run run) {
    const Run half = make_run(0, run.type.bits, run.type.lanes / 2U);
    if (run.type.lanes != node->shape.type.lanes)
        return NO_ID;
    const NodeId low = piece_of_operand(cut, node, 0, half);
    return register_of_halves(cut->dag, low, piece_of_operand(cut, node, 1, half));
}

static NodeId kept_piece(Dag *dag, const Node *node, Run run) {
    Shape shape;
    shape_start(&shape, FOLDRY_OP_OPAQUE, run.type);
    shape.flags = FLAG_PIECE;
    shape.detail = node->origin;
    const NodeId id = run.type.lanes == node->shape.type.lanes ? dag_add(dag, &shape, 0) : NO_ID;
    if (id != NO_ID) {
        dag->nodes[id].built[0] = node->origin;
        dag->nodes[id].traits = node->traits;
    }
    return id;
}

/* Lanes of all ones are no arithmetic on conditions, but logic does not mind. */
static int works_on_masks(uint32_t opcode) {
    return (opcode >= FOLDRY_OP_AND && opcode <= FOLDRY_OP_XOR) || opcode == FOLDRY_OP_SELECT ||
           opcode == FOLDRY_OP_FREEZE;
}

/* The lanes in which a mask is made. */
static uint32_t own_mask_bits(const Dag *dag, const Node *node) {
    const uint32_t opcode = node->shape.opcode;
    return node->is_kept                 ? quotient(dag->register_bits, node->shape.type.lanes)
           : opcode >= FOLDRY_OP_MACHINE ? rule_type_of(&node->shape).bits
           : is_compare(opcode)          ? shape_of(dag, node->shape.operands[0])->type.bits
           : works_on_masks(opcode)      ? node->mask_bits
                                         : 0;
}

static NodeId cut_node(Cut *cut, NodeId id, Run run) {
    Dag *dag = cut->dag;
    const Node *node = &dag->nodes[id];
    const uint32_t opcode = node->shape.opcode;
    const FoldryType from = shape_of(dag, node->shape.operands[0])->type;
    const uint32_t pair = run.first & ~(2U * run.type.lanes - 1);
    if (is_half(dag, run.type) && pair + 2U * run.type.lanes <= node->shape.type.lanes)
        return half_of(dag, piece_of(cut, id, make_run(pair, run.type.bits, 2U * run.type.lanes)),
                       run.first - pair, run.type);
    if (opcode == FOLDRY_OP_CONCAT && !node->is_kept)
        return cut_concat(cut, node, run);
    const uint32_t own_bits = is_mask(node->shape.type) ? own_mask_bits(dag, node) : run.type.bits;
    if (own_bits != run.type.bits)
        return own_bits < 8 ? NO_ID : resized(cut, id, run, own_bits, FOLDRY_OP_SEXT);
    if (node->is_kept)
        return kept_piece(dag, node, run);
    if (opcode == FOLDRY_OP_ZEXT && is_mask(from))
        return add_pair(dag, FOLDRY_OP_AND, run.type, piece_of_operand(cut, node, 0, run),
                        dag_constant(dag, run.type, 1));
    if (is_cast(opcode) && run.type.lanes > 0)
        return resized(cut, id, run, from.bits, opcode);
    if (opcode >= FOLDRY_OP_MACHINE)
        return cut_machine(cut, node, run);
    return lanewise_arity(opcode) > 0 || opcode == FOLDRY_OP_FREEZE ? operated(cut, node, run)
                                                                    : NO_ID;
}

/* The operand that has the run's lanes as they are, which then begin at `run->first`; or NO_ID. */
static NodeId operand_holding(const Dag *dag, const Node *node, Run *run) {
    const Shape *shape = &node->shape;
    const FoldryType from = shape_of(dag, shape->operands[0])->type;
    const uint32_t side = run->first >= from.lanes;
    if (node->is_kept)
        return NO_ID;
    if (shape->opcode == FOLDRY_OP_SLICE && slice_of(shape).step == 1) {
        run->first += slice_of(shape).first;
        return shape->operands[0];
    }
    if (shape->opcode == FOLDRY_OP_CONCAT && (side || run->first + run->type.lanes <= from.lanes)) {
        run->first -= side * from.lanes;
        return shape->operands[side];
    }
    return is_cast(shape->opcode) && !is_mask(shape->type) &&
                   (is_mask(from) ? shape->opcode == FOLDRY_OP_SEXT : from.bits == run->type.bits)
               ? shape->operands[0]
               : NO_ID;
}

static int fits_a_register(const Dag *dag, const Node *node, Run run) {
    return run.type.lanes == 0 || ((is_whole(dag, run.type) || is_half(dag, run.type)) &&
                                   run.type.bits >= 8 && divides(run.type.lanes, run.first) &&
                                   run.first + run.type.lanes <= node->shape.type.lanes);
}

static NodeId piece_of(Cut *cut, NodeId id, Run run) {
    Dag *dag = cut->dag;
    const Node *node = &dag->nodes[id];
    if (node->shape.opcode == FOLDRY_OP_CONSTANT)
        return dag_constant(
            dag, run.type, is_mask(node->shape.type) ? 0 - node->shape.detail : node->shape.detail);
    Shape shape;
    shape_start(&shape, FOLDRY_OP_OPAQUE, run.type);
    shape.flags = FLAG_NOTE;
    shape.detail = (uint64_t)run.first << 32 | id;
    Node *note = &dag->nodes[dag_add(dag, &shape, 0)];
    cut->has_failed |=
        note == dag->nodes || cut->depth == MAX_CUT_DEPTH || !fits_a_register(dag, node, run);
    if (cut->has_failed)
        return NO_ID;
    if (note->regular == NO_ID) {
        const NodeId operand = operand_holding(dag, node, &run);
        cut->depth++;
        note->regular = operand != NO_ID ? piece_of(cut, chosen_for(dag, operand), run)
                                         : cut_node(cut, id, run);
        cut->depth--;
        cut->has_failed |= note->regular == NO_ID;
    }
    return note->regular;
}

NodeId piece_for(Dag *dag, NodeId value) {
    const FoldryType type = shape_of(dag, value)->type;
    const uint32_t bits = is_mask(type) ? quotient(dag->register_bits, type.lanes) : type.bits;
    Cut cut = {dag, 0, 0};
    return piece_of(&cut, chosen_for(dag, value), make_run(0, bits, type.lanes));
}

/* It goes no deeper than the cut that made what is not built yet. */
FoldryValue piece_build(Dag *dag, NodeId piece) {
    const FoldryHost *host = dag->host;
    Node *node = &dag->nodes[piece];
    if (node->shape.opcode == FOLDRY_OP_CONSTANT)
        return host->constant(host->context, node->shape.type, node->shape.detail);
    if (!node->built[0]) {
        FoldryInstruction instruction;
        describe_piece(node, &instruction);
        for (uint32_t i = 0; i < node->arity; i++)
            instruction.operands[i] = piece_build(dag, node->shape.operands[i]);
        node->built[0] = host->build(host->context, &instruction);
    }
    return node->built[0];
}
