// The instructions that only compute.
#include "llvm/import/layout.h"

#include <string.h>

static const Op FLOAT_OPS[] = {
    [LLVMFNeg] = OP_FNEG,     [LLVMFAdd] = OP_FADD,     [LLVMFSub] = OP_FSUB,
    [LLVMFMul] = OP_FMUL,     [LLVMFDiv] = OP_FDIV,     [LLVMFRem] = OP_FREM,
    [LLVMFPToUI] = OP_FPTOUI, [LLVMFPToSI] = OP_FPTOSI, [LLVMUIToFP] = OP_UITOFP,
    [LLVMSIToFP] = OP_SITOFP, [LLVMFPExt] = OP_FPEXT,   [LLVMFPTrunc] = OP_FPTRUNC,
};

TermId refuse_instruction(Importer *importer, LLVMValueRef instruction) {
    if (is_refused(importer))
        return truth(importer, false);
    g_autofree char *text = take_message(LLVMPrintValueToString(instruction));
    text[strcspn(text, "\n")] = '\0';
    return refuse(importer, "the instruction '%s'", g_strstrip(text));
}

// ---- Lanes

// A shuffle uses each operand once, but each further copy of a lane is a use of its own.
static TermId import_shuffle(Graph *graph, LLVMValueRef shuffle, const Term *term) {
    const uint32_t input_lanes = graph_type(graph, term->operands[0]).lanes;
    uint16_t copies[2 * MAX_LANES] = {0};
    TermId vector = graph_leaf(graph, OP_POISON, term->type, 0);
    for (uint32_t lane = 0; lane < term->type.lanes; lane++) {
        // The mask of a scalable vector has one value throughout.
        const int from = LLVMGetMaskValue(shuffle, lane % LLVMGetNumMaskElements(shuffle));
        if (from == LLVMGetUndefMaskElem())
            continue;
        const uint32_t side = (uint32_t)from / input_lanes;
        const Pick pick = {(uint16_t)lane, (uint16_t)((uint32_t)from % input_lanes),
                           2U * copies[from]++ + side};
        vector = graph_pick(graph, vector, term->operands[side], pick);
    }
    return vector;
}

static TermId import_lane_access(Graph *graph, Term term) {
    const bool inserts = term.arity == 3;
    const Term index = graph_term(graph, term.operands[term.arity - 1]);
    term.op = inserts ? OP_INSERT_AT : OP_LOOKUP;
    if (index.op != OP_CONST)
        return graph_add(graph, term);
    if (index.imm >= graph_type(graph, term.operands[0]).lanes)
        return graph_leaf(graph, OP_POISON, term.type, 0);
    return inserts ? graph_insert(graph, term.operands[0], term.operands[1], (uint32_t)index.imm)
                   : graph_extract(graph, term.operands[0], (uint32_t)index.imm);
}

// ---- Operations on each lane

static bool is_only_a_number(LLVMValueRef pointer) {
    for (LLVMUseRef use = LLVMGetFirstUse(pointer); use; use = LLVMGetNextUse(use))
        if (!LLVMIsAICmpInst(LLVMGetUser(use)) && !LLVMIsAPtrToIntInst(LLVMGetUser(use)))
            return false;
    return true;
}

// The address of a pointer gives that pointer back, as it is based on no other.
static TermId import_pointer(Importer *importer, LLVMValueRef cast, const Term *term) {
    Graph *graph = importer->graph;
    const TermId address =
        graph_resize(graph, OP_ZEXT, term->operands[0], address_type(importer).bits);
    const Term origin = graph_term(graph, address);
    if (!is_only_a_number(cast))
        doubt(
            importer,
            "the two differ unless the object of an inttoptr allows it, and that is not modelled");
    if (LLVMIsAPtrToIntInst(LLVMGetOperand(cast, 0)) && origin.op == OP_TRUNC &&
        graph_type(graph, origin.operands[0]).kind == TYPE_POINTER)
        return origin.operands[0];
    if (term->type.lanes == 0)
        return pointer_from_number(importer, address);
    TermId vector = graph_leaf(graph, OP_POISON, term->type, 0);
    for (uint32_t lane = 0; lane < term->type.lanes; lane++)
        vector =
            graph_insert(graph, vector,
                         pointer_from_number(importer, graph_extract(graph, address, lane)), lane);
    return vector;
}

static bool reinterprets(LLVMOpcode opcode) {
    return opcode == LLVMBitCast || opcode == LLVMPtrToInt || opcode == LLVMPtrToAddr ||
           opcode == LLVMIntToPtr;
}

static TermId import_cast(Importer *importer, LLVMValueRef cast, LLVMOpcode opcode,
                          const Term *term) {
    if (opcode == LLVMBitCast)
        return reinterpret(importer, term->operands[0], term->type);
    return opcode == LLVMIntToPtr
               ? import_pointer(importer, cast, term)
               : graph_resize(importer->graph, OP_ZEXT, address_of(importer, term->operands[0]),
                              term->type.bits);
}

// With no operation yet.
static Term term_of(Importer *importer, LLVMValueRef user) {
    Term term = {.type = import_type(importer, LLVMTypeOf(user)),
                 .arity = (uint8_t)LLVMGetNumOperands(user)};
    for (uint8_t i = 0; i < term.arity; i++)
        term.operands[i] = import_operand(importer, user, i);
    return term;
}

// The C API cannot read the flags of a constant.
TermId import_expression(Importer *importer, LLVMValueRef constant) {
    static const Op OPS_OF_CONSTANTS[] = {
        [LLVMAdd] = OP_ADD, [LLVMSub] = OP_SUB, [LLVMXor] = OP_XOR, [LLVMTrunc] = OP_TRUNC};
    const LLVMOpcode opcode = LLVMGetConstOpcode(constant);
    const Op op = opcode < G_N_ELEMENTS(OPS_OF_CONSTANTS) ? OPS_OF_CONSTANTS[opcode] : OP_INPUT;
    g_autofree char *text = take_message(LLVMPrintValueToString(constant));
    if ((op == OP_INPUT && !reinterprets(opcode) && opcode != LLVMInsertElement) ||
        (op != OP_INPUT && (strstr(text, " nuw (") || strstr(text, " nsw ("))))
        return refuse(importer, "the constant '%s'", text);
    Term term = term_of(importer, constant);
    term.op = op;
    return is_refused(importer)          ? truth(importer, false)
           : opcode == LLVMInsertElement ? import_lane_access(importer->graph, term)
           : reinterprets(opcode)        ? import_cast(importer, constant, opcode, &term)
                                         : graph_add(importer->graph, term);
}

static TermId import_core(Importer *importer, const Decoded *decoded, Term term) {
    term.op = decoded->op;
    term.flags = decoded->flags;
    for (uint8_t i = 0; i < term.arity; i++)
        if (graph_type(importer->graph, term.operands[i]).kind == TYPE_POINTER)
            term.operands[i] = address_of(importer, term.operands[i]);
    const TermId id = graph_add(importer->graph, term);
    if (op_has(term.op, TRAIT_DIVIDES))
        require(importer, graph_division_is_defined(importer->graph, id));
    return id;
}

static TermId import_operation(Importer *importer, LLVMValueRef instruction, LLVMOpcode opcode) {
    Decoded decoded;
    const bool is_core = decode_instruction(instruction, &decoded);
    const Op float_op = opcode < G_N_ELEMENTS(FLOAT_OPS) ? FLOAT_OPS[opcode] : OP_INPUT;
    const bool accesses_lane = opcode == LLVMExtractElement || opcode == LLVMInsertElement;
    if (!is_core && float_op == OP_INPUT && !accesses_lane && opcode != LLVMShuffleVector &&
        !reinterprets(opcode))
        return refuse_instruction(importer, instruction);
    Term term = term_of(importer, instruction);
    term.op = float_op;
    if (is_refused(importer))
        return truth(importer, false);
    if (opcode == LLVMFCmp) {
        term.op = decoded.op;
        return add_operation(importer, instruction, term);
    }
    if (is_core)
        return import_core(importer, &decoded, term);
    if (accesses_lane)
        return import_lane_access(importer->graph, term);
    if (reinterprets(opcode))
        return import_cast(importer, instruction, opcode, &term);
    if (opcode == LLVMShuffleVector)
        return import_shuffle(importer->graph, instruction, &term);
    term.flags = opcode == LLVMUIToFP && LLVMGetNNeg(instruction) ? FLAG_NNEG : 0;
    return add_operation(importer, instruction, term);
}

Fields import_instruction(Importer *importer, LLVMValueRef instruction) {
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    Fields result;
    if (import_access(importer, instruction, &result))
        return result;
    switch (opcode) {
    case LLVMGetElementPtr:
        return one_field(import_gep(importer, instruction));
    case LLVMAlloca:
        return one_field(import_alloca(importer, instruction));
    case LLVMCall:
        return import_call(importer, instruction);
    case LLVMSelect:
        return import_select(importer, instruction);
    case LLVMFreeze:
        return import_freeze(importer, instruction);
    case LLVMExtractValue:
    case LLVMInsertValue:
        return import_field_access(importer, instruction, opcode == LLVMInsertValue);
    default:
        return one_field(import_operation(importer, instruction, opcode));
    }
}
