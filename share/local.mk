# What `make install` adds to the programs. The examples and the manual keep their layout, since they
# name each other by relative paths.
dist_man_MANS = share/simrun.1
EXTRA_DIST += share/simrun-mpi.1 share/completion.bash
if HAVE_MPI
man_MANS = share/simrun-mpi.1
endif

# For editors. The binary holds its own copy.
pkginclude_HEADERS = $(srcdir)/kernels/simrun/*.h
densities_headersdir = $(pkgincludedir)/densities
densities_headers_HEADERS = $(srcdir)/kernels/simrun/densities/*.h
math_headersdir = $(pkgincludedir)/math
math_headers_HEADERS = $(srcdir)/kernels/simrun/math/*.h
ode_headersdir = $(pkgincludedir)/ode
ode_headers_HEADERS = $(srcdir)/kernels/simrun/ode/*.h
physics_headersdir = $(pkgincludedir)/physics
physics_headers_HEADERS = $(srcdir)/kernels/simrun/physics/*.h
random_headersdir = $(pkgincludedir)/random
random_headers_HEADERS = $(srcdir)/kernels/simrun/random/*.h
robot_headersdir = $(pkgincludedir)/robot
robot_headers_HEADERS = $(srcdir)/kernels/simrun/robot/*.h
joints_headersdir = $(pkgincludedir)/robot/joints
joints_headers_HEADERS = $(srcdir)/kernels/simrun/robot/joints/*.h
tails_headersdir = $(pkgincludedir)/tails
tails_headers_HEADERS = $(srcdir)/kernels/simrun/tails/*.h

example_configsdir = $(pkgdatadir)/configs
example_configs_DATA = $(srcdir)/configs/*.ini
example_modelsdir = $(pkgdatadir)/models
example_models_DATA = $(srcdir)/models/*.cl $(srcdir)/models/*.h
example_tasksdir = $(example_configsdir)/gymnasium
example_tasks_DATA = $(srcdir)/configs/gymnasium/*.ini
example_task_modelsdir = $(example_modelsdir)/gymnasium
example_task_models_DATA = $(srcdir)/models/gymnasium/*.*
example_robotsdir = $(example_modelsdir)/robots
example_robots_DATA = $(srcdir)/models/robots/*.*
example_tablesdir = $(example_modelsdir)/data
example_tables_DATA = $(srcdir)/models/data/*.*
job_scriptsdir = $(pkgdatadir)/slurm
job_scripts_DATA = $(srcdir)/slurm/*.sbatch

doc_DATA = README.md CHANGELOG.md LICENSE NOTICE
manualdir = $(docdir)/docs
tutorialsdir = $(manualdir)/tutorials
tutorials_DATA = $(srcdir)/docs/tutorials/*.*
guidedir = $(manualdir)/guide
guide_DATA = $(srcdir)/docs/guide/*.*
referencedir = $(manualdir)/reference
reference_DATA = $(srcdir)/docs/reference/*.*
internalsdir = $(manualdir)/internals
internals_DATA = $(srcdir)/docs/internals/*.*

# Bash loads the file that has the command's name.
completiondir = $(datadir)/bash-completion/completions

install-data-local:
	$(MKDIR_P) "$(DESTDIR)$(completiondir)"
	for name in $(bin_PROGRAMS); do \
	    $(INSTALL_DATA) $(srcdir)/share/completion.bash "$(DESTDIR)$(completiondir)/$$name" || exit; \
	done

uninstall-local:
	for name in $(bin_PROGRAMS); do rm -f "$(DESTDIR)$(completiondir)/$$name" || exit; done

uninstall-hook:
	for folder in "$(pkgdatadir)" "$(pkgincludedir)" "$(docdir)"; do \
	    test ! -d "$(DESTDIR)$$folder" || find "$(DESTDIR)$$folder" -type d -empty -delete || exit; \
	done
