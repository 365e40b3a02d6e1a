ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/core -I$(srcdir)/core/include -I$(srcdir)/tests \
	-DPLUGIN_DIR='"$(plugindir)"' $(DEPS_CFLAGS)
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden $(NUMERIC_CFLAGS) $(WARNING_CFLAGS)
# A short loop that straddles two cache lines can take half as long again. Without this, a kernel's
# speed changes with the size of whatever is linked before it. Aligning each loop slows long ones.
kernel_cflags = $(AM_CFLAGS) -falign-functions=64

CLEANFILES =

# Every header, and the folders that hold nothing that is built.
headers = $(wildcard $(addprefix $(srcdir)/,core/*/*.h core/*/*/*.h core/*/*/*/*.h tests/*/*.h \
	tests/*/*/*.h))
EXTRA_DIST = $(headers) README.md CHANGELOG.md bootstrap configs docs tests/fuzz \
	tests/install core/rng/make_tables.py tests/support/checkpoints.sh tests/support/cli.sh \
	tests/support/kill_after_save.c tests/support/reseed.c
# Naming tests/cli itself would bring along the logs that the build folder keeps under that name.
EXTRA_DIST += $(wildcard $(addprefix $(srcdir)/tests/cli/,*.py *.sh *.txt)) tests/cli/stored \
	tests/plugins/unruly tests/plugins/engine.c

## The library

core_sources = \
	core/base/archive.c core/base/arena.c core/base/error.c core/base/names.c \
	core/base/number_read.c core/base/number_write.c core/base/powers_of_ten.c \
	core/base/shape.c core/base/suggest.c core/simd/array.c core/simd/dispatch.c \
	core/simd/log_factorials.c core/simd/math.c core/simd/matrix.c core/simd/special.c \
	core/rng/engine.c core/rng/latin.c core/rng/layers.c core/rng/lcg.c core/rng/modular.c \
	core/rng/pack.c core/rng/sobol.c core/rng/sobol_numbers.c core/rng/source.c core/rng/spectral.c \
	\
	core/rng/stream.c core/table/alias.c core/table/cell.c core/table/extrapolate.c \
	core/table/invalid.c core/table/inverse.c core/table/inverse_build.c core/table/mass.c \
	core/table/mesh.c core/table/needles.c core/table/panel.c core/table/piecewise.c \
	core/table/quadrature.c core/table/refine.c core/table/scan.c core/table/series.c \
	core/table/staircase.c core/table/strips.c core/plugin/callback.c core/plugin/witness.c \
	core/plugin/audit.c core/plugin/batch.c core/formula/noise.c \
	core/plugin/bind.c core/plugin/block.c core/plugin/block_density.c \
	core/plugin/block_draw.c core/plugin/block_search.c core/plugin/folders.c \
	core/plugin/in_logs.c core/plugin/load.c core/plugin/match.c core/plugin/nested.c \
	core/plugin/parameters.c core/plugin/registry.c core/plugin/run.c core/plugin/services.c \
	core/plugin/setup.c core/plugin/single.c core/plugin/slot.c core/plugin/standard.c \
	core/plugin/validate.c core/plugin/engine.c core/plugin/engine_call.c \
	core/plugin/engine_find.c core/plugin/engine_vet.c core/plugin/guard/status.c \
	core/plugin/guard/exception.c core/plugin/guard/fatal.c core/plugin/guard/guard.c \
	core/plugin/guard/image.c core/plugin/guard/linked.c core/plugin/guard/module.c \
	core/plugin/guard/object.c core/plugin/guard/shared.c core/plugin/guard/sharing.c \
	core/plugin/guard/signals.c core/plugin/guard/writable.c core/formula/apply.c \
	core/formula/arrange.c core/formula/bounds.c core/formula/builtin.c core/formula/call.c \
	core/formula/cancellation.c core/formula/cholesky.c core/formula/derivative.c \
	core/formula/difference.c core/formula/evaluate.c core/formula/explain.c \
	core/formula/gradient.c core/formula/graph.c core/formula/interpolate.c \
	core/formula/interval.c core/formula/interval_functions.c core/formula/jitter.c \
	core/formula/kernel.c core/formula/lanes.c core/formula/logarithm.c core/formula/lower.c \
	core/formula/margin.c core/formula/monomial.c core/formula/operation.c \
	core/formula/overflow.c core/formula/padding.c core/formula/pass.c core/formula/plan.c \
	core/formula/plan_memory.c core/formula/plan_passes.c core/formula/plugin_gradient.c \
	core/formula/program.c core/formula/reads.c core/formula/rewrite.c core/formula/roundoff.c \
	core/formula/saturation.c core/formula/scalar_code.c core/formula/simplify.c \
	core/formula/splice.c core/formula/squares.c core/formula/structure.c \
	core/formula/subprogram.c core/formula/substitute.c core/formula/syntax.c \
	core/formula/template.c core/formula/thousands.c core/formula/token.c \
	core/formula/unknown.c core/formula/walk.c core/formula/wall.c core/law/affine.c \
	core/law/angle.c core/law/build.c core/law/builtin.c core/law/bulk.c core/law/censored.c \
	core/law/components.c core/law/compound.c core/law/copula.c core/law/copula_check.c \
	core/law/density_bounds.c core/law/element.c core/law/flat.c core/law/formula_law.c \
	core/law/formula_slots.c core/law/function.c core/law/in_logs.c core/law/integral.c \
	core/law/inverse_cdf.c \
	core/law/law.c core/law/likelihood.c core/law/mapper.c core/law/mixture.c \
	core/law/mixture_slots.c core/law/node.c core/law/node_table.c core/law/plugin_arguments.c \
	core/law/plugin_law.c core/law/plugin_placing.c core/law/plugin_smooth.c \
	core/law/quantile_fit.c core/law/smooth.c core/law/subset.c core/law/tabled.c \
	core/law/tabled_density.c core/law/truncated.c core/law/truncated_smooth.c \
	core/law/truncated_tails.c core/sampler/batched.c core/sampler/direct.c \
	core/sampler/envelope.c core/sampler/importance.c core/sampler/importance_coverage.c \
	core/sampler/pair.c core/sampler/ratio.c core/sampler/ratio_starts.c \
	core/sampler/rejection.c core/sampler/rejection_draw.c core/sampler/rejection_k.c \
	core/sampler/rejection_probe.c core/sampler/sampler.c core/sampler/squeeze.c \
	core/sampler/steps.c core/estimate/batches.c core/estimate/binning.c \
	core/estimate/bootstrap.c core/estimate/draws.c core/estimate/combine.c \
	core/estimate/digest.c core/estimate/distribution.c core/estimate/estimand.c \
	core/estimate/estimator.c core/estimate/frame.c core/estimate/grid.c \
	core/estimate/histogram.c core/estimate/layout.c core/estimate/mixing.c \
	core/estimate/moments.c core/estimate/pilot.c core/estimate/quantiles.c \
	core/estimate/ranks.c core/estimate/read.c core/estimate/replicates.c \
	core/estimate/result.c core/estimate/rounding.c core/estimate/sensitivity.c \
	core/estimate/shortfall.c core/estimate/sort.c core/estimate/spread.c \
	core/estimate/statistic.c core/estimate/sums.c core/estimate/tail.c core/estimate/tally.c \
	core/estimate/unseen.c core/estimate/unvaried.c core/experiment/contents.c \
	core/experiment/correlations.c core/experiment/counts.c core/experiment/data_keys.c \
	core/experiment/definitions.c core/experiment/destination.c core/experiment/diagnose.c \
	core/experiment/document.c core/experiment/experiment.c core/experiment/given.c \
	core/experiment/field.c core/experiment/merge.c core/experiment/override.c \
	core/experiment/process.c core/experiment/settings.c core/experiment/shield.c \
	core/experiment/value.c core/experiment/variable.c core/output/bins.c core/output/file.c \
	core/output/format.c core/output/json.c core/output/path.c core/output/pipe.c \
	core/output/rounding.c core/output/samples.c core/output/sheet.c core/output/spreadsheet.c \
	core/output/table.c core/method/chunks.c core/method/collect.c core/method/columns.c \
	core/method/independent.c core/method/method.c core/method/result.c core/method/sources.c \
	core/method/chain/chain.c core/method/chain/checkpoint.c core/method/chain/describe.c \
	core/method/chain/strain.c \
	core/method/chain/gibbs.c core/method/chain/gibbs_conditionals.c \
	core/method/chain/gibbs_order.c core/method/chain/gibbs_turns.c core/method/chain/group.c \
	core/method/chain/leaders.c core/method/chain/metric.c core/method/chain/metropolis.c \
	core/method/chain/migrate.c core/method/chain/plan.c core/method/chain/predictive.c \
	core/method/chain/rates.c core/method/chain/scale.c core/method/chain/start.c \
	core/method/chain/warmup.c core/method/chain/window.c core/method/chain/work.c \
	core/report/fragment.c core/report/axis.c core/report/chart.c core/report/curves.c \
	core/report/figures.c core/report/gather.c core/report/histograms.c core/report/html.c \
	core/report/indices.c core/report/pictures.c core/report/report.c core/report/sketch.c \
	core/report/style.c core/report/swept.c core/report/tables.c core/report/ways.c \
	core/run/checkpoint.c core/run/cluster.c core/run/fingerprint.c core/run/job.c \
	core/run/kept.c core/run/migrate.c core/run/point.c core/run/pool.c core/run/ranks.c \
	core/run/record.c core/run/resources.c core/run/run.c core/run/sweep.c \
	core/check/balance.c core/check/cells.c core/check/check.c core/check/evidence.c \
	core/check/formulas.c core/check/gradient.c core/check/graph.c core/check/in_logs.c \
	core/check/joint.c core/check/placing.c core/check/points.c core/check/sameness.c \
	core/check/scalar.c core/check/setting.c core/check/setting_pick.c core/check/step.c \
	core/check/subject.c core/api/job_run.c core/api/arguments.c core/api/density.c \
	core/api/evaluate.c core/api/evaluation.c core/api/next.c core/check/engine.c \
	core/api/boundary.c core/api/catalogue.c core/api/engine.c core/api/job.c \
	core/api/reporter.c core/api/results.c core/api/sampler.c core/api/stream.c \
	core/experiment/data/cell.c core/experiment/data/column.c core/experiment/data/data.c \
	core/experiment/data/header.c core/experiment/data/npy.c core/experiment/data/table.c \
	core/experiment/data/totals.c core/search/branch.c core/search/climb.c \
	core/search/maximise.c core/search/rare_boxes.c core/search/rare_tempering.c \
	core/model/constants.c core/model/cube.c core/model/cube_plan.c core/model/density.c \
	core/model/density_bound.c core/model/density_edge.c core/model/density_nodes.c \
	core/model/density_program.c core/model/density_work.c core/model/draws.c \
	core/model/excess.c core/model/factors.c core/model/force.c core/model/impossible.c \
	core/model/input_groups.c core/model/integral.c core/model/lone_law.c core/model/model.c \
	core/model/noncentred.c core/model/order.c core/model/pick_freeze.c core/model/poles.c \
	core/model/reference.c core/model/scope.c core/model/transform.c core/model/twins.c \
	core/model/unseen.c core/method/chain/kernel/draw.c \
	core/method/chain/kernel/interweaving.c core/method/chain/kernel/pcn.c \
	core/method/chain/kernel/prior.c core/method/chain/kernel/proposal.c \
	core/method/chain/kernel/slice.c core/method/chain/kernel/stretch.c \
	core/method/chain/kernel/walk.c core/law/conditional/cells.c \
	core/law/conditional/conditional.c core/law/conditional/family.c \
	core/law/conditional/hat.c core/law/conditional/heights.c core/law/conditional/member.c \
	core/law/conditional/normalizer.c core/law/conditional/reject.c \
	core/law/conditional/slots.c core/method/adaptive/aims.c core/method/adaptive/boxes.c \
	core/method/adaptive/centres.c core/method/adaptive/driver.c core/method/adaptive/ends.c \
	core/method/adaptive/gaussian.c core/method/adaptive/gaussian_fit.c \
	core/method/adaptive/journal.c core/method/adaptive/learning.c \
	core/method/adaptive/locate.c core/method/adaptive/measure.c core/method/adaptive/peaks.c \
	core/method/adaptive/polish.c core/method/adaptive/proposal.c core/method/adaptive/seeds.c \
	core/method/adaptive/starts.c core/method/adaptive/tasks.c core/method/adaptive/tilt.c \
	core/method/adaptive/tilting.c core/method/adaptive/vegas.c core/method/adaptive/ways.c \
	core/model/dependence/correlate.c core/model/dependence/dependence.c \
	core/model/dependence/nataf.c core/model/process/lanes.c core/model/process/loop.c \
	core/model/process/members.c core/model/process/phase.c core/model/process/process.c \
	core/model/process/rows.c core/model/process/unroll.c core/method/chain/stuck/relax.c \
	core/method/chain/stuck/stuck.c core/method/chain/stuck/trips.c \
	core/method/chain/stuck/visits.c core/method/chain/hamiltonian/ascent.c \
	core/method/chain/hamiltonian/fisher.c core/method/chain/hamiltonian/kernel.c \
	core/method/chain/hamiltonian/lbfgs.c core/method/chain/hamiltonian/learn.c \
	core/method/chain/hamiltonian/sites.c core/method/chain/hamiltonian/slopes.c \
	core/method/chain/hamiltonian/records.c core/method/chain/hamiltonian/whitening.c

kernel_sources = \
	core/simd/array_kernels.c core/simd/beta_kernels.c core/simd/gamma_kernels.c \
	core/simd/math_kernels.c core/simd/matrix_kernels.c core/simd/special_kernels.c \
	core/rng/draw_kernels.c core/rng/latin_kernels.c core/rng/lcg_kernels.c \
	core/rng/pcg_kernels.c core/rng/philox_kernels.c core/rng/sobol_kernels.c \
	core/rng/twister_kernels.c core/rng/xoshiro_kernels.c core/table/alias_kernels.c \
	core/table/strips_kernels.c core/table/table_kernels.c core/plugin/plugin_kernels.c \
	core/formula/cholesky_kernels.c core/formula/element_kernels.c \
	core/formula/formula_kernels.c core/law/law_kernels.c core/sampler/sampler_kernels.c \
	core/estimate/binning_kernels.c core/estimate/grid_kernels.c core/estimate/tally_kernels.c \
	core/output/text_kernels.c core/method/chain/loop_kernels.c core/model/density_kernels.c \
	core/law/conditional/conditional_kernels.c core/method/adaptive/proposal_kernels.c \
	core/method/chain/hamiltonian/lane_kernels.c

# The command links this archive, so that it runs without ldconfig and from the build tree.
noinst_LTLIBRARIES = libcore.la
libcore_la_SOURCES = $(core_sources) $(kernel_sources)
libcore_la_LIBADD = $(DEPS_LIBS)

# Kernels are compiled once more for each wider instruction set.
if X86_64
noinst_LTLIBRARIES += libavx2.la libavx512.la
libavx2_la_SOURCES = $(kernel_sources)
libavx2_la_CFLAGS = $(kernel_cflags) -DSIMD_AVX2 -mavx2 -mbmi -mbmi2 -mpopcnt
libavx512_la_SOURCES = $(kernel_sources)
libavx512_la_CFLAGS = $(kernel_cflags) -DSIMD_AVX512 -mavx512f -mavx512dq -mavx512vl \
	-mavx512bw -mbmi -mbmi2 -mpopcnt -mprefer-vector-width=512
libcore_la_LIBADD += libavx2.la libavx512.la
endif

lib_LTLIBRARIES = libvariate.la
libvariate_la_SOURCES =
libvariate_la_LIBADD = libcore.la
# It stays loaded, since a signal handler that was set after its own may still pass signals to it.
libvariate_la_LDFLAGS = -version-info 1:0:1 -Wl,-z,nodelete

# This file holds the prefix, which a new run of configure may have changed.
holds_prefix = core/plugin/folders.lo
$(holds_prefix): config.status

pkginclude_HEADERS = core/include/variate/engine.h \
	core/include/variate/plugin.h core/include/variate/variate.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = variate.pc variate-plugin.pc

# With these, the Makefile that `variate new` writes also works before Variate is installed.
noinst_DATA = $(pkgconfig_DATA:.pc=-uninstalled.pc)
CLEANFILES += $(noinst_DATA)
%-uninstalled.pc: %.pc
	$(AM_V_GEN)sed -e 's|^includedir=.*|includedir=$(abs_srcdir)/core/include|' \
		-e 's|^libdir=.*|libdir=$(abs_builddir)/.libs|' \
		-e 's|^plugindir=.*|plugindir=$(abs_builddir)/variate-plugins|' $< >$@

cmakedir = $(libdir)/cmake/variate
cmake_files = cmake/variate-config.cmake cmake/variate-config-version.cmake
cmake_DATA = $(cmake_files)
EXTRA_DIST += $(cmake_files:=.in)
CLEANFILES += $(cmake_files)
cmake/%.cmake: cmake/%.cmake.in config.status
	$(AM_V_GEN)$(MKDIR_P) cmake && ./config.status --file=-:$< | \
		sed "s|[@]LIB_TO_INCLUDE@|$$(realpath -ms --relative-to=$(libdir) $(includedir))|" >$@

## The commands

cli_run_sources = \
	core/cli/interrupt.c core/cli/options.c core/cli/run.c core/cli/terminal.c \
	core/cli/watch.c

bin_PROGRAMS = variate
variate_SOURCES = $(cli_run_sources) \
	core/cli/bits.c core/cli/check.c core/cli/list.c core/cli/main.c \
	core/cli/new.c core/cli/sample.c
variate_LDADD = libcore.la

if HAVE_MPI
bin_PROGRAMS += variate-mpi
variate_mpi_SOURCES = $(cli_run_sources) core/cli/mpi.c
variate_mpi_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
variate_mpi_LDADD = libcore.la $(MPI_LIBS)
endif

dist_doc_DATA = core/rng/sobol_numbers.LICENSE
dist_man_MANS = docs/man/variate.1 docs/man/variate.5
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = completions/variate

## Plugins: built as a user builds one, against the public header alone

bundled_plugins = \
	plugins/continuous/arcsine.c plugins/continuous/beta.c plugins/continuous/binned.c \
	plugins/continuous/box_muller.c plugins/continuous/burr.c plugins/continuous/cauchy.c \
	plugins/continuous/chi_squared.c plugins/continuous/crystal_ball.c \
	plugins/continuous/exponential.c plugins/continuous/fisher_f.c plugins/continuous/gamma.c \
	plugins/continuous/generalized_pareto.c plugins/continuous/gev.c \
	plugins/continuous/gumbel.c plugins/continuous/inverse_gamma.c \
	plugins/continuous/inverse_gaussian.c plugins/continuous/landau.c \
	plugins/continuous/laplace.c plugins/continuous/log_logistic.c \
	plugins/continuous/log_uniform.c plugins/continuous/logistic.c \
	plugins/continuous/lognormal.c plugins/continuous/noncentral_chi_squared.c \
	plugins/continuous/normal.c plugins/continuous/pareto.c plugins/continuous/pert.c \
	plugins/continuous/rayleigh.c plugins/continuous/rice.c plugins/continuous/skew_normal.c \
	plugins/continuous/stable.c plugins/continuous/student_t.c plugins/continuous/tabulated.c \
	plugins/continuous/trapezoid.c plugins/continuous/triangular.c \
	plugins/continuous/uniform.c plugins/continuous/voigt.c plugins/continuous/von_mises.c \
	plugins/continuous/weibull.c \
	plugins/discrete/bernoulli.c plugins/discrete/beta_binomial.c plugins/discrete/binomial.c \
	plugins/discrete/categorical.c plugins/discrete/empirical.c plugins/discrete/geometric.c \
	plugins/discrete/hypergeometric.c plugins/discrete/integers.c \
	plugins/discrete/negative_binomial.c plugins/discrete/ordered_logistic.c \
	plugins/discrete/poisson.c plugins/discrete/zipf.c \
	plugins/multivariate/dirichlet.c plugins/multivariate/multinomial.c \
	plugins/multivariate/multivariate_normal.c plugins/multivariate/multivariate_t.c \
	plugins/multivariate/sphere.c \
	plugins/copulas/clayton_copula.c plugins/copulas/frank_copula.c \
	plugins/copulas/gumbel_copula.c plugins/copulas/normal_copula.c plugins/copulas/t_copula.c \
	plugins/engines/ranlux.c plugins/engines/ranlux++.c plugins/engines/ranlux389.c \
	plugins/engines/ranlux48.c plugins/engines/ranlxd2.c \
	plugins/steps/log_walk.c plugins/steps/random_walk.c

numerics_headers = plugins/numerics/bessel.h plugins/numerics/lanes.h \
	plugins/numerics/marsaglia_tsang.h plugins/numerics/min_max.h \
	plugins/numerics/quadrature.h plugins/numerics/solve.h
EXTRA_DIST += $(numerics_headers) plugins/continuous/zolotarev.h

example_plugins = \
	plugins/examples/banana.c plugins/examples/broad.c plugins/examples/fgm_copula.c \
	plugins/examples/log_series.c plugins/examples/maxwell.c plugins/examples/parallel.c \
	plugins/examples/pendulum.c plugins/examples/slab.c plugins/examples/stride.c \
	plugins/examples/wiggle.c plugins/examples/sfc64.c

test_plugins = $(example_plugins) \
	tests/plugins/dawdle.c tests/plugins/formula_weigh.c tests/plugins/horner.c \
	tests/plugins/faulty/coin.c tests/plugins/faulty/delay.c tests/plugins/faulty/die.c \
	tests/plugins/faulty/drift.c tests/plugins/faulty/energy.c tests/plugins/faulty/pair.c \
	tests/plugins/faulty/tie.c tests/plugins/faulty/total.c tests/plugins/faulty/wait.c \
	tests/plugins/load/foreign.c tests/plugins/load/newer.c \
	tests/plugins/load/polynomial.c tests/plugins/load/rounding.c \
	tests/plugins/samplers/compton.c tests/plugins/samplers/doublet.c \
	tests/plugins/samplers/ledge.c tests/plugins/samplers/ripples.c \
	tests/plugins/samplers/spectrum.c \
	tests/plugins/standard/frechet.c tests/plugins/standard/ramp.c tests/plugins/standard/sideband.c

joint_headers = \
	plugins/multivariate/covariance.h plugins/multivariate/gaussian.h \
	plugins/multivariate/joint.h plugins/multivariate/student.h
copula_headers = \
	plugins/copulas/archimedean.h plugins/copulas/copula.h plugins/copulas/elliptical.h \
	plugins/copulas/polynomial.h
engine_headers = core/include/variate/engine.h plugins/engines/james.h plugins/engines/ranlux.h

plugin_files = $(patsubst %.c,variate-plugins/%.so,$(notdir $(bundled_plugins)))
plugin_DATA = $(plugin_files)
check_DATA = $(test_plugins:.c=.so)
EXTRA_DIST += $(bundled_plugins) $(test_plugins) $(example_plugins:.c=.yaml) \
	plugins/continuous/extreme_value.h plugins/continuous/interval.h \
	plugins/continuous/weibull_moments.h $(joint_headers) $(copula_headers) $(engine_headers)
CLEANFILES += $(plugin_files) $(check_DATA)

# A build that only tests can set this lower, which changes no result.
plugin_optimisation = -O3 $(unroll)
unroll = -funroll-loops
plugin_header = $(srcdir)/core/include/variate/plugin.h
plugin_cc = $(CC) $(AM_CFLAGS) $(CFLAGS) $(plugin_optimisation) -fPIC
# In two steps, since ccache keeps only what is compiled without linking.
build_plugin = $(AM_V_CC)$(MKDIR_P) $(@D) && \
	$(plugin_cc) -I$(srcdir)/core/include $(CPPFLAGS) -c -o $@.o $< && \
	$(plugin_cc) -shared $(plugin_ldflags) $(LDFLAGS) -o $@ $@.o -Wl,--as-needed -lm && rm $@.o

# A bundled plugin stays loaded, since loading it costs more than ten thousand draws. A user's
# plugin is unloaded after use, so that a program sees it when it has been built again.
# The symbol tells a checkpoint which plugins go with Variate's version.
variate-plugins/%.so: plugin_ldflags = -Wl,-z,nodelete,--defsym=variate_bundled=$(declaration)
declaration = variate_$(if $(findstring plugins/engines/,$<),engine_)plugin

# These spend their time in the host's functions, and are long to compile.
variate-plugins/%_copula.so: unroll =

variate-plugins/%.so: plugins/continuous/%.c $(plugin_header) ; $(build_plugin)
variate-plugins/%.so: plugins/discrete/%.c $(plugin_header) ; $(build_plugin)
variate-plugins/%.so: plugins/multivariate/%.c $(plugin_header) ; $(build_plugin)
variate-plugins/%.so: plugins/copulas/%.c $(joint_headers) $(copula_headers) $(plugin_header)
	$(build_plugin)
variate-plugins/%.so: plugins/steps/%.c $(plugin_header) ; $(build_plugin)
variate-plugins/%.so: plugins/engines/%.c $(engine_headers) $(plugin_header) ; $(build_plugin)
%.so: %.c $(plugin_header) ; $(build_plugin)
variate-plugins/generalized_pareto.so variate-plugins/gev.so: plugins/continuous/extreme_value.h
$(patsubst %,variate-plugins/%.so,arcsine beta log_uniform pert trapezoid triangular uniform): \
	plugins/continuous/interval.h
variate-plugins/weibull.so: plugins/continuous/weibull_moments.h
variate-plugins/multivariate_normal.so variate-plugins/multivariate_t.so: $(joint_headers)
variate-plugins/stable.so: plugins/continuous/zolotarev.h
$(plugin_files): $(numerics_headers)

.PHONY: update-laws
update-laws: variate$(EXEEXT) $(plugin_files)
	{ sed '/^<!--/q' $(srcdir)/docs/laws.md && echo && \
	  ./variate list --markdown $(plugin_files:%=--plugin %) | \
	  $(PYTHON) $(srcdir)/docs/generate/laws.py; } >laws.tmp
	mv laws.tmp $(srcdir)/docs/laws.md

## The Python package

python_sources = $(wildcard $(srcdir)/python/variate/*.py) $(srcdir)/python/variate/py.typed
EXTRA_DIST += $(python_sources) $(wildcard $(srcdir)/tests/python/*.py) \
	$(wildcard $(srcdir)/tests/python/oracle/*.py)

# So that PYTHONPATH=python serves before Variate is installed.
all-local:
	$(AM_V_at)$(MKDIR_P) python/variate .libs && ln -sfn $(abs_builddir)/.libs python/variate/lib
	$(AM_V_at)ln -sfn ../variate-plugins .libs/variate
	$(AM_V_at)test $(abs_srcdir) = $(abs_builddir) || ln -sf $(abspath $(python_sources)) python/variate
mostlyclean-local:
	test ! -d python/variate || find python/variate -type l -delete

if HAVE_PYTHON
packagedir = $(pythondir)/variate
package_DATA = $(python_sources)

# The link is relative, so that it also holds in a staged or moved install.
install-data-hook:
	$(MKDIR_P) '$(DESTDIR)$(packagedir)/lib'
	ln -sf "$$(realpath -m --relative-to='$(DESTDIR)$(packagedir)/lib' '$(DESTDIR)$(libdir)')/libvariate.so.0" \
		'$(DESTDIR)$(packagedir)/lib'
	@test -n '$(DESTDIR)' || '$(python)' -c 'import sys; sys.exit(sys.argv[1] not in sys.path)' '$(pythondir)' || \
		echo 'To import it in $(python): export PYTHONPATH=$(pythondir)'
	@'$(python)' -c 'import numpy' 2>/dev/null || \
		echo 'To import it in $(python), install NumPy there (Debian: python3-numpy)'

# Python would take an empty folder for a package.
uninstall-hook:
	rm -rf '$(DESTDIR)$(packagedir)'
endif

# The tarball is also the sdist that pip takes.
EXTRA_DIST += pyproject.toml python/PKG-INFO.in python/backend.py python/site_folder.py \
	python/_variate_command.py
dist-hook:
	./config.status --file=-:$(srcdir)/python/PKG-INFO.in >$(distdir)/PKG-INFO

## Tests

unit_tests = \
	tests/statistical/adaptive tests/statistical/affine tests/statistical/angles \
	tests/statistical/calibration tests/statistical/censored tests/statistical/chains \
	tests/statistical/composed_laws tests/statistical/compound tests/statistical/conditional \
	tests/statistical/configs tests/statistical/continuous tests/statistical/copulas \
	tests/statistical/dependence tests/statistical/cuts tests/statistical/discrete \
	tests/statistical/engines tests/statistical/far_tails tests/statistical/gibbs \
	tests/statistical/hamiltonian tests/statistical/law_functions tests/statistical/mixing \
	tests/statistical/laws_by_quadrature tests/statistical/multivariate \
	tests/statistical/poles tests/statistical/processes tests/statistical/random_mixtures \
	tests/statistical/samplers tests/statistical/sensitivity tests/statistical/stuck \
	tests/statistical/unseen tests/statistical/zero_spread tests/unit/alias tests/unit/array \
	tests/unit/base tests/unit/binning tests/unit/conditional_laws tests/unit/continuous_laws \
	tests/unit/core_laws tests/unit/cube tests/unit/data_column tests/unit/experiment_file \
	tests/unit/force tests/unit/formula_blocks tests/unit/formula_errors \
	tests/unit/formula_properties tests/unit/formula_values tests/unit/gradient \
	tests/unit/inverse tests/unit/latin tests/unit/laws_in_logs tests/unit/lcg \
	tests/unit/library tests/unit/library_jobs tests/unit/library_laws tests/unit/piecewise \
	tests/unit/library_memory tests/unit/mapper tests/unit/math tests/unit/matrix \
	tests/unit/model tests/unit/number tests/unit/plugin_abi tests/unit/plugin_call \
	tests/unit/plugin_guard tests/unit/plugin_load tests/unit/print tests/unit/process \
	tests/unit/quiet_tiles tests/unit/resources tests/unit/rng tests/unit/sample_files \
	tests/unit/search tests/unit/sketch tests/unit/smooth_laws tests/unit/sobol \
	tests/unit/special tests/unit/splice tests/unit/statistics tests/unit/strips \
	tests/unit/tabled tests/unit/ways tests/unit/pack tests/unit/ranlux

script_tests = \
	tests/cli/adaptive.sh tests/cli/bits.sh tests/cli/calls.sh tests/cli/chains.sh \
	tests/cli/check.sh tests/cli/command.sh tests/cli/conventions.sh tests/cli/data.sh \
	tests/cli/engines.sh tests/cli/examples.sh tests/cli/files.sh tests/cli/layers.sh \
	tests/cli/library_manual.sh tests/cli/list.sh tests/cli/manual.sh tests/cli/memory.sh \
	tests/cli/new.sh tests/cli/pipes.sh tests/cli/plugins.sh tests/cli/processes.sh \
	tests/cli/report.sh tests/cli/resume.sh tests/cli/same_bytes.sh tests/cli/sensitivity.sh \
	tests/cli/signals.sh tests/cli/stored.sh tests/cli/densities.sh tests/cli/table.sh \
	tests/cli/python.sh tests/cli/random_experiments.sh
if HAVE_MPI
script_tests += tests/cli/mpi.sh
endif

check_PROGRAMS = $(unit_tests)
check_LTLIBRARIES = libtests.la
libtests_la_SOURCES = \
	tests/support/exact_table.c tests/support/experiment.c tests/support/feed.c \
	tests/support/fit.c tests/support/fit_sweep.c tests/support/formula.c tests/support/law.c \
	tests/support/main.c tests/support/random_formula.c tests/support/scratch.c
LDADD = libtests.la libcore.la $(CHECK_LIBS) $(GSL_LIBS)

TESTS = $(unit_tests) $(script_tests)
TEST_EXTENSIONS = .sh
SH_LOG_COMPILER = bash
AM_TESTS_ENVIRONMENT = export VARIATE='$(abs_builddir)/variate' SOURCE_DIR='$(abs_srcdir)' \
	BUILD_DIR='$(abs_builddir)' VARIATE_PLUGIN_PATH='$(abs_builddir)/variate-plugins' CC='$(CC)' \
	CXX='$(CXX)' LINK_FLAGS='$(LDFLAGS)';

installcheck-local:
	SOURCE_DIR='$(abs_srcdir)' VARIATE='$(DESTDIR)$(bindir)/variate' DOC_DIR='$(DESTDIR)$(docdir)' \
	PYTHON_DIR='$(if $(pythondir),$(DESTDIR)$(pythondir))' \
	PKG_CONFIG_PATH='$(DESTDIR)$(pkgconfigdir)' $(if $(DESTDIR),PKG_CONFIG_SYSROOT_DIR='$(DESTDIR)') \
	bash $(srcdir)/tests/install/installed.sh

## Long statistical checks

.PHONY: calibrate update-calibration dieharder random-experiments
random-experiments: all
	$(AM_TESTS_ENVIRONMENT) EXPERIMENTS='$(or $(EXPERIMENTS),10000)' FIRST_SEED='$(FIRST_SEED)' \
		bash $(srcdir)/tests/cli/random_experiments.sh

calibrate: tests/statistical/calibration$(EXEEXT) $(plugin_files) tests/plugins/dawdle.so
	$(AM_TESTS_ENVIRONMENT) VARIATE_CALIBRATE='$(ROWS)' tests/statistical/calibration$(EXEEXT)

# A row that fails stops this before the page is changed. With ROWS, the page gets only those.
update-calibration:
	$(MAKE) -s calibrate >calibration.txt
	{ sed '/^<!--/q' $(srcdir)/docs/calibration.md && echo && \
	  $(PYTHON) $(srcdir)/docs/generate/calibration.py <calibration.txt; } >calibration.tmp
	mv calibration.tmp $(srcdir)/docs/calibration.md
CLEANFILES += calibration.txt

# -Y 1 runs a weak result again on more data, until it passes or fails.
EXTRA_PROGRAMS = tests/statistical/battery
tests_statistical_battery_LDADD = libcore.la
CLEANFILES += tests/statistical/battery
dieharder: tests/statistical/battery
	tests/statistical/battery | dieharder -g 200 -a -k 2 -Y 1 | awk '{ print; fflush() } \
		/FAILED/ { failed = 1 } /PASSED/ { passed = 1 } END { exit failed || !passed }'

## Fuzzing: `make fuzz` runs each target in turn, and `make fuzz-data` one

fuzz_targets = experiment formula data checkpoint
# These are built again with clang's instruments; the rest comes from the library. The experiment's
# target brings its own contents.c.
fuzzed_sources = $(filter-out %/contents.c, \
	$(filter core/base/%.c core/formula/%.c core/experiment/%.c \
	core/estimate/%.c core/method/%.c core/output/%.c core/report/%.c core/run/%.c, \
	$(core_sources)))

FUZZ_SECONDS = 600
fuzz_cc = clang $(DEFS) -I. $(AM_CPPFLAGS) $(NUMERIC_CFLAGS) -std=c11 -pthread -g -O1 \
	-D__SANITIZE_ADDRESS__ -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

fuzzing/%.o: %.c $(headers)
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(fuzz_cc) -c -o $@ $<

$(fuzz_targets:%=fuzzing/%): fuzzing/%: fuzzing/tests/fuzz/%.o $(fuzzed_sources:%.c=fuzzing/%.o) libcore.la
	$(AM_V_CCLD)$(fuzz_cc) -o $@ $(filter %.o,$^) .libs/libcore.a $(DEPS_LIBS) $(LIBS)

fuzz-%: fuzzing/% $(plugin_files)
	$(MKDIR_P) fuzzing/corpus/$*
	SOURCE_DIR=$(srcdir) VARIATE_PLUGIN_PATH=variate-plugins $< -max_total_time=$(FUZZ_SECONDS) \
		-timeout=10 -artifact_prefix=$<- fuzzing/corpus/$* $(srcdir)/tests/fuzz/seeds/$*

fuzz: $(fuzz_targets:%=fuzz-%)
clean-local: ; rm -rf fuzzing tests/bench/posteriors
.PHONY: fuzz

## Benchmarks: make bench [ROWS='PATTERN...'] [MKL=PREFIX] [CUBA=PREFIX] [CMDSTAN=FOLDER]
## [PYTHON=python-with-peers]

PYTHON ?= python3
bench_timers = $(patsubst %,tests/bench/%_timer,variate gsl unuran $(if $(MKL),mkl) \
	$(if $(CUBA),cuba))
bench_flags_variate = -I$(srcdir)/core/include -L.libs -lvariate -Wl,-rpath,$(abs_builddir)/.libs
bench_flags_gsl = $(GSL_CFLAGS) $(GSL_LIBS)
bench_flags_unuran = -lunuran
bench_flags_mkl = -idirafter $(MKL)/include -L$(MKL)/lib -lmkl_rt -Wl,-rpath,$(MKL)/lib
bench_flags_cuba = -idirafter $(CUBA)/include -L$(CUBA)/lib -lcuba -Wl,-rpath,$(CUBA)/lib

# The peers get every liberty that makes them faster.
tests/bench/%_timer: tests/bench/%.c tests/bench/timer.c tests/bench/timer.h
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(CC) $(WARNING_CFLAGS) -D_GNU_SOURCE -O3 -march=native \
		-fno-math-errno -fopenmp-simd -o $@ $(filter %.c,$^) $(bench_flags_$*) -lm
tests/bench/variate_timer: core/include/variate/variate.h | libvariate.la

.PHONY: bench update-performance
bench: all $(bench_timers) plugins/examples/wiggle.so
	$(AM_V_at)set -f; $(PYTHON) -B $(srcdir)/tests/bench/bench.py $(if $(MKL),--mkl) \
		$(if $(CUBA),--cuba) $(ROWS)

# From the last whole run of `make bench`.
update-performance:
	$(PYTHON) -B $(srcdir)/tests/bench/publish.py bench.json $(srcdir)/docs

CLEANFILES += tests/bench/*_timer bench.json
EXTRA_DIST += $(wildcard $(addprefix $(srcdir)/tests/bench/,*.c *.py)) tests/bench/experiments \
	tests/bench/stan
