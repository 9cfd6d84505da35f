// The model's optional hooks, in forms that always exist and take a worker. A "term" adds to the
// adjoints too if the sampler uses gradients.
#ifndef SIMRUN_HOOKS_H
#define SIMRUN_HOOKS_H

// Where data sets differ in their rows, SIMRUN_OBSERVATIONS is only the most that any has.
#if SIMRUN_OWN_ROWS
#define simrun_observations(w) ((w)->data->simrun_observations)
#else
#define simrun_observations(w) SIMRUN_OBSERVATIONS
#endif

#if SIMRUN_HAS_derive
#define simrun_derive(w) derive((w)->params, (w)->data, (w)->fault)
#define simrun_derive_grad(w) derive_grad((w)->params, (w)->data, (w)->adjoints, (w)->fault)
#else
#define simrun_derive(w)
#define simrun_derive_grad(w)
#endif

#if SIMRUN_HAS_log_prior
#define simrun_prior(w) log_prior((w)->params, (w)->data, (w)->fault)
#else
#define simrun_prior(w) ((real)0)
#endif

#define simrun_prior_grad(w) log_prior_grad((w)->params, (w)->data, (w)->adjoints, (w)->fault)

// A derived gradient leaves printf out, so the hook runs beside it.
#if SIMRUN_HAS_log_prior && SIMRUN_GRADIENTS && SIMRUN_PRINTS && !SIMRUN_HAS_log_prior_grad
#define simrun_prior_term(w) ((void)simrun_prior(w), simrun_prior_grad(w))
#elif SIMRUN_HAS_log_prior && SIMRUN_GRADIENTS
#define simrun_prior_term simrun_prior_grad
#else
#define simrun_prior_term simrun_prior
#endif

#if SIMRUN_HAS_log_likelihood
#define simrun_likelihood(w, i) log_likelihood((w)->params, (w)->data, i, (w)->fault)
#else
#define simrun_likelihood(w, i) ((real)0)
#endif

#define simrun_likelihood_grad(w, i) \
    log_likelihood_grad((w)->params, (w)->data, i, (w)->adjoints, (w)->fault)

#if SIMRUN_HAS_log_likelihood && SIMRUN_GRADIENTS && SIMRUN_PRINTS && \
    !SIMRUN_HAS_log_likelihood_grad
#define simrun_likelihood_term(w, i) ((void)simrun_likelihood(w, i), simrun_likelihood_grad(w, i))
#elif SIMRUN_HAS_log_likelihood && SIMRUN_GRADIENTS
#define simrun_likelihood_term simrun_likelihood_grad
#else
#define simrun_likelihood_term simrun_likelihood
#endif

#endif
