# scikit-image has no wheels for a later Python.
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
BIN := .venv/bin
PIP := $(BIN)/pip install --constraint constraints.txt
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu

.PHONY: book test

# For example: make book ARGS="-p dataset=drive -p profile=standard"
book: .venv/.book
	$(BIN)/vessellib book $(ARGS)

test: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PATH="$(CURDIR)/$(BIN):$$PATH" OMP_NUM_THREADS=1 \
	    $(BIN)/pytest --nbval-lax --nbval-current-env --numprocesses 2 --dist loadfile

.venv/.book: EXTRAS = book
.venv/.test: EXTRAS = book,dask,dicom,lab,test
.venv/.book .venv/.test: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
# On Linux the usual torch brings 3 GB of CUDA libraries, which only an NVIDIA card can use.
	@if [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then \
	    $(PIP) --retries 0 --timeout 10 --no-deps --index-url $(TORCH_INDEX) torch \
	    || echo "No CPU build of torch was found there. The usual index may send 3 GB."; \
	fi
	$(PIP) --editable ".[$(EXTRAS)]"
	touch $@
