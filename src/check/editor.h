// `simrun check --editor`: the files by which clangd and its like read a model.
#pragma once

#include "engine/job.h"

// Writes .simrun/ beside the model, and the model's entry in compile_commands.json there.
MUST_USE bool editor_write_files(Job *job, Error *err);
