#!/usr/bin/env bash
# GitHub's CLI and Git LFS, which the slow tests run against a loopback server and a local remote.
set -euo pipefail
cd "$(dirname "$0")/../.."

if [[ -x .tools/gh/bin/gh && -x .tools/gh/bin/git-lfs ]]; then
    exit 0
elif command -v micromamba >/dev/null; then
    micromamba create -y -q -p "$PWD/.tools/gh" -c conda-forge gh git-lfs
else
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq gh git-lfs
    mkdir -p .tools/gh/bin
    ln -sf /usr/bin/gh /usr/bin/git-lfs .tools/gh/bin/
fi
