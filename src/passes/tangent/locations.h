// What is known of each part of a variable, over all of some lowered code. A struct has a location
// for each member, and the elements of an array share one.
#pragma once

#include <stdint.h>

#include "lang/tree.h"

typedef uint32_t InputSet; // a bit for each input

typedef struct {
    InputSet varies; // it changes with these
    InputSet rough;  // and with these it may jump, or change in a way that has no known derivative
    bool is_random;
    const char *cause; // of some of that roughness
} Influence;

typedef struct Location Location;
typedef LIST(Location *) LocationList;

struct Location {
    const Type *type; // without its axes
    Location *members;
    LocationList pointees;
    Influence influence;
    bool is_set;
    double value; // the only one that it is given, or else NaN
};

Location *new_location(const Type *type);
Location *location_of(const Variable *variable);

// The number that lies so many bytes into a struct.
Location *location_within(Location *whole, size_t offset);

// Those that a place may be, and those that a pointer or an array may point at.
LocationList locations_at(const Expression *place);
LocationList locations_behind(const Expression *pointer);

// The numbers and pointers in some locations and, if `is_deep`, in what those point at.
LocationList leaves_of(LocationList wholes, bool is_deep);

// Returns whether it is new to the list.
bool add_location(LocationList *list, Location *location);

// The expression's value wherever it stands, with the run's data; or NaN.
double known_value(const Expression *expression);

// NaN unless the conversion is sure to give this.
double converted_value(double value, const Type *type);
