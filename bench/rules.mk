# Timings; included by the Makefile.

.PHONY: bench check-stress

bench: all ## time uftrace beside Debian's; BENCH='recording reading:large' picks groups or cases
	@$(PYTHON) -B bench/run.py $(PROGRAM) $(BUILD)/bench $(BENCH)

check-stress: all ## attach to and detach from a busy program 1,000 times, and kill uftrace as often
	@ATTACH_ROUNDS=1000 $(MAKE) check TESTS="tests/e2e/test_attach.py -k 'rounds or killed'"
