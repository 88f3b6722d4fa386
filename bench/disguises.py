"""Random programs of five instructions, each made longer by identities."""

import random
from dataclasses import dataclass
from typing import Callable, Union

LENGTH = 5
INPUTS = ["%x", "%y", "%z"]
BINARY = ["add", "sub", "mul", "and", "or", "xor", "umin", "smax"]
SHIFTS = ["shl", "lshr", "ashr"]


@dataclass(frozen=True)
class Node:
    op: str
    operands: tuple["Value", ...]


Value = Union[Node, str, int]


def n(op: str, *operands: Value) -> Node:
    return Node(op, operands)


def invert(a: Value) -> Node:
    return n("xor", a, -1)


def negate(a: Value) -> Node:
    return n("sub", 0, a)


# Other ways to write one operation.
FORMS: dict[str, list[Callable[[Value, Value], Node]]] = {
    "add": [
        lambda a, b: n("add", n("xor", a, b), n("shl", n("and", a, b), 1)),
        lambda a, b: n("add", n("or", a, b), n("and", a, b)),
        lambda a, b: n("sub", n("sub", a, invert(b)), 1),
    ],
    "sub": [
        lambda a, b: n("add", n("add", a, invert(b)), 1),
        lambda a, b: n("sub", n("and", a, invert(b)), n("and", invert(a), b)),
        lambda a, b: invert(n("add", invert(a), b)),
    ],
    "mul": [lambda a, b: n("sub", n("mul", a, n("add", b, 1)), a), lambda a, b: n("mul", negate(a), negate(b))],
    "and": [lambda a, b: invert(n("or", invert(a), invert(b))), lambda a, b: n("sub", n("add", a, b), n("or", a, b))],
    "or": [lambda a, b: n("add", n("xor", a, b), n("and", a, b)), lambda a, b: n("add", n("and", a, invert(b)), b)],
    "xor": [
        lambda a, b: n("sub", n("or", a, b), n("and", a, b)),
        lambda a, b: n("or", n("and", a, invert(b)), n("and", invert(a), b)),
    ],
    "umin": [lambda a, b: n("sub", n("add", a, b), n("umax", a, b)), lambda a, b: invert(n("umax", invert(a), invert(b)))],
    "smax": [lambda a, b: n("xor", n("xor", a, b), n("smin", a, b)), lambda a, b: invert(n("smin", invert(a), invert(b)))],
    "ashr": [lambda a, b: invert(n("ashr", invert(a), b))],
}
# Ways to write any value, with the help of another.
DETOURS: list[Callable[[Value, Value], Node]] = [
    lambda a, b: n("xor", n("xor", a, b), b),
    lambda a, b: n("sub", n("add", a, b), b),
    lambda a, b: n("or", n("and", a, b), n("and", a, invert(b))),
    lambda a, b: n("sub", -1, invert(a)),
]


def nodes_of(value: Value, found: dict[Node, None]) -> dict[Node, None]:
    """Operands first."""
    if isinstance(value, Node) and value not in found:
        for operand in value.operands:
            nodes_of(operand, found)
        found[value] = None
    return found


def random_program(chance: random.Random) -> Node:
    while True:
        values: list[Value] = [*INPUTS]
        for _ in range(LENGTH):
            op = chance.choice(BINARY + SHIFTS)
            first, second = chance.sample(values, 2)
            values.append(n(op, first, chance.randrange(1, 32) if op in SHIFTS else second))
        if isinstance(values[-1], Node) and len(nodes_of(values[-1], {})) == LENGTH:
            return values[-1]


def replaced(value: Value, old: Node, new: Node) -> Value:
    if not isinstance(value, Node):
        return value
    return new if value == old else n(value.op, *(replaced(operand, old, new) for operand in value.operands))


def disguised(chance: random.Random, program: Value) -> Value:
    """A later identity may hit what an earlier one made."""
    for _ in range(chance.randrange(3, 6)):
        old = chance.choice(list(nodes_of(program, {})))
        if old.op in FORMS and chance.random() < 0.75:
            new = chance.choice(FORMS[old.op])(*old.operands)
        else:
            new = chance.choice(DETOURS)(old, chance.choice(INPUTS))
        program = replaced(program, old, new)
    return program


def function_text(program: Value) -> str:
    names: dict[Value, str] = {}
    lines = [f"define i32 @f({', '.join(f'i32 noundef {name}' for name in INPUTS)}) {{"]
    for node in nodes_of(program, {}):
        a, b = (names.get(operand, str(operand)) for operand in node.operands)
        names[node] = f"%t{len(names)}"
        is_call = node.op[1:] in ("min", "max")
        text = f"call i32 @llvm.{node.op}.i32(i32 {a}, i32 {b})" if is_call else f"{node.op} i32 {a}, {b}"
        lines.append(f"  {names[node]} = {text}")
    return "\n".join([*lines, f"  ret i32 {names[program]}", "}", ""])


def disguised_functions(count: int, seed: int) -> list[str]:
    chance = random.Random(seed)
    return [function_text(disguised(chance, random_program(chance))) for _ in range(count)]
