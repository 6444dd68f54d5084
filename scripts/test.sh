#!/usr/bin/env bash
# Install what the tests need and run them. Arguments go to pytest: -m "not slow" is the quick run.
set -euo pipefail
EXTRAS="[dev]"
. "$(dirname "$0")/environment.sh"

# ConvoKit checks our export. Its corpus classes need none of spaCy and the 30 other packages that it brings.
python -m pip install --quiet --disable-pip-version-check --no-deps -c constraints.txt convokit

# The browser, LaTeX and network tests need these programs, and skip with a reason where they are absent.
if ! type chromium chromedriver pdflatex ip strace >/dev/null 2>&1 && [ "$(id -u)" = 0 ] && type apt-get >/dev/null 2>&1; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        chromium chromium-driver fonts-liberation texlive-latex-base texlive-latex-recommended iproute2 strace >/dev/null
fi
# The cluster tests need an S3 server.
PATH="$PATH:$PWD/.venv/seaweedfs/bin"
if ! type weed >/dev/null 2>&1 && type micromamba >/dev/null 2>&1; then
    micromamba create --yes --quiet --prefix "$PWD/.venv/seaweedfs" --channel conda-forge seaweedfs >/dev/null
fi
# `argray label` is tested against llama.cpp's server.
PATH="$PATH:$PWD/.venv/llama.cpp/bin"
if ! type llama-server >/dev/null 2>&1 && type micromamba >/dev/null 2>&1; then
    micromamba create --yes --quiet --prefix "$PWD/.venv/llama.cpp" --channel conda-forge "llama.cpp=*=cpu*" >/dev/null
fi
# Most of a slow test is one process importing torch while the others wait, so two run at once.
exec pytest -ra --numprocesses=2 --dist=worksteal "$@"
