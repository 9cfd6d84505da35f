#include "config/keys.h"

#include "base/numbers.h"
#include "config/config.h"

#define KEY(section, name) #section, #name, offsetof(Config, section.name)
#define SECTION(section, placeholder) #section, placeholder, offsetof(Config, section), KEY_ENTRIES

const Key config_keys[] = {
    {KEY(model, file), KEY_INPUT_PATH, .meaning = "The model's source. Required."},
    {KEY(model, data), KEY_INPUT_PATHS,
     .meaning = "CSV, JSON or HDF5 files, matched to the fields of `Data` by name."},

    {KEY(device, platform), KEY_TEXT, "auto",
     .meaning = "The OpenCL platform: its number, or part of its name."},
    {KEY(device, device), KEY_TEXT, "auto",
     .meaning = "The device: its number, or part of its name. `auto` is the first GPU, else the "
                "first device."},
    {KEY(device, precision), KEY_KEYWORD, "single", .words = "single, double",
     .meaning = "The precision of the model's `real`."},
    {KEY(device, shared), KEY_KEYWORD, "auto", .words = "auto, private, local, global",
     .meaning = "The address space that `shared` points to."},

    {SECTION(sizes, "SIZE"), .words = "a whole number",
     .meaning = "A size of the model, such as `J = 8`."},
    {SECTION(data, "FIELD"), .words = "a list, or @FILE",
     .meaning = "The values of one field of `Data`. Wins over `[model] data`."},
    {SECTION(init, "FIELD"), .words = "a list, or @FILE",
     .meaning = "The starting values of one parameter. One number fills an array."},

    {KEY(run, seed), KEY_SEED, "1", .high = UINT64_MAX, .meaning = "Selects all random numbers."},
    {KEY(run, launch_length), KEY_COUNT, "auto", .low = 1, .high = INT32_MAX,
     .meaning = "Steps in one launch on the device. Never changes the result."},

    {KEY(mcmc, sampler), KEY_WORD, "auto", .words = "auto, chees, nuts, metropolis, ensemble, smc",
     .meaning = "The sampling method."},
    {KEY(mcmc, chains), KEY_COUNT, "auto", .low = 1, .high = INT32_MAX,
     .meaning = "Chains run side by side. `auto` suits the device."},
    {KEY(mcmc, warmup), KEY_COUNT, "500", .low = 0, .high = INT32_MAX,
     .meaning = "Transitions per chain that tune the sampler and are not kept."},
    {KEY(mcmc, draws), KEY_COUNT, "1000", .low = 1, .high = INT32_MAX,
     .meaning = "Draws kept per chain."},
    {KEY(mcmc, thin), KEY_COUNT, "1", .low = 1, .high = INT32_MAX,
     .meaning = "Transitions per kept draw."},
    {KEY(mcmc, target_accept), KEY_FRACTION, "auto",
     .meaning = "The acceptance rate that warm-up aims for. Higher means smaller steps."},
    {KEY(mcmc, metric), KEY_KEYWORD, "auto", .words = "auto, dense, diagonal",
     .meaning = "The form of the covariance that warm-up learns."},
    {KEY(mcmc, max_depth), KEY_COUNT, "10", .low = 1, .high = 20,
     .meaning = "The most doublings of a `nuts` trajectory."},
    {KEY(mcmc, max_steps), KEY_COUNT, "1024", .low = 1, .high = INT32_MAX,
     .meaning = "The most leapfrog steps in a `chees` trajectory."},
    {KEY(mcmc, slices), KEY_COUNT, "auto", .low = 1, .high = 1024,
     .meaning = "Work-items that share one chain's observations."},

    {KEY(output, file), KEY_TEXT,
     .meaning = "The result. By default the INI file's name with `.h5`, in the working directory."},
    {KEY(output, save), KEY_NAMES, "all", .meaning = "The fields to store."},
    {KEY(output, log_likelihood), KEY_SWITCH, "no",
     .meaning = "Whether to store each observation's log likelihood at each draw."},
};

const size_t config_key_count = LENGTH(config_keys);
