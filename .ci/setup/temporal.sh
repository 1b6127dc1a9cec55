#!/usr/bin/env bash
# Temporal's development server, for the tests of a fleet.
set -euo pipefail
cd "$(dirname "$0")/../.."

[ -x .tools/temporal/bin/temporal ] || micromamba create --quiet --yes --prefix "$PWD/.tools/temporal" --channel conda-forge temporalio-cli
