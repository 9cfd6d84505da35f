"""The cases that `make check-further` runs, and so CI, but that `make check` leaves out.

They keep that command under ten minutes on two cores. They are other runtimes, a cluster's tools,
the commands around a run, and second variants of what it does test.
"""

import re

# From a file's name to a pattern that those of its tests match, with their cases.
FURTHER = {
    "test_against_c": "never_proved.*Ranges|pointers_overrun.*1",
    "test_bench": "laplace_with_skew",
    "test_bodies": "both_layouts|race|manual|not_a_number|overrun|a_nan",
    "test_champions": "",
    "test_chain": "too_large_for_local_memory",
    "test_chain_models": "crp_gaussian|integrated_out",
    "test_chain_tempering": "glass|round_trips",
    "test_check": "passes_every_part.*trial|librarys_adjoints|slices=2|another_density|"
    "depend_on_the_address_space|without_oclgrind",
    "test_comparison": "",
    "test_contacts": "0.01|pyramid|plank|crowd",
    "test_contacts_box2d": "",
    "test_each": "",
    "test_editor": "every_example",
    "test_elsewhere": "another_layout",
    "test_examples": "gaussian_process|cmdstans",
    "test_funnels": "",
    "test_gradients": r"random_programs\[(10|15|20|25)|physics_library",
    "test_lengthening": "killed",
    "test_library_arrays": "double",
    "test_library_distributions": "",
    "test_library_draws": "double",
    "test_library_scalars": "double",
    "test_merge": "samplers_are_stacked|other_shapes|example_sweep|opens_in_arviz",
    "test_mpi": r"\[ars|smc|sobol|modes|mpich|numbers_of_ranks|killed_rank|stop_them_all",
    "test_neighbours": "agents",
    "test_observations": "6-agents|is_given|paper",
    "test_nvidia": "",
    "test_ode": "",
    "test_packs": "wide_regression",
    "test_peaks": "array|nested|spike_in_the_prior|many_rows|skewed",
    "test_precision": "a_wall_that|many_chains_find_shares",
    "test_rare_events": "",
    "test_resume": r"early_and_late.*(modes|replicas|smc|sobol|ars|elites|nsga2|breeding|wager)",
    "test_robot_dynamics": r"^(?!.*as_in_mujoco\[(hopper-single|1-double)-s|.*stay_in_single)",
    "test_robot_kinds": "",
    "test_robot_readings": "",
    "test_robot_tasks": "",
    "test_runtimes": "",
    "test_samplers": "every_constraint.*(smc|tempering|ensemble)",
    "test_scale": "five_thousand|million",
    "test_sharing": "smaller_work_groups",
    "test_slurm": "requeued",
    "test_smc": "normalised_prior",
    "test_stiffness": "trees_in_local_memory|no_chain_diverges",
    "test_stop": "eight_jobs",
    "test_strips": "by_hand",
    "test_studies": "",
    "test_trial": "large_array_with_labels|come_late.*(2-single|double)|intervals_cover|paired",
    "test_trial_importance": "1e28|7-7-no",
    "test_trial_merge": "weighted|paired",
    "test_unfinished": "running_job",
    "test_whole_array_marks": "",
    "test_work_groups": "",
    "test_workflow": "",
    "test_world_evolution": r"pycma|\[ars",
}

# Whole files that two cores have no time for. A GPU's host has more.
FURTHER_ON_A_CPU = {
    "test_alone",
    "test_auto_draws",
    "test_chain_models",
    "test_check",
    "test_damage",
    "test_data_formats",
    "test_elsewhere",
    "test_longer",
    "test_merge",
    "test_model_empty",
    "test_mpi",
    "test_report",
    "test_robot_examples",
    "test_stiffness",
    "test_stop",
    "test_trial_derivatives",
    "test_trial_examples",
    "test_trial_importance",
    "test_trial_sobol",
    "test_tutorials",
}


def is_further(item):
    if item.path.stem in FURTHER_ON_A_CPU and not item.config.getoption("gpu"):
        return True
    pattern = FURTHER.get(item.path.stem)
    return pattern is not None and re.search(pattern, item.name) is not None
