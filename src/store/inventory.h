// All that a result holds, for those who do not know its names in advance.
#pragma once

#include "store/reader.h"
#include "store/value.h"

// The root attributes that hold one number or text.
MUST_USE bool reader_list_attributes(Reader *reader, AttributeList *list, Error *err);

MUST_USE bool reader_list_groups(Reader *reader, StringList *names, Error *err);
