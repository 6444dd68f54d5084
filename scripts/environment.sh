# Sourced by demo.sh and test.sh: makes .venv with the tested versions, and activates it.
# EXTRAS names optional dependencies, as in "[dev]".
cd "$(dirname "${BASH_SOURCE[0]}")/.."
[ -x .venv/bin/pip ] || "${PYTHON:-python3}" -m venv .venv
. .venv/bin/activate
stamp=".venv/installed${EXTRAS:-}"
if ! cat pyproject.toml constraints.txt | cmp -s - "$stamp"; then
    echo "Installing argray into $PWD/.venv. This takes a few minutes, once." >&2
    python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e ".${EXTRAS:-}"
    cat pyproject.toml constraints.txt >"$stamp"
fi
