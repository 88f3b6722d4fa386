// The properties that LLVM lets IR have, and how the importer treats each. properties.def is the
// table. What it lacks is refused, but for a string attribute, which is opaque.
#pragma once

#include <stddef.h>

typedef enum {
    PROPERTY_ATTRIBUTE,
    PROPERTY_STRING, // an attribute in quotes
    PROPERTY_FLAG,   // of an instruction
    PROPERTY_LINKAGE,
    PROPERTY_GLOBAL, // any other keyword of a variable or a function
    PROPERTY_METADATA,
} PropertyClass;

// Those from TREAT_SETTING on are ordered by how much they restrict.
typedef enum {
    TREAT_REFUSED,
    TREAT_HARMLESS,
    // Modelled by its meaning:
    TREAT_MODELLED,
    TREAT_ON_ACCESS, // there, and refused elsewhere
    TREAT_ON_LOAD,
    // Modelled as undefined behaviour on an event in which neither side has a say:
    TREAT_PROMISE,
    TREAT_LICENCE, // and a compiler may change what we observe on the strength of it
    // Modelled as meaning the same to both sides, as long as both have it:
    TREAT_SETTING,    // of a body or a variable; a caller need not know
    TREAT_CONVENTION, // of a function and of each call
    TREAT_ABI,        // a convention whose change on a call is a miscompilation
    TREAT_OPAQUE,     // a convention that may license a difference, so nothing is refuted
    TREAT_FLOAT_MODE, // opaque if its value is "true", and else absent
} Treatment;

typedef struct {
    PropertyClass class;
    const char *name; // a final `*` stands for any text
    Treatment treatment;
    const char *reason;
} Property;

extern const Property PROPERTIES[];
extern const size_t PROPERTY_COUNT;

// NULL if the table lacks it.
const Property *property_named(PropertyClass class, const char *name);
