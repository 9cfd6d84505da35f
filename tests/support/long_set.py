"""The slow cases that only `make check-long` runs.

Nearly all the time of a test goes into building its model. Each case here has a quicker relative
that CI runs.
"""

import re

# From a test's name to a pattern that its slow cases match.
SLOW = {
    "test_gymnasiums_robots_step_as_in_mujoco": "(pendulum|reacher|swimmer|2d|oid|ant)-single|"
    "(?<!humanoid-double-)joints",
    "test_random_trees_step_as_in_mujoco": "^(?![0-4]-double|[23]-single)|([0234]-d|3-s).*joints",
    "test_particular_files_step_as_in_mujoco": "joints",
    "test_the_solution_does_not_depend_on_the_guess": "joints",
    "test_single_is_as_good_far_from_the_origin": "joints",
    "test_joints_and_contacts_may_outnumber_the_lanes": "",
    "test_the_examples_robots_step_as_in_mujoco": "",
    "test_a_robot_that_single_cannot_solve_gets_double": "slippery",
    "test_readings_and_changes_are_mujocos": "tree[^1]|quadruped-joints",
    "test_trials_start_as_gymnasiums_do": "humanoid",
    "test_a_champion_scores_the_same_in_gymnasium": "half_cheetah",
    "test_the_examples_learn_to_run": "quadruped",
    "test_a_draw_diverges_if_any_transition_since_the_last_did": "slice_groups",
    "test_a_funnel_is_right_or_is_called_unconverged": "",
    "test_every_sampler_is_exact_with_a_low_rank_metric": "",
    "test_tempering_forgets_the_direction_between_modes": "",
    "test_without_such_directions_it_is_the_diagonal": "",
    "test_looks_that_end_early_stop_where_whole_ones_would": "",
    "test_a_shelf_gets_its_share_of_the_variance": "beside",
    "test_a_jump_is_crossed": "nuts",
    "test_a_prediction_that_single_would_coarsen_calls_for_double": "",
    "test_a_probability_near_one_keeps_its_tail": "2000",
    "test_an_improper_posterior_is_named": "LOWER",
    "test_mode_weights_and_evidence_match_the_closed_form": "",
    "test_modes_of_any_shape_get_their_weights": "",
    "test_ranks_are_uniform": "",
    "test_random_loops_give_a_pack_the_gradient_of_plain_ones": "",
    "test_coarse_sums_that_overflow_give_the_gradient_of_a_plain_loop": "64",
    "test_random_loops_give_the_gradient_of_plain_ones": "",
    "test_the_profile_names_a_loop_that_is_not_shared": "",
    "test_random_c_gives_a_work_group_the_gradient_of_a_plain_loop": "",
    "test_retries_keep_the_exact_moments": "slice",
    "test_a_chain": "global",
    "test_a_damaged_checkpoint_gives_way_to_the_one_before": "empty",
    "test_a_density_that_single_cannot_start_on_runs_in_double": "",
    "test_a_draw_that_only_rounding_makes_invalid_is_made_in_double": "",
    "test_a_full_disk_stops_the_run_clearly_and_loses_nothing": "nuts",
    "test_a_histogram_too_narrow_for_single_gets_double": "",
    "test_a_job_resumes_on_other_numbers_of_ranks": "annealing|trial|evaluation",
    "test_a_kill_before_any_write_of_a_checkpoint_or_of_the_finish": "chees",
    "test_a_kill_while_a_stopped_run_is_lengthened_loses_nothing": "nuts",
    "test_a_longer_run_goes_on_with_other_numbers_of_ranks": "trial|ga|annealing",
    "test_a_nearly_singular_covariance_calls_for_double": "",
    "test_a_new_model_passes_every_part_and_leaves_nothing": "world",
    "test_a_pack_gives_the_exact_posterior_and_the_same_bits": "nuts|smc|tempering",
    "test_only_the_chain_that_overruns_is_blamed": "",
    "test_a_posterior": "rusticl.*(smc|chees mcmc.slices=1)",
    "test_a_posterior_stops_where_it_leaves_its_table": "nuts|ensemble",
    "test_a_prior_of_many_terms_is_summed_accurately": "metropolis",
    "test_a_requeued_job_gives_the_same_bits": "preempted|lingering",
    "test_a_run_moves_to_another_device_and_back": "cmaes|annealing|evaluation",
    "test_a_run_resumes_from_early_and_late_checkpoints": (
        "metropolis|ensemble|nuts|low_rank|packs|pso|^es$"
    ),
    "test_a_sliced_posterior": "metropolis|pack",
    "test_a_sparse_dirichlet_keeps_the_shares_that_single_takes_for_0": "",
    "test_a_trial_stops_at_its_first_overrun": (
        "data|below|store|far|moved|walked|bytes|unset|null l"
    ),
    "test_a_work_group_gives_the_exact_posterior_and_the_same_bits": "smc|tempering|slices",
    "test_a_world": "global",
    "test_no_work_items_race_in_a_loop": "[1-5]",
    "test_no_work_items_race_in_a_sampler": "low_rank|chees|tempering",
    "test_any_number_of_ranks_gives_the_same_bits": (
        "nuts|metropolis|ensemble|packs|restarts|low_rank|replicas|lanes|annealing|pso|^es$|cmaes"
        "|evaluation"
    ),
    "test_chains_in_the_long_tails_of_a_mode_do_not_count_as_further_modes": "",
    "test_stiffness_that_warm_up_missed_starts_the_run_again_whatever_kills_it": "",
    "test_modes_that_differ_in_one_of_many_coordinates_are_not_merged": "",
    "test_a_few_chains_beyond_a_stretch_of_rounding_error_do_not_displace_the_rest": "",
    "test_a_named_sampler_says_that_it_has_missed_the_peak": "",
    "test_the_evidence_is_right_or_is_in_doubt": "",
    "test_chains_take_the_plain_path": "slice_groups",
    "test_chains_that_stuck_in_a_funnel_do_not_outweigh_another_mode": "",
    "test_chains_follow_their_streams": "5-global|1-local",
    "test_check_passes_a_posterior_without_observations": "",
    "test_cmaes_needs_at_most_half_more_evaluations_than_pycma": "sphere|rosenbrock",
    "test_data_in_large_units_are_reached": "",
    "test_datasets_are_bit_identical_across_launch_lengths": "slices|metropolis",
    "test_each_run_has_exact_quantiles": "paired",
    "test_every_layout_gives_the_exact_moments": "metropolis|nuts|local",
    "test_every_layout_runs_the_same_world": "3-10000|10-3-worlds-local",
    "test_evolution_solves_the_task_here_and_in_gymnasium": "acrobot|pendulum",
    "test_five_thousand_parameters_run_whatever_the_stack_limit": "nuts",
    "test_gene_expression": "p_system",
    "test_generating_values_are_recovered": "hidden_markov",
    "test_heston": "case[23]",
    "test_large_terms_that_cancel_call_for_double": "",
    "test_matches_the_reference": "lotka|diamonds|hmm|gauss_mix|gp_regr|garch|earnings",
    "test_mpich_gives_the_same_bits": "trial|ga|annealing",
    "test_peak_host_memory_is_flat_in_the_number_of_draws": "",
    "test_no_chain_is_flung_to_where_only_rounding_is_left": "",
    "test_predictors_keep_twenty_bits_whatever_the_columns_units": "",
    "test_ranks_change_precision_together": "",
    "test_rare_uniforms_come_by_themselves": "",
    "test_shared_observations_give_the_exact_posterior_and_the_same_bits": "ensemble|nuts",
    "test_shares_too_small_even_for_double_are_named_as_the_cause": "",
    "test_the_evidence_is_that_of_the_normalised_prior": "1-100",
    "test_the_samplers_own_program_is_compared_with_a_plain_loop": "tensor_cores",
    "test_trials_advance_though_the_device_changes_at_every_pause": "",
    "test_without_locks_the_later_job_ousts_the_earlier": "30-(5|20)",
}


def is_slow(item):
    name, _, case = item.name.removesuffix("]").partition("[")
    return name in SLOW and re.search(SLOW[name], case) is not None
