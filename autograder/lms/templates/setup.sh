#!/usr/bin/env bash
# Gradescope runs this once, with a network. Its own Python is left as it is.
set -euo pipefail
cd "${AUTOGRADER_ROOT:-/autograder}"
export MINIMR_CACHE="$PWD/cache" UV_PYTHON_INSTALL_DIR="$PWD/interpreters"

python3 -m pip install --quiet --target tools uv
tools/bin/uv venv --quiet --python "$(cat source/python-version)" venv
tools/bin/uv pip install --quiet --compile-bytecode --python venv source/*.whl -r source/requirements.txt
venv/bin/python -I -m autograder.lms.gradescope prepare
