#!/usr/bin/env bash
# Install argray and run its demo. Arguments go to `argray demo`.
set -euo pipefail
. "$(dirname "$0")/environment.sh"
exec argray demo "$@"
