// The model's optional hooks, in forms that always exist. A "term" adds to the slopes too if the
// sampler uses gradients.
#ifndef SIMRUN_HOOKS_H
#define SIMRUN_HOOKS_H

#if SIMRUN_HAS_derive
#define simrun_derive derive
#define simrun_derive_grad derive_grad
#else
#define simrun_derive(p, d)
#define simrun_derive_grad(p, d, grad)
#endif

#if SIMRUN_HAS_log_prior
#define simrun_prior log_prior
#else
#define simrun_prior(p, d) ((real)0)
#endif

// A derived gradient leaves printf out, so the hook runs beside it.
#if SIMRUN_HAS_log_prior && SIMRUN_GRADIENTS && SIMRUN_PRINTS && !SIMRUN_HAS_log_prior_grad
#define simrun_prior_term(p, d, grad) ((void)log_prior(p, d), log_prior_grad(p, d, grad))
#elif SIMRUN_HAS_log_prior && SIMRUN_GRADIENTS
#define simrun_prior_term log_prior_grad
#else
#define simrun_prior_term(p, d, grad) simrun_prior(p, d)
#endif

#if SIMRUN_HAS_log_likelihood
#define simrun_likelihood log_likelihood
#else
#define simrun_likelihood(p, d, i) ((real)0)
#endif

#if SIMRUN_HAS_log_likelihood && SIMRUN_GRADIENTS && SIMRUN_PRINTS && \
    !SIMRUN_HAS_log_likelihood_grad
#define simrun_likelihood_term(p, d, i, grad) \
    ((void)log_likelihood(p, d, i), log_likelihood_grad(p, d, i, grad))
#elif SIMRUN_HAS_log_likelihood && SIMRUN_GRADIENTS
#define simrun_likelihood_term log_likelihood_grad
#else
#define simrun_likelihood_term(p, d, i, grad) simrun_likelihood(p, d, i)
#endif

#endif
