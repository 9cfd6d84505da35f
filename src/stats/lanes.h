// Four floats, which every processor adds at once.
#pragma once

enum { LANES = 4 };

typedef float Lanes __attribute__((vector_size(LANES * sizeof(float)), aligned(sizeof(float))));
