// A jointed robot in a replay: its outline, and the recorded field that poses it.
#pragma once

#include "report/page/scene.h"
#include "report/page/writer.h"

typedef struct {
    size_t field;   // among the scene's recorded ones
    size_t numbers; // of it that each frame shows; 0 if there is no robot to draw
} Puppet;

// Writes the member "robot", if the result has one and its qpos was recorded.
MUST_USE bool puppet_write(Scene *scene, Reader *reader, Puppet *puppet, Page *page, Error *err);

// Copies its numbers at the scene's step, rounded to what a picture can show.
void puppet_pose(const Puppet *puppet, const Scene *scene, double *pose);
