// What an editor's compiler must read before a model, to take it as simrun does.
#pragma once

#include "model/model.h"

// Appends the library's includes, the sizes, the marks and the renamings.
MUST_USE bool model_write_prelude(const Model *model, Text *text, Error *err);
