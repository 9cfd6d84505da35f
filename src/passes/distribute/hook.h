// What the files of this pass share.
#pragma once

#include "passes/derivative/derivative.h"
#include "passes/distribute/distribute.h"
#include "passes/flow.h"
#include "passes/trips.h"

// A hook on its way. A variable is either common, and lies once in the group's memory, or private.
// Outside a distributed loop, a private one that is still needed is the same in every work-item.
typedef struct {
    Derivative code;
    Set common;      // with a variable for each field of the adjoints, and each derived one written
    Set only_added;  // adjoints that this hook never reads
    Variable *total; // each work-item's part of the hook's value; or NULL
    Variable *sums;  // stands for the memory of scattered adjoints
    VariableList work;  // the local arrays that have become common
    Set keyed;          // adjoints whose elements the key of the tables chooses
    size_t coarse_room; // bytes
    Distribution found;

    // Of prepare and predict:
    bool shares_faults;         // a failed check is made known to the whole group at once
    Variable *stream, *context; // what stands for each work-item's own Rng, and `c`; or NULL
} GroupHook;

// In accesses.c.

// A use of a variable, with all the subscripts and members that follow its name.
typedef struct {
    Expression *place;
    Statement *statement;
    enum { ACCESS_READ, ACCESS_ADD, ACCESS_SET, ACCESS_BY_POINTER } kind;
} Access;

typedef LIST(Access) AccessList;

AccessList accesses_to(const Variable *variable, Block block);

// The variables whose values the block reads before setting them, or leaves for `after` to read.
Set live_before(const GroupHook *hook, Block block, Set after);

// The number of reals in a type that holds nothing else, or else 0.
size_t reals_in(const Type *type);

// Whether the variable may move from private to common memory, and is long enough to.
bool belongs_in_common(const GroupHook *hook, const Variable *variable);

// In dependence.c.

enum { FEW_REALS = 8 }; // so many cost less to copy and sum than to scatter

// How a loop's iterations meet. A common variable in none of the lists is only read.
typedef struct {
    Statement *loop;
    Count count;
    Set written;            // and declared outside the loop
    VariableList owned;     // each iteration keeps to elements of its own
    VariableList reduced;   // only added to: each work-item keeps a copy, and those are summed
    VariableList scattered; // adjoints that are only added to, at places that the iteration chooses
    VariableList carries;   // reals that pass linearly from each iteration to the next
    Block before, after;    // what must run around the loop
} SharedLoop;

// Gives up, with the reason as its message, unless the iterations can run side by side. `live` is
// what is needed afterwards. The statement is left as it was.
SharedLoop study_dependence(const GroupHook *hook, Statement *loop, Set live);

#define cannot_distribute(...) give_up((Origin){0}, __VA_ARGS__)

// The name that the author knows, as in `beta` for its adjoint.
const char *plain_name(const Variable *variable);

// In recurrence.c.

// The matrix that a scan composes has the square of this many entries.
enum { MOST_CARRIES = 3 };

// Turns x[t] = f(x[t - 1], ...), or its adjoint, into a recurrence in new scalars. False if the
// array is used in any other way.
bool carry_in_scalars(SharedLoop *shared, Variable *array);

// A loop that runs a stretch of iterations for each work-item, after a scan has found its carry.
void write_scan(const GroupHook *hook, const SharedLoop *shared, Statement *stretch, Block *out);

// In sharing.c.

// Appends what the whole group runs in place of the loop. Adds the loop's ending to shared->after.
void write_shared_loop(GroupHook *hook, SharedLoop *shared, Block *out);

// A call of the engine's that takes the group first.
Expression *group_call(const char *name, const Type *result, size_t count,
                       Expression *const *arguments);
void emit_call(Block *out, Expression *call);

// In tables.c.

// Makes the likelihood read its observation's rows from found.tables. Returns their struct.
const Type *read_from_tables(const Subject *subject, GroupHook *hook);

// In grid.c.

// Turns the likelihood's loop into one over the lines of a table, where that spares scattering.
void nest_observations(GroupHook *hook, size_t observations);

// In schedule.c.

// Gives each statement to all work-items, to the first alone, or to all in shares, with barriers.
// The first gives up where it cannot, and the second then leaves the whole hook to the leader.
void share_out(GroupHook *hook);
void schedule(GroupHook *hook);

// In filling.c.

// Writes simrun_group_prepare or _predict, and adds its serial loops and carries to `found`.
// Returns the bytes of global memory that its long arrays need.
size_t write_filling(const Subject *subject, const Function *function, Distribution *found,
                     Source *source);

// In distribute.c.

// Declares each common array as a pointer, which `macro` gives from its offset.
Block place_work(GroupHook *hook, Memory memory, const char *macro);
