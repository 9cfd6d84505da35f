// Newton's method, where each lane holds its links' rows of the Hessian, and looks after its share
// of the contacts.
#ifndef SIMRUN_ROBOT_JOINTS_SOLVER_H
#define SIMRUN_ROBOT_JOINTS_SOLVER_H

#include <simrun/robot/joints/collisions.h>
#include <simrun/robot/newton.h>

// What each link's `step` does to the rows.
SIMRUN_INLINE void simrun_find_row_slopes(SIMRUN_IN_ROOM simrun_robot_room *room, simrun_dof *own,
                                          int count) {
    simrun_join_lanes();
    SIMRUN_EACH_DOF {
        own[turn].limit.slope = own[turn].limit_part * own[turn].step;
        if (SIMRUN_ROBOT_BALL_LIMITS)
            room->scratch[0].at[SIMRUN_DOF] = own[turn].step;
    }
    if (SIMRUN_ROBOT_BALL_LIMITS) {
        simrun_join_lanes();
        SIMRUN_EACH_DOF {
            own[turn].limit.slope = simrun_limit_rate(&own[turn], SIMRUN_DOF, room->scratch[0].at);
        }
    }
    if (count == 0)
        return;
    SIMRUN_EACH_DOF {
        simrun_put_motion(room->motions, SIMRUN_DOF,
                          simrun_spatial_scaled(own[turn].step, own[turn].axis));
    }
    simrun_sum_paths(room->motions);
    SIMRUN_SHARE_OF(c, count) {
        simrun_contact contact = simrun_fetch_contact(room, c);
        real motions[2][6];
        SIMRUN_UNROLLED_FOR (side, 2)
            simrun_fetch_motion(room->motions, SIMRUN_TABLES.solids[contact.welds[side]].link,
                                motions[side]);
        simrun_relative_motion(&contact, motions[0], motions[1], contact.slope);
        simrun_store_contact(room, c, contact);
    }
}

SIMRUN_INLINE void simrun_shift_rows(SIMRUN_IN_ROOM simrun_robot_room *room, simrun_dof *own,
                                     int count, real length, bool recalls) {
    SIMRUN_EACH_DOF {
        simrun_shift_limit(&own[turn].limit, length, recalls ? own[turn].side : 0);
    }
    SIMRUN_SHARE_OF(c, count) {
        simrun_contact contact = simrun_fetch_contact(room, c);
        simrun_shift_contact(&contact, length, recalls ? room->sides[room->touches[c]] : 0);
        simrun_store_contact(room, c, contact);
    }
}

// Of this lane's rows.
SIMRUN_INLINE simrun_probe simrun_probe_rows(SIMRUN_IN_ROOM const simrun_robot_room *room,
                                             const simrun_dof *own, int count, real length) {
    simrun_probe probe = {0};
    SIMRUN_EACH_DOF {
        if (!SIMRUN_IS_SPARE && own[turn].link.part == 0)
            simrun_probe_limit(&probe, &own[turn].limit, length);
    }
    SIMRUN_SHARE_OF(c, count) {
        const simrun_contact contact = simrun_fetch_contact(room, c);
        simrun_probe_contact(&probe, &contact, length);
    }
    return probe;
}

SIMRUN_INLINE bool simrun_step_settles(SIMRUN_IN_ROOM const simrun_robot_room *room,
                                       const simrun_dof *own, int count) {
    simrun_probe probe = simrun_probe_rows(room, own, count, 1);
    if (!simrun_poll(probe.misplaced > 0))
        return true;
    probe.misplaced = simrun_sum_of_lanes(probe.misplaced);
    probe.cost = simrun_sum_of_lanes(probe.cost);
    return simrun_is_settled(probe);
}

SIMRUN_INLINE real simrun_search_line(SIMRUN_IN_ROOM const simrun_robot_room *room,
                                      const simrun_dof *own, int count) {
    real curvature = 0;
    SIMRUN_EACH_DOF {
        curvature += SIMRUN_IS_SPARE ? 0 : own[turn].unbalanced * own[turn].step;
    }
    curvature = simrun_sum_of_lanes(curvature);
    simrun_bracket line = {0, 1, 1};
    SIMRUN_STAYS_A_LOOP for (int n = 0; n < SIMRUN_MOST_PROBES; n++) {
        simrun_probe probe = simrun_probe_rows(room, own, count, line.length);
        probe.slope = simrun_sum_of_lanes(probe.slope);
        probe.curvature = simrun_sum_of_lanes(probe.curvature);
        if (simrun_narrow(&line, probe, curvature))
            return line.length;
    }
    return line.low > 0 ? line.low : line.length;
}

// The Hessian and the force that is out of balance, so far without contacts.
SIMRUN_INLINE void simrun_begin_equations(SIMRUN_IN_ROOM simrun_robot_room *room, simrun_dof *own) {
    simrun_join_lanes();
    SIMRUN_EACH_DOF {
        room->scratch[0].at[SIMRUN_DOF] = own[turn].qacc;
    }
    simrun_join_lanes();
    const simrun_column qacc = room->scratch[0];
    SIMRUN_EACH_DOF {
        simrun_dof *me = &own[turn];
        real weight = me->limit.weight > 0 ? me->limit.weight : 0;
        me->row = room->mass[SIMRUN_DOF];
        me->diagonal = me->link.armature + (simrun_limits_ball(me) ? 0 : weight);
        me->unbalanced = me->force - me->link.armature * me->qacc;
        SIMRUN_UNROLLED_FOR (j, SIMRUN_NV)
            me->unbalanced -= me->row.at[j] * qacc.at[j];
        me->unbalanced -= weight * me->limit.residual * me->limit_part;
        if (!simrun_limits_ball(me))
            continue;
        SIMRUN_UNROLLED_FOR (j, SIMRUN_NV) {
            uint k = j - (SIMRUN_DOF - me->link.part);
            me->row.at[j] += k < 3 ? weight * me->limit_part * simrun_part_of(me->ball_row, k) : 0;
        }
    }
}

SIMRUN_INLINE int simrun_moves(const simrun_link *link, int body) {
    return body >= link->body && body <= link->last_body;
}

SIMRUN_INLINE void simrun_press(SIMRUN_IN_ROOM simrun_robot_room *room, simrun_dof *own,
                                const simrun_contact *contact) {
    const simrun_edges sums = simrun_edges_of(contact);
    real weighted[SIMRUN_TURNS_FOR(SIMRUN_NV)][3];
    simrun_join_lanes();
    SIMRUN_EACH_DOF {
        simrun_dof *me = &own[turn];
        real side =
            simrun_moves(&me->link, contact->welds[1]) - simrun_moves(&me->link, contact->welds[0]);
        simrun_triple parting =
            simrun_scaled(side, simrun_velocity_at(me->axis, simrun_triple_at(contact->point)));
        real along[3];
        SIMRUN_UNROLLED_FOR (k, 3) {
            along[k] = simrun_inner(simrun_triple_at(contact->frame[k]), parting);
            room->scratch[k].at[SIMRUN_DOF] = along[k];
            me->unbalanced += along[k] * sums.forces[k];
            weighted[turn][k] = sums.squares[k] * along[k];
            if (k > 0) {
                weighted[turn][k] += sums.mixed[k] * along[0];
                weighted[turn][0] += sums.mixed[k] * along[k];
            }
        }
    }
    simrun_join_lanes();
    SIMRUN_UNROLLED_FOR (k, 3) {
        const simrun_column jacobian = room->scratch[k];
        SIMRUN_EACH_DOF {
            SIMRUN_UNROLLED_FOR (j, SIMRUN_NV)
                own[turn].row.at[j] += weighted[turn][k] * jacobian.at[j];
        }
    }
}

// Finds each `step` by Gauss and Jordan's elimination, from the leaves inwards. What is left of the
// matrix stays symmetric, so the lanes' entries in a pivot's column make up its row.
SIMRUN_INLINE void simrun_solve_equations(SIMRUN_IN_ROOM simrun_robot_room *room, simrun_dof *own) {
    real inverses[SIMRUN_TURNS_FOR(SIMRUN_NV)];
    SIMRUN_EACH_DOF {
        own[turn].step = own[turn].unbalanced, inverses[turn] = 0;
    }
    simrun_join_lanes();
    SIMRUN_LANES_UNROLL for (int k = SIMRUN_NV - 1; k >= 0; k--) {
        SIMRUN_IN_ROOM simrun_column *posted = &room->scratch[k % 2];
        SIMRUN_EACH_DOF {
            const simrun_dof *me = &own[turn];
            posted->at[SIMRUN_DOF] = me->row.at[k] + (SIMRUN_DOF == k ? me->diagonal : 0);
            if (SIMRUN_DOF == k)
                posted->at[SIMRUN_NV] = me->step;
        }
        simrun_join_lanes();
        const simrun_column pivot = *posted;
        real inverse = 1 / pivot.at[k];
        SIMRUN_EACH_DOF {
            simrun_dof *me = &own[turn];
            real ratio = (SIMRUN_DOF == k ? 0 : -me->row.at[k]) * inverse;
            SIMRUN_LANES_UNROLL for (int j = SIMRUN_NV - 1; j >= 0; j--) {
                if (j < k)
                    me->row.at[j] += ratio * pivot.at[j];
            }
            me->step += ratio * pivot.at[SIMRUN_NV];
            inverses[turn] = SIMRUN_DOF == k ? inverse : inverses[turn];
        }
    }
    SIMRUN_EACH_DOF {
        own[turn].step *= inverses[turn];
    }
}

// Improves each qacc until it is the solution. Returns whether it got there.
SIMRUN_INLINE bool simrun_settle_rows(SIMRUN_IN_ROOM simrun_robot_room *room, simrun_dof *own,
                                      int count) {
    SIMRUN_EACH_DOF {
        own[turn].step = own[turn].qacc;
    }
    simrun_find_row_slopes(room, own, count);
    simrun_shift_rows(room, own, count, 1, true);
    SIMRUN_STAYS_A_LOOP for (int n = 0; n < SIMRUN_MOST_NEWTON_STEPS; n++) {
        simrun_begin_equations(room, own);
        SIMRUN_STAYS_A_LOOP for (int c = 0; c < count; c++) {
            const simrun_contact contact = simrun_fetch_contact(room, c);
            if (contact.pushing % SIMRUN_KNOWN)
                simrun_press(room, own, &contact);
        }
        simrun_solve_equations(room, own);
        simrun_find_row_slopes(room, own, count);
        bool is_settled = simrun_step_settles(room, own, count);
        real length =
            is_settled || n < SIMRUN_BOLD_STEPS ? 1 : simrun_search_line(room, own, count);
        SIMRUN_EACH_DOF {
            own[turn].qacc += length * own[turn].step;
        }
        simrun_shift_rows(room, own, count, length, false);
        if (is_settled)
            return true;
    }
    return false;
}

// Euler's step takes the damping B at its end: (M + h B) (qacc - rate) = h B qacc.
SIMRUN_INLINE void simrun_damp(SIMRUN_IN_ROOM simrun_robot_room *room, simrun_dof *own) {
    SIMRUN_EACH_DOF {
        simrun_dof *me = &own[turn];
        me->row = room->mass[SIMRUN_DOF];
        me->diagonal = me->link.armature + me->link.damping;
        me->unbalanced = me->link.damping * me->qacc;
    }
    simrun_solve_equations(room, own);
    SIMRUN_EACH_DOF {
        own[turn].rate -= own[turn].step;
    }
}

// One evaluation of the dynamics, as simrun_accelerate in ../solver.h.
SIMRUN_INLINE int simrun_accelerate(SIMRUN_IN_ROOM simrun_robot_room *room, simrun_dof *own) {
    simrun_find_dynamics(room, own);
    SIMRUN_EACH_DOF {
        simrun_find_limit(room, &own[turn], SIMRUN_DOF);
    }
    simrun_gather_trees(room, own);
    int found = simrun_list_contacts(room), count = min(found, SIMRUN_ROBOT_CONTACTS);
    bool is_sound = simrun_settle_rows(room, own, count) && count == found;
    SIMRUN_SHARE_OF(c, count) {
        room->sides[room->touches[c]] = SIMRUN_KNOWN | simrun_fetch_contact(room, c).pushing;
    }
    SIMRUN_EACH_DOF {
        own[turn].side = simrun_known_side(&own[turn].limit);
        is_sound &= simrun_abs(own[turn].qacc) < SIMRUN_WILDEST;
    }
    is_sound = !simrun_poll(!is_sound);
    SIMRUN_EACH_DOF {
        own[turn].rate = own[turn].qacc = is_sound ? own[turn].qacc : NAN;
    }
    if (SIMRUN_ROBOT_DAMPS)
        simrun_damp(room, own);
    return count;
}

#endif
