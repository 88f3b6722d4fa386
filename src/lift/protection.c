// AArch64's branch protection: landing pads, and signing the return address.
//
// A signed address is an unknown, of which the lifter remembers how it was made. Authenticating it
// in the same way gives the return address back. In any other way it traps, but for the luck of a
// collision, on which no code may count.
#include "lift/lifter.h"

typedef struct {
    bool has_b_key;
    TermId stack_pointer;
    TermId pc; // NO_TERM if there is no second modifier
} Context;

typedef struct {
    TermId value;
    Context context;
} SignedAddress;

enum { PACM_MODIFIER = 16 }; // the register with the second modifier, after a pacm

void protection_begin(Lifter *lifter) {
    lifter->signed_addresses = g_array_new(FALSE, FALSE, sizeof(SignedAddress));
    lifter->authenticated = lifter->paths.never;
}

void protection_end(Lifter *lifter) {
    g_array_unref(lifter->signed_addresses);
}

static const Protection *demands_of(const Lifter *lifter) {
    return &lifter->lifted->subtarget.protection;
}

static TermId return_address(const Lifter *lifter) {
    return lifter->lifted->entry.registers[lifter->lifted->isa->link];
}

static bool has_role(const Lifter *lifter, const Packet *packet, Role role) {
    g_autoptr(Match) match =
        packet->count > 0
            ? forms_match(lifter->forms, lifter->listing->instructions->pdata[packet->first])
            : NULL;
    return match && match->form->roles & role;
}

void check_landing_pad(Lifter *lifter, const Packet *first) {
    if (demands_of(lifter)->needs_landing_pad && !has_role(lifter, first, ROLE_PAD))
        violate(lifter, lifter->paths.always, "it does not begin with a landing pad for calls");
}

static const SignedAddress *find_signed(const Lifter *lifter, TermId value) {
    for (guint i = 0; i < lifter->signed_addresses->len; i++)
        if (g_array_index(lifter->signed_addresses, SignedAddress, i).value == value)
            return &g_array_index(lifter->signed_addresses, SignedAddress, i);
    return NULL;
}

static TermId sign(Lifter *lifter, Path path, TermId link, Context context) {
    const Protection *demands = demands_of(lifter);
    if (link != return_address(lifter))
        lifted_refuse(lifter->lifted, "signing what is not plainly the return address");
    if (demands->signing != SIGN_NEVER &&
        (context.has_b_key != demands->uses_b_key || (context.pc != NO_TERM) != demands->uses_pc))
        violate(lifter, path, "it signs with another key or modifier than its attributes ask for");
    for (guint i = 0; i < lifter->signed_addresses->len; i++) {
        const SignedAddress known = g_array_index(lifter->signed_addresses, SignedAddress, i);
        if (known.context.has_b_key == context.has_b_key && known.context.pc == context.pc &&
            known.context.stack_pointer == context.stack_pointer)
            return known.value;
    }
    const SignedAddress made = {lifted_add_unknown(lifter->lifted, isa_word(lifter->lifted->isa),
                                                   "the signed return address"),
                                context};
    g_array_append_val(lifter->signed_addresses, made);
    return made.value;
}

static void compare_modifiers(Lifter *lifter, Path path, TermId a, TermId b, const char *name) {
    if (a == b)
        return;
    const Type word = isa_word(lifter->lifted->isa);
    const TermId differs = graph_binary(lifter->graph, OP_NE, piece_of(lifter->graph, a, 0, word),
                                        piece_of(lifter->graph, b, 0, word));
    violate(lifter, path_and(&lifter->paths, path, path_where(&lifter->paths, differs)),
            "it authenticates with another %s than it signed with", name);
}

static TermId authenticate(Lifter *lifter, Path path, TermId link, Context context) {
    const SignedAddress *found = find_signed(lifter, link);
    lifter->authenticated = path_or(&lifter->paths, lifter->authenticated, path);
    if (link == return_address(lifter)) {
        violate(lifter, path, "it authenticates a return address that is not signed");
    } else if (!found) {
        lifted_refuse(lifter->lifted, "authenticating what is not plainly the return address");
    } else if (found->context.has_b_key != context.has_b_key) {
        violate(lifter, path, "it authenticates with another key than it signed with");
    } else if ((found->context.pc == NO_TERM) != (context.pc == NO_TERM)) {
        violate(lifter, path,
                "it uses a second modifier in only one of signing and authenticating");
    } else {
        compare_modifiers(lifter, path, found->context.stack_pointer, context.stack_pointer,
                          "stack pointer");
        compare_modifiers(lifter, path, found->context.pc, context.pc, "address");
    }
    return return_address(lifter);
}

// A CPU without the second modifier ignores pacm. What is right with it is right without it too.
TermId protect_link(Lifter *lifter, const State *state, const Packet *packet, Roles roles,
                    TermId pc) {
    const Isa *isa = lifter->lifted->isa;
    const bool follows_pacm = state->after_pacm != lifter->paths.never;
    if (follows_pacm && !path_implies(&lifter->paths, state->path, state->after_pacm))
        lifted_refuse(lifter->lifted, "a jump to the instruction after a pacm");
    if (pc == NO_TERM && (follows_pacm || roles & ROLE_PC))
        pc = roles & ROLE_SIGN ? packet_address(lifter, packet) : state->registers[PACM_MODIFIER];
    const Context context = {roles & ROLE_B_KEY, state->registers[isa->stack_pointer], pc};
    const TermId link = piece_of(lifter->graph, state->registers[isa->link], 0, isa_word(isa));
    return (roles & ROLE_SIGN ? sign : authenticate)(lifter, state->path, link, context);
}

void check_stored(Lifter *lifter, Path path, TermId value) {
    if (demands_of(lifter)->signing != SIGN_NEVER &&
        graph_reaches(lifter->graph, value, return_address(lifter)))
        violate(lifter, path, "it stores a return address that is not signed");
}

bool is_return_address(const Lifter *lifter, TermId address) {
    return address == return_address(lifter) || find_signed(lifter, address);
}

void check_return(Lifter *lifter, Path path, TermId address) {
    const Paths *paths = &lifter->paths;
    if (find_signed(lifter, address))
        violate(lifter, path, "it returns to a signed address without authenticating it");
    else if (address != return_address(lifter))
        lifted_refuse(lifter->lifted,
                      "a tail call without plainly the return address in the link register");
    else if (demands_of(lifter)->signing == SIGN_ALWAYS)
        violate(lifter, path_and(paths, path, path_not(paths, lifter->authenticated)),
                "it returns without having signed the return address");
}
